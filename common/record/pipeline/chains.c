#include "common/record/pipeline/chains.h"

#include "common/resolve/dwarf/unwind.h"

struct stack_copy {
	const struct sample *sample;
	uint64_t stack_pointer;
};

static bool read_copy(void *ctx, uint64_t vaddr, void *to, size_t size)
{
	const struct stack_copy *copy = ctx;
	return sample__read_stack(copy->sample, vaddr - copy->stack_pointer, to, size);
}

static size_t find_frames(struct record_context *context, const struct thread *thread,
			  const struct sample *sample, struct stack_frame *frames)
{
	struct regs regs;
	regs__from_perf(&regs, context->arch, sample->regs);
	struct stack_copy copy = { sample, regs.values[regs__stack_pointer(context->arch)] };
	return unwind__frames(context->machine, thread->process, &regs,
			      &(struct memory_reader){ .read = read_copy, .ctx = &copy }, frames,
			      PERF_MAX_STACK_DEPTH);
}

void chain__unwind(struct chain *room, struct record_context *context, const struct thread *thread,
		   struct sample *sample)
{
	/* A kernel thread has no user registers, and 32-bit code has other rules. */
	if (!sample__has(sample, SAMPLE_REGS) || sample->regs_abi != PERF_SAMPLE_REGS_ABI_64)
		return;
	size_t len = 0;
	size_t most_kept = MIN(sample->chain_len, 1 + PERF_MAX_STACK_DEPTH);
	for (; len < most_kept && sample->chain[len] != (uint64_t)PERF_CONTEXT_USER; len++)
		room->entries[len] = sample->chain[len];

	struct stack_frame frames[PERF_MAX_STACK_DEPTH];
	size_t nr_frames = find_frames(context, thread, sample, frames);
	room->entries[len++] = PERF_CONTEXT_USER;
	for (size_t i = 0; i < nr_frames; i++)
		room->entries[len++] = frames[i].ip;
	sample->chain = room->entries;
	sample->chain_len = len;
}
