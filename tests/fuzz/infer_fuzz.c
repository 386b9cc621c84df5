/* An input is a few options, some registers, and bytes that serve as both code and memory. */
#include <assert.h>

#include "common/base/compiler.h"
#include "common/base/cursor.h"
#include "common/decode/infer.h"
#include "common/decode/origin.h"

enum option {
	OPTION_ARM64 = 1 << 0,
	OPTION_FUNCTION = 1 << 1,
	OPTION_THREAD_POINTER = 1 << 2,
	OPTION_NO_FLAGS = 1 << 3,
	OPTION_END_OF_MEMORY = 1 << 4,
};

enum {
	/* The code is cut into functions of this size, so that there are calls to cross. */
	FUNCTION_SIZE = 128
};

static bool read_memory(void *ctx, uint64_t vaddr, void *to, size_t size)
{
	const struct code *all = ctx;
	struct cursor cur = cursor__over(all->bytes, all->size, false);

	cursor__take(&cur, vaddr - all->vaddr);
	cursor__copy(&cur, to, size);
	return !cur.overrun;
}

static bool read_pointer(void *ctx, uint64_t vaddr, uint64_t *pointer)
{
	return read_memory(ctx, vaddr, pointer, sizeof(*pointer));
}

static bool find_code(void *ctx, uint64_t vaddr, struct code *code)
{
	*code = *(const struct code *)ctx;
	uint64_t offset = vaddr - code->vaddr;
	if (offset >= code->size)
		return false;
	if (code->starts_function) {
		offset = ROUND_DOWN(offset, FUNCTION_SIZE);
		code->bytes += offset;
		code->vaddr += offset;
		code->size = MIN(code->size - offset, FUNCTION_SIZE);
	}
	return true;
}

static void check(const struct inference *result)
{
	size_t nr_charged = result->address_lost;

	assert(result->nr_accesses <= INFER_MAX_ACCESSES);
	for (size_t i = 0; i < result->nr_accesses; i++) {
		const struct access_payload *what = &result->accesses[i].what;
		assert(what->size && what->flags & (ACCESS_READ | ACCESS_WRITE));
		assert(what->base_register < REGS_MAX || what->base_register == REGISTER_NONE);
		nr_charged += !!(what->flags & ACCESS_CHARGED);
	}
	assert(nr_charged <= 1);
}

static void query(struct decoder *decoder, const struct code *code, uint64_t ip, uint8_t reg)
{
	struct access_payload access;
	uint64_t previous_ip;
	char text[24];

	decoder__describe(decoder, code, ip, &access);
	if (decoder__previous(decoder, code, ip, &previous_ip))
		assert(previous_ip + decoder__disassemble(decoder, code, previous_ip, text,
							  sizeof(text)) ==
		       ip);
	origin__find(decoder, code, ip, reg);
	origin__of_operand(decoder, code, ip);
	origin__find_result_store(decoder, code, ip);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	/* Kept between inputs, so that the caches are fuzzed too. */
	static struct decoder *decoders[2];

	struct cursor cur = cursor__over(data, size, false);
	unsigned options = cursor__u8(&cur);
	struct decoder **decoder = &decoders[options & OPTION_ARM64];
	if (!*decoder)
		*decoder = decoder__new(options & OPTION_ARM64 ? ARCH_ARM64 : ARCH_X86_64);

	uint64_t start = options & OPTION_END_OF_MEMORY ? -(uint64_t)FUNCTION_SIZE : 0;
	uint8_t reg = cursor__u8(&cur);
	struct regs regs = {
		.thread_pointer = options & OPTION_THREAD_POINTER ? FUNCTION_SIZE : 0,
		.flags_unknown = options & OPTION_NO_FLAGS,
	};
	regs.ip = start + cursor__u16(&cur);
	regs.flags = cursor__u32(&cur);
	regs.known = ~cursor__u32(&cur);
	for (size_t i = 0; i < REGS_MAX; i++)
		regs.values[i] = (int8_t)cursor__u8(&cur) * 4LL;

	struct code all = {
		.bytes = cur.next,
		.size = cur.remaining,
		.vaddr = start,
		.starts_function = options & OPTION_FUNCTION,
	};
	struct code_source source = { find_code, read_pointer, &all };
	struct memory_reader memory = { read_memory, &all, true };
	struct inference result;
	struct code code;

	all.source = &source;
	find_code(&all, regs.ip, &code);
	infer__accesses(*decoder, &code, &regs, &memory, &result);
	check(&result);
	infer__charged_access(*decoder, &code, &regs, &memory, &result);
	check(&result);
	query(*decoder, &code, regs.ip, reg);
	return 0;
}
