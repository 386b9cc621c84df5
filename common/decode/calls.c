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
