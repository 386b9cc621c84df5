#include "common/record/pipeline/sideband.h"

#include <sys/mman.h>

#include "common/record/channel/library_file.h"
#include "common/record/pipeline/notes.h"

/* Each process has a channel of its own, and none is worth remembering as a file. */
static bool maps_channel(const struct record_context *context, const struct record *record)
{
	return record->kind == RECORD_MMAP && context->preload &&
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
	const struct task *task = tasks__find(&stages->context.tasks, record->task.tid);
	if (task && task->born_ns && task->tid != task->pid)
		pacer__note_exit(&stages->pacer, record->time_ns, record->time_ns - task->born_ns);
}

static void note_mapped_code(struct record_context *context, const struct mmap_record *map)
{
	if (!(map->prot & PROT_EXEC) || map->cpu_mode == PERF_RECORD_MISC_KERNEL)
		return;
	const struct thread *thread = machine__findnew_thread(context->machine, map->pid, map->tid);
	record_context__note_code(context, thread->process, map->start);
}

struct error *sideband__process(struct stages *stages, const struct record *record,
				const struct record_sink *session)
{
	struct record_context *context = &stages->context;
	if (maps_channel(context, record))
		return NULL;
	struct error *err = changes_tasks(record) ? notes__annotate(context, record) : NULL;
	if (err)
		return err;
	if (record->kind == RECORD_EXIT)
		note_exit(stages, record);
	binaries__note_task(&context->binaries, context->output, record);
	tasks__update(&context->tasks, record);
	shapes__update(&stages->shapes, record);
	output__forward(context->output, record);

	err = record_sink__deliver(session, record);
	/* The machine knows a mapping only once the session has had it. */
	if (stages->notes_all_code && record->kind == RECORD_MMAP)
		note_mapped_code(context, &record->mmap);
	return err;
}
