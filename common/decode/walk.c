/*
 * Walks back from a tick, undoing each instruction. An instruction is reached from the one before
 * it, from a jump, from a callee's return or from its function's caller. The flags rule some of
 * these out at once. If several are left, each is followed and replayed, and those that contradict
 * the registers are dropped. If that still leaves several, the walk ends, with three exceptions in
 * which the choice cannot change the address: the way round a loop, for addresses that the loop
 * leaves alone; the returns of a callee, for addresses on which they all agree; and a locked
 * instruction that the thread is about to run again on the same address.
 *
 * It can be wrong where code is entered unseen at an instruction that has other predecessors: from
 * a jump table, from a function's cold part, or from outside a window.
 */
#include "common/decode/path.h"

#include "common/base/compiler.h"
#include "common/decode/loop.h"

enum {
	MAX_CANDIDATES = 6,
	/* Joins further from the tick than this are not worth the time to settle. */
	MAX_JOIN_DISTANCE = 6,
	FOLLOWED_STEPS = 10,
};

struct predecessor {
	struct code_region region;
	uint64_t ip;
	bool is_return;
};

struct predecessors {
	struct predecessor items[MAX_CANDIDATES];
	size_t len;
	bool incomplete; /* there may be a way in that is not listed */
	bool some_ruled_out;
};

static void add_candidate(struct predecessors *list, const struct code_region *region, uint64_t ip,
			  bool is_return)
{
	if (list->len == MAX_CANDIDATES)
		list->incomplete = true;
	else
		list->items[list->len++] = (struct predecessor){ *region, ip, is_return };
}

static const struct code_source *source_of(const struct path *path)
{
	return path->steps[PATH_TICK].region.code.source;
}

/* `within` is an address inside the code, and `ip` an instruction boundary. */
static bool find_region(const struct path *path, uint64_t within, uint64_t ip,
			struct code_region *region)
{
	const struct code_source *source = source_of(path);

	*region = (struct code_region){ 0 };
	if (!source || !source->find(source->ctx, within, &region->code))
		return false;
	region->graph = flow_graph__findnew(path->decoder, &region->code, ip);
	return region->graph;
}

/* Where `call` goes, given the registers before it. */
static bool call_target(const struct path *path, const struct insn *call,
			const struct cpu_state *cpu, uint64_t *target)
{
	const struct code_source *source = source_of(path);
	uint64_t slot;

	if (call->target.kind != TERM_LOADED)
		return emulate__term(cpu, NULL, &call->target, target);
	return source && source->read_pointer && emulate__address(cpu, &call->operands[0], &slot) &&
	       source->read_pointer(source->ctx, slot, target);
}

static uint64_t target_registers(const struct insn *call)
{
	if (call->target.kind == TERM_LOADED)
		return expression__registers(&call->operands[0].address);
	return term__registers(&call->target);
}

static bool has_kept_frame(const struct path *path, const struct path_step *since, unsigned sp)
{
	for (const struct path_step *step = since; step <= &path->steps[PATH_TICK]; step++) {
		if (!cpu_state__knows(&step->before, sp) ||
		    step->before.values[sp] != path->at_tick.values[sp])
			return false;
	}
	return true;
}

/* A return leaves its address in the link register, or just below the stack pointer. */
static bool rules_out_return(const struct path *path, const struct path_step *step)
{
	const struct backend *backend = path->decoder->backend;
	const struct memory_reader *memory = path->memory;
	const struct cpu_state *cpu = &step->before;
	int link = backend->link_register;
	unsigned sp = regs__stack_pointer(backend->arch);
	uint64_t left;

	if (link >= 0)
		return cpu_state__knows(cpu, link) &&
		       regs__strip_pointer(backend->arch, cpu->values[link]) != step->insn->ip;
	return memory && memory->is_timely && has_kept_frame(path, step, sp) &&
	       memory->read(memory->ctx, cpu->values[sp] - sizeof(left), &left, sizeof(left)) &&
	       left != step->insn->ip;
}

/* Returns false if the callee, or a way out of it, is not known. */
static bool add_returns(const struct path *path, const struct path_step *step,
			const struct insn *call, struct predecessors *list)
{
	const struct cpu_state *cpu = &step->before;
	uint64_t target, inputs = target_registers(call);
	struct code_region callee;
	if (!call_target(path, call, cpu, &target) || !find_region(path, target, target, &callee))
		return false;
	const struct flow_graph *graph = callee.graph;
	if (!graph->is_function || graph->vaddr != target || graph->jumps_out ||
	    graph->indirect_jumps.len)
		return false;
	/* The target came from the registers after the call, so the callee must have kept them. */
	if (inputs && (graph->makes_calls || graph->changed & inputs))
		return false;
	for (size_t i = 0; i < graph->returns.len; i++)
		add_candidate(list, &callee, graph->vaddr + graph->returns.items[i], true);
	return true;
}

