/* Searches a function's flow graph backwards for every instruction whose value can reach a use. */
#include "common/decode/origin.h"

#include "common/decode/flow.h"

enum {
	MAX_VISITS = 1 << 14,
	MAX_INDEX_SHIFT = 7,
	MAX_STORE_DISTANCE = 24,
};

struct origin_search {
	struct decoder *decoder;
	const struct code *code;
	const struct flow_graph *graph;
	uint8_t reg;
	struct hashmap seen;
	VEC(uint64_t) pending;
	bool reached_entry;
	bool incomplete;
};

static void search__exit(struct origin_search *search)
{
	hashmap__exit(&search->seen);
	vec__exit(&search->pending);
}

static void enqueue(struct origin_search *search, uint64_t ip)
{
	union hash_value *seen = hashmap__findnew(&search->seen, ip, 0);
	if (!seen->number)
		vec__push(&search->pending, ip);
	seen->number = 1;
}

static void enqueue_predecessors(struct origin_search *search, uint64_t ip)
{
	const struct flow_graph *graph = search->graph;
	const struct jump *jumps;
	size_t nr_jumps = flow_graph__jumps_to(graph, ip, &jumps);
	uint64_t previous_ip;

	for (size_t i = 0; i < nr_jumps; i++)
		enqueue(search, graph->vaddr + jumps[i].from);
	if (graph->is_function && ip == graph->vaddr) {
		search->reached_entry = true;
	} else if (flow_graph__runs_into(graph, search->decoder, search->code, ip, &previous_ip)) {
		enqueue(search, previous_ip);
	} else if (!nr_jumps) {
		/* A case of a jump table, or else code that is entered from elsewhere. */
		for (size_t i = 0; i < graph->indirect_jumps.len; i++)
			enqueue(search, graph->vaddr + graph->indirect_jumps.items[i]);
		search->incomplete |= !graph->is_function;
	}
}

/* A register that is used after a call, and is not its result, must have survived it. */
static bool sets_register(const struct origin_search *search, const struct insn *insn)
{
	const struct backend *backend = search->decoder->backend;
	if (insn->flow == FLOW_CALL)
		return search->reg == backend->result_reg ||
		       search->reg == backend->result_reg_high;
	return insn->changed & reg_bit(search->reg);
}

/* Goes on to the next instruction that sets the register, without passing it. */
static const struct insn *next_setter(struct origin_search *search)
{
	while (search->pending.len && !search->incomplete) {
		uint64_t ip = search->pending.items[--search->pending.len];
		const struct insn *insn = decoder__insn(search->decoder, search->code, ip);
		if (!insn || search->seen.len > MAX_VISITS) {
			search->incomplete = true;
		} else if (sets_register(search, insn)) {
			return insn;
		} else {
			enqueue_predecessors(search, ip);
		}
	}
	return NULL;
}

static const struct expression *new_value(const struct insn *insn, uint8_t reg)
{
	for (size_t i = 0; i < insn->nr_effects; i++) {
		if (insn->effects[i].reg == reg)
			return &insn->effects[i].value;
	}
	return NULL;
}

static bool advances(const struct insn *insn, uint8_t reg)
{
	const struct expression *value = new_value(insn, reg);
	return value && (value->op == OP_ADD || value->op == OP_SUBTRACT) &&
	       term__is_whole_register(&value->a) && value->a.reg == reg;
}

/* Whether `insn` advances the register from a value that it produced itself, a round earlier. */
static bool is_loop_step(const struct origin_search *outer, const struct insn *insn)
{
	if (!advances(insn, outer->reg))
		return false;

	CLEANUP(search__exit)
	struct origin_search search = {
		.decoder = outer->decoder,
		.code = outer->code,
		.graph = outer->graph,
		.reg = outer->reg,
	};
	const struct insn *setter;
	enqueue_predecessors(&search, insn->ip);
	while ((setter = next_setter(&search))) {
		if (setter->ip == insn->ip)
			return true;
		if (advances(setter, search.reg))
			enqueue_predecessors(&search, setter->ip);
	}
	return false;
}

static bool add_register(struct origin *origin, const struct term *term)
{
	if (term__is_whole_register(term) && origin->base == REGISTER_NONE) {
		origin->base = term->reg;
		return true;
	}
	if (term->kind != TERM_REGISTER || origin->index != REGISTER_NONE || term->shift < 0 ||
	    term->shift > MAX_INDEX_SHIFT)
		return false;
	origin->index = term->reg;
	origin->scale = 1 << term->shift;
	return true;
}

/* Returns false unless `value` has the form base + index * scale + offset. */
static bool describe_sum(const struct expression *value, struct origin *origin)
{
	const struct term *terms[] = { &value->a, &value->b, &value->c };
	uint64_t offset = origin->offset;

	if (value->op != OP_ADD && (value->op != OP_SUBTRACT || value->b.kind != TERM_CONSTANT))
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(terms); i++) {
		const struct term *term = terms[i];
		if (term->kind == TERM_CONSTANT) {
			bool negated = term == &value->b && value->op == OP_SUBTRACT;
			offset += negated ? -term->value : term->value;
		} else if (term->kind != TERM_NONE &&
			   (value->narrow || !add_register(origin, term))) {
			return false;
		}
	}
	origin->offset = value->narrow ? (uint32_t)offset : offset;
	return true;
}

static bool is_plain_load(const struct insn *insn, const struct expression *value)
{
	return value->op == OP_ADD && value->a.kind == TERM_LOADED && value->a.size == 8 &&
	       value->b.kind == TERM_NONE && insn->nr_operands &&
	       !insn->operands[0].thread_relative;
}

