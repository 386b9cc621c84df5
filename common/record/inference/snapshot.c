/*
 * The writer handles a sample up to a round after it was taken, and the thread has run on. For the
 * samples that no prober examined, live memory therefore serves in only two cases:
 *
 * - The red zone, which the kernel's copy of the stack leaves out and in which a leaf function
 *   compiled with -O0 keeps its pointers, if the words above it show the same call still running.
 * - A global, or a slot deep in a large frame, that read the same before and after the sample.
 */
#include "common/record/inference/snapshot.h"

#include "common/base/clock.h"
#include "common/resolve/dwarf/unwind.h"

enum {
	/* For each CPU. */
	MAX_STEADY_WORDS = 512,
	MAX_STEADY_READS_PER_ROUND = 16,
	MAX_FRAME_BYTES = 1 << 20,
};

struct steady_word {
	uint64_t value;
	uint64_t since_ns; /* the first read that gave this value */
	uint64_t read_ns;  /* the latest */
};

void steady_words__exit(struct steady_words *steady)
{
	hashmap__exit(&steady->index);
	vec__exit(&steady->words);
}

void steady_words__begin_round(struct steady_words *steady, uint32_t nr_cpus, uint64_t now_ns)
{
	if (steady->words.len >= (size_t)MAX_STEADY_WORDS * nr_cpus)
		steady_words__exit(steady);
	steady->reads_left = MAX_STEADY_READS_PER_ROUND * nr_cpus;
	steady->round_start_ns = now_ns;
}

static const struct steady_word *refresh_word(struct steady_words *steady,
					      const struct thread *thread, uint64_t vaddr)
{
	union hash_value *slot = hashmap__find(&steady->index, thread->process->id, vaddr);
	struct steady_word *word = slot ? &steady->words.items[slot->number] : NULL;
	if (word && word->read_ns >= steady->round_start_ns)
		return word;
	uint64_t value;
	if (!steady->reads_left)
		return NULL;
	steady->reads_left--;
	if (!remote__read(thread__task_id(thread), vaddr, &value, sizeof(value)))
		return NULL;
	if (!word) {
		hashmap__findnew(&steady->index, thread->process->id, vaddr)->number =
			steady->words.len;
		word = vec__append(&steady->words);
	}
	word->read_ns = clock__now_ns();
	if (!word->since_ns || word->value != value)
		word->since_ns = word->read_ns;
	word->value = value;
	return word;
}

static bool read_steady(struct snapshot *snapshot, uint64_t vaddr, void *to, size_t size)
{
	uint64_t start = ROUND_DOWN(vaddr, sizeof(uint64_t));
	if (vaddr - start + size > sizeof(uint64_t))
		return false;
	const struct map *map = process__find_map(snapshot->thread->process, vaddr);
	if (!map)
		return false;
	bool in_frame = map->start <= snapshot->stack_pointer &&
			vaddr - snapshot->stack_pointer < MAX_FRAME_BYTES;
	if (!in_frame && (!map->dso || map->shared))
		return false;
	const struct steady_word *word = refresh_word(snapshot->steady, snapshot->thread, start);
	if (!word || word->since_ns > snapshot->sample->time_ns)
		return false;
	memcpy(to, (const uint8_t *)&word->value + (vaddr - start), size);
	return true;
}

static const void *find_red_zone(struct snapshot *snapshot)
{
	const struct sample *sample = snapshot->sample;
	if (snapshot->context->arch != ARCH_X86_64 || sample->stack_size < FRAME_LINK_BYTES)
		return NULL;
	if (snapshot->context->ticks_by_signal)
		return (const uint8_t *)sample->stack - RED_ZONE_BYTES;
	if (snapshot->red_zone_state == RED_ZONE_UNREAD) {
		bool same_call = remote__read(thread__task_id(snapshot->thread),
					      snapshot->stack_pointer - RED_ZONE_BYTES,
					      snapshot->red_zone, sizeof(snapshot->red_zone)) &&
				 !memcmp(snapshot->red_zone + RED_ZONE_BYTES, sample->stack,
					 FRAME_LINK_BYTES);
		snapshot->red_zone_state = same_call ? RED_ZONE_CURRENT : RED_ZONE_STALE;
	}
	return snapshot->red_zone_state == RED_ZONE_CURRENT ? snapshot->red_zone : NULL;
}

bool snapshot__read_stack(const struct snapshot *snapshot, uint64_t vaddr, void *to, size_t size)
{
	return sample__read_stack(snapshot->sample, vaddr - snapshot->stack_pointer, to, size);
}

static bool read_for_inference(void *ctx, uint64_t vaddr, void *to, size_t size)
{
	struct snapshot *snapshot = ctx;
	uint64_t zone_offset = vaddr - (snapshot->stack_pointer - RED_ZONE_BYTES);
	if (zone_offset < RED_ZONE_BYTES) {
		const uint8_t *zone = find_red_zone(snapshot);
		if (!zone || size > RED_ZONE_BYTES - zone_offset)
			return false;
		memcpy(to, zone + zone_offset, size);
		return true;
	}
	return snapshot__read_stack(snapshot, vaddr, to, size) ||
	       read_steady(snapshot, vaddr, to, size);
}

