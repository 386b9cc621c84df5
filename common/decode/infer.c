/*
 * An interrupt is taken once the oldest instruction has finished, so a tick lands just after the
 * access that stalled. Every access near the tick is evidence of which bytes the thread uses, but
 * the tick's time is charged to only one of them. docs/inference.md gives the method and its
 * limits.
 */
#include "common/decode/infer.h"

#include "common/decode/path.h"

enum {
	/* In instructions, either side of the tick. */
	EVIDENCE_REACH = 4,
	FENCE_REACH = 8,
	BLOCK_REACH = 12,
	NO_STEP = -1,
};

/* The operand that may be shared with another thread, or -1. A copy's source comes last. */
static int shareable_operand(const struct path_step *step)
{
	for (int i = 0; i < step->insn->nr_operands; i++) {
		if (!step->own_frame[i] || step->insn->operands[i].flags & ACCESS_LOCKED)
			return i;
	}
	return -1;
}

static int charged_operand(const struct path_step *step)
{
	return MAX(shareable_operand(step), 0);
}

static bool has_step(const struct path *path, int at)
{
	return at >= path->first && at < path->end;
}

/* Whether the step has a shareable operand with all of `flags`. */
static bool accesses(const struct path *path, int at, unsigned flags)
{
	if (!has_step(path, at))
		return false;
	const struct path_step *step = &path->steps[at];
	int operand = shareable_operand(step);
	return operand >= 0 && (step->insn->operands[operand].flags & flags) == flags;
}

/* A fence waits for the stores before it. */
static int store_before_fence(const struct path *path)
{
	int fence = PATH_TICK - 1;
	if (!has_step(path, fence) || !path->steps[fence].insn->is_fence)
		return NO_STEP;
	for (int at = fence - 1; at >= fence - FENCE_REACH; at--) {
		if (accesses(path, at, ACCESS_WRITE))
			return at;
	}
	return NO_STEP;
}

static int choose_near(const struct path *path)
{
	static const struct {
		int distance;
		unsigned flags;
	} preferences[] = {
		{ -1, 0 },
		{ -2, ACCESS_LOCKED },
		{ 0, ACCESS_LOCKED },
		{ -2, 0 },
		{ 0, 0 },
		{ -3, 0 },
		{ -4, 0 },
	};

	const struct path_step *current = &path->steps[PATH_TICK];
	if (current->insn->repeats && current->has_vaddr[0])
		return PATH_TICK;
	int store = store_before_fence(path);
	if (store != NO_STEP)
		return store;
	for (size_t i = 0; i < ARRAY_SIZE(preferences); i++) {
		int at = PATH_TICK + preferences[i].distance;
		if (accesses(path, at, preferences[i].flags))
			return at;
	}
	return NO_STEP;
}

static bool tick_starts_block(const struct path *path)
{
	return path->first == PATH_TICK || path->steps[PATH_TICK - 1].insn->flow != FLOW_NEXT;
}

/* An emulator takes interrupts only between blocks, whichever of their instructions was slow. */
static int choose_ahead(struct path *path)
{
	if (!tick_starts_block(path))
		return NO_STEP;
	path__run_ahead(path, BLOCK_REACH);
	for (int at = PATH_TICK + 1; at < path->end; at++) {
		if (accesses(path, at, 0))
			return at;
	}
	return NO_STEP;
}

/* A thread's frame can be shared too, when it has handed out pointers to its variables. */
static int choose_own_frame(const struct path *path)
{
	static const int distances[] = { -1, -2, 0 };

	for (size_t i = 0; i < ARRAY_SIZE(distances); i++) {
		int at = PATH_TICK + distances[i];
		if (has_step(path, at) && path->steps[at].insn->nr_operands &&
		    path->steps[at].has_vaddr[0])
			return at;
	}
	return NO_STEP;
}

static struct inferred_access *find_same(struct inference *result,
					 const struct inferred_access *access)
{
	for (size_t i = 0; i < result->nr_accesses; i++) {
		struct inferred_access *other = &result->accesses[i];
		if (other->vaddr == access->vaddr && other->what.ip == access->what.ip)
			return other;
	}
	return NULL;
}

/* A load often overwrites its own index, as in a hash chain, and leaves the base alone. */
static uint64_t table_of(const struct path_step *step, int operand)
{
	struct memory_operand start = step->insn->operands[operand];
	uint64_t vaddr;
	if (start.address.b.kind != TERM_REGISTER)
		return 0;
	start.address.b = term__of_kind(TERM_NONE);
	return emulate__address(&step->before, &start, &vaddr) ? vaddr : 0;
}

static void report_operand(const struct path_step *step, int operand, bool charged,
			   struct inference *result)
{
	if (!step->has_vaddr[operand]) {
		result->address_lost |= charged;
		result->table = charged ? table_of(step, operand) : result->table;
		return;
	}
	const struct term *index = &step->insn->operands[operand].address.b;
	struct inferred_access access = {
		.index_register = index->kind == TERM_REGISTER ? index->reg : REGISTER_NONE,
		.index_shift = MAX(index->shift, 0),
		.vaddr = step->vaddrs[operand],
		.own_frame = step->own_frame[operand],
	};
	memory_operand__describe(&step->insn->operands[operand], step->insn->ip, &access.what);
	if (charged)
		access.what.flags |= ACCESS_CHARGED;

