/* The x86-64 back end. This is the only file that knows Zydis, and the ways its versions differ. */
#include <Zydis/Zydis.h>

#include "common/base/compiler.h"
#include "common/decode/insn.h"
#include "common/event/payload.h"

enum {
	WORD_SIZE = 8,
	RFLAGS_CARRY = 1 << 0,
	RFLAGS_ZERO = 1 << 6,
	RFLAGS_SIGN = 1 << 7,
	RFLAGS_OVERFLOW = 1 << 11,
};

struct decoded {
	ZydisDecodedInstruction info;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

/* Version 4 moved the operands out of the instruction. ZYDIS_VERSION is no use in an #if. */
#ifdef ZYDIS_MAX_OPERAND_COUNT_VISIBLE
static bool zydis_decode(const uint8_t *bytes, size_t size, struct decoded *out)
{
	ZydisDecoder zydis;
	ZydisDecoderInit(&zydis, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	return ZYAN_SUCCESS(ZydisDecoderDecodeFull(&zydis, bytes, size, &out->info, out->operands));
}

static bool zydis_format(const ZydisFormatter *formatter, const struct decoded *in, uint64_t ip,
			 char *text, size_t size)
{
	return ZYAN_SUCCESS(ZydisFormatterFormatInstruction(formatter, &in->info, in->operands,
							    in->info.operand_count_visible, text,
							    size, ip, NULL));
}
#else
static bool zydis_decode(const uint8_t *bytes, size_t size, struct decoded *out)
{
	ZydisDecoder zydis;
	ZydisDecoderInit(&zydis, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_ADDRESS_WIDTH_64);
	if (!ZYAN_SUCCESS(ZydisDecoderDecodeBuffer(&zydis, bytes, size, &out->info)))
		return false;
	memcpy(out->operands, out->info.operands, sizeof(out->operands));
	return true;
}

static bool zydis_format(const ZydisFormatter *formatter, const struct decoded *in, uint64_t ip,
			 char *text, size_t size)
{
	return ZYAN_SUCCESS(ZydisFormatterFormatInstruction(formatter, &in->info, text, size, ip));
}
#endif

/* The tracked register that `reg` is part of, or -1. */
static int tracked_register(ZydisRegister reg)
{
	static const uint8_t dwarf[] = { X86_RAX, X86_RCX, X86_RDX, X86_RBX,
					 X86_RSP, X86_RBP, X86_RSI, X86_RDI };

	if (reg == ZYDIS_REGISTER_RFLAGS || reg == ZYDIS_REGISTER_EFLAGS ||
	    reg == ZYDIS_REGISTER_FLAGS)
		return REG_FLAGS;
	ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, reg);
	if (whole < ZYDIS_REGISTER_RAX || whole > ZYDIS_REGISTER_R15)
		return -1;
	size_t number = whole - ZYDIS_REGISTER_RAX;
	return number < ARRAY_SIZE(dwarf) ? dwarf[number] : (int)number;
}

static struct term register_term(ZydisRegister reg)
{
	if (reg == ZYDIS_REGISTER_NONE)
		return term__of_kind(TERM_NONE);
	int number = tracked_register(reg);
	if (number < 0 || number == REG_FLAGS ||
	    (reg >= ZYDIS_REGISTER_AH && reg <= ZYDIS_REGISTER_BH))
		return term__of_kind(TERM_UNKNOWN);
	struct term term = term__register(number);
	term.size = ZydisRegisterGetWidth(ZYDIS_MACHINE_MODE_LONG_64, reg) / 8;
	return term;
}

static bool is_thread_pointer(const ZydisDecodedOperand *operand)
{
	/* The ABI has the first word of the thread's control block point at itself. */
	return operand->mem.segment == ZYDIS_REGISTER_FS && !operand->mem.base &&
	       !operand->mem.index && !operand->mem.disp.value && operand->size == 64;
}

static struct term operand_term(const ZydisDecodedOperand *operand)
{
	switch (operand->type) {
	case ZYDIS_OPERAND_TYPE_REGISTER:
		return register_term(operand->reg.value);
	case ZYDIS_OPERAND_TYPE_IMMEDIATE:
		return term__constant(operand->imm.value.u);
	case ZYDIS_OPERAND_TYPE_MEMORY:
		if (is_thread_pointer(operand))
			return term__of_kind(TERM_THREAD_POINTER);
		if (operand->size >= 8 && operand->size <= 64)
			return term__loaded(0, operand->size / 8);
		return term__of_kind(TERM_UNKNOWN);
	default:
		return term__of_kind(TERM_UNKNOWN);
	}
}

static struct term signed_term(const ZydisDecodedOperand *operand)
{
	struct term term = operand_term(operand);
	term.is_signed = true;
	return term;
}

static struct expression address_of(const struct decoded *in, const ZydisDecodedOperand *operand,
				    const struct insn *insn)
{
	struct expression address = {
		.narrow = in->info.address_width == 32,
		.b = register_term(operand->mem.index),
		.c = term__constant(operand->mem.disp.value),
	};
	if (operand->mem.base == ZYDIS_REGISTER_RIP || operand->mem.base == ZYDIS_REGISTER_EIP)
		address.c.value += insn__end(insn);
	else
		address.a = register_term(operand->mem.base);
	if (operand->mem.scale)
		address.b.shift = __builtin_ctz(operand->mem.scale);
	return address;
}

/* These name an address without moving its data. */
static bool only_names_memory(const ZydisDecodedInstruction *info)
{
	switch (info->meta.category) {
	case ZYDIS_CATEGORY_NOP:
	case ZYDIS_CATEGORY_WIDENOP:
	case ZYDIS_CATEGORY_PREFETCH:
	case ZYDIS_CATEGORY_PREFETCHWT1:
	case ZYDIS_CATEGORY_CLFLUSHOPT:
	case ZYDIS_CATEGORY_CLWB:
	case ZYDIS_CATEGORY_CLDEMOTE:
	case ZYDIS_CATEGORY_MPX:
		return true;
	default:
		return info->mnemonic == ZYDIS_MNEMONIC_LEA ||
		       info->mnemonic == ZYDIS_MNEMONIC_CLFLUSH;
	}
}

/* Whether the bytes that are touched depend on more than the operand's address and size. */
static bool has_hidden_extent(const struct decoded *in)
{
	switch (in->info.mnemonic) {
	case ZYDIS_MNEMONIC_BT:
	case ZYDIS_MNEMONIC_BTC:
	case ZYDIS_MNEMONIC_BTR:
	case ZYDIS_MNEMONIC_BTS:
		return in->operands[1].type == ZYDIS_OPERAND_TYPE_REGISTER;
	case ZYDIS_MNEMONIC_POP: /* its address is computed after the stack pointer has moved */
	case ZYDIS_MNEMONIC_XLAT:
		return true;
	default:
		return false;
	}
}

static bool is_masked(const struct decoded *in)
{
	switch (in->info.mnemonic) {
	case ZYDIS_MNEMONIC_MASKMOVQ:
	case ZYDIS_MNEMONIC_MASKMOVDQU:
	case ZYDIS_MNEMONIC_VMASKMOVDQU:
	case ZYDIS_MNEMONIC_VMASKMOVPD:
	case ZYDIS_MNEMONIC_VMASKMOVPS:
	case ZYDIS_MNEMONIC_VPMASKMOVD:
	case ZYDIS_MNEMONIC_VPMASKMOVQ:
		return true;
	default:
		return in->info.avx.mask.reg > ZYDIS_REGISTER_K0;
	}
}

static void add_operand(const struct decoded *in, const ZydisDecodedOperand *operand,
			struct insn *insn)
{
	struct memory_operand memory = {
		.address = address_of(in, operand, insn),
		.size = operand->size / 8,
		.thread_relative = operand->mem.segment == ZYDIS_REGISTER_FS,
	};
	if (operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ)
		memory.flags |= ACCESS_READ;
	if (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
		memory.flags |= ACCESS_WRITE;
	if (!memory.flags || insn->nr_operands == INSN_MAX_OPERANDS)
		return;
	if (in->info.attributes & ZYDIS_ATTRIB_HAS_LOCK || in->info.mnemonic == ZYDIS_MNEMONIC_XCHG)
		memory.flags |= ACCESS_LOCKED;
	/* A tick holds no masks. They mostly cut off a tail, as in the C library's memcmp(). */
	if (is_masked(in))
		memory.size = MAX(operand->element_size / 8, 1);
	if (!memory.size || operand->mem.segment == ZYDIS_REGISTER_GS || has_hidden_extent(in))
		memory.address.b = term__of_kind(TERM_UNKNOWN);
	insn->operands[insn->nr_operands++] = memory;
}

static void add_stack_operand(struct insn *insn, unsigned base, int offset, unsigned flags)
{
	insn->operands[insn->nr_operands++] = (struct memory_operand){
		.address = expression__offset(base, offset),
		.size = WORD_SIZE,
		.flags = flags,
		.implicit = true,
	};
}

static bool is_stack_traffic(const ZydisDecodedOperand *operand)
{
	return operand->visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN &&
	       operand->mem.segment == ZYDIS_REGISTER_SS;
}

static void describe_operands(const struct decoded *in, struct insn *insn)
{
	for (size_t i = 0; i < in->info.operand_count; i++) {
		const ZydisDecodedOperand *operand = &in->operands[i];
		if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY) {
			if (!only_names_memory(&in->info) && !is_stack_traffic(operand))
				add_operand(in, operand, insn);
		} else if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
			   operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) {
			int reg = tracked_register(operand->reg.value);
			if (reg >= 0)
				insn->changed |= reg_bit(reg);
		}
	}
}

