/*
 * libdw works out the rule for an address by running the function's whole CFI program, so each
 * rule is kept. Where there is none, as in JIT code, the frame pointer is followed instead. Either
 * way a caller counts only if its address lies in executable memory.
 */
#include "common/resolve/dwarf/unwind.h"

#include <dwarf.h>
#include <sys/mman.h>

#include "common/resolve/binary/dsos.h"
#include "common/resolve/dwarf/debuginfo.h"

enum {
	MAX_OPERANDS = 16,
	WORD = sizeof(uint64_t),
	ARM64_LINK_REGISTER = 30,
};

/* The registers that a call preserves: rbx, rbp and r12 to r15; x19 to x29. */
#define X86_64_PRESERVED UINT32_C(0x0000f048)
#define ARM64_PRESERVED UINT32_C(0x3ff80000)

struct dwarf_expression {
	Dwarf_Op *ops;
	size_t len;
};

struct saved_register {
	int number;
	struct dwarf_expression where;
};

struct rule {
	bool found;
	bool signal_frame; /* the "caller" was interrupted, so its address is no return address */
	bool outermost;
	struct dwarf_expression cfa;
	struct dwarf_expression return_address; /* empty if it is still in the link register */
	SPAN(struct saved_register) saved;
};

struct unwinder {
	enum arch arch;
	const struct memory_reader *memory;
	struct regs regs;
	uint64_t cfa;
};

static struct dwarf_expression keep_expression(struct dso *dso, const Dwarf_Op *ops, size_t len)
{
	if (!len)
		return (struct dwarf_expression){ 0 };
	return (struct dwarf_expression){ arena__copy(&dso->owner->arena, ops, len * sizeof(*ops)),
					  len };
}

static void read_rule(struct dso *dso, uint64_t address, struct rule *rule)
{
	AUTO_FREE Dwarf_Frame *frame = dso__find_frame(dso, address);
	Dwarf_Op room[3], *ops;
	size_t len;
	if (!frame || dwarf_frame_cfa(frame, &ops, &len) != 0)
		return;
	rule->cfa = keep_expression(dso, ops, len);
	int return_column = dwarf_frame_info(frame, NULL, NULL, &rule->signal_frame);
	if (dwarf_frame_register(frame, return_column, room, &ops, &len) != 0)
		return;
	rule->found = true;
	rule->outermost = !len && ops;
	rule->return_address = keep_expression(dso, ops, len);

	AUTO_VEC(struct saved_register) saved = { 0 };
	for (int number = 0; number < REGS_MAX; number++)
		if (dwarf_frame_register(frame, number, room, &ops, &len) == 0 && len)
			vec__push(&saved, (struct saved_register){
						  number, keep_expression(dso, ops, len) });
	arena__keep(&dso->owner->arena, &rule->saved, &saved);
}

static const struct rule *find_rule(const struct map *map, uint64_t vaddr)
{
	uint64_t address;
	if (!map__to_elf(map, vaddr, &address))
		return NULL;
	union hash_value *slot = hashmap__findnew(&map->dso->unwind_rules, address, 0);
	if (!slot->pointer) {
		slot->pointer = arena__new(&map->dso->owner->arena, struct rule, 1);
		read_rule(map->dso, address, slot->pointer);
	}
	const struct rule *rule = slot->pointer;
	return rule->found ? rule : NULL;
}

static bool get_register(const struct regs *regs, uint64_t number, uint64_t *value)
{
	if (number >= REGS_MAX || !(regs->known >> number & 1))
		return false;
	*value = regs->values[number];
	return true;
}

static void set_register(struct regs *regs, int number, uint64_t value)
{
	regs->values[number] = value;
	regs->known |= UINT32_C(1) << number;
}

static bool read_word(const struct unwinder *unwinder, uint64_t vaddr, uint64_t *value)
{
	return unwinder->memory->read(unwinder->memory->ctx, vaddr, value, WORD);
}

/* Gives the value of an operation that takes no operand. */
static bool load_operand(const struct unwinder *unwinder, const Dwarf_Op *op, uint64_t *value)
{
	enum {
		X86_64_RIP = 16
	};
	if (op->atom == DW_OP_call_frame_cfa) {
		*value = unwinder->cfa;
		return true;
	}
	if (op->atom >= DW_OP_lit0 && op->atom <= DW_OP_lit31) {
		*value = op->atom - DW_OP_lit0;
		return true;
	}
	bool extended = op->atom == DW_OP_bregx;
	if (!extended && (op->atom < DW_OP_breg0 || op->atom > DW_OP_breg31))
		return false;
	uint64_t number = extended ? op->number : (uint64_t)op->atom - DW_OP_breg0;
	if (unwinder->arch == ARCH_X86_64 && number == X86_64_RIP)
		*value = unwinder->regs.ip;
	else if (!get_register(&unwinder->regs, number, value))
		return false;
	*value += extended ? op->number2 : op->number;
	return true;
}

static bool combine(uint8_t atom, uint64_t *left, uint64_t right)
{
	switch (atom) {
	case DW_OP_plus:
		*left += right;
		return true;
	case DW_OP_and:
		*left &= right;
		return true;
	case DW_OP_shl:
		*left = right < 64 ? *left << right : 0;
		return true;
	case DW_OP_ge:
		*left = (int64_t)*left >= (int64_t)right;
		return true;
	default:
		return false;
	}
}

