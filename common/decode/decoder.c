#include "common/decode/decoder.h"

#include "common/base/alloc.h"
#include "common/decode/flow.h"

enum {
	NR_CACHED_INSNS = 4096
};

struct decoder *decoder__new(enum arch arch)
{
	if (arch != ARCH_X86_64 && arch != ARCH_ARM64)
		return NULL;
	struct decoder *decoder = xcalloc(1, sizeof(*decoder));
	decoder->backend = arch == ARCH_X86_64 ? &x86_backend : &arm64_backend;
	decoder->insns = xcalloc(NR_CACHED_INSNS, sizeof(*decoder->insns));
	return decoder;
}

void decoder__free(struct decoder *decoder)
{
	if (!decoder)
		return;
	flow_graph__clear_cache(decoder);
	free(decoder->insns);
	free(decoder);
}

const struct insn *decoder__insn(struct decoder *decoder, const struct code *code, uint64_t ip)
{
	uint64_t offset = ip - code->vaddr;
	if (offset >= code->size)
		return NULL;

	const uint8_t *bytes = code->bytes + offset;
	size_t available = code->size - offset;
	struct cached_insn *entry = &decoder->insns[hash__pair(ip, 0) % NR_CACHED_INSNS];
	struct insn *insn = &entry->insn;
	if (insn->ip == ip && insn->length && insn->length <= available &&
	    memcmp(entry->bytes, bytes, insn->length) == 0)
		return insn;

	*insn = (struct insn){ .ip = ip };
	if (!decoder->backend->decode(bytes, available, insn)) {
		insn->length = 0;
		return NULL;
	}
	memcpy(entry->bytes, bytes, insn->length);
	return insn;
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
	const struct insn *insn = decoder__insn(decoder, code, ip);
	if (!insn || !insn->nr_operands)
		return false;
	memory_operand__describe(&insn->operands[0], ip, access);
	return true;
}

bool decoder__previous(struct decoder *decoder, const struct code *code, uint64_t ip,
		       uint64_t *previous_ip)
{
	flow_graph__trim_cache(decoder);
	const struct flow_graph *graph = flow_graph__findnew(decoder, code, ip);
	return graph && flow_graph__previous(graph, ip, previous_ip);
}

size_t decoder__disassemble(struct decoder *decoder, const struct code *code, uint64_t ip,
			    char *text, size_t text_size)
{
	const struct insn *insn = decoder__insn(decoder, code, ip);
	if (!insn || !text_size)
		return 0;
	decoder->backend->format(code->bytes + (ip - code->vaddr), insn, text, text_size);
	return insn->length;
}
