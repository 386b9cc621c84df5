#include "common/decode/idioms.h"

#include "common/decode/flow.h"

enum {
	/* How many instructions a spin loop may have, and how far back a constant is looked for. */
	REACH = 10
};

static bool leads_to(struct decoder *decoder, const struct code *code, uint64_t ip, uint64_t goal,
		     int steps);

static bool successor_leads_to(struct decoder *decoder, const struct code *code,
			       const struct insn *insn, uint64_t goal, int steps)
{
	if (insn->flow == FLOW_JUMP && insn->target.kind == TERM_CONSTANT &&
	    leads_to(decoder, code, insn->target.value, goal, steps))
		return true;
	return insn__falls_through(insn) && leads_to(decoder, code, insn__end(insn), goal, steps);
}

static bool leads_to(struct decoder *decoder, const struct code *code, uint64_t ip, uint64_t goal,
		     int steps)
{
	if (ip == goal)
		return true;
	const struct insn *insn = steps ? decoder__insn(decoder, code, ip) : NULL;
	return insn && !insn->nr_operands && insn->flow != FLOW_CALL &&
	       successor_leads_to(decoder, code, insn, goal, steps - 1);
}

/* A loop that only computes with the word, and does not wait for it, has no branch on it. */
static bool branches_on_result(struct decoder *decoder, const struct code *code,
			       const struct insn *access)
{
	uint64_t tainted = access->changed;
	const struct insn *insn = access;
	for (int i = 0; i < REACH && (insn = decoder__insn(decoder, code, insn__end(insn))); i++) {
		if (insn->flow == FLOW_JUMP)
			return tainted & reg_bit(insn->condition >= COND_BITS_CLEAR &&
								 insn->condition != COND_UNKNOWN
							 ? insn->tested_reg
							 : REG_FLAGS);
		uint64_t inputs = 0;
		for (size_t effect = 0; effect < insn->nr_effects; effect++)
			inputs |= expression__registers(&insn->effects[effect].value);
		bool depends = inputs & tainted || (!insn->nr_effects && insn->changed);
		tainted = depends ? tainted | insn->changed : tainted & ~insn->changed;
	}
	return false;
}

static bool is_constant(const struct expression *value)
{
	return value->op == OP_ADD && value->a.kind == TERM_CONSTANT &&
	       value->b.kind == TERM_NONE && value->c.kind == TERM_NONE;
}

static int64_t find_amount(struct decoder *decoder, const struct code *code,
			   const struct insn *update)
{
	unsigned bits = MIN(update->operands[0].size, sizeof(uint32_t)) * 8;
	struct term amount = update->amount;
	uint64_t ip = update->ip;
	for (int i = 0; i < REACH && amount.kind == TERM_REGISTER; i++) {
		const struct flow_graph *graph = flow_graph__findnew(decoder, code, ip);
		const struct insn *insn = graph && flow_graph__previous(graph, ip, &ip)
						  ? decoder__insn(decoder, code, ip)
						  : NULL;
		if (!insn || insn->flow == FLOW_CALL)
			return 0;
		if (!(insn->changed & reg_bit(amount.reg)))
			continue;
		if (!insn->nr_effects || !is_constant(&insn->effects[0].value))
			return 0;
		amount = insn->effects[0].value.a;
	}
	return amount.kind == TERM_CONSTANT && bits ? (int64_t)sign_extend(amount.value, bits) : 0;
}

struct idiom decoder__find_idiom(struct decoder *decoder, const struct code *code, uint64_t ip)
{
	decoder__trim_caches(decoder);
	const struct insn *insn = decoder__insn(decoder, code, ip);
	if (!insn || !insn->nr_operands)
		return (struct idiom){ 0 };
	struct idiom idiom = {
		.update = insn->update,
		.spins = branches_on_result(decoder, code, insn) &&
			 successor_leads_to(decoder, code, insn, ip, REACH),
	};
	if (idiom.update == UPDATE_ADD || idiom.update == UPDATE_SUBTRACT)
		idiom.amount =
			find_amount(decoder, code, insn) * (idiom.update == UPDATE_ADD ? 1 : -1);
	return idiom;
}
