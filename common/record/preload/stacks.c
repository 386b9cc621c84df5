/*
 * Three layers make a known call stack cheap to recognise.
 *
 * 1. Each thread remembers the last few stacks that it saw at a call site and stack pointer. A
 *    stack is stored with the rule of each frame, so checking it against the real stack takes one
 *    independent load a frame. Every return address is checked, so a wrapper that is called from
 *    two places gives two stacks.
 * 2. Failing that, the stack is walked with a cache of rules by return address, and looked up in
 *    the table of stacks.
 * 3. Only a return address that is new costs a reading of the call frame information.
 *
 * The shared tables take no lock, and are written only for what is new. A fork's child keeps them.
 */
#include "common/record/preload/stacks.h"

#include <sys/syscall.h>
#include <unistd.h>

#include "common/base/hashmap.h"
#include "common/record/preload/cfi.h"

enum {
	RULE_BITS = 15,
	INDEX_BITS = 18,
	MAX_PROBES = 64,
	GUESS_BITS = 8,
	GUESSES_PER_SITE = 4,
	/* Where stacks never repeat, as in a recursion, guessing only costs cache misses. */
	MAX_WRONG_GUESSES = 2,
	STORE_WORDS = 4 << 20, /* a power of two */
	/* Once the store is nearly full, only short stacks are added. */
	STORE_WORDS_FOR_DEEP_STACKS = STORE_WORDS / 4 * 3,
	SHORT_STACK_FRAMES = 6,
	FIRST_STACK = STACK_NESTED + 1,
	/* Above the bits of an address. */
	GENERATION_SHIFT = 48,
};

/* Applying the rule gives the return address. */
struct step {
	union frame_rule rule;
	uintptr_t return_address;
};

/* Its number is its position in the store. */
struct stack {
	uint16_t nr_steps;
	bool nested;
	struct step steps[];
};

/* The words are written apart, so a reader accepts them only if they belong together. */
struct cached_rule {
	_Atomic uint64_t key_xor_rule;
	_Atomic uint64_t rule;
};

struct guess {
	uintptr_t key;			   /* the stack pointer and the generation */
	uint32_t readable;		   /* bytes of the stack */
	uint32_t nr_wrong;		   /* since the last walk that found one of them */
	uint32_t stacks[GUESSES_PER_SITE]; /* the latest first */
};

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): it keeps writers apart. */
struct tables {
	_Atomic uint64_t generation; /* of the loaded code, already shifted */
	APART _Atomic uint32_t nr_words_used;
	APART struct cached_rule rules[1 << RULE_BITS];
	/* A stack's number below 42 bits of its hash. With the position, 60 bits identify it. */
	_Atomic uint64_t index[1 << INDEX_BITS];
	uint64_t store[STORE_WORDS];
	struct guess guesses[CHANNEL_NR_SLOTS][1 << GUESS_BITS];
};

struct walk {
	struct step steps[CHANNEL_MAX_FRAMES];
	uint16_t nr_steps;
	bool nested;
	uint64_t hash;
	uintptr_t readable_end;
};

#define FROM_LINKER __attribute__((visibility("hidden")))
extern const char __ehdr_start[] FROM_LINKER;
extern const char _etext[] FROM_LINKER;
extern const char __start_thread_entry[] FROM_LINKER;
extern const char __stop_thread_entry[] FROM_LINKER;

static struct tables *tables;

bool stacks__init(void)
{
	tables = process__map_private(sizeof(*tables));
	if (tables)
		tables->nr_words_used = FIRST_STACK;
	return tables;
}

void stacks__exit(void)
{
	if (tables)
		syscall(SYS_munmap, tables, sizeof(*tables));
	tables = NULL;
}

void stacks__forget_code(void)
{
	if (tables)
		tables->generation += UINT64_C(1) << GENERATION_SHIFT;
}

static struct stack *stack_at(uint32_t number)
{
	return (struct stack *)&tables->store[number];
}

static union frame_rule rule_for(uintptr_t return_address)
{
	struct cached_rule *cached = &tables->rules[channel__hash(return_address, RULE_BITS)];
	uint64_t key = channel__hash(return_address ^ tables->generation, 64);
	union frame_rule rule = { .bits = cached->rule };
	if ((cached->key_xor_rule ^ rule.bits) == key)
		return rule;
	rule = cfi__find_rule(return_address);
	atomic_store_explicit(&cached->rule, rule.bits, memory_order_relaxed);
	atomic_store_explicit(&cached->key_xor_rule, key ^ rule.bits, memory_order_relaxed);
	return rule;
}

ALWAYS_INLINE uintptr_t frame_end(const struct frame *frame, union frame_rule rule)
{
	return (rule.cfa & RULE_FROM_FP ? frame->fp : frame->sp) + (rule.cfa & ~RULE_FLAGS);
}