/* A write to 8 or 16 bits keeps the rest of the register, so it is left undescribed. */
static void assign(const struct decoded *in, struct insn *insn, struct expression value)
{
	struct term to = operand_term(&in->operands[0]);
	if (to.kind != TERM_REGISTER || to.size < 4)
		return;
	value.narrow |= to.size == 4;
	insn__add_effect(insn, to.reg, value);
}

static struct expression binary(const struct decoded *in, enum operation op)
{
	return (struct expression){
		.op = op,
		.narrow = in->info.operand_width == 32,
		.a = operand_term(&in->operands[0]),
		.b = operand_term(&in->operands[1]),
	};
}

static struct term shifted(struct term term, unsigned int nr_bits)
{
	if (term.kind == TERM_CONSTANT)
		term.value <<= nr_bits;
	else
		term.shift = nr_bits;
	return term;
}

/* Bytes and halves give the flags that they would at the top of 32 bits. */
static void set_flags(const struct decoded *in, struct insn *insn, enum operation op)
{
	struct expression value = binary(in, op);
	if (in->info.operand_width < 32) {
		if (value.a.shift || value.b.shift)
			return;
		value.narrow = true;
		value.a = shifted(value.a, 32 - in->info.operand_width);
		value.b = shifted(value.b, 32 - in->info.operand_width);
	}
	insn__add_effect(insn, REG_FLAGS, value);
}