static bool return_address(const struct path *path, const struct cpu_state *cpu, uint64_t *address)
{
	const struct backend *backend = path->decoder->backend;
	int link = backend->link_register;
	unsigned sp = regs__stack_pointer(backend->arch);

	if (link >= 0) {
		*address = regs__strip_pointer(backend->arch, cpu->values[link]);
		return cpu_state__knows(cpu, link);
	}
	return cpu_state__knows(cpu, sp) && path->memory &&
	       path->memory->read(path->memory->ctx, cpu->values[sp], address, sizeof(*address));
}

/* Returns false unless the caller called this very function, and not one that jumped to it. */
static bool add_caller(const struct path *path, const struct path_step *entry,
		       struct predecessors *list)
{
	uint64_t address, call_ip, target;
	struct code_region caller;

	if (entry->entered_by_return || !return_address(path, &entry->before, &address) ||
	    !find_region(path, address - 1, address, &caller) ||
	    !flow_graph__previous(caller.graph, address, &call_ip))
		return false;
	const struct insn *call = decoder__insn(path->decoder, &caller.code, call_ip);
	if (!call || call->flow != FLOW_CALL)
		return false;

	struct cpu_state before;
	emulate__undo(&entry->before, call, &before);
	if (!call_target(path, call, &before, &target) || target != entry->insn->ip)
		return false;
	add_candidate(list, &caller, call_ip, false);
	return true;
}

static void add_previous(const struct path *path, const struct path_step *step,
			 struct predecessors *list)
{
	const struct code_region *region = &step->region;
	uint64_t ip = step->insn->ip, previous_ip;

	if (region->graph->is_function && ip == region->graph->vaddr) {
		list->incomplete |= !add_caller(path, step, list);
		return;
	}
	if (!flow_graph__runs_into(region->graph, path->decoder, &region->code, ip, &previous_ip)) {
		list->incomplete |= !flow_graph__previous(region->graph, ip, &previous_ip);
		return;
	}
	const struct insn *previous = decoder__insn(path->decoder, &region->code, previous_ip);
	if (previous->flow == FLOW_CALL) {
		if (rules_out_return(path, step))
			list->some_ruled_out = true;
		else
			list->incomplete |= !add_returns(path, step, previous, list);
	} else if (previous->flow == FLOW_SYSTEM) {
		list->incomplete = true;
	} else if (previous->flow == FLOW_JUMP &&
		   emulate__condition(&step->before, previous) == OUTCOME_TAKEN) {
		list->some_ruled_out = true;
	} else {
		add_candidate(list, region, previous_ip, false);
	}
}

static void add_jumps(const struct path *path, const struct path_step *step,
		      struct predecessors *list)
{
	const struct code_region *region = &step->region;
	const struct jump *jumps;
	size_t nr_jumps = flow_graph__jumps_to(region->graph, step->insn->ip, &jumps);

	for (size_t i = 0; i < nr_jumps && list->len < MAX_CANDIDATES; i++) {
		uint64_t ip = region->graph->vaddr + jumps[i].from;
		const struct insn *jump = decoder__insn(path->decoder, &region->code, ip);
		if (jump && emulate__condition(&step->before, jump) != OUTCOME_NOT_TAKEN)
			add_candidate(list, region, ip, false);
		else
			list->some_ruled_out = true;
	}
	list->incomplete |= list->len == MAX_CANDIDATES;
}

/* A jump through a register leaves its target there. */
static bool is_table_target(const struct path_step *step)
{
	uint64_t holders = step->region.graph->jump_registers & step->before.known;

	for (; holders; holders &= holders - 1) {
		if (step->before.values[__builtin_ctzll(holders)] == step->insn->ip)
			return true;
	}
	return false;
}

static bool may_be_table_target(const struct path_step *step)
{
	const struct flow_graph *graph = step->region.graph;
	return graph->jumps_through_table || graph->jump_registers & ~step->before.known;
}

