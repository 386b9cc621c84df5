/*
 * Nothing here stops or signals a thread. For one that sleeps, /proc gives the stack and
 * instruction pointers, and its stack holds still while it is read. The other registers are unknown
 * unless a frame has saved them, so on x86-64 a frame pointer that unwinding needs is searched for
 * on the stack.
 */
#include "common/record/pipeline/stacks.h"

#include <sys/mman.h>

#include "common/base/clock.h"
#include "common/record/target/procfs.h"
#include "common/resolve/dwarf/unwind.h"

#define LOOKUP_INTERVAL_NS NS_PER_SECOND
#define UNWIND_INTERVAL_NS (900 * NS_PER_MS)
#define X86_SUB_RSP_SHORT "\x48\x83\xec"
#define X86_SUB_RSP_LONG "\x48\x81\xec"

enum {
	MAX_STACK_DEPTH = 64 << 20,
	MAX_LOOKUPS = 64,
	STACK_ALIGNMENT = 16,
	MAX_SEARCH_BYTES = 256 * 1024,
	/* Even main() and a thread's start routine have this many. */
	CONVINCING_CALLERS = 2,
	CHUNK_BYTES = 4096,
	X86_CALL_OPCODE = 0xe8,
	X86_CALL_BYTES = 5,
	X86_SUB_OPCODE_BYTES = 3,
	X86_LONG_SUB_BYTES = 7,
	X86_PROLOGUE_BYTES = 40,
};

/* Reads a live stack a chunk at a time, preferring a tick's copy where there is one. */
struct stack_reader {
	struct record_context *context;
	const struct thread *thread;
	const struct snapshot *tick; /* or NULL */
	uint64_t chunk_vaddr;	     /* 0 for none */
	uint8_t chunk[CHUNK_BYTES];
};

static bool read_stack(void *ctx, uint64_t vaddr, void *to, size_t size)
{
	struct stack_reader *reader = ctx;
	if (reader->tick && snapshot__read_stack(reader->tick, vaddr, to, size))
		return true;
	uint64_t start = ROUND_DOWN(vaddr, CHUNK_BYTES);
	if (!start || vaddr - start + size > CHUNK_BYTES)
		return remote__read(thread__task_id(reader->thread), vaddr, to, size);
	if (start != reader->chunk_vaddr) {
		bool got = remote__read(thread__task_id(reader->thread), start, reader->chunk,
					CHUNK_BYTES);
		reader->chunk_vaddr = got ? start : 0;
		if (!got)
			return false;
	}
	memcpy(to, reader->chunk + (vaddr - start), size);
	return true;
}

static bool is_code(const struct stack_reader *reader, uint64_t vaddr)
{
	const struct map *map = process__find_map(reader->thread->process, vaddr);
	return map && (map->prot & PROT_EXEC);
}

static void unwind(struct stack_reader *reader, const struct regs *regs,
		   struct frames_payload *result)
{
	result->nr_frames =
		unwind__frames(reader->context->machine, reader->thread->process, regs,
			       &(struct memory_reader){ .read = read_stack, .ctx = reader },
			       result->frames, PAYLOAD_MAX_FRAMES);
}

/* What the prologue's first `sub rsp` reserves. The frame pointer lies at least that far up. */
static uint64_t least_frame_size(const struct code *function)
{
	size_t reach = MIN(function->size, (size_t)X86_PROLOGUE_BYTES);
	for (size_t at = 0; at + X86_LONG_SUB_BYTES <= reach; at++) {
		const uint8_t *bytes = function->bytes + at;
		int32_t size;
		memcpy(&size, bytes + X86_SUB_OPCODE_BYTES, sizeof(size));
		if (!memcmp(bytes, X86_SUB_RSP_SHORT, X86_SUB_OPCODE_BYTES))
			return MAX((int8_t)size, 0);
		if (!memcmp(bytes, X86_SUB_RSP_LONG, X86_SUB_OPCODE_BYTES))
			return MAX(size, 0);
	}
	return 0;
}

/* A direct call names its target, which gives away a return address left by an earlier call. */
static bool could_have_called(const struct thread *thread, uint64_t return_address,
			      const struct code *function)
{
	uint8_t call[X86_CALL_BYTES];
	if (!remote__read(thread__task_id(thread), return_address - sizeof(call), call,
			  sizeof(call)) ||
	    call[0] != X86_CALL_OPCODE)
		return true;
	int32_t distance;
	memcpy(&distance, call + 1, sizeof(distance));
	uint64_t target = return_address + distance;
	struct remote_code remote;
	struct code called;
	remote_code__init(&remote, thread);
	/* A target that starts no function is a stub, which could lead anywhere. */
	return target == function->vaddr || !remote_code__find(&remote, target, &called) ||
	       called.vaddr != target;
}

/* Takes the first slot above the function's locals that unwinds as a frame link would. */
static void search_frame_pointer(struct stack_reader *reader, struct regs *regs,
				 struct frames_payload *frames)
{
	const struct stack_frame *stuck = &frames->frames[frames->nr_frames - 1];
	struct remote_code remote;
	struct code function;
	remote_code__init(&remote, reader->thread);
	if (!remote_code__find(&remote, stuck->ip - 1, &function) || !function.starts_function)
		return;

