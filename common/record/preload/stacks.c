#include "common/record/preload/stacks.h"

#include <sys/syscall.h>
#include <unistd.h>

#include "common/base/hashmap.h"
#include "common/record/preload/system.h"

enum {
	RULE_BITS = 14,
	INDEX_BITS = 17,
	MAX_PROBES = 64,
	FIRST_STACK = STACK_NESTED + 1,
	GENERATION_SHIFT = 48,
};

/* The words are written apart, so a reader accepts them only if they belong together. */
struct cached_rule {
	_Atomic uint64_t key_xor_rule;
	_Atomic uint64_t rule;
};

/* A stack's number is the position of its hash. It takes no lock, and a fork's child keeps it. */
struct stack_index {
	_Atomic uint64_t hashes[1 << INDEX_BITS];
	atomic_bool is_reported[1 << INDEX_BITS];
};

struct walk {
	uintptr_t frames[CHANNEL_MAX_FRAMES];
	uint16_t nr_frames;
	bool nested;
	uint64_t hash;
};

extern const char __ehdr_start[] HIDDEN;
extern const char _etext[] HIDDEN;
extern const char __start_thread_entry[] HIDDEN;
extern const char __stop_thread_entry[] HIDDEN;

static _Atomic uint64_t generation; /* of the loaded code, in the bits above an address */
static APART struct cached_rule rules[1 << RULE_BITS][2];
static struct stack_index *known;

bool stacks__init(void)
{
	known = system__map_private(sizeof(*known));
	return known;
}

void stacks__exit(void)
{
	if (known)
		syscall(SYS_munmap, known, sizeof(*known));
	known = NULL;
}

void stacks__forget_code(void)
{
	generation += UINT64_C(1) << GENERATION_SHIFT;
}

static void copy_rule(struct cached_rule *to, uint64_t key_xor_rule, uint64_t rule)
{
	atomic_store_explicit(&to->rule, rule, memory_order_relaxed);
	atomic_store_explicit(&to->key_xor_rule, key_xor_rule, memory_order_relaxed);
}

union frame_rule stacks__find_rule(uintptr_t return_address)
{
	uint64_t key = hash__bits(return_address ^ generation, 64);
	struct cached_rule *pair = rules[key >> (64 - RULE_BITS)];
	union frame_rule rule;
	for (int i = 0; i < 2; i++) {
		rule.bits = pair[i].rule;
		if ((pair[i].key_xor_rule ^ rule.bits) == key)
			return rule;
	}
	rule = cfi__find_rule(return_address);
	copy_rule(&pair[1], pair[0].key_xor_rule, pair[0].rule);
	copy_rule(&pair[0], key ^ rule.bits, rule.bits);
	return rule;
}

static uintptr_t frame__end(const struct frame *frame, union frame_rule rule)
{
	return (rule.cfa & RULE_FROM_FP ? frame->fp : frame->sp) + (rule.cfa & ~RULE_FLAGS);
}

/* Moves to the caller's frame, reading nothing outside the live part of the stack. */
static bool step_out(struct frame *frame, union frame_rule rule, uintptr_t readable_end)
{
	uintptr_t end = frame__end(frame, rule);
	if (end <= frame->sp || end > readable_end)
		return false;
	const uintptr_t *words = (const uintptr_t *)end;
	if ((rule.cfa & RULE_FROM_FP) &&
	    (uintptr_t)&words[MIN(rule.return_address, rule.frame_pointer)] < frame->sp)
		return false;
	frame->pc = frame__code_address(words[rule.return_address]);
	if (rule.frame_pointer)
		frame->fp = words[rule.frame_pointer];
	frame->sp = end;
	return true;
}

/* A coroutine's stack has no known end, and its outermost frame may have no true rule. */
static uintptr_t probe_stack(uintptr_t readable_end, uintptr_t wanted_end)
{
	while (readable_end < wanted_end && system__can_read(readable_end))
		readable_end += SMALLEST_PAGE;
	return readable_end;
}

static bool lies_between(uintptr_t pc, const char *start, const char *end)
{
	return pc > (uintptr_t)start && pc <= (uintptr_t)end;
}

static void walk_stack(struct walk *walk, const struct thread *thread, struct frame frame)
{
	bool own_stack = address_range__holds(thread->stack, frame.sp);
	uintptr_t readable_end = own_stack ? thread->stack.end : ROUND_UP(frame.sp, SMALLEST_PAGE);
	walk->nr_frames = 0;
	walk->nested = false;
	walk->hash = 0;
	while (frame.pc && !lies_between(frame.pc, __start_thread_entry, __stop_thread_entry)) {
		walk->frames[walk->nr_frames++] = frame.pc;
		walk->hash = hash__pair(walk->hash, frame.pc);
		walk->nested = lies_between(frame.pc, __ehdr_start, _etext);
		if (walk->nested || walk->nr_frames == CHANNEL_MAX_FRAMES)
			return;
		union frame_rule rule = stacks__find_rule(frame.pc);
		if (rule.bits && !own_stack)
			readable_end = probe_stack(readable_end, frame__end(&frame, rule));
		if (!rule.bits || !step_out(&frame, rule, readable_end))
			return;
	}
}

static bool report_frames(struct thread *thread, const struct walk *walk, uint32_t number)
{
	struct channel_log *log = &thread->slot->heap;
	uint64_t stamp = channel__stamp(&process.settings);
	for (uint16_t i = 0; i < walk->nr_frames; i += 2) {
		struct heap_report *report =
			channel_log__reserve(log, process.channel, sizeof(*report));
		if (!report)
			return false;
		*report = (struct heap_report){
			.stamp = stamp,
			.kind = REPORT_FRAMES,
			.stack = number,
			.first_frame = (uint8_t)i,
			.frames = { walk->frames[i],
				    i + 1 < walk->nr_frames ? walk->frames[i + 1] : 0 },
		};
		channel_log__publish(log);
	}
	return true;
}

/* Returns -1 if there is no room. */
static ssize_t findnew_position(uint64_t hash)
{
	for (size_t probe = 0; probe < MAX_PROBES; probe++) {
		size_t position = (hash + probe) % ARRAY_SIZE(known->hashes);
		uint64_t found = known->hashes[position];
		if (!found &&
		    atomic_compare_exchange_strong(&known->hashes[position], &found, hash))
			found = hash;
		if (found == hash)
			return (ssize_t)position;
	}
	return -1;
}

uint32_t stacks__identify(struct thread *thread, struct frame caller)
{
	struct walk walk;
	walk_stack(&walk, thread, caller);
	if (walk.nested)
		return STACK_NESTED;
	ssize_t position = walk.nr_frames ? findnew_position(walk.hash) : -1;
	if (position < 0)
		return STACK_UNKNOWN;
	/* The recorder hears of the stack before any thread uses its number. */
	if (!known->is_reported[position]) {
		if (!report_frames(thread, &walk, FIRST_STACK + position))
			return STACK_UNKNOWN;
		known->is_reported[position] = true;
	}
	return FIRST_STACK + position;
}