static void find_candidates(const struct path *path, struct predecessors *list)
{
	const struct path_step *step = &path->steps[path->first];

	list->len = 0;
	list->incomplete = list->some_ruled_out = false;
	add_previous(path, step, list);
	add_jumps(path, step, list);
	list->incomplete |= is_table_target(step);
}

static bool prepend(struct path *path, const struct predecessor *candidate)
{
	const struct insn *insn =
		decoder__insn(path->decoder, &candidate->region.code, candidate->ip);
	if (!insn)
		return false;
	const struct path_step *next = &path->steps[path->first];
	struct path_step *step = &path->steps[--path->first];
	step->insn = insn;
	step->region = candidate->region;
	step->entered_by_return = next->entered_by_return || candidate->is_return;
	emulate__undo(&next->before, insn, &step->before);
	return true;
}

/* Goes back while there is one way. Returns true if it stopped at a join, which `list` holds. */
static bool extend(struct path *path, int limit, struct predecessors *list)
{
	while (path->first > MAX(limit, 0)) {
		find_candidates(path, list);
		if (list->len != 1 || list->incomplete)
			return list->len;
		if (!prepend(path, &list->items[0]))
			break;
	}
	return false;
}

/* Returns false if it comes to an instruction that nothing can have led to. */
static bool follow(struct path *path, int join, const struct predecessor *candidate)
{
	struct predecessors further = { 0 };

	path->first = join;
	if (prepend(path, candidate))
		extend(path, join - FOLLOWED_STEPS, &further);
	return further.len || further.incomplete || !further.some_ruled_out ||
	       may_be_table_target(&path->steps[path->first]);
}

/* Without memory, which may have been read too late to rule a path out. */
static void drop_contradicted(struct path *path, struct predecessors *list)
{
	int join = path->first;
	size_t nr_kept = 0;

	for (size_t i = 0; i < list->len; i++) {
		if (follow(path, join, &list->items[i]) && path__replay(path, NULL))
			list->items[nr_kept++] = list->items[i];
	}
	list->len = nr_kept;
	path->first = join;
}

static void resolve_addresses(struct path *path, const struct memory_reader *memory)
{
	/* Without a way back that fits the registers, some step was entered unseen. */
	if (!path__replay(path, memory))
		path->first = PATH_TICK;
}

/* The one candidate that goes round a loop, where the others enter it. */
static const struct predecessor *find_latch(const struct path *path,
					    const struct predecessors *list, uint64_t *changed)
{
	const struct path_step *head = &path->steps[path->first];
	const struct predecessor *found = NULL;

	for (size_t i = 0; i < list->len; i++) {
		const struct predecessor *candidate = &list->items[i];
		uint64_t in_loop;
		if (candidate->is_return || candidate->region.graph != head->region.graph ||
		    !loop__find(path->decoder, &head->region, head->insn->ip, candidate->ip,
				&in_loop))
			continue;
		if (found)
			return NULL;
		found = candidate;
		*changed = in_loop;
	}
	return found;
}

/* A register that is computed afresh from unchanging ones gets the same value in every round. */
static uint64_t varying_after(const struct insn *insn, uint64_t varying)
{
	uint64_t after = varying | insn->changed;

	for (size_t i = 0; i < insn->nr_effects; i++) {
		const struct expression *value = &insn->effects[i].value;
		if (!insn->nr_operands && !(expression__registers(value) & varying) &&
		    value->a.kind != TERM_UNKNOWN && value->b.kind != TERM_UNKNOWN)
			after &= ~reg_bit(insn->effects[i].reg);
	}
	return after;
}

/* On a loop's first round the guess is wrong, so keeps only shareable, unchanging addresses. */
static void keep_steady_addresses(struct path *path, int join, uint64_t changed)
{
	for (int at = join - 1; at >= path->first; at--) {
		const struct path_step *step = &path->steps[at];
		const struct path_step *next = step + 1;
		if (step->region.graph != next->region.graph ||
		    (at < join - 1 && next->insn->ip == path->steps[join].insn->ip)) {
			path->first = at + 1;
			break;
		}
	}
	uint64_t varying = changed;
	for (struct path_step *step = &path->steps[path->first]; step < &path->steps[join];
	     step++) {
		for (size_t i = 0; i < step->insn->nr_operands; i++) {
			if (step->own_frame[i] ||
			    expression__registers(&step->insn->operands[i].address) & varying)
				step->has_vaddr[i] = false;
		}
		varying = varying_after(step->insn, varying);
	}
}