/* Knows the operations that compilers, PLT stubs and signal trampolines use in CFI. */
static bool evaluate(const struct unwinder *unwinder, const Dwarf_Op *ops, size_t len,
		     uint64_t *value)
{
	uint64_t stack[MAX_OPERANDS];
	size_t depth = 0;
	for (const Dwarf_Op *op = ops; op < ops + len; op++) {
		if (depth < MAX_OPERANDS && load_operand(unwinder, op, &stack[depth])) {
			depth++;
		} else if (depth && op->atom == DW_OP_plus_uconst) {
			stack[depth - 1] += op->number;
		} else if (depth && op->atom == DW_OP_deref) {
			if (!read_word(unwinder, stack[depth - 1], &stack[depth - 1]))
				return false;
		} else if (depth >= 2 && combine(op->atom, &stack[depth - 2], stack[depth - 1])) {
			depth--;
		} else {
			return false;
		}
	}
	if (depth)
		*value = stack[depth - 1];
	return depth;
}

/* The caller's value of a register, which is saved in memory, in a register, or computed. */
static bool recover(const struct unwinder *unwinder, struct dwarf_expression where, uint64_t *value)
{
	const Dwarf_Op *last = &where.ops[where.len - 1];
	if (last->atom == DW_OP_regx)
		return get_register(&unwinder->regs, last->number, value);
	if (last->atom == DW_OP_stack_value)
		return evaluate(unwinder, where.ops, where.len - 1, value);
	return evaluate(unwinder, where.ops, where.len, value) &&
	       read_word(unwinder, *value, value);
}

static bool step_by_rule(struct unwinder *unwinder, const struct rule *rule, struct regs *caller)
{
	uint64_t cfa;
	if (!evaluate(unwinder, rule->cfa.ops, rule->cfa.len, &cfa))
		return false;
	unwinder->cfa = cfa;
	*caller = unwinder->regs;
	caller->known &= unwinder->arch == ARCH_ARM64 ? ARM64_PRESERVED : X86_64_PRESERVED;
	set_register(caller, regs__stack_pointer(unwinder->arch), cfa);
	vec__for_each(saved, &rule->saved) {
		uint64_t value;
		if (recover(unwinder, saved->where, &value))
			set_register(caller, saved->number, value);
		/* Within an epilogue a slot lies below the stack pointer, already restored. */
		else if (!evaluate(unwinder, saved->where.ops, saved->where.len, &value) ||
			 value >= unwinder->regs.values[regs__stack_pointer(unwinder->arch)])
			caller->known &= ~(UINT32_C(1) << saved->number);
	}
	if (rule->return_address.len)
		return recover(unwinder, rule->return_address, &caller->ip);
	return !rule->outermost && unwinder->arch == ARCH_ARM64 &&
	       get_register(&unwinder->regs, ARM64_LINK_REGISTER, &caller->ip);
}

/* Both architectures keep the caller's frame pointer and then the return address there. */
static bool step_by_frame_pointer(struct unwinder *unwinder, struct regs *caller)
{
	uint64_t frame, saved;
	*caller = (struct regs){ 0 };
	if (!get_register(&unwinder->regs, regs__frame_pointer(unwinder->arch), &frame) ||
	    !read_word(unwinder, frame, &saved) || !read_word(unwinder, frame + WORD, &caller->ip))
		return false;
	set_register(caller, regs__frame_pointer(unwinder->arch), saved);
	/* On arm64 the pair may lie anywhere in the frame, so the caller's stack stays unknown. */
	if (unwinder->arch == ARCH_X86_64) {
		unwinder->cfa = frame + 2 * WORD;
		set_register(caller, regs__stack_pointer(unwinder->arch), unwinder->cfa);
	}
	return saved > frame || unwinder->arch == ARCH_X86_64;
}

static struct stack_frame describe_frame(const struct unwinder *unwinder, uint64_t sp)
{
	uint64_t frame_pointer = 0;
	get_register(&unwinder->regs, regs__frame_pointer(unwinder->arch), &frame_pointer);
	/* Without frame pointers the register holds any of the program's data. */
	bool in_frame = sp && frame_pointer >= sp && frame_pointer < unwinder->cfa;
	return (struct stack_frame){ .ip = unwinder->regs.ip,
				     .sp = sp,
				     .cfa = unwinder->cfa,
				     .frame_pointer = in_frame ? frame_pointer : 0 };
}

size_t unwind__frames(struct machine *machine, const struct process *process,
		      const struct regs *regs, const struct memory_reader *memory,
		      struct stack_frame *frames, size_t max_frames)
{
	struct unwinder unwinder = { .arch = machine__env(machine)->arch,
				     .memory = memory,
				     .regs = *regs };
	if (unwinder.arch != ARCH_X86_64 && unwinder.arch != ARCH_ARM64)
		return 0;
	size_t len = 0;
	for (bool after_call = false; len < max_frames;) {
		/* A call may be the last instruction of its function. */
		uint64_t inside = unwinder.regs.ip - after_call;
		const struct map *map = process__find_map(process, inside);
		if (len && (!map || !(map->prot & PROT_EXEC)))
			break;
		const struct rule *rule = find_rule(map, inside);
		uint64_t sp = 0;
		get_register(&unwinder.regs, regs__stack_pointer(unwinder.arch), &sp);
		unwinder.cfa = 0;
		struct regs caller;
		bool stepped = rule ? step_by_rule(&unwinder, rule, &caller)
				    : step_by_frame_pointer(&unwinder, &caller);
		frames[len++] = describe_frame(&unwinder, sp);
		after_call = !rule || !rule->signal_frame;
		if (!stepped || (after_call && unwinder.cfa && unwinder.cfa < sp))
			break;
		unwinder.regs = caller;
		unwinder.regs.ip = regs__strip_pointer(unwinder.arch, caller.ip);
	}
	return len;
}
