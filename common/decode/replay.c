/*
 * Emulation along a path. Memory is seen as it was at the tick, so a load before the tick can use
 * it only if no store between the two may have changed those bytes, and likewise a load after it.
 */
#include "common/decode/path.h"

#include "common/base/compiler.h"

enum {
	/* How far above the stack pointer a frame pointer can be, in a function that sets one up.
	 */
	MAX_FRAME_SIZE = 1 << 20,
	/* The same where the function's start is unknown, and the register may hold anything. */
	MAX_GUESSED_FRAME_SIZE = 1024,
};

struct replay {
	struct path *path;
	const struct memory_reader *memory;
	/* Take a store whose address is not known yet to be elsewhere. */
	bool hopeful;
	bool hoped;
	/* A bit for each step that read memory: by register, those that its value came from. */
	uint32_t sources[NR_TRACKED_REGS];
	uint32_t suspects; /* and those that led to a contradiction */
};

static bool is_own_frame(enum arch arch, const struct path_step *step, const struct cpu_state *cpu,
			 const struct memory_operand *operand)
{
	const struct flow_graph *graph = step->region.graph;
	unsigned sp = regs__stack_pointer(arch), fp = regs__frame_pointer(arch);
	uint64_t base = term__registers(&operand->address.a);

	if (operand->implicit || base == reg_bit(sp))
		return true;
	if (base != reg_bit(fp) || (graph->is_function && !graph->sets_frame_pointer))
		return false;
	if (!cpu_state__knows(cpu, fp) || !cpu_state__knows(cpu, sp))
		return graph->is_function;
	return cpu->values[fp] - cpu->values[sp] <
	       (graph->is_function ? MAX_FRAME_SIZE : MAX_GUESSED_FRAME_SIZE);
}

static void locate_operands(const struct path *path, struct path_step *step,
			    const struct cpu_state *cpu)
{
	enum arch arch = path->decoder->backend->arch;
	const struct insn *insn = step->insn;
	bool may_be_idle = insn->repeats && (!cpu_state__knows(cpu, insn->tested_reg) ||
					     !cpu->values[insn->tested_reg]);

	for (size_t i = 0; i < insn->nr_operands; i++) {
		uint64_t vaddr = 0;
		step->has_vaddr[i] =
			!may_be_idle && emulate__address(cpu, &insn->operands[i], &vaddr);
		step->vaddrs[i] = regs__strip_pointer(arch, vaddr);
		step->own_frame[i] = is_own_frame(arch, step, cpu, &insn->operands[i]);
	}
}

static bool may_overwrite(struct replay *replay, const struct path_step *step, uint64_t vaddr,
			  size_t size)
{
	for (size_t i = 0; i < step->insn->nr_operands; i++) {
		const struct memory_operand *operand = &step->insn->operands[i];
		if (!(operand->flags & ACCESS_WRITE))
			continue;
		if (step->insn->repeats)
			return true;
		if (step->has_vaddr[i]) {
			if (step->vaddrs[i] - vaddr < size ||
			    vaddr - step->vaddrs[i] < operand->size)
				return true;
		} else if (replay->hopeful) {
			replay->hoped = true;
		} else {
			return true;
		}
	}
	return false;
}

static bool forward_store(const struct path_step *store, uint64_t vaddr, size_t size,
			  uint8_t *bytes)
{
	size_t last = store->insn->nr_operands - 1;
	size_t stored_size = store->insn->operands[last].size;

	if (!store->has_stored || !store->has_vaddr[last] || store->vaddrs[last] != vaddr ||
	    size > stored_size || stored_size > sizeof(store->stored))
		return false;
	for (size_t i = 0; i < size; i++)
		bytes[i] = store->stored >> 8 * i;
	return true;
}

static bool is_stale(const struct path *path, uint64_t vaddr)
{
	for (size_t i = 0; i < path->nr_stale; i++) {
		if (path->stale[i] == vaddr)
			return true;
	}
	return false;
}

