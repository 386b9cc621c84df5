#include "common/record/pipeline/ticks.h"

#include "common/record/experiments/watch.h"
#include "common/record/kernel/attr.h"
#include "common/record/pipeline/chains.h"
#include "common/record/pipeline/notes.h"
#include "common/record/pipeline/stacks.h"

enum {
	/* How far above its stack pointer a thread's accesses are taken to be to its own stack. */
	OWN_STACK_BYTES = 64 * 1024,
};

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

/*
 * The library reports it. Without the library it is sought, and the file is told. A thread has none
 * at its very start, and some never do, so the search is repeated ever less often.
 */
static void update_thread_pointer(struct record_context *context, const struct sample *sample)
{
	struct task *task = tasks__findnew(&context->tasks, sample->pid, sample->tid);
	uint64_t reported = context->preload ? preload__thread_pointer(context->preload, task->tid,
								       sample->time_ns)
					     : 0;
	task->thread_pointer = reported ?: task->thread_pointer;
	if (task->thread_pointer || context->arch != ARCH_X86_64)
		return;
	task->nr_ticks_without_pointer++;
	if (!powerof2(task->nr_ticks_without_pointer))
		return;
	task->thread_pointer =
		remote__find_thread_pointer((struct task_id){ task->pid, task->tid });
	if (!task->thread_pointer)
		return;
	struct area_payload area = { .thread_pointer = task->thread_pointer };
	area_payload__encode(&area, output__begin_payload(context->output));
	output__note(context->output, OWN_THREAD_AREA, task->pid, task->tid, 0);
}

static bool take_snapshot(struct stages *stages, const struct sample *sample,
			  const struct location *loc, struct snapshot *snapshot)
{
	notes__code(&stages->context, sample, loc);
	update_thread_pointer(&stages->context, sample);
	return snapshot__init(snapshot, &stages->context, &stages->steady, sample, loc->thread);
}

static void add_callers(struct snapshot *snapshot, struct access_payload *access)
{
	const struct process *process = snapshot->thread->process;
	struct runtimes *runtimes = snapshot->context->runtimes;
	snapshot__find_callers(snapshot, access);
	record_context__note_code(snapshot->context, process, access->ip);
	for (size_t i = 0; i < access->nr_callers; i++) {
		record_context__note_code(snapshot->context, process, access->callers[i]);
		runtimes__note_code(runtimes, snapshot->sample, access->callers[i], true);
	}
}

static uint64_t find_goroutine(const struct snapshot *snapshot)
{
	struct thread_state thread_state = snapshot__thread_state(snapshot);
	return runtimes__goroutine(snapshot->context->runtimes, &thread_state);
}

/* `probe` is that of the access's line, or NULL. */
static struct error *send_access(struct stages *stages, struct snapshot *snapshot,
				 enum own_event which, struct inferred_access *access,
				 const struct probe_payload *probe)
{
	struct record_context *context = &stages->context;
	struct line_use use = { .ip = access->what.ip,
				.writes = access->what.flags & ACCESS_WRITE,
				.charged = access->what.flags & ACCESS_CHARGED,
				.moved = probe && probe_payload__moved(probe) };
	struct sample sample = *snapshot->sample;
	sample.present |= SAMPLE_ADDR | SAMPLE_DATA_SRC;
	sample.vaddr = access->vaddr;
	sample.period = use.charged ? sample.period : 0;
	sample.data_src = data_src_of(access->what.flags);

	struct location loc = { .thread = snapshot->thread };
	loc.data = machine__find_place(context->machine, loc.thread->process, sample.vaddr,
				       sample.time_ns);
	struct thread_state thread_state = snapshot__thread_state(snapshot);
	thread_state.sample = &sample;
	struct error *err = notes__data(stages, context->output->own[which], &thread_state, &loc);
	bool shared = focus__note_access(stages->focus, &sample,
					 location__memory_key(&loc, sample.vaddr), use.writes);
	if (use.moved && context->preload)
		preload__note_move(context->preload, &sample);
	if (use.charged)
		pacer__note_access(&stages->pacer, sample.time_ns, probe && probe->nr_changes,
				   shared || use.moved);
	if (which == OWN_WATCH_HIT)
		pacer__note_hit(&stages->pacer, sample.time_ns,
				ROUND_DOWN(sample.vaddr, context->probe_size), sample.tid);
	else if (use.moved || !is_in_own_stack(snapshot, access, loc.data.map))
		notes__use(stages, &sample, &loc, use);
	runtimes__note_code(context->runtimes, &sample, access->what.ip, false);
	if (!access->own_frame)
		add_callers(snapshot, &access->what);
	output__send_access(context->output, which, &sample, &access->what);
	if (probe) {
		pacer__note_pause(&stages->pacer, probe->paused_ns);
		sample.vaddr = ROUND_DOWN(sample.vaddr, context->probe_size);
		probe_payload__encode(probe, output__begin_payload(context->output));
		output__send(context->output, OWN_PROBE, &sample);
	}
	return err;
}

