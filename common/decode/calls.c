#include "common/decode/calls.h"

#include "common/decode/flow.h"

static bool is_tail_call(const struct code *code, const struct insn *insn)
{
	bool stays = insn->target.kind == TERM_CONSTANT &&
		     (uint64_t)insn->target.value - code->vaddr < code->size;
	return insn->flow == FLOW_JUMP && !stays;
}

static bool is_call(const struct code *code, const struct insn *insn)
{
	return insn->flow == FLOW_CALL || is_tail_call(code, insn);
}

bool call__find_next(struct decoder *decoder, const struct code *code, uint64_t *start,
		     uint64_t *end)
{
	while (*end - code->vaddr < code->size) {
		const struct insn *insn = decoder__insn(decoder, code, *end);
		if (!insn)
			return false;
		*start = *end;
		*end += insn->length;
		if (is_call(code, insn))
			return true;
	}
	return false;
}

bool call__find_target(struct decoder *decoder, const struct code *code, uint64_t ip,
		       uint64_t *target)
{
	const struct insn *insn = decoder__insn(decoder, code, ip);
	if (!insn || !is_call(code, insn) || insn->target.kind != TERM_CONSTANT)
		return false;
	*target = insn->target.value;
	return true;
}

bool call__find_tail_call(struct decoder *decoder, const struct code *code, uint64_t *ip)
{
	size_t count = 0;
	const struct insn *insn;
	for (uint64_t at = code->vaddr; at - code->vaddr < code->size; at += insn->length) {
		insn = decoder__insn(decoder, code, at);
		if (!insn)
			return false;
		if (is_tail_call(code, insn)) {
			*ip = at;
			count++;
		}
	}
	return count == 1;
}
