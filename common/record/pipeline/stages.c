#include "common/record/pipeline/stages.h"

#include <sys/mman.h>

#include "common/event/data_src.h"
#include "common/record/channel/files.h"
#include "common/record/engines/timer.h"
#include "common/record/experiments/watch.h"
#include "common/record/inference/stacks.h"

enum {
	/* How far above its stack pointer a thread's accesses are taken to be to its own stack. */
	OWN_STACK_BYTES = 64 * 1024,
};

/* The frames of an allocation site lead into binaries that may never be sampled. */
static struct error *send_annotation(void *ctx, const struct record *record)
{
	struct scene *scene = ctx;
	const struct sample *sample = &record->sample;
	struct block_payload block;
	if (record->event == scene->output->own[OWN_HEAP_BLOCK] &&
	    block_payload__decode(sample, &block)) {
		const struct thread *thread =
			machine__findnew_thread(scene->machine, sample->pid, sample->tid);
		for (size_t i = 0; i < block.nr_frames; i++)
			scene__note_code(scene, thread->process, block.frames[i]);
	}
	struct record_sink output = output__sink(scene->output);
	return record_sink__deliver(&output, record);
}

static struct error *annotate(struct scene *scene, const struct record *record)
{
	if (!scene->preload)
		return NULL;
	return preload__annotate(scene->preload, scene->output->evlist, record,
				 &(struct record_sink){ send_annotation, scene });
}

/* What the heap tracker does inside the program must never become a finding. */
static bool is_in_tracker(const struct scene *scene, const struct place *place)
{
	return scene->preload && place->dso && preload_files__own_path(dso__path(place->dso));
}

static void note_code(struct scene *scene, const struct sample *sample, const struct location *loc)
{
	binaries__note(&scene->binaries, scene->output, &loc->code);
	for (size_t i = 0; sample__has(sample, SAMPLE_CHAIN) && i < sample->chain_len; i++)
		if (!sample__is_chain_marker(sample->chain[i]))
			scene__note_code(scene, loc->thread->process, sample->chain[i]);
}

/* Sends all that must be known of a data address before a sample that has it. */
static struct error *note_data(struct stages *stages, const struct event *event,
			       const struct sample *sample, const struct location *loc)
{
	struct scene *scene = &stages->scene;
	binaries__note(&scene->binaries, scene->output, &loc->data);
	if (loc->data.map && loc->data.map->kind != MAP_KIND_KERNEL &&
	    !(sample__has(sample, SAMPLE_PADDR) && sample->paddr && event->evlist->env.memory.len))
		pages__note(&stages->pages, scene->output, sample, loc->thread->process);
	struct record record = {
		.kind = RECORD_SAMPLE,
		.event = event,
		.time_ns = sample->time_ns,
		.sample = *sample,
	};
	return annotate(scene, &record);
}

static void count_sample(struct stages *stages, const struct sample *sample)
{
	stages->nr_samples++;
	hot_lines__count_sample(stages->hot, sample->time_ns);
	tasks__findnew(&stages->scene.tasks, sample->pid, sample->tid)->last_sample_ns =
		sample->time_ns;
}

/* `use` comes with what the engine knows: the instruction, the direction and the charge. */
static void note_use(struct stages *stages, const struct sample *sample, const struct location *loc,
		     struct line_use use)
{
	const struct map *map = loc->data.map;
	if (!map || map->kind == MAP_KIND_KERNEL || !(map->shared || (map->prot & PROT_WRITE)))
		return;
	use.key = location__memory_key(loc, sample->vaddr);
	use.vaddr = sample->vaddr;
	use.pid = sample->pid;
	use.tid = sample->tid;
	use.shared = map->shared;
	if (hot_lines__add(stages->hot, &use))
		stacks__note_hot_line(&stages->scene, loc->thread, map, sample->vaddr);
}

/* Inference measures neither a level nor a snoop, so those fields say "not available". */
static uint64_t data_src_of(uint8_t flags)
{
	return (flags & ACCESS_WRITE ? PERF_MEM_S(OP, STORE) : PERF_MEM_S(OP, LOAD)) |
	       (flags & ACCESS_LOCKED ? PERF_MEM_S(LOCK, LOCKED) : 0) | PERF_MEM_S(LVL, NA) |
	       PERF_MEM_S(LVLNUM, NA) | PERF_MEM_S(SNOOP, NA) | PERF_MEM_S(TLB, NA);
}

static bool is_in_own_stack(const struct snapshot *snapshot, const struct inferred_access *access,
			    const struct map *map)
{
	uint64_t stack_pointer = snapshot->stack_pointer;
	return access->own_frame ||
	       (map && map->start <= stack_pointer &&
		access->vaddr - (stack_pointer - RED_ZONE_BYTES) < OWN_STACK_BYTES);
}

static struct error *send_access(struct stages *stages, struct snapshot *snapshot,
				 enum own_event which, struct inferred_access *access)
{
	struct scene *scene = &stages->scene;
	bool charged = access->what.flags & ACCESS_CHARGED;
	struct sample sample = *snapshot->sample;
	sample.present |= SAMPLE_ADDR | SAMPLE_DATA_SRC;
	sample.vaddr = access->vaddr;
	sample.period = charged ? sample.period : 0;
	sample.data_src = data_src_of(access->what.flags);