static struct origin origin_at(enum origin_kind kind, uint64_t ip)
{
	return (struct origin){
		.kind = kind, .ip = ip, .base = REGISTER_NONE, .index = REGISTER_NONE
	};
}

static struct origin describe(const struct origin_search *search, const struct insn *insn)
{
	struct origin origin = origin_at(ORIGIN_UNKNOWN, insn->ip);
	const struct expression *value = new_value(insn, search->reg);

	if (insn->flow == FLOW_CALL) {
		if (search->reg == search->decoder->backend->result_reg)
			origin.kind = ORIGIN_CALL;
	} else if (value && is_plain_load(insn, value)) {
		origin.offset = value->a.value;
		if (describe_sum(&insn->operands[0].address, &origin))
			origin.kind = ORIGIN_LOAD;
	} else if (value && describe_sum(value, &origin)) {
		bool is_constant = origin.base == REGISTER_NONE && origin.index == REGISTER_NONE;
		origin.kind = is_constant ? ORIGIN_CONSTANT : ORIGIN_COPY;
	}
	return origin;
}

/* Two instructions agree only through a base that means the same at both. */
static bool agree(const struct origin_search *search, const struct origin *a,
		  const struct origin *b)
{
	enum arch arch = search->decoder->backend->arch;
	bool base_is_steady =
		a->base == REGISTER_NONE || a->base == regs__stack_pointer(arch) ||
		(a->base == regs__frame_pointer(arch) && search->graph->sets_frame_pointer);

	return a->kind == b->kind && a->kind != ORIGIN_CALL && base_is_steady &&
	       a->base == b->base && a->index == REGISTER_NONE && b->index == REGISTER_NONE &&
	       a->offset == b->offset;
}

struct origin origin__find(struct decoder *decoder, const struct code *code, uint64_t ip,
			   uint8_t reg)
{
	const struct origin unknown = origin_at(ORIGIN_UNKNOWN, 0);

	decoder__trim_caches(decoder);
	CLEANUP(search__exit)
	struct origin_search search = {
		.decoder = decoder,
		.code = code,
		.graph = flow_graph__findnew(decoder, code, ip),
		.reg = reg,
	};
	if (!search.graph || reg >= REGS_MAX)
		return unknown;

	struct origin found = unknown;
	const struct insn *setter;
	enqueue_predecessors(&search, ip);
	while ((setter = next_setter(&search))) {
		if (is_loop_step(&search, setter)) {
			enqueue_predecessors(&search, setter->ip);
			continue;
		}
		struct origin origin = describe(&search, setter);
		if (origin.kind == ORIGIN_UNKNOWN ||
		    (found.kind != ORIGIN_UNKNOWN && !agree(&search, &found, &origin)))
			return unknown;
		found = origin;
	}
	if (search.incomplete || (search.reached_entry && found.kind != ORIGIN_UNKNOWN))
		return unknown;
	return search.reached_entry ? origin_at(ORIGIN_ENTRY, search.graph->vaddr) : found;
}

static struct origin describe_operand(const struct insn *insn, size_t number, enum origin_kind kind)
{
	const struct memory_operand *operand = &insn->operands[number];
	struct origin origin = origin_at(kind, insn->ip);

	if (operand->thread_relative || !describe_sum(&operand->address, &origin))
		return origin_at(ORIGIN_UNKNOWN, 0);
	return origin;
}

struct origin origin__of_operand(struct decoder *decoder, const struct code *code, uint64_t ip)
{
	decoder__trim_caches(decoder);
	const struct insn *insn = decoder__insn(decoder, code, ip);
	if (!insn || !insn->nr_operands)
		return origin_at(ORIGIN_UNKNOWN, 0);
	return describe_operand(insn, 0, ORIGIN_COPY);
}

static bool is_held(const struct term *term, uint64_t holders)
{
	return term__is_whole_register(term) && holders & reg_bit(term->reg);
}

/* The registers that hold a value after `insn`, given those that held it before. */
static uint64_t follow_copies(const struct insn *insn, uint64_t holders)
{
	uint64_t after = holders & ~insn->changed;

	for (size_t i = 0; i < insn->nr_effects; i++) {
		const struct expression *value = &insn->effects[i].value;
		if (value->op == OP_ADD && !value->narrow && is_held(&value->a, holders) &&
		    value->b.kind == TERM_NONE && value->c.kind == TERM_NONE)
			after |= reg_bit(insn->effects[i].reg);
	}
	return after;
}

struct origin origin__find_result_store(struct decoder *decoder, const struct code *code,
					uint64_t return_ip)
{
	uint64_t result = reg_bit(decoder->backend->result_reg);
	uint64_t holders = result, ip = return_ip;

	decoder__trim_caches(decoder);
	for (int i = 0; i < MAX_STORE_DISTANCE && holders; i++) {
		const struct insn *insn = decoder__insn(decoder, code, ip);
		if (!insn || !insn__falls_through(insn))
			break;
		if (is_held(&insn->stored, holders) &&
		    !insn->operands[insn->nr_operands - 1].implicit)
			return describe_operand(insn, insn->nr_operands - 1, ORIGIN_LOAD);
		holders = follow_copies(insn, holders);
		if (insn->flow == FLOW_CALL)
			holders &= ~result;
		ip = insn__end(insn);
	}
	return origin_at(ORIGIN_UNKNOWN, 0);
}
