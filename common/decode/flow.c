/*
 * x86 cannot be decoded backwards: at most boundaries several "previous instructions" are valid. So
 * a function is swept once from its start. Where the start is unknown, as in JIT code, or where
 * data in the code has thrown the sweep off, sweeps from many offsets vote on a start for a window:
 * they fall into step with the true instructions within a few dozen bytes.
 */
#include "common/decode/flow.h"

#include "common/base/alloc.h"
#include "common/base/search.h"

enum {
	MAX_FUNCTION_SIZE = 1 << 20,
	WINDOW_BEHIND = 160,
	WINDOW_AHEAD = 256,
	NR_VOTERS = 16,
	MAX_PADDING_INSNS = 64,
};

static bool decode_at(const struct decoder *decoder, const struct code *code, size_t offset,
		      struct insn *insn)
{
	*insn = (struct insn){ .ip = code->vaddr + offset };
	return decoder->backend->decode(code->bytes + offset, code->size - offset, insn);
}

static bool sets_frame_pointer(enum arch arch, const struct insn *insn)
{
	const struct effect *effect = &insn->effects[0];
	return insn->nr_effects && effect->reg == regs__frame_pointer(arch) &&
	       expression__registers(&effect->value) == reg_bit(regs__stack_pointer(arch));
}

static void add_indirect_jump(struct flow_graph *graph, const struct insn *insn)
{
	vec__push(&graph->indirect_jumps, insn->ip - graph->vaddr);
	graph->jump_registers |= term__registers(&insn->target);
	graph->jumps_through_table |=
		insn->nr_operands && insn->operands[0].address.b.kind != TERM_NONE;
}

static void add_flow(struct flow_graph *graph, const struct insn *insn)
{
	uint32_t offset = insn->ip - graph->vaddr;
	uint64_t target = insn->target.value - graph->vaddr;

	if (insn->flow == FLOW_RETURN)
		vec__push(&graph->returns, offset);
	else if (insn->flow == FLOW_CALL)
		graph->makes_calls = true;
	else if (insn->flow != FLOW_JUMP)
		return;
	else if (insn->target.kind != TERM_CONSTANT)
		add_indirect_jump(graph, insn);
	else if (target < graph->size)
		vec__push(&graph->jumps, (struct jump){ .from = offset, .to = target });
	else
		graph->jumps_out = true;
}

static int compare_jumps(const void *left, const void *right)
{
	const struct jump *a = left, *b = right;
	return a->to != b->to ? COMPARE(a->to, b->to) : COMPARE(a->from, b->from);
}

static struct flow_graph *sweep(struct decoder *decoder, const struct code *code, size_t offset)
{
	struct flow_graph *graph = xcalloc(1, sizeof(*graph));
	graph->vaddr = code->vaddr;
	graph->size = code->size;
	graph->is_function = code->starts_function;
	graph->lengths = xcalloc(code->size, 1);

	while (offset < code->size) {
		struct insn insn;
		if (!decode_at(decoder, code, offset, &insn)) {
			offset += decoder->backend->alignment;
			continue;
		}
		offset += insn.length;
		graph->lengths[offset - 1] = insn.length;
		graph->changed |= insn.changed;
		graph->sets_frame_pointer |= sets_frame_pointer(decoder->backend->arch, &insn);
		add_flow(graph, &insn);
	}
	vec__sort(&graph->jumps, compare_jumps);
	decoder->graph_bytes +=
		sizeof(*graph) + graph->size + graph->jumps.capacity * sizeof(struct jump);
	return graph;
}

/* The first offset that most of the sweeps which arrive at `goal` pass through. */
static size_t vote_on_start(const struct decoder *decoder, const struct code *window, size_t goal)
{
	uint8_t votes[WINDOW_BEHIND + INSN_MAX_LENGTH] = { 0 };
	uint8_t lengths[WINDOW_BEHIND] = { 0 };

	memset(votes, 1, MIN(NR_VOTERS, goal));
	for (size_t offset = 0; offset < goal; offset++) {
		struct insn insn;
		if (!votes[offset])
			continue;
		/* As a sweep does, they go on through data, such as a header before the code. */
		lengths[offset] = decode_at(decoder, window, offset, &insn) ? insn.length : 1;
		votes[offset + lengths[offset]] += votes[offset];
	}

	bool arrives[WINDOW_BEHIND + INSN_MAX_LENGTH] = { false };
	size_t start = goal;
	arrives[goal] = true;
	for (size_t offset = goal; offset-- > 0;) {
		arrives[offset] = lengths[offset] && arrives[offset + lengths[offset]];
		if (arrives[offset] && 2 * votes[offset] > votes[goal])
			start = offset;
	}
	return start;
}