	struct location loc = { .thread = snapshot->thread };
	loc.data = machine__find_place(scene->machine, loc.thread->process, sample.vaddr,
				       sample.time_ns);
	struct error *err = note_data(stages, scene->output->own[which], &sample, &loc);
	focus__note_access(stages->focus, &sample, location__memory_key(&loc, sample.vaddr),
			   access->what.flags & ACCESS_WRITE);
	if (which != OWN_WATCH_HIT && !is_in_own_stack(snapshot, access, loc.data.map))
		note_use(stages, &sample, &loc,
			 (struct line_use){ .ip = access->what.ip,
					    .writes = access->what.flags & ACCESS_WRITE,
					    .charged = charged });
	if (!access->own_frame)
		snapshot__find_callers(snapshot, &access->what);
	output__send_access(scene->output, which, &sample, &access->what);
	return err;
}

static struct error *handle_tick(void *ctx, const struct event *event UNUSED,
				 const struct sample *sample, const struct location *loc)
{
	struct stages *stages = ctx;
	struct scene *scene = &stages->scene;
	if (sample->time_ns < stages->sampling_from_ns)
		return NULL;
	count_sample(stages, sample);
	note_code(scene, sample, loc);

	struct snapshot snapshot;
	struct inference inference = { 0 };
	bool with_evidence = focus__wants_evidence(stages->focus, sample->ip);
	bool decodable = snapshot__init(&snapshot, scene, &stages->steady, sample, loc->thread);
	if (decodable && !is_in_tracker(scene, &loc->code)) {
		snapshot__infer(&snapshot, with_evidence, &inference);
		stacks__note_tick(&snapshot);
		decodable = snapshot.function.size != 0;
	}
	stages->nr_without_code += !decodable;

	bool charged = false;
	for (size_t i = 0; i < inference.nr_accesses; i++) {
		struct inferred_access *access = &inference.accesses[i];
		uint8_t flags = access->what.flags;
		charged |= (flags & ACCESS_CHARGED) != 0;
		if (access->own_frame && !(flags & ACCESS_CHARGED))
			continue;
		struct error *err = send_access(
			stages, &snapshot,
			flags & ACCESS_WRITE ? OWN_TIMER_STORES : OWN_TIMER_LOADS, access);
		if (err)
			return err;
	}
	if (!charged) {
		struct access_payload none = {
			.ip = sample->ip,
			.flags = inference.address_lost ? ACCESS_ADDRESS_LOST : 0,
			.base_register = REGISTER_NONE,
		};
		output__send_access(scene->output, OWN_TIMER_OTHER, sample, &none);
	}
	return NULL;
}

static struct error *handle_watch_hit(void *ctx, const struct event *event UNUSED,
				      const struct sample *sample, const struct location *loc)
{
	struct stages *stages = ctx;
	struct snapshot snapshot;
	if (!snapshot__init(&snapshot, &stages->scene, &stages->steady, sample, loc->thread))
		return NULL;
	note_code(&stages->scene, sample, loc);
	struct inferred_access write;
	watch__explain_hit(&snapshot, &write);
	return send_access(stages, &snapshot, OWN_WATCH_HIT, &write);
}

static struct error *handle_hardware_sample(void *ctx, const struct event *event,
					    const struct sample *sample, const struct location *loc)
{
	struct stages *stages = ctx;
	if (is_in_tracker(&stages->scene, &loc->code) || is_in_tracker(&stages->scene, &loc->data))
		return NULL;
	struct data_class class = data_src__classify(sample->data_src);
	count_sample(stages, sample);
	note_code(&stages->scene, sample, loc);
	struct error *err = NULL;
	if (class.op != MEMORY_OP_NONE && sample->vaddr) {
		err = note_data(stages, event, sample, loc);
		note_use(stages, sample, loc,
			 (struct line_use){ .ip = sample->ip,
					    .writes = class.op == MEMORY_OP_STORE || class.locked,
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
	note_code(&stages->scene, sample, loc);
	output__forward(stages->scene.output, stages->current);
	return NULL;
}

static const struct handler handlers[] = {
	{ TIMER_CLOCK_NAME, handle_tick },
	{ WATCHPOINT_EVENT_NAME, handle_watch_hit },
	{ "*", handle_hardware_sample },
	{ "**", handle_other_sample },
	{ 0 },
};

void stages__init(struct stages *stages, struct output *output, struct preload *preload)
{
	static const struct machine_options live = { .live = true,
						     .forgetful = true,
						     .skip_symbols = true };
	const struct env *env = &output->evlist->env;
	*stages = (struct stages){
		.scene = {
			.arch = env->arch,
			.machine = machine__new(env, &live),
			.decoder = decoder__new(env->arch),
			.output = output,
			.preload = preload,
		},
		.hot = hot_lines__new(env__line_size(env)),
		.focus = focus__new(env__line_size(env)),
	};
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
	steady_words__exit(&stages->steady);
	binaries__exit(&stages->scene.binaries);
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

struct error *stages__process(struct stages *stages, const struct record *record)
{
	struct scene *scene = &stages->scene;
	scene->output->now_ns = MAX(scene->output->now_ns, record->time_ns);
	if (record->kind != RECORD_SAMPLE) {
		bool changes_tasks = record->kind == RECORD_FORK || record->kind == RECORD_EXIT ||
				     (record->kind == RECORD_COMM && record->comm.exec);
		struct error *err = changes_tasks ? annotate(scene, record) : NULL;
		if (err)
			return err;
		tasks__update(&scene->tasks, record);
		output__forward(scene->output, record);
	}
	stages->current = record;
	struct record_sink session = session__sink(stages->session);
	struct error *err = record_sink__deliver(&session, record);
	if (stages->notes_all_code && record->kind == RECORD_MMAP)
		note_mapped_code(scene, &record->mmap);
	return err;
}