static bool read_for_step(struct replay *replay, int at, uint64_t vaddr, size_t size,
			  uint8_t *bytes)
{
	const struct path *path = replay->path;
	const struct path_step *steps = path->steps;

	/* Another thread may write to any other memory between a store and a load. */
	bool is_private = steps[at].own_frame[0];
	for (int i = at - 1; i >= (at < PATH_TICK ? path->first : PATH_TICK); i--) {
		if (!may_overwrite(replay, &steps[i], vaddr, size))
			continue;
		if (is_private && forward_store(&steps[i], vaddr, size, bytes))
			return true;
		if (i >= PATH_TICK)
			return false;
		break;
	}
	if (!replay->memory || is_stale(path, vaddr))
		return false;
	for (int i = at; i < PATH_TICK; i++) {
		if (may_overwrite(replay, &steps[i], vaddr, size))
			return false;
	}
	return replay->memory->read(replay->memory->ctx, vaddr, bytes, size);
}

static bool uses_loaded_value(const struct insn *insn)
{
	for (size_t i = 0; i < insn->nr_effects; i++) {
		const struct expression *value = &insn->effects[i].value;
		if (value->a.kind == TERM_LOADED || value->b.kind == TERM_LOADED)
			return true;
	}
	return false;
}

static uint32_t sources_of(const struct replay *replay, uint64_t registers)
{
	uint32_t sources = 0;
	for (; registers; registers &= registers - 1)
		sources |= replay->sources[__builtin_ctzll(registers)];
	return sources;
}

static void track_sources(struct replay *replay, const struct insn *insn, uint32_t sources)
{
	for (size_t i = 0; i < insn->nr_effects; i++)
		sources |= sources_of(replay, expression__registers(&insn->effects[i].value));
	for (size_t i = 0; i < insn->nr_effects; i++)
		replay->sources[insn->effects[i].reg] = sources;
}

static void run_step(struct replay *replay, int at, struct cpu_state *cpu)
{
	struct path_step *step = &replay->path->steps[at];
	const struct insn *insn = step->insn;
	struct loaded loaded = { 0 };

	locate_operands(replay->path, step, cpu);
	size_t size = insn->operands[0].size;
	if (insn->nr_operands && step->has_vaddr[0] && size <= LOADED_MAX_SIZE &&
	    uses_loaded_value(insn) &&
	    read_for_step(replay, at, step->vaddrs[0], size, loaded.bytes))
		loaded.size = size;
	step->has_stored = insn->stored.kind != TERM_NONE &&
			   emulate__term(cpu, &loaded, &insn->stored, &step->stored);
	emulate__run(cpu, insn, &loaded);
	if (replay->memory && at < PATH_TICK)
		track_sources(replay, insn, loaded.size ? 1U << at : 0);
}

static bool can_lead_to(const struct cpu_state *cpu, const struct insn *insn, uint64_t next_ip)
{
	if (insn->flow != FLOW_JUMP || insn->target.value == insn__end(insn))
		return true;
	enum branch_outcome needed = next_ip == insn__end(insn) ? OUTCOME_NOT_TAKEN : OUTCOME_TAKEN;
	enum branch_outcome outcome = emulate__condition(cpu, insn);
	return outcome == OUTCOME_UNKNOWN || outcome == needed;
}

static bool replay_once(struct replay *replay)
{
	struct path *path = replay->path;
	struct cpu_state cpu = path->steps[path->first].before;
	uint64_t any_conflicts = 0;

	memset(replay->sources, 0, sizeof(replay->sources));
	replay->suspects = 0;
	for (int at = path->first; at < PATH_TICK; at++) {
		const struct insn *insn = path->steps[at].insn;
		const struct path_step *next = &path->steps[at + 1];
		uint64_t conflicts = 0;

		if (!can_lead_to(&cpu, insn, next->insn->ip))
			conflicts = reg_bit(insn->tested_bits ? insn->tested_reg : REG_FLAGS);
		run_step(replay, at, &cpu);
		conflicts |= cpu_state__merge(&cpu, &next->before, insn->changed);
		replay->suspects |= sources_of(replay, conflicts);
		any_conflicts |= conflicts;
	}
	return !any_conflicts;
}