static union hash_value *cache_slot(struct decoder *decoder, const struct code *code, uint64_t ip)
{
	uint64_t identity =
		code->permanent ? (uintptr_t)code->bytes : hash__bytes(code->bytes, code->size);
	uint64_t extent = hash__pair(code->vaddr, 2 * code->size + code->starts_function);
	return hashmap__findnew(&decoder->graphs, ip, hash__pair(identity, extent));
}

static const struct flow_graph *window_graph(struct decoder *decoder, const struct code *code,
					     uint64_t ip)
{
	size_t offset = ip - code->vaddr;
	size_t behind = MIN(offset, WINDOW_BEHIND);
	struct code window = {
		.bytes = code->bytes + offset - behind,
		.size = behind + MIN(code->size - offset, WINDOW_AHEAD),
		.vaddr = ip - behind,
		.permanent = code->permanent,
	};

	union hash_value *slot = cache_slot(decoder, &window, ip);
	if (!slot->pointer) {
		unsigned alignment = decoder->backend->alignment;
		size_t start = alignment > 1 ? behind % alignment
					     : vote_on_start(decoder, &window, behind);
		slot->pointer = sweep(decoder, &window, start);
	}
	return slot->pointer;
}

const struct flow_graph *flow_graph__findnew(struct decoder *decoder, const struct code *code,
					     uint64_t ip)
{
	if (!code->size || ip - code->vaddr > code->size)
		return NULL;
	if (code->starts_function && code->size <= MAX_FUNCTION_SIZE) {
		union hash_value *slot = cache_slot(decoder, code, code->vaddr);
		if (!slot->pointer)
			slot->pointer = sweep(decoder, code, 0);
		uint64_t previous_ip;
		if (ip == code->vaddr || flow_graph__previous(slot->pointer, ip, &previous_ip))
			return slot->pointer;
	}
	return window_graph(decoder, code, ip);
}

bool flow_graph__previous(const struct flow_graph *graph, uint64_t ip, uint64_t *previous_ip)
{
	uint64_t last_byte = ip - graph->vaddr - 1;
	if (last_byte >= graph->size || !graph->lengths[last_byte])
		return false;
	*previous_ip = ip - graph->lengths[last_byte];
	return true;
}

size_t flow_graph__jumps_to(const struct flow_graph *graph, uint64_t ip, const struct jump **first)
{
	uint64_t offset = ip - graph->vaddr;
	size_t low = PARTITION_POINT(i, graph->jumps.len, graph->jumps.items[i].to < offset);
	size_t high = low;

	while (high < graph->jumps.len && graph->jumps.items[high].to == offset)
		high++;
	*first = high > low ? &graph->jumps.items[low] : NULL;
	return high - low;
}

bool flow_graph__runs_into(const struct flow_graph *graph, struct decoder *decoder,
			   const struct code *code, uint64_t ip, uint64_t *previous_ip)
{
	if (!flow_graph__previous(graph, ip, previous_ip))
		return false;

	/* The padding between a jump and an aligned label never runs. */
	uint64_t at = *previous_ip;
	for (int i = 0; i < MAX_PADDING_INSNS; i++) {
		const struct insn *insn = decoder__insn(decoder, code, at);
		const struct jump *jumps;
		if (!insn || !insn__falls_through(insn))
			return false;
		if (!insn->is_padding || flow_graph__jumps_to(graph, at, &jumps) ||
		    !flow_graph__previous(graph, at, &at))
			break;
	}
	return true;
}

bool decoder__previous(struct decoder *decoder, const struct code *code, uint64_t ip,
		       uint64_t *previous_ip)
{
	decoder__trim_caches(decoder);
	const struct flow_graph *graph = flow_graph__findnew(decoder, code, ip);
	return graph && flow_graph__previous(graph, ip, previous_ip);
}
