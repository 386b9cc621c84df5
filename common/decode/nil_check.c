#include "common/decode/nil_check.h"

#include "common/base/cursor.h"

enum {
	X86_REX_B = 0x41,
	X86_TEST_BYTE = 0x84,
	X86_REGISTER_BITS = 0x38,
	ARM64_LDRSB_X27 = 0x3980001b,
	ARM64_BASE_BITS = 0x1f << 5,
};

/* test %al,(base) */
static bool is_x86_check(struct cursor *cur)
{
	uint8_t opcode = cursor__u8(cur);
	if (opcode == X86_REX_B)
		opcode = cursor__u8(cur);
	return opcode == X86_TEST_BYTE && !(cursor__u8(cur) & X86_REGISTER_BITS);
}

/* ldrsb x27, [base], into the register that the assembler keeps for itself */
static bool is_arm64_check(struct cursor *cur)
{
	return (le32toh(cursor__u32(cur)) & ~ARM64_BASE_BITS) == ARM64_LDRSB_X27;
}

bool code__is_nil_check(const struct code *code, enum arch arch, uint64_t vaddr)
{
	struct cursor cur = cursor__over(code->bytes, code->size, false);
	cursor__take(&cur, vaddr - code->vaddr);
	bool matches = arch == ARCH_X86_64 ? is_x86_check(&cur)
					   : arch == ARCH_ARM64 && is_arm64_check(&cur);
	return matches && !cur.overrun;
}
