#include "common/decode/decoder.h"

#include "common/base/alloc.h"
#include "common/decode/flow.h"

enum {
	DEFAULT_CACHE_BYTES = 16 << 20
};

/* The bytes tell whether it still holds: JIT code changes, and processes reuse addresses. */
struct cached_insn {
	uint8_t bytes[INSN_MAX_LENGTH];
	struct insn insn;
};

struct decoder *decoder__new(enum arch arch)
{
	if (arch != ARCH_X86_64 && arch != ARCH_ARM64)
		return NULL;
	struct decoder *decoder = xcalloc(1, sizeof(*decoder));
	decoder->backend = arch == ARCH_X86_64 ? &x86_backend : &arm64_backend;
	decoder->max_cached_bytes = DEFAULT_CACHE_BYTES;
	return decoder;
}

void decoder__limit_caches(struct decoder *decoder, size_t max_bytes)
{
	decoder->max_cached_bytes = max_bytes;
}

static void forget_insns(struct decoder *decoder)
{
	hashmap__exit(&decoder->insns);
	arena__exit(&decoder->insn_arena);
	decoder->insn_bytes = 0;
}

static void free_graph(struct flow_graph *graph)
{
	free(graph->lengths);
	vec__exit(&graph->jumps);
	vec__exit(&graph->indirect_jumps);
	vec__exit(&graph->returns);
	free(graph);
}

static void forget_graphs(struct decoder *decoder)
{
	hashmap__for_each(entry, &decoder->graphs)
		free_graph(entry->value.pointer);
	hashmap__exit(&decoder->graphs);
	hashmap__exit(&decoder->loops);
	decoder->graph_bytes = 0;
}

void decoder__free(struct decoder *decoder)
{
	if (!decoder)
		return;
	forget_insns(decoder);
	forget_graphs(decoder);
	free(decoder);
}

/* An instruction is quickly decoded again, but a graph takes a sweep of its whole function. */
void decoder__trim_caches(struct decoder *decoder)
{
	if (decoder->insn_bytes > decoder->max_cached_bytes / 4)
		forget_insns(decoder);
	if (decoder->graph_bytes > decoder->max_cached_bytes / 4 * 3)
		forget_graphs(decoder);
}

static const struct insn *decode_and_cache(struct decoder *decoder, const uint8_t *bytes,
					   size_t available, uint64_t ip)
{
	struct insn insn = { .ip = ip };
	if (!decoder->backend->decode(bytes, available, &insn))
		return NULL;

	struct cached_insn *entry = arena__alloc(&decoder->insn_arena, sizeof(*entry));
	entry->insn = insn;
	memcpy(entry->bytes, bytes, insn.length);
	hashmap__findnew(&decoder->insns, ip, 0)->pointer = entry;
	decoder->insn_bytes += sizeof(*entry);
	return &entry->insn;
}

const struct insn *decoder__insn(struct decoder *decoder, const struct code *code, uint64_t ip)
{
	uint64_t offset = ip - code->vaddr;
	if (offset >= code->size)
		return NULL;

	const uint8_t *bytes = code->bytes + offset;
	size_t available = code->size - offset;
	const union hash_value *slot = hashmap__find(&decoder->insns, ip, 0);
	const struct cached_insn *entry = slot ? slot->pointer : NULL;
	if (entry && entry->insn.length <= available &&
	    memcmp(entry->bytes, bytes, entry->insn.length) == 0)
		return &entry->insn;
	return decode_and_cache(decoder, bytes, available, ip);
}

void memory_operand__describe(const struct memory_operand *operand, uint64_t ip,
			      struct access_payload *access)
{
	const struct expression *address = &operand->address;
	bool has_base = address->a.kind == TERM_REGISTER && !operand->thread_relative;

	*access = (struct access_payload){
		.ip = ip,
		.size = operand->size,
		.flags = operand->flags | (address->b.kind != TERM_NONE ? ACCESS_INDEXED : 0),
		.base_register = has_base ? address->a.reg : REGISTER_NONE,
		.displacement = has_base ? (int32_t)address->c.value : 0,
	};
}

bool decoder__describe(struct decoder *decoder, const struct code *code, uint64_t ip,
		       struct access_payload *access)
{
	decoder__trim_caches(decoder);
	const struct insn *insn = decoder__insn(decoder, code, ip);
	if (!insn || !insn->nr_operands)
		return false;
	memory_operand__describe(&insn->operands[0], ip, access);
	return true;
}

size_t decoder__disassemble(struct decoder *decoder, const struct code *code, uint64_t ip,
			    char *text, size_t text_size)
{
	decoder__trim_caches(decoder);
	const struct insn *insn = decoder__insn(decoder, code, ip);
	if (!insn || !text_size)
		return 0;
	decoder->backend->format(code->bytes + (ip - code->vaddr), insn, text, text_size);
	return insn->length;
}