static bool read_for_unwinding(void *ctx, uint64_t vaddr, void *to, size_t size)
{
	return snapshot__read_stack(ctx, vaddr, to, size);
}

static bool locate_code(void *ctx, uint64_t vaddr, struct code_place *place)
{
	const struct snapshot *snapshot = ctx;
	return runtimes__locate_code(snapshot->context->runtimes, snapshot->thread->process, vaddr,
				     snapshot->sample->time_ns, place);
}

bool snapshot__init(struct snapshot *snapshot, struct record_context *context,
		    struct steady_words *steady, const struct sample *sample, struct thread *thread)
{
	if (!context->decoder || !sample__has(sample, SAMPLE_REGS) ||
	    sample->regs_abi != PERF_SAMPLE_REGS_ABI_64)
		return false;
	snapshot->context = context;
	snapshot->steady = steady;
	snapshot->sample = sample;
	snapshot->thread = thread;
	snapshot->task = tasks__findnew(&context->tasks, sample->pid, sample->tid);
	snapshot->red_zone_state = RED_ZONE_UNREAD;
	snapshot->nr_frames = 0;
	snapshot->paused_reads = NULL;
	remote_code__init_with(&snapshot->code, thread__task_id(thread),
			       (struct code_locator){ locate_code, snapshot });
	regs__from_perf(&snapshot->regs, context->arch, sample->regs);
	snapshot->regs.thread_pointer = snapshot->task->thread_pointer;
	snapshot->stack_pointer = snapshot->regs.values[regs__stack_pointer(context->arch)];
	snapshot->task->stack_pointer = snapshot->stack_pointer;
	if (!remote_code__find(&snapshot->code, snapshot->regs.ip, &snapshot->function))
		snapshot->function = (struct code){ 0 };
	return true;
}

struct thread_state snapshot__thread_state(const struct snapshot *snapshot)
{
	return (struct thread_state){ .sample = snapshot->sample,
				      .regs = &snapshot->regs,
				      .code = snapshot->function.size ? &snapshot->function : NULL,
				      .paused_reads = snapshot->paused_reads };
}

void snapshot__infer(struct snapshot *snapshot, bool with_evidence, struct inference *result)
{
	struct decoder *decoder = snapshot->context->decoder;
	struct memory_reader memory = { read_for_inference, snapshot,
					snapshot->context->ticks_by_signal };
	result->nr_accesses = 0;
	result->address_lost = false;
	if (!snapshot->function.size)
		return;
	if (with_evidence)
		infer__accesses(decoder, &snapshot->function, &snapshot->regs, &memory, result);
	else
		infer__charged_access(decoder, &snapshot->function, &snapshot->regs, &memory,
				      result);
}

static bool read_for_prediction(void *ctx, uint64_t vaddr, void *to, size_t size)
{
	const struct snapshot *snapshot = ctx;
	return read_for_inference(ctx, vaddr, to, size) ||
	       remote__read(thread__task_id(snapshot->thread), vaddr, to, size);
}

void snapshot__find_company(struct snapshot *snapshot, uint64_t vaddr, struct probe_payload *probe)
{
	const struct record_context *context = snapshot->context;
	infer__company(context->decoder, &snapshot->function, &snapshot->regs,
		       &(struct memory_reader){ .read = read_for_prediction, .ctx = snapshot },
		       ROUND_DOWN(vaddr, context->probe_size), vaddr, probe);
}

static void unwind(struct snapshot *snapshot)
{
	const struct process *process = snapshot->thread->process;
	snapshot->nr_frames = unwind__frames(
		snapshot->context->machine, process, &snapshot->regs,
		&(struct memory_reader){ .read = read_for_unwinding, .ctx = snapshot },
		snapshot->frames, ARRAY_SIZE(snapshot->frames));
	struct thread_state thread_state = snapshot__thread_state(snapshot);
	snapshot->nr_frames =
		runtimes__unwind(snapshot->context->runtimes, &thread_state, snapshot->frames,
				 snapshot->nr_frames, ARRAY_SIZE(snapshot->frames));
}

static bool code_holds(const struct code *code, uint64_t ip)
{
	return ip - code->vaddr < code->size;
}

/* Inference may cross a call or a return, which puts the access a frame above or below. */
static size_t first_caller_of(struct snapshot *snapshot, uint64_t ip)
{
	if (!snapshot->function.starts_function || code_holds(&snapshot->function, ip))
		return 1;
	struct code caller;
	bool in_caller = snapshot->nr_frames > 1 &&
			 remote_code__find(&snapshot->code, snapshot->frames[1].ip - 1, &caller) &&
			 code_holds(&caller, ip);
	return in_caller ? 2 : 0;
}

void snapshot__find_callers(struct snapshot *snapshot, struct access_payload *access)
{
	if (!snapshot->nr_frames)
		unwind(snapshot);
	size_t first = first_caller_of(snapshot, access->ip);
	access->nr_callers = 0;
	for (size_t i = first; i < MIN(snapshot->nr_frames, first + PAYLOAD_MAX_CALLERS); i++)
		access->callers[access->nr_callers++] = snapshot->frames[i].ip;
}
