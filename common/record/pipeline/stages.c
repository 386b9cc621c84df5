#include "common/record/pipeline/stages.h"

#include <sys/mman.h>

#include "common/event/data_src.h"
#include "common/record/channel/library_file.h"
#include "common/record/engines/timer.h"
#include "common/record/experiments/watch.h"
#include "common/record/pipeline/notes.h"
#include "common/record/pipeline/ticks.h"

static struct error *handle_hardware_sample(void *ctx, const struct event *event,
					    const struct sample *sample, const struct location *loc)
{
	struct stages *stages = ctx;
	if (scene__is_in_tracker(&stages->scene, &loc->code) ||
	    scene__is_in_tracker(&stages->scene, &loc->data))
		return NULL;
	struct data_class class = data_src__classify(sample->data_src);
	notes__count_sample(stages, sample);
	notes__code(&stages->scene, sample, loc);
	struct error *err = NULL;
	if (class.op != MEMORY_OP_NONE && sample->vaddr) {
		err = notes__data(stages, event, &(struct moment){ .sample = sample }, loc);
		if (stages->scene.preload && (sample->data_src & DATA_SRC_TRANSFER_BITS))
			preload__note_move(stages->scene.preload, sample);
		notes__use(stages, sample, loc,
			   (struct line_use){ .ip = sample->ip,
					      .writes = class.op == MEMORY_OP_STORE || class.locked,
					      .moved = true,
					      .charged = true });
	}
	output__forward(stages->scene.output, stages->current);
	return err;
}

static struct error *handle_other_sample(void *ctx, const struct event *event,
					 const struct sample *sample, const struct location *loc)
{
	struct stages *stages = ctx;
	stages->nr_by_event.items[event->index]++;
	notes__code(&stages->scene, sample, loc);
	output__forward(stages->scene.output, stages->current);
	return NULL;
}

static const struct handler handlers[] = {
	{ TIMER_CLOCK_NAME, .handle = ticks__handle_tick },
	{ WATCHPOINT_EVENT_NAME, .handle = ticks__handle_watch_hit },
	{ "*", .handle = handle_hardware_sample },
	{ "**", .handle = handle_other_sample },
	{ 0 },
};

void stages__init(struct stages *stages, struct output *output, struct preload *preload)
{
	static const struct machine_options live = { .live = true,
						     .forgetful = true,
						     .skip_symbols = true };
	const struct env *env = &output->evlist->env;
	uint32_t nr_cpus = MAX(env->nr_cpus_online, 2);
	*stages = (struct stages){
		.scene = {
			.lock = PTHREAD_MUTEX_INITIALIZER,
			.probe_size = MIN(env__line_size(env), PROBE_MAX_BYTES),
			.nr_cpus = nr_cpus,
			.arch = env->arch,
			.machine = machine__new(env, &live),
			.decoder = decoder__new(env->arch),
			.output = output,
			.preload = preload,
		},
		.hot = hot_lines__new(env__line_size(env), nr_cpus),
		.focus = focus__new(env__line_size(env), nr_cpus),
	};
	struct scene *scene = &stages->scene;
	scene->runtimes = runtimes__new(scene->machine, scene->decoder, output);
}

void stages__bind(struct stages *stages, const struct evlist *kernel_events)
{
	stages->session = session__new(kernel_events, stages->scene.machine, handlers, stages);
	for (size_t i = 0; i < kernel_events->events.len; i++)
		vec__push(&stages->nr_by_event, 0);
}

void stages__exit(struct stages *stages)
{
	session__free(stages->session);
	vec__exit(&stages->nr_by_event);
	hot_lines__free(stages->hot);
	focus__free(stages->focus);
	pages__exit(&stages->pages);
	shapes__exit(&stages->shapes);
	steady_words__exit(&stages->steady);
	binaries__exit(&stages->scene.binaries);
	runtimes__free(stages->scene.runtimes);
	tasks__exit(&stages->scene.tasks);
	decoder__free(stages->scene.decoder);
	machine__free(stages->scene.machine);
}

static void note_mapped_code(struct scene *scene, const struct mmap_record *map)
{
	if (!(map->prot & PROT_EXEC) || map->cpu_mode == PERF_RECORD_MISC_KERNEL)
		return;
	const struct thread *thread = machine__findnew_thread(scene->machine, map->pid, map->tid);
	scene__note_code(scene, thread->process, map->start);
}

/* Short processes, as in a shell script, are no reason for a faster pace. */
static void note_exit(struct stages *stages, const struct record *record)
{
	const struct task *task = tasks__find(&stages->scene.tasks, record->task.tid);
	if (task && task->born_ns && task->tid != task->pid)
		pacer__note_exit(&stages->pacer, record->time_ns, record->time_ns - task->born_ns);
}

struct error *stages__process(struct stages *stages, const struct record *record)
{
	struct scene *scene = &stages->scene;
	scene->output->now_ns = MAX(scene->output->now_ns, record->time_ns);
	/* Each process has a channel of its own, and none is worth remembering as a file. */
	if (record->kind == RECORD_MMAP && scene->preload &&
	    library_file__is_channel(record->mmap.path))
		return NULL;
	if (record->kind != RECORD_SAMPLE) {
		bool changes_tasks = record->kind == RECORD_FORK || record->kind == RECORD_EXIT ||
				     (record->kind == RECORD_COMM && record->comm.exec);
		struct error *err = changes_tasks ? notes__annotate(scene, record) : NULL;
		if (err)
			return err;
		if (record->kind == RECORD_EXIT)
			note_exit(stages, record);
		binaries__note_task(&scene->binaries, scene->output, record);
		tasks__update(&scene->tasks, record);
		shapes__update(&stages->shapes, record);
		output__forward(scene->output, record);
	}
	stages->current = record;
	struct record_sink session = session__sink(stages->session);
	struct error *err = record_sink__deliver(&session, record);
	runtimes__update(scene->runtimes, record);
	if (stages->notes_all_code && record->kind == RECORD_MMAP)
		note_mapped_code(scene, &record->mmap);
	return err;
}