	int frame_register = regs__frame_pointer(ARCH_X86_64);
	regs->known |= 1U << frame_register;
	uint64_t lowest = ROUND_UP(stuck->sp + least_frame_size(&function), STACK_ALIGNMENT);
	uint64_t link[2]; /* the caller's frame pointer, and the return address */
	for (uint64_t at = lowest;
	     at - lowest < MAX_SEARCH_BYTES && read_stack(reader, at, link, sizeof(link));
	     at += STACK_ALIGNMENT) {
		if (!is_code(reader, link[1]) ||
		    !could_have_called(reader->thread, link[1], &function))
			continue;
		struct frames_payload attempt;
		regs->values[frame_register] = at;
		unwind(reader, regs, &attempt);
		if (attempt.nr_frames >=
		    MIN(frames->nr_frames + CONVINCING_CALLERS, PAYLOAD_MAX_FRAMES)) {
			*frames = attempt;
			return;
		}
	}
}

/* Go's frames lie on several stacks, and what is between those would be taken for one of them. */
static bool has_go_frame(const struct thread *owner, const struct frames_payload *frames)
{
	for (size_t i = 0; i < frames->nr_frames; i++) {
		const struct map *map = process__find_map(owner->process, frames->frames[i].ip);
		if (map && map->dso && dso__pclntab(map->dso))
			return true;
	}
	return false;
}

static void send_frames(struct record_context *context, const struct thread *owner,
			const struct frames_payload *frames)
{
	if (!frames->nr_frames || has_go_frame(owner, frames))
		return;
	for (size_t i = 0; i < frames->nr_frames; i++)
		record_context__note_code(context, owner->process, frames->frames[i].ip);
	frames_payload__encode(frames, output__begin_payload(context->output));
	output__note(context->output, OWN_STACK_FRAMES, owner->process->pid, owner->tid, 0);
}

static bool unwind_sleeper(struct record_context *context, const struct task *task)
{
	struct regs regs = { 0 };
	int stack_register = regs__stack_pointer(context->arch);
	if (!procfs__find_sleeper(task->tid, &regs.values[stack_register], &regs.ip))
		return false;
	regs.known = 1U << stack_register;

	struct stack_reader reader = {
		.context = context,
		.thread = machine__findnew_thread(context->machine, task->pid, task->tid),
	};
	struct frames_payload frames;
	unwind(&reader, &regs, &frames);
	if (context->arch == ARCH_X86_64 && frames.nr_frames &&
	    !frames.frames[frames.nr_frames - 1].cfa)
		search_frame_pointer(&reader, &regs, &frames);

	uint64_t stack_pointer, ip;
	if (!procfs__find_sleeper(task->tid, &stack_pointer, &ip) || ip != regs.ip ||
	    stack_pointer != regs.values[stack_register])
		return false;
	send_frames(context, reader.thread, &frames);
	return true;
}

/* The thread may have been deeper in calls, or less deep, when it was last seen. */
static uint64_t distance_to(const struct task *task, uint64_t vaddr)
{
	return MAX(task->stack_pointer, vaddr) - MIN(task->stack_pointer, vaddr);
}

/* The thread whose stack pointer lies closest to the address, in the same mapping. */
static struct task *find_owner(struct record_context *context, int32_t pid, const struct map *map,
			       uint64_t vaddr)
{
	if (map->kind == MAP_KIND_STACK)
		return tasks__find(&context->tasks, pid);
	struct task *owner = NULL;
	size_t nr_lookups = 0;
	uint64_t now_ns = context->output->now_ns;
	hashmap__for_each(entry, &context->tasks.by_tid) {
		struct task *task = entry->value.pointer;
		uint64_t ip;
		if (task->pid != pid)
			continue;
		if (!task->stack_pointer && now_ns >= task->next_lookup_ns &&
		    nr_lookups++ < MAX_LOOKUPS) {
			task->next_lookup_ns = now_ns + LOOKUP_INTERVAL_NS;
			procfs__find_sleeper(task->tid, &task->stack_pointer, &ip);
		}
		bool in_map = task->stack_pointer >= map->start && task->stack_pointer < map->end;
		if (in_map && distance_to(task, vaddr) < MAX_STACK_DEPTH &&
		    (!owner || distance_to(task, vaddr) < distance_to(owner, vaddr)))
			owner = task;
	}
	return owner;
}

void stacks__note_hot_line(struct record_context *context, const struct thread *user,
			   const struct map *map, uint64_t vaddr)
{
	if (!context->decoder || map->shared ||
	    (map->kind != MAP_KIND_STACK && map->kind != MAP_KIND_ANONYMOUS))
		return;
	struct task *owner = find_owner(context, user->process->pid, map, vaddr);
	uint64_t now_ns = context->output->now_ns;
	if (!owner || owner->tid == user->tid ||
	    (owner->last_unwind_ns && now_ns < owner->last_unwind_ns + UNWIND_INTERVAL_NS))
		return;
	owner->wants_frames = !unwind_sleeper(context, owner);
	if (!owner->wants_frames)
		owner->last_unwind_ns = now_ns;
}

void stacks__note_tick(struct snapshot *tick)
{
	if (!tick->task->wants_frames)
		return;
	tick->task->wants_frames = false;
	tick->task->last_unwind_ns = tick->sample->time_ns;
	struct stack_reader reader = { .context = tick->context,
				       .thread = tick->thread,
				       .tick = tick };
	struct frames_payload frames;
	unwind(&reader, &tick->regs, &frames);
	send_frames(tick->context, tick->thread, &frames);
}