static bool has_one_register_twice(const struct decoded *in)
{
	return in->operands[0].type == ZYDIS_OPERAND_TYPE_REGISTER &&
	       in->operands[1].type == ZYDIS_OPERAND_TYPE_REGISTER &&
	       in->operands[0].reg.value == in->operands[1].reg.value;
}

static void describe_arithmetic(const struct decoded *in, struct insn *insn)
{
	const ZydisDecodedOperand *first = &in->operands[0], *second = &in->operands[1];
	struct expression value = { 0 };

	switch (in->info.mnemonic) {
	case ZYDIS_MNEMONIC_MOV:
		if (first->type == ZYDIS_OPERAND_TYPE_MEMORY)
			insn->stored = operand_term(second);
		value.a = operand_term(second);
		break;
	case ZYDIS_MNEMONIC_MOVZX:
		value.a = operand_term(second);
		break;
	case ZYDIS_MNEMONIC_MOVSX:
	case ZYDIS_MNEMONIC_MOVSXD:
	case ZYDIS_MNEMONIC_CDQE:
		value.a = signed_term(second);
		break;
	case ZYDIS_MNEMONIC_LEA:
		value = address_of(in, second, insn);
		break;
	case ZYDIS_MNEMONIC_ADD:
		value = binary(in, OP_ADD);
		break;
	case ZYDIS_MNEMONIC_SUB:
		set_flags(in, insn, OP_COMPARE);
		value = binary(in, OP_SUBTRACT);
		break;
	case ZYDIS_MNEMONIC_INC:
	case ZYDIS_MNEMONIC_DEC:
		value.a = operand_term(first);
		value.b = term__constant(in->info.mnemonic == ZYDIS_MNEMONIC_INC ? 1 : -1);
		break;
	case ZYDIS_MNEMONIC_NEG:
		value = (struct expression){ .op = OP_SUBTRACT, .b = operand_term(first) };
		break;
	case ZYDIS_MNEMONIC_AND:
		set_flags(in, insn, OP_TEST);
		value = binary(in, OP_AND);
		break;
	case ZYDIS_MNEMONIC_OR:
		value = binary(in, OP_OR);
		break;
	case ZYDIS_MNEMONIC_XOR:
		if (!has_one_register_twice(in))
			value = binary(in, OP_XOR);
		break;
	case ZYDIS_MNEMONIC_SHL:
		value = binary(in, OP_SHIFT_LEFT);
		break;
	case ZYDIS_MNEMONIC_SHR:
	case ZYDIS_MNEMONIC_SAR:
		value = binary(in, OP_SHIFT_RIGHT);
		value.a.is_signed = in->info.mnemonic == ZYDIS_MNEMONIC_SAR;
		break;
	case ZYDIS_MNEMONIC_IMUL:
		if (second->visibility != ZYDIS_OPERAND_VISIBILITY_EXPLICIT)
			return;
		value = binary(in, OP_MULTIPLY);
		if (in->operands[2].type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
			value.a = operand_term(&in->operands[2]);
		break;
	case ZYDIS_MNEMONIC_CMP:
		set_flags(in, insn, OP_COMPARE);
		return;
	case ZYDIS_MNEMONIC_TEST:
		set_flags(in, insn, OP_TEST);
		return;
	default:
		return;
	}
	assign(in, insn, value);
}

static enum condition jump_condition(const ZydisDecodedInstruction *info)
{
	/* By the opcode's bits 1 to 3. Bit 0 negates. */
	static const uint8_t conditions[] = {
		COND_OVERFLOW, COND_BELOW,   COND_EQUAL, COND_BELOW_OR_EQUAL,
		COND_NEGATIVE, COND_UNKNOWN, COND_LESS,	 COND_LESS_OR_EQUAL,
	};
	unsigned row = info->opcode >> 4;
	bool is_jcc = info->opcode_map == ZYDIS_OPCODE_MAP_0F ? row == 0x8 : row == 0x7;
	unsigned condition = conditions[info->opcode >> 1 & 7];

	if (!is_jcc || condition == COND_UNKNOWN)
		return COND_UNKNOWN;
	return condition | (info->opcode & 1);
}

static struct term branch_target(const struct decoded *in, const struct insn *insn)
{
	struct term target = operand_term(&in->operands[0]);
	if (target.kind == TERM_CONSTANT)
		target.value += insn__end(insn);
	return target;
}

static void describe_push(struct insn *insn, struct term value)
{
	add_stack_operand(insn, X86_RSP, -WORD_SIZE, ACCESS_WRITE);
	insn__add_effect(insn, X86_RSP, expression__offset(X86_RSP, -WORD_SIZE));
	insn->stored = value;
}

static void describe_pop(const struct decoded *in, struct insn *insn)
{
	struct term to = operand_term(&in->operands[0]);

	add_stack_operand(insn, X86_RSP, 0, ACCESS_READ);
	if (to.kind == TERM_REGISTER && to.reg == X86_RSP)
		return;
	insn__add_effect(insn, X86_RSP, expression__offset(X86_RSP, WORD_SIZE));
	assign(in, insn, (struct expression){ .a = term__loaded(0, WORD_SIZE) });
}

static void describe_return(const struct decoded *in, struct insn *insn)
{
	uint64_t popped = WORD_SIZE;
	if (in->operands[0].type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
		popped += in->operands[0].imm.value.u;
	insn->flow = FLOW_RETURN;
	add_stack_operand(insn, X86_RSP, 0, ACCESS_READ);
	insn__add_effect(insn, X86_RSP, expression__offset(X86_RSP, popped));
}

/* Returns false unless this is one of the usual instructions that move whole words of stack. */
static bool describe_stack_use(const struct decoded *in, struct insn *insn)
{
	if (in->info.operand_width != 64 || in->info.meta.branch_type == ZYDIS_BRANCH_TYPE_FAR)
		return false;
	switch (in->info.mnemonic) {
	case ZYDIS_MNEMONIC_PUSH:
		describe_push(insn, operand_term(&in->operands[0]));
		return true;
	case ZYDIS_MNEMONIC_POP:
		describe_pop(in, insn);
		return true;
	case ZYDIS_MNEMONIC_CALL:
		insn->flow = FLOW_CALL;
		insn->target = branch_target(in, insn);
		describe_push(insn, term__constant(insn__end(insn)));
		return true;
	case ZYDIS_MNEMONIC_RET:
		describe_return(in, insn);
		return true;
	case ZYDIS_MNEMONIC_LEAVE:
		add_stack_operand(insn, X86_RBP, 0, ACCESS_READ);
		insn__add_effect(insn, X86_RSP, expression__offset(X86_RBP, WORD_SIZE));
		insn__add_effect(insn, X86_RBP,
				 (struct expression){ .a = term__loaded(0, WORD_SIZE) });
		return true;
	default:
		return false;
	}
}

static bool has_stack_traffic(const struct decoded *in)
{
	for (size_t i = 0; i < in->info.operand_count; i++) {
		if (in->operands[i].type == ZYDIS_OPERAND_TYPE_MEMORY &&
		    is_stack_traffic(&in->operands[i]))
			return true;
	}
	return false;
}

static void describe_flow(const struct decoded *in, struct insn *insn)
{
	ZydisMnemonic mnemonic = in->info.mnemonic;
	ZydisInstructionCategory category = in->info.meta.category;

	if (mnemonic == ZYDIS_MNEMONIC_UD2 || mnemonic == ZYDIS_MNEMONIC_HLT ||
	    mnemonic == ZYDIS_MNEMONIC_INT3) {
		insn->flow = FLOW_STOP;
		insn->is_padding = mnemonic == ZYDIS_MNEMONIC_INT3;
	} else if (category == ZYDIS_CATEGORY_SYSCALL || category == ZYDIS_CATEGORY_INTERRUPT ||
		   mnemonic == ZYDIS_MNEMONIC_XBEGIN || mnemonic == ZYDIS_MNEMONIC_XEND ||
		   mnemonic == ZYDIS_MNEMONIC_XABORT || has_stack_traffic(in)) {
		insn->flow = FLOW_SYSTEM;
		insn->changed |= reg_bit(X86_RAX);
	} else if (category == ZYDIS_CATEGORY_COND_BR || category == ZYDIS_CATEGORY_UNCOND_BR) {
		insn->flow = FLOW_JUMP;
		insn->target = branch_target(in, insn);
		if (category == ZYDIS_CATEGORY_COND_BR)
			insn->condition = jump_condition(&in->info);
	}
}

/* Compilers and the JVM prefer a locked add or or of zero to the stack over mfence. */
static bool is_fence(const struct decoded *in)
{
	const ZydisDecodedOperand *second = &in->operands[1];
	ZydisMnemonic mnemonic = in->info.mnemonic;

	if (mnemonic == ZYDIS_MNEMONIC_MFENCE || mnemonic == ZYDIS_MNEMONIC_SFENCE)
		return true;
	return in->info.attributes & ZYDIS_ATTRIB_HAS_LOCK &&
	       (mnemonic == ZYDIS_MNEMONIC_ADD || mnemonic == ZYDIS_MNEMONIC_OR) &&
	       in->operands[0].mem.base == ZYDIS_REGISTER_RSP &&
	       second->type == ZYDIS_OPERAND_TYPE_IMMEDIATE && !second->imm.value.u;
}

static void describe_string_operation(const struct decoded *in, struct insn *insn)
{
	/* Zydis 4.0 does not list the pointers of cmps and scas as written. */
	for (size_t i = 0; i < insn->nr_operands; i++)
		insn->changed |= expression__registers(&insn->operands[i].address);
	insn->repeats = in->info.attributes &
			(ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE);
	insn->tested_reg = X86_RCX;
}

static void describe_update(const struct decoded *in, struct insn *insn)
{
	static const struct {
		ZydisMnemonic mnemonic;
		enum update update;
	} updates[] = {
		{ ZYDIS_MNEMONIC_ADD, UPDATE_ADD },
		{ ZYDIS_MNEMONIC_XADD, UPDATE_ADD },
		{ ZYDIS_MNEMONIC_INC, UPDATE_ADD },
		{ ZYDIS_MNEMONIC_SUB, UPDATE_SUBTRACT },
		{ ZYDIS_MNEMONIC_DEC, UPDATE_SUBTRACT },
		{ ZYDIS_MNEMONIC_XCHG, UPDATE_SWAP },
		{ ZYDIS_MNEMONIC_BTS, UPDATE_SWAP },
		{ ZYDIS_MNEMONIC_CMPXCHG, UPDATE_COMPARE_AND_SWAP },
	};
	for (size_t i = 0; i < ARRAY_SIZE(updates); i++) {
		if (updates[i].mnemonic == in->info.mnemonic)
			insn->update = updates[i].update;
	}
	bool by_one =
		in->info.mnemonic == ZYDIS_MNEMONIC_INC || in->info.mnemonic == ZYDIS_MNEMONIC_DEC;
	if (insn->update == UPDATE_ADD || insn->update == UPDATE_SUBTRACT)
		insn->amount = by_one ? term__constant(1) : operand_term(&in->operands[1]);
}

static bool decode(const uint8_t *bytes, size_t size, struct insn *insn)
{
	struct decoded in;
	if (!zydis_decode(bytes, size, &in))
		return false;

	insn->length = in.info.length;
	insn->is_padding = in.info.mnemonic == ZYDIS_MNEMONIC_NOP;
	insn->is_fence = is_fence(&in);
	describe_operands(&in, insn);
	if (insn->is_fence)
		insn->nr_operands = 0;
	if (insn->nr_operands && insn->operands[0].flags & ACCESS_LOCKED)
		describe_update(&in, insn);
	if (in.info.meta.category == ZYDIS_CATEGORY_STRINGOP)
		describe_string_operation(&in, insn);
	if (!describe_stack_use(&in, insn)) {
		describe_flow(&in, insn);
		describe_arithmetic(&in, insn);
	}
	return true;
}

static void format(const uint8_t *bytes, const struct insn *insn, char *text, size_t text_size)
{
	static const ZydisFormatterProperty paddings[] = {
		ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE,
		ZYDIS_FORMATTER_PROP_DISP_PADDING,
		ZYDIS_FORMATTER_PROP_IMM_PADDING,
	};
	struct decoded in;
	ZydisFormatter formatter;

	ZydisFormatterInit(&formatter, ZYDIS_FORMATTER_STYLE_ATT);
	ZydisFormatterSetProperty(&formatter, ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, ZYAN_FALSE);
	for (size_t i = 0; i < ARRAY_SIZE(paddings); i++)
		ZydisFormatterSetProperty(&formatter, paddings[i], ZYDIS_PADDING_DISABLED);
	if (!zydis_decode(bytes, insn->length, &in) ||
	    !zydis_format(&formatter, &in, insn->ip, text, text_size))
		text[0] = '\0';
}

static uint64_t convert_flags(uint64_t flags)
{
	return (flags & RFLAGS_ZERO ? FLAG_ZERO : 0) | (flags & RFLAGS_SIGN ? FLAG_NEGATIVE : 0) |
	       (flags & RFLAGS_OVERFLOW ? FLAG_OVERFLOW : 0) |
	       (flags & RFLAGS_CARRY ? FLAG_BORROW : 0);
}

const struct backend x86_backend = {
	.arch = ARCH_X86_64,
	.alignment = 1,
	.link_register = -1,
	.result_reg = X86_RAX,
	.result_reg_high = X86_RDX,
	.decode = decode,
	.format = format,
	.convert_flags = convert_flags,
};
