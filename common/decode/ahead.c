#include "common/decode/ahead.h"

#include "common/decode/emulate.h"
#include "common/decode/flow.h"

enum {
	MAX_VISITS = 128,
	MAX_EPILOGUE_INSNS = 8,
};

/* In order of distance. */
struct visit_queue {
	struct visit {
		uint64_t ip;
		unsigned int distance;
	} items[MAX_VISITS];
	size_t len;
};

static void add_visit(struct visit_queue *visits, uint64_t ip, unsigned int distance)
{
	for (size_t i = 0; i < visits->len; i++)
		if (visits->items[i].ip == ip)
			return;
	if (visits->len < MAX_VISITS)
		visits->items[visits->len++] = (struct visit){ ip, distance };
}

bool ahead__find_goal(struct decoder *decoder, const struct code *code, uint64_t ip,
		      const struct goal *goal, uint64_t *found)
{
	struct visit_queue visits = { .items = { { ip, 0 } }, .len = 1 };
	decoder__trim_caches(decoder);
	for (size_t i = 0; i < visits.len && visits.items[i].distance < goal->max_distance; i++) {
		const struct insn *insn = decoder__insn(decoder, code, visits.items[i].ip);
		unsigned int distance = visits.items[i].distance + 1;
		if (insn && insn__falls_through(insn)) {
			*found = insn__end(insn);
			if (goal->is_at(goal->ctx, *found))
				return true;
			add_visit(&visits, *found, distance);
		}
		if (insn && insn->flow == FLOW_JUMP && insn->target.kind == TERM_CONSTANT)
			add_visit(&visits, insn->target.value, distance);
	}
	return false;
}

bool ahead__find_return(struct decoder *decoder, const struct code *code, uint64_t ip,
			struct way_out *way)
{
	enum arch arch = decoder->backend->arch;
	unsigned int sp = regs__stack_pointer(arch);
	struct cpu_state cpu = { .known = reg_bit(sp) };
	uint64_t changed = 0;
	decoder__trim_caches(decoder);
	for (int i = 0; i < MAX_EPILOGUE_INSNS && cpu_state__knows(&cpu, sp); i++) {
		const struct insn *insn = decoder__insn(decoder, code, ip);
		if (insn && insn->flow == FLOW_RETURN) {
			way->nr_popped_bytes = cpu.values[sp];
			way->restores_frame_pointer = changed & reg_bit(regs__frame_pointer(arch));
			return true;
		}
		if (!insn || insn->flow == FLOW_CALL || !insn__falls_through(insn))
			break;
		emulate__run(&cpu, insn, NULL);
		changed |= insn->changed;
		ip = insn__end(insn);
	}
	return false;
}
