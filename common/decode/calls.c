#include "common/decode/calls.h"

#include "common/decode/flow.h"

bool call__find_target(struct decoder *decoder, const struct code *code, uint64_t ip,
		       uint64_t *target)
{
	const struct insn *insn = decoder__insn(decoder, code, ip);
	if (!insn || insn->flow != FLOW_CALL || insn->target.kind != TERM_CONSTANT)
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
		bool stays = insn->target.kind == TERM_CONSTANT &&
			     (uint64_t)insn->target.value - code->vaddr < code->size;
		if (insn->flow == FLOW_JUMP && !stays) {
			*ip = at;
			count++;
		}
	}
	return count == 1;
}