	/* A short loop shows the same access on both sides of the tick. */
	struct inferred_access *same = find_same(result, &access);
	size_t room = charged ? INFER_MAX_ACCESSES : INFER_MAX_ACCESSES - 1;
	if (same)
		same->what.flags |= access.what.flags;
	else if (result->nr_accesses < room)
		result->accesses[result->nr_accesses++] = access;
}

static void report(const struct path *path, int charged_at, struct inference *result)
{
	for (int at = path->first; at < path->end; at++) {
		const struct path_step *step = &path->steps[at];
		if (at != charged_at && abs(at - PATH_TICK) > EVIDENCE_REACH)
			continue;
		int charged = at == charged_at ? charged_operand(step) : -1;
		for (int i = 0; i < step->insn->nr_operands; i++)
			report_operand(step, i, i == charged, result);
	}
}

static bool start_path(struct path *path, struct decoder *decoder, const struct code *code,
		       const struct regs *regs, const struct memory_reader *memory)
{
	struct path_step *step = &path->steps[PATH_TICK];

	decoder__trim_caches(decoder);
	const struct insn *insn = decoder__insn(decoder, code, regs->ip);
	if (!insn)
		return false;
	step->insn = insn;
	step->region = (struct code_region){ *code, flow_graph__findnew(decoder, code, regs->ip) };
	step->entered_by_return = false;

	struct cpu_state *cpu = &path->at_tick;
	memcpy(cpu->values, regs->values, sizeof(regs->values));
	cpu->values[REG_FLAGS] = decoder->backend->convert_flags(regs->flags);
	cpu->known = regs->known | (regs->flags_unknown ? 0 : reg_bit(REG_FLAGS));
	cpu->thread_pointer = regs->thread_pointer;
	step->before = *cpu;
	if (step->insn->repeats)
		step->before.known &= ~step->insn->changed;

	path->decoder = decoder;
	path->memory = memory;
	path->nr_stale = 0;
	path->enters_calls = false;
	return true;
}

static bool lacks_address(const struct path *path, int at)
{
	const struct path_step *step = &path->steps[at];

	for (int i = 0; i < step->insn->nr_operands; i++) {
		if (!step->has_vaddr[i])
			return true;
	}
	return false;
}

/* Most addresses need only the tick's own registers, and so only a short walk. */
static void walk_back(struct path *path)
{
	path__walk_back(path, EVIDENCE_REACH);
	for (int at = MAX(path->first, PATH_TICK - EVIDENCE_REACH); at < PATH_TICK; at++) {
		if (lacks_address(path, at) || path->steps[at].insn->is_fence) {
			path__walk_back(path, PATH_MAX_BEHIND);
			return;
		}
	}
}

/* Looks at `nr_ahead` steps from the tick on, or more if that finds nothing to charge. */
static int choose_charged(struct path *path, int nr_ahead)
{
	walk_back(path);
	path__run_ahead(path, nr_ahead);
	/* That instruction is the likeliest to have stalled, but it is not sure to have run. */
	if (path->may_follow_lock)
		return NO_STEP;

	int at = choose_near(path);
	if (at == NO_STEP)
		at = choose_ahead(path);
	return at == NO_STEP ? choose_own_frame(path) : at;
}

void infer__accesses(struct decoder *decoder, const struct code *code, const struct regs *regs,
		     const struct memory_reader *memory, struct inference *result)
{
	struct path path;

	result->nr_accesses = 0;
	result->address_lost = false;
	result->table = 0;
	if (!start_path(&path, decoder, code, regs, memory))
		return;
	report(&path, choose_charged(&path, EVIDENCE_REACH + 1), result);
	result->address_lost |= path.may_follow_lock;
}

/* The usual case, in which nothing further from the tick could change the choice. */
static bool previous_step_is_charged(struct path *path)
{
	if (path->steps[PATH_TICK].insn->repeats)
		return false;
	path->end = PATH_TICK;
	path__walk_back(path, 1);
	return accesses(path, PATH_TICK - 1, 0) && !lacks_address(path, PATH_TICK - 1);
}

void infer__charged_access(struct decoder *decoder, const struct code *code,
			   const struct regs *regs, const struct memory_reader *memory,
			   struct inference *result)
{
	struct path path;

	result->nr_accesses = 0;
	result->address_lost = false;
	result->table = 0;
	if (!start_path(&path, decoder, code, regs, memory))
		return;
	int at = previous_step_is_charged(&path) ? PATH_TICK - 1 : choose_charged(&path, 1);
	if (at != NO_STEP)
		report_operand(&path.steps[at], charged_operand(&path.steps[at]), true, result);
	result->address_lost |= path.may_follow_lock;
}

void infer__company(struct decoder *decoder, const struct code *code, const struct regs *regs,
		    const struct memory_reader *memory, uint64_t line, uint64_t vaddr,
		    struct probe_payload *probe)
{
	struct path path;

	if (!start_path(&path, decoder, code, regs, memory))
		return;
	walk_back(&path);
	path.enters_calls = true;
	path__run_ahead(&path, PATH_MAX_AHEAD);

	for (int at = MAX(path.first, PATH_TICK - EVIDENCE_REACH); at < path.end; at++) {
		const struct path_step *step = &path.steps[at];
		for (size_t i = 0; i < step->insn->nr_operands; i++) {
			if (!step->has_vaddr[i])
				continue;
			probe->needed |= byte_mask__range(step->vaddrs[i] - line,
							  step->insn->operands[i].size);
			probe->nr_rereads += at > PATH_TICK && step->vaddrs[i] == vaddr;
		}
	}
}
