#include "common/decode/regs.h"

#include "common/base/compiler.h"
#include "common/decode/insn.h"

/* The kernel's numbering, from each architecture's asm/perf_regs.h. */
enum {
	X86_PERF_IP = 8,
	X86_PERF_FLAGS = 9,
	X86_PERF_R8 = 16,
	X86_NR_HIGH_REGISTERS = 8,
	ARM64_PERF_PC = 32,
};

enum {
	ARM64_ADDRESS_BITS = 48,
	ARM64_KERNEL_BIT = 55,
};

uint64_t regs__perf_mask(enum arch arch)
{
	if (arch == ARCH_X86_64)
		return low_bits(X86_PERF_FLAGS + 1) | low_bits(X86_NR_HIGH_REGISTERS)
							      << X86_PERF_R8;
	return arch == ARCH_ARM64 ? low_bits(ARM64_PERF_PC + 1) : 0;
}

static void from_x86(struct regs *regs, const uint64_t *sampled)
{
	static const uint8_t order[] = { X86_RAX, X86_RBX, X86_RCX, X86_RDX,
					 X86_RSI, X86_RDI, X86_RBP, X86_RSP };

	for (size_t i = 0; i < ARRAY_SIZE(order); i++)
		regs->values[order[i]] = sampled[i];
	regs->ip = sampled[X86_PERF_IP];
	regs->flags = sampled[X86_PERF_FLAGS];
	for (size_t i = 0; i < X86_NR_HIGH_REGISTERS; i++)
		regs->values[X86_R8 + i] = sampled[X86_PERF_FLAGS + 1 + i];
	regs->known = low_bits(X86_R8 + X86_NR_HIGH_REGISTERS);
}

static void from_arm64(struct regs *regs, const uint64_t *sampled)
{
	for (size_t i = 0; i < ARM64_PERF_PC; i++)
		regs->values[i] = sampled[i];
	regs->ip = sampled[ARM64_PERF_PC];
	regs->known = UINT32_MAX;
	regs->flags_unknown = true;
}

void regs__from_perf(struct regs *regs, enum arch arch, const uint64_t *sampled)
{
	*regs = (struct regs){ 0 };
	if (arch == ARCH_X86_64)
		from_x86(regs, sampled);
	else if (arch == ARCH_ARM64)
		from_arm64(regs, sampled);
}

int regs__stack_pointer(enum arch arch)
{
	return arch == ARCH_ARM64 ? ARM64_SP : X86_RSP;
}

int regs__frame_pointer(enum arch arch)
{
	return arch == ARCH_ARM64 ? ARM64_FP : X86_RBP;
}

uint64_t regs__strip_pointer(enum arch arch, uint64_t pointer)
{
	if (arch != ARCH_ARM64)
		return pointer;
	uint64_t address_bits = low_bits(ARM64_ADDRESS_BITS);
	return pointer >> ARM64_KERNEL_BIT & 1 ? pointer | ~address_bits : pointer & address_bits;
}