/* The last access before `join` that is outside its function's frame, or -1. */
static int last_access(const struct path *path, int join)
{
	for (int at = join - 1; at >= path->first; at--) {
		const struct path_step *step = &path->steps[at];
		if (step->insn->nr_operands && !step->own_frame[0])
			return step->has_vaddr[0] ? at : -1;
	}
	return -1;
}

/* arm64's outlined atomics have one return after the LSE instruction and one after the loop. */
static bool follow_agreeing_returns(struct path *path, const struct predecessors *list)
{
	int join = path->first, at = -1;
	uint64_t vaddr = 0;
	unsigned flags = 0;

	for (size_t i = list->len; i-- > 0;) {
		if (!list->items[i].is_return)
			return false;
		follow(path, join, &list->items[i]);
		path__replay(path, NULL);
		bool is_first = at < 0;
		at = last_access(path, join);
		if (at < 0)
			return false;
		const struct path_step *step = &path->steps[at];
		unsigned step_flags = step->insn->operands[0].flags & ~ACCESS_READ;
		if (!is_first && (step->vaddrs[0] != vaddr || step_flags != flags))
			return false;
		vaddr = step->vaddrs[0];
		flags = step_flags;
	}
	path->first = at;
	return at >= 0;
}

static const struct predecessor *find_locked(const struct path *path,
					     const struct predecessors *list)
{
	for (size_t i = 0; i < list->len; i++) {
		const struct predecessor *candidate = &list->items[i];
		const struct insn *insn =
			decoder__insn(path->decoder, &candidate->region.code, candidate->ip);
		if (insn && insn->nr_operands && insn->operands[0].flags & ACCESS_LOCKED)
			return candidate;
	}
	return NULL;
}

/*
 * Go enters a loop by a jump to its test, which so follows both that jump and the loop's last
 * instruction. Leaves the path at the tick if it fails.
 */
static bool follow_repeated_lock(struct path *path, const struct predecessor *locked)
{
	const struct path_step *last = &path->steps[PATH_TICK - 1];

	path->first = PATH_TICK;
	if (prepend(path, locked) && path__replay(path, NULL) && last->has_vaddr[0]) {
		path__run_ahead(path, PATH_MAX_AHEAD);
		for (const struct path_step *step = last + 1; step < &path->steps[path->end];
		     step++) {
			if (step->insn->ip == last->insn->ip && step->has_vaddr[0] &&
			    step->vaddrs[0] == last->vaddrs[0])
				return true;
		}
	}
	path->first = PATH_TICK;
	return false;
}

static bool follow_latch(struct path *path, const struct predecessors *list,
			 const struct memory_reader *memory)
{
	int join = path->first;
	uint64_t changed = 0;
	const struct predecessor *latch = find_latch(path, list, &changed);

	if (!latch)
		return false;
	follow(path, join, latch);
	resolve_addresses(path, memory);
	keep_steady_addresses(path, join, changed);
	return true;
}

static bool has_last_address(const struct path *path)
{
	return path->first < PATH_TICK && path->steps[PATH_TICK - 1].has_vaddr[0];
}

static void walk(struct path *path, int count)
{
	/* A single step loads nothing that an address could depend on. */
	const struct memory_reader *memory = count > 1 ? path->memory : NULL;
	struct predecessors list;

	while (extend(path, PATH_TICK - count, &list) &&
	       PATH_TICK - path->first <= MAX_JOIN_DISTANCE) {
		int join = path->first;
		drop_contradicted(path, &list);
		if (list.len == 1 && !list.incomplete && prepend(path, &list.items[0]))
			continue;

		const struct predecessor *locked =
			join == PATH_TICK ? find_locked(path, &list) : NULL;
		if (follow_latch(path, &list, memory)) {
			if (locked && !has_last_address(path))
				path->may_follow_lock = !follow_repeated_lock(path, locked);
			return;
		}
		if (locked && follow_repeated_lock(path, locked))
			return;
		if (!list.incomplete && follow_agreeing_returns(path, &list))
			return;
		path->first = join;
		path->may_follow_lock = locked;
		break;
	}
	resolve_addresses(path, memory);
}

void path__walk_back(struct path *path, int count)
{
	path->first = PATH_TICK;
	path->may_follow_lock = false;
	walk(path, count);
	/*
	 * What lies before a possible case label may rebuild registers, but is no evidence itself.
	 */
	for (int at = PATH_TICK - 1; at > path->first; at--) {
		if (may_be_table_target(&path->steps[at]))
			path->first = at;
	}
}