/* The signal sampler probes the line that it expects, which is not always the one inferred. */
static void adopt_signal_probe(struct snapshot *snapshot, struct tick_result *result)
{
	const struct record_context *context = snapshot->context;
	const struct sample *tick = snapshot->sample;
	const struct inferred_access *charged = inference__charged(&result->inference);
	if (!charged)
		return;
	preload__teach(context->preload, tick, &snapshot->regs, charged);
	uint64_t line = ROUND_DOWN(charged->vaddr, context->probe_size);
	result->probed = probe_payload__decode(tick, &result->probe) && tick->vaddr == line;
	if (result->probed && probe_payload__moved(&result->probe))
		snapshot__find_company(snapshot, charged->vaddr, &result->probe);
}

/* Returns false if the tick's code could not be read. */
static bool find_result(struct stages *stages, struct snapshot *snapshot, bool with_evidence,
			struct tick_result *result)
{
	if (stages->probers && probers__take_result(stages->probers, snapshot->sample, result)) {
		snapshot->paused_reads = &result->paused_reads;
		return true;
	}
	snapshot__infer(snapshot, with_evidence, &result->inference);
	if (stages->context.ticks_by_signal)
		adopt_signal_probe(snapshot, result);
	return snapshot->function.size;
}

static struct error *send_accesses(struct stages *stages, struct snapshot *snapshot,
				   struct tick_result *result, bool with_evidence)
{
	const struct probe_payload *probe = result->probed ? &result->probe : NULL;
	with_evidence |= probe && probe_payload__moved(probe);
	struct error *err = NULL;
	for (size_t i = 0; !err && i < result->inference.nr_accesses; i++) {
		struct inferred_access *access = &result->inference.accesses[i];
		bool charged = access->what.flags & ACCESS_CHARGED;
		enum own_event which =
			access->what.flags & ACCESS_WRITE ? OWN_TIMER_STORES : OWN_TIMER_LOADS;
		if (charged || (with_evidence && !access->own_frame))
			err = send_access(stages, snapshot, which, access, charged ? probe : NULL);
	}
	return err;
}

struct error *ticks__handle_tick(void *ctx, const struct event *event, const struct sample *taken,
				 const struct location *loc)
{
	struct stages *stages = ctx;
	if (taken->time_ns < stages->sampling_from_ns)
		return NULL;
	struct sample weighed = *taken;
	const struct sample *sample = &weighed;
	unsigned int weight = pacer__note_tick(&stages->pacer, sample->time_ns);
	weighed.period *= weight;
	stages->ticked_ns += weighed.period;
	/* The library's time is no part of the program's. */
	if (record_context__is_in_tracker(&stages->context, &loc->code))
		return NULL;
	notes__count_sample(stages, sample);
	struct chain chain;
	if (attr__needs_unwinding(&event->attr))
		chain__unwind(&chain, &stages->context, loc->thread, &weighed);

	struct snapshot snapshot;
	struct tick_result result = { 0 };
	struct error *err = NULL;
	bool is_native = take_snapshot(stages, sample, loc, &snapshot);
	bool has_code = false;
	uint64_t goroutine = 0;
	if (is_native) {
		bool with_evidence = focus__wants_evidence(stages->focus, sample->ip);
		has_code = find_result(stages, &snapshot, with_evidence, &result);
		stacks__note_tick(&snapshot);
		goroutine = find_goroutine(&snapshot);
		for (size_t i = 0; i < result.inference.nr_accesses; i++) {
			result.inference.accesses[i].what.weight = weight;
			result.inference.accesses[i].what.goroutine = goroutine;
		}
		err = send_accesses(stages, &snapshot, &result, with_evidence);
	}
	stages->nr_without_code += !has_code;
	result.inference.address_lost |= !has_code;
	if (!inference__charged(&result.inference)) {
		struct access_payload none = {
			.ip = is_native ? sample->ip : 0,
			.flags = (result.inference.address_lost ? ACCESS_ADDRESS_LOST : 0) |
				 (result.inference.table ? ACCESS_INDEXED : 0),
			.base_register = REGISTER_NONE,
			.weight = weight,
			.table = result.inference.table,
			.goroutine = goroutine,
		};
		output__send_access(stages->context.output, OWN_TIMER_OTHER, sample, &none);
	}
	return err;
}

struct error *ticks__handle_watch_hit(void *ctx, const struct event *event UNUSED,
				      const struct sample *sample, const struct location *loc)
{
	struct snapshot snapshot;
	if (!take_snapshot(ctx, sample, loc, &snapshot))
		return NULL;
	struct inferred_access write;
	watch__explain_hit(&snapshot, &write);
	write.what.goroutine = find_goroutine(&snapshot);
	return send_access(ctx, &snapshot, OWN_WATCH_HIT, &write, NULL);
}
