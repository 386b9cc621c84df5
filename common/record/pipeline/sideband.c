#include "common/record/pipeline/sideband.h"

#include <sys/mman.h>

#include "common/record/channel/library_file.h"
#include "common/record/pipeline/notes.h"

/* Each process has a channel of its own, and none is worth remembering as a file. */
static bool maps_channel(const struct scene *scene, const struct record *record)
{
	return record->kind == RECORD_MMAP && scene->preload &&
	       library_file__is_channel(record->mmap.path);
}

static bool changes_tasks(const struct record *record)
{
	return record->kind == RECORD_FORK || record->kind == RECORD_EXIT ||
	       (record->kind == RECORD_COMM && record->comm.exec);
}

/* Short processes, as in a shell script, are no reason for a faster pace. */
static void note_exit(struct stages *stages, const struct record *record)
{
	const struct task *task = tasks__find(&stages->scene.tasks, record->task.tid);
	if (task && task->born_ns && task->tid != task->pid)
		pacer__note_exit(&stages->pacer, record->time_ns, record->time_ns - task->born_ns);
}

static void note_mapped_code(struct scene *scene, const struct mmap_record *map)
{
	if (!(map->prot & PROT_EXEC) || map->cpu_mode == PERF_RECORD_MISC_KERNEL)
		return;
	const struct thread *thread = machine__findnew_thread(scene->machine, map->pid, map->tid);
	scene__note_code(scene, thread->process, map->start);
}

struct error *sideband__process(struct stages *stages, const struct record *record,
				const struct record_sink *session)
{
	struct scene *scene = &stages->scene;
	if (maps_channel(scene, record))
		return NULL;
	struct error *err = changes_tasks(record) ? notes__annotate(scene, record) : NULL;
	if (err)
		return err;
	if (record->kind == RECORD_EXIT)
		note_exit(stages, record);
	binaries__note_task(&scene->binaries, scene->output, record);
	tasks__update(&scene->tasks, record);
	shapes__update(&stages->shapes, record);
	output__forward(scene->output, record);

	err = record_sink__deliver(session, record);
	/* The machine knows a mapping only once the session has had it. */
	if (stages->notes_all_code && record->kind == RECORD_MMAP)
		note_mapped_code(scene, &record->mmap);
	return err;
}
