#include "common/decode/loop.h"

enum {
	MAX_LOOP_INSNS = 64,
};

static const uint64_t NOT_A_LOOP = UINT64_MAX;

struct body {
	uint64_t ips[MAX_LOOP_INSNS];
	size_t len;
};

/* Returns false if the body has grown too long. */
static bool add_insn(struct body *body, uint64_t ip)
{
	for (size_t i = 0; i < body->len; i++) {
		if (body->ips[i] == ip)
			return true;
	}
	if (body->len == MAX_LOOP_INSNS)
		return false;
	body->ips[body->len++] = ip;
	return true;
}

/* Returns false too if the instruction is entered from outside the code that is known. */
static bool add_predecessors(struct decoder *decoder, const struct code_region *region, uint64_t ip,
			     struct body *body)
{
	const struct flow_graph *graph = region->graph;
	const struct jump *jumps;
	size_t nr_jumps = flow_graph__jumps_to(graph, ip, &jumps);
	uint64_t previous_ip;

	for (size_t i = 0; i < nr_jumps; i++) {
		if (!add_insn(body, graph->vaddr + jumps[i].from))
			return false;
	}
	if (flow_graph__runs_into(graph, decoder, &region->code, ip, &previous_ip))
		return add_insn(body, previous_ip);
	return nr_jumps && flow_graph__previous(graph, ip, &previous_ip);
}

static uint64_t changed_in_loop(struct decoder *decoder, const struct code_region *region,
				uint64_t head, uint64_t latch)
{
	struct body body = { .ips = { latch }, .len = 1 };
	uint64_t changed = 0;
	bool reached_head = false;

	for (size_t i = 0; i < body.len; i++) {
		const struct insn *insn = decoder__insn(decoder, &region->code, body.ips[i]);
		if (!insn || insn->flow == FLOW_CALL || insn->flow == FLOW_SYSTEM)
			return NOT_A_LOOP;
		changed |= insn->changed;
		if (insn->ip == head)
			reached_head = true;
		else if (!add_predecessors(decoder, region, insn->ip, &body))
			return NOT_A_LOOP;
	}
	return reached_head ? changed : NOT_A_LOOP;
}

bool loop__find(struct decoder *decoder, const struct code_region *region, uint64_t head,
		uint64_t latch, uint64_t *changed)
{
	uint64_t graph = (uintptr_t)region->graph;
	uint64_t edge = head << 32 | (uint32_t)latch;
	union hash_value *known = hashmap__find(&decoder->loops, graph, edge);

	if (!known) {
		known = hashmap__findnew(&decoder->loops, graph, edge);
		known->number = changed_in_loop(decoder, region, head, latch);
		decoder->graph_bytes += sizeof(struct hash_entry);
	}
	*changed = known->number;
	return *changed != NOT_A_LOOP;
}