/*
 * A store's address often comes from the very load that it might overwrite, as in unoptimised
 * `p->count++`. A first pass finds such addresses, and a second is strict about the rest.
 */
static bool replay_with_memory(struct replay *replay)
{
	struct path *path = replay->path;

	for (int at = path->first; at < PATH_TICK; at++)
		locate_operands(path, &path->steps[at], &path->steps[at].before);
	replay->hopeful = true;
	replay->hoped = false;
	bool consistent = replay_once(replay);
	replay->hopeful = false;
	return replay->hoped ? replay_once(replay) : consistent;
}

/*
 * Returns false if it finds no new slot to blame. The latest load goes first: contended data has
 * often changed since it was loaded, and the pointers that led to it seldom have.
 */
static bool mark_suspect_stale(struct path *path, uint32_t suspects)
{
	for (int at = PATH_TICK - 1; at >= path->first; at--) {
		uint64_t vaddr = path->steps[at].vaddrs[0];
		if (suspects >> at & 1 && !is_stale(path, vaddr) &&
		    path->nr_stale < ARRAY_SIZE(path->stale)) {
			path->stale[path->nr_stale++] = vaddr;
			return true;
		}
	}
	return false;
}

bool path__replay(struct path *path, const struct memory_reader *memory)
{
	struct replay replay = { .path = path, .memory = memory };

	if (!memory)
		return replay_once(&replay);
	while (!replay_with_memory(&replay)) {
		if (!mark_suspect_stale(path, replay.suspects))
			return false;
	}
	return true;
}

/* Returns false if it cannot be known, is in another function, or may be long in coming. */
static bool successor(const struct cpu_state *cpu, const struct insn *insn, uint64_t *next_ip)
{
	*next_ip = insn__end(insn);
	if (insn->flow != FLOW_JUMP)
		return insn->flow == FLOW_NEXT && !insn->repeats;
	enum branch_outcome outcome = emulate__condition(cpu, insn);
	if (outcome == OUTCOME_TAKEN)
		return emulate__term(cpu, NULL, &insn->target, next_ip);
	return outcome == OUTCOME_NOT_TAKEN;
}

/* arm64 keeps its atomics in helper functions, and a lock is often one call away. */
static bool enter_call(struct path *path, const struct insn *call, struct code_region *region,
		       uint64_t *next_ip)
{
	const struct code_source *source = region->code.source;
	if (!path->enters_calls || call->flow != FLOW_CALL || call->target.kind != TERM_CONSTANT ||
	    !source)
		return false;
	*next_ip = call->target.value;
	if (!source->find(source->ctx, *next_ip, &region->code))
		return false;
	region->graph = flow_graph__findnew(path->decoder, &region->code, *next_ip);
	return region->graph;
}

void path__run_ahead(struct path *path, int count)
{
	struct replay replay = { .path = path, .memory = path->memory };
	struct cpu_state cpu = path->at_tick;
	struct code_region region = path->steps[PATH_TICK].region;

	for (int at = PATH_TICK;; at++) {
		const struct insn *insn = path->steps[at].insn;
		uint64_t next_ip;
		bool goes_on = successor(&cpu, insn, &next_ip) ||
			       enter_call(path, insn, &region, &next_ip);
		run_step(&replay, at, &cpu);
		path->end = at + 1;
		if (!goes_on || path->end == PATH_TICK + count)
			return;

		const struct insn *next = decoder__insn(path->decoder, &region.code, next_ip);
		if (!next)
			return;
		path->steps[path->end].insn = next;
		path->steps[path->end].region = region;
	}
}