/* Moves to the caller's frame, reading nothing outside the live part of the stack. */
ALWAYS_INLINE bool step_out(struct frame *frame, union frame_rule rule, uintptr_t readable_end)
{
	uintptr_t end = frame_end(frame, rule);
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

static bool is_current(const struct stack *stack, struct frame frame, uintptr_t readable_end)
{
	const struct step *end = stack->steps + stack->nr_steps;
	for (const struct step *step = stack->steps; step < end; step++) {
		if (!step_out(&frame, step->rule, readable_end) || frame.pc != step->return_address)
			return false;
	}
	return true;
}

/* A coroutine's stack has no known end, and its outermost frame may have no true rule. */
static uintptr_t probe_stack(uintptr_t readable_end, uintptr_t wanted_end)
{
	while (readable_end < wanted_end && process__can_read(readable_end))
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
	bool has_room = tables->nr_words_used < STORE_WORDS_FOR_DEEP_STACKS;
	uint16_t max_steps = has_room ? CHANNEL_MAX_FRAMES : SHORT_STACK_FRAMES;
	walk->readable_end = own_stack ? thread->stack.end : ROUND_UP(frame.sp + 1, SMALLEST_PAGE);
	walk->nr_steps = 0;
	walk->nested = false;
	walk->hash = 0;
	while (walk->nr_steps < max_steps && !walk->nested) {
		union frame_rule rule = rule_for(frame.pc);
		if (!rule.bits)
			return;
		if (!own_stack)
			walk->readable_end =
				probe_stack(walk->readable_end, frame_end(&frame, rule));
		if (!step_out(&frame, rule, walk->readable_end) || !frame.pc)
			return;
		if (lies_between(frame.pc, __start_thread_entry, __stop_thread_entry))
			return;
		walk->steps[walk->nr_steps++] = (struct step){ rule, frame.pc };
		walk->hash = hash__pair(walk->hash + rule.bits, frame.pc);
		walk->nested = lies_between(frame.pc, __ehdr_start, _etext);
	}
}

static bool report_frames(struct thread *thread, const struct walk *walk, uint32_t number)
{
	struct channel_log *log = &thread->slot->heap;
	uint64_t stamp = channel__stamp(&process.settings);
	for (uint16_t i = 0; i < walk->nr_steps; i += 2) {
		struct heap_report *report =
			channel_log__reserve(log, process.channel, sizeof(*report));
		if (!report)
			return false;
		*report = (struct heap_report){
			.stamp = stamp,
			.kind = REPORT_FRAMES,
			.stack = number,
			.first_frame = (uint8_t)i,
			.frames = { walk->steps[i].return_address,
				    i + 1 < walk->nr_steps ? walk->steps[i + 1].return_address
							   : 0 },
		};
		channel_log__publish(log);
	}
	return true;
}

static uint32_t add_stack(struct thread *thread, const struct walk *walk)
{
	uint32_t nr_words =
		(sizeof(struct stack) + walk->nr_steps * sizeof(struct step)) / sizeof(uint64_t);
	if (tables->nr_words_used + nr_words > STORE_WORDS)
		return STACK_UNKNOWN;
	uint32_t number = atomic_fetch_add(&tables->nr_words_used, nr_words);
	if (number + nr_words > STORE_WORDS)
		return STACK_UNKNOWN;
	/* The recorder hears of the stack before any other thread can use its number. */
	if (!walk->nested && !report_frames(thread, walk, number))
		return STACK_UNKNOWN;

	struct stack *stack = stack_at(number);
	stack->nr_steps = walk->nr_steps;
	stack->nested = walk->nested;
	for (size_t i = 0; i < walk->nr_steps; i++)
		stack->steps[i] = walk->steps[i];
	return number;
}

/* Two threads that add one stack at once give it two numbers, which does no harm. */
static uint32_t findnew_stack(struct thread *thread, const struct walk *walk)
{
	uint64_t tag = ROUND_DOWN(walk->hash, STORE_WORDS);
	for (size_t probe = 0; probe < MAX_PROBES; probe++) {
		_Atomic uint64_t *place = &tables->index[(walk->hash + probe) % (1 << INDEX_BITS)];
		uint64_t entry = *place;
		if (!entry) {
			uint32_t number = add_stack(thread, walk);
			if (number != STACK_UNKNOWN)
				*place = tag + number;
			return number;
		}
		if (ROUND_DOWN(entry, STORE_WORDS) == tag)
			return entry % STORE_WORDS;
	}
	return STACK_UNKNOWN;
}

static void learn(struct guess *guess, uint32_t number)
{
	for (size_t i = 0; i < GUESSES_PER_SITE; i++) {
		if (guess->stacks[i] == number) {
			guess->nr_wrong = 0;
			return;
		}
	}
	guess->nr_wrong++;
	for (size_t i = GUESSES_PER_SITE - 1; i > 0; i--)
		guess->stacks[i] = guess->stacks[i - 1];
	guess->stacks[0] = number;
}

static __attribute__((noinline)) uint32_t
identify_by_walking(struct thread *thread, const struct frame *wrapper, struct guess *guess)
{
	uintptr_t key = wrapper->sp ^ tables->generation;
	struct walk walk;
	walk_stack(&walk, thread, *wrapper);
	uint32_t number = walk.nr_steps ? findnew_stack(thread, &walk) : STACK_UNKNOWN;
	if (number == STACK_UNKNOWN)
		return STACK_UNKNOWN;

	if (guess->key != key)
		*guess = (struct guess){ .key = key };
	guess->readable = MIN(walk.readable_end - wrapper->sp, UINT32_MAX);
	learn(guess, number);
	return walk.nested ? STACK_NESTED : number;
}

uint32_t stacks__identify(struct thread *thread, const struct frame *wrapper, uintptr_t caller)
{
	uint64_t site = channel__hash(caller ^ wrapper->sp << 16, GUESS_BITS);
	struct guess *guess = &tables->guesses[thread->index][site];
	if (guess->key != (wrapper->sp ^ tables->generation) || guess->nr_wrong > MAX_WRONG_GUESSES)
		return identify_by_walking(thread, wrapper, guess);
	for (size_t i = 0; i < GUESSES_PER_SITE && guess->stacks[i]; i++) {
		const struct stack *stack = stack_at(guess->stacks[i]);
		if (is_current(stack, *wrapper, wrapper->sp + guess->readable))
			return stack->nested ? STACK_NESTED : guess->stacks[i];
	}
	return identify_by_walking(thread, wrapper, guess);
}
