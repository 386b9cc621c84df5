/*
 * A reader of call frame information (DWARF 5 section 6.4, and the LSB's .eh_frame) that follows
 * only the stack pointer, the frame pointer and the return address. libgcc's unwinder cannot give
 * out the rules to be cached, and takes a microsecond or two for each stack.
 */
#include "common/record/preload/cfi.h"

#include <dlfcn.h>
#include <dwarf.h>
#include <link.h>
#include <stdbool.h>

#include "common/base/compiler.h"
#include "common/base/cursor.h"
#include "common/base/search.h"

enum {
#if defined(__aarch64__)
	REGISTER_FP = 29,
	REGISTER_SP = 31,
#else
	REGISTER_FP = 6,
	REGISTER_SP = 7,
#endif
	REGISTER_UNKNOWN = 0xffff,
	WORD_SIZE = 8,
	MAX_REMEMBERED_ROWS = 8,
	OPERAND_MASK = 0x3f,
	FORMAT_MASK = 0x0f,
	/* In place of the offset at which a register is saved. */
	NOT_SAVED = 0,
	SAVED_ELSEWHERE = 1,
};

struct row {
	uint64_t cfa_register;
	int64_t cfa_offset;
	int64_t fp_offset;
	int64_t ra_offset;
};

struct interpreter {
	uint64_t code_alignment;
	int64_t data_alignment;
	uint64_t ra_register;
	uint8_t address_encoding;
	bool has_augmentation;
	uintptr_t location;
	struct row row;
	struct row initial;
	struct row remembered[MAX_REMEMBERED_ROWS];
	size_t nr_remembered;
};

struct index_entry {
	int32_t function;
	int32_t description;
};

#if __GLIBC_PREREQ(2, 35)
static const uint8_t *find_index(uintptr_t pc)
{
	struct dl_find_object object;
	return _dl_find_object((void *)pc, &object) == 0 ? object.dlfo_eh_frame : NULL;
}
#else
/* Replaces the address in `*data` with that of its object's index. */
static int match_object(struct dl_phdr_info *object, size_t size UNUSED, void *data)
{
	uintptr_t *address = data;
	uintptr_t index = 0;
	bool holds = false;
	for (size_t i = 0; i < object->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
		uintptr_t start = object->dlpi_addr + segment->p_vaddr;
		if (segment->p_type == PT_GNU_EH_FRAME)
			index = start;
		holds |= segment->p_type == PT_LOAD && *address - start < segment->p_memsz;
	}
	if (holds)
		*address = index;
	return holds;
}

static const uint8_t *find_index(uintptr_t pc)
{
	return dl_iterate_phdr(match_object, &pc) ? (const uint8_t *)pc : NULL;
}
#endif

static uint64_t read_leb128(struct cursor *cur, bool is_signed)
{
	uint64_t value = 0;
	for (unsigned shift = 0; shift < 64; shift += 7) {
		uint8_t byte = cursor__u8(cur);
		value |= (uint64_t)(byte & 0x7f) << shift;
		if (byte & 0x80)
			continue;
		bool negative = is_signed && (byte & 0x40) && shift + 7 < 64;
		return negative ? value | UINT64_MAX << (shift + 7) : value;
	}
	return value;
}

static uint64_t read_unsigned(struct cursor *cur)
{
	return read_leb128(cur, false);
}

static int64_t read_signed(struct cursor *cur)
{
	return (int64_t)read_leb128(cur, true);
}

/* Leaves out whatever the value is relative to. */
static uint64_t read_encoded(struct cursor *cur, uint8_t encoding)
{
	switch (encoding & FORMAT_MASK) {
	case DW_EH_PE_udata4:
	case DW_EH_PE_sdata4:
		return cursor__u32(cur);
	case DW_EH_PE_absptr:
	case DW_EH_PE_udata8:
	case DW_EH_PE_sdata8:
		return cursor__u64(cur);
	default:
		cursor__take(cur, UINT64_MAX);
		return 0;
	}
}

/* The last entry of .eh_frame_hdr's table that starts at or before `pc`, or NULL. */
static const struct index_entry *search_index(const uint8_t *index, uintptr_t pc)
{
	struct cursor cur = cursor__over(index, SIZE_MAX / 2, false);
	uint8_t version = cursor__u8(&cur);
	uint8_t pointer_encoding = cursor__u8(&cur);
	uint8_t count_encoding = cursor__u8(&cur);
	if (version != 1 || cursor__u8(&cur) != (DW_EH_PE_datarel | DW_EH_PE_sdata4))
		return NULL;
	read_encoded(&cur, pointer_encoding);
	size_t count = read_encoded(&cur, count_encoding);
	const struct index_entry *table = (const struct index_entry *)cur.next;
	size_t low = PARTITION_POINT(i, count, (uintptr_t)index + table[i].function <= pc);
	return low ? &table[low - 1] : NULL;
}

/* The bytes of a CIE or an FDE that follow its length. */
static struct cursor open_entry(const uint8_t *entry)
{
	struct cursor cur = cursor__over(entry, sizeof(uint32_t), false);
	uint32_t length = cursor__u32(&cur);
	return cursor__over(cur.next, length == UINT32_MAX ? 0 : length, false);
}

/* Leaves `cur` at the initial instructions. Refuses a signal's frame. */
static bool read_cie(struct cursor *cur, struct interpreter *state)
{
	cursor__u32(cur);
	uint8_t version = cursor__u8(cur);
	const char *augmentation = (const char *)cur->next;
	while (cursor__u8(cur))
		;
	state->code_alignment = read_unsigned(cur);
	state->data_alignment = read_signed(cur);
	state->ra_register = version == 1 ? cursor__u8(cur) : read_unsigned(cur);
	if (cur->overrun || *augmentation != 'z')
		return !cur->overrun && !*augmentation;

	state->has_augmentation = true;
	uint64_t size = read_unsigned(cur);
	struct cursor data = cursor__over(cur->next, size, false);
	cursor__take(cur, size);
	for (const char *letter = augmentation + 1; *letter; letter++) {
		if (*letter == 'R')
			state->address_encoding = cursor__u8(&data);
		else if (*letter == 'P')
			read_encoded(&data, cursor__u8(&data));
		else if (*letter == 'L')
			cursor__u8(&data);
		else if (*letter == 'S')
			return false;
	}
	return !cur->overrun && !data.overrun;
}

static void set_saved(struct interpreter *state, uint64_t reg, int64_t offset)
{
	if (reg == REGISTER_FP)
		state->row.fp_offset = offset;
	else if (reg == state->ra_register)
		state->row.ra_offset = offset;
}

static void restore(struct interpreter *state, uint64_t reg)
{
	set_saved(state, reg,
		  reg == REGISTER_FP ? state->initial.fp_offset : state->initial.ra_offset);
}

/* The instructions whose first operand is a register. */
static bool run_on_register(struct interpreter *state, struct cursor *cur, uint8_t opcode)
{
	uint64_t reg = read_unsigned(cur);
	switch (opcode) {
	case DW_CFA_def_cfa:
		state->row.cfa_register = reg;
		state->row.cfa_offset = (int64_t)read_unsigned(cur);
		return true;
	case DW_CFA_def_cfa_sf:
		state->row.cfa_register = reg;
		state->row.cfa_offset = read_signed(cur) * state->data_alignment;
		return true;
	case DW_CFA_def_cfa_register:
		state->row.cfa_register = reg;
		return true;
	case DW_CFA_offset_extended:
		set_saved(state, reg, (int64_t)read_unsigned(cur) * state->data_alignment);
		return true;
	case DW_CFA_offset_extended_sf:
		set_saved(state, reg, read_signed(cur) * state->data_alignment);
		return true;
	case DW_CFA_restore_extended:
		restore(state, reg);
		return true;
	case DW_CFA_same_value:
		set_saved(state, reg, NOT_SAVED);
		return true;
	case DW_CFA_undefined:
		break;
	case DW_CFA_register:
	case DW_CFA_val_offset:
	case DW_CFA_val_offset_sf:
		read_unsigned(cur);
		break;
	case DW_CFA_expression:
	case DW_CFA_val_expression:
		cursor__take(cur, read_unsigned(cur));
		break;
	default:
		return false;
	}
	set_saved(state, reg, SAVED_ELSEWHERE);
	return true;
}

static bool run_instruction(struct interpreter *state, struct cursor *cur)
{
	uint8_t opcode = cursor__u8(cur);
	uint8_t operand = opcode & OPERAND_MASK;
	switch (opcode > OPERAND_MASK ? opcode - operand : opcode) {
	case DW_CFA_advance_loc:
		state->location += operand * state->code_alignment;
		return true;
	case DW_CFA_advance_loc1:
		state->location += cursor__u8(cur) * state->code_alignment;
		return true;
	case DW_CFA_advance_loc2:
		state->location += cursor__u16(cur) * state->code_alignment;
		return true;
	case DW_CFA_advance_loc4:
		state->location += cursor__u32(cur) * state->code_alignment;
		return true;
	case DW_CFA_offset:
		set_saved(state, operand, (int64_t)read_unsigned(cur) * state->data_alignment);
		return true;
	case DW_CFA_restore:
		restore(state, operand);
		return true;
	case DW_CFA_def_cfa_offset:
		state->row.cfa_offset = (int64_t)read_unsigned(cur);
		return true;
	case DW_CFA_def_cfa_offset_sf:
		state->row.cfa_offset = read_signed(cur) * state->data_alignment;
		return true;
	case DW_CFA_def_cfa_expression:
		cursor__take(cur, read_unsigned(cur));
		state->row.cfa_register = REGISTER_UNKNOWN;
		return true;
	case DW_CFA_remember_state:
		if (state->nr_remembered == MAX_REMEMBERED_ROWS)
			return false;
		state->remembered[state->nr_remembered++] = state->row;
		return true;
	case DW_CFA_restore_state:
		if (!state->nr_remembered)
			return false;
		state->row = state->remembered[--state->nr_remembered];
		return true;
	case DW_CFA_GNU_args_size:
		read_unsigned(cur);
		return true;
	case DW_CFA_nop:
	case DW_CFA_GNU_window_save: /* on arm64: the return address is signed, or no longer */
		return true;
	default:
		return run_on_register(state, cur, opcode);
	}
}

static bool run_until(struct interpreter *state, struct cursor *cur, uintptr_t pc)
{
	while (cur->remaining && state->location <= pc) {
		if (!run_instruction(state, cur))
			return false;
	}
	return !cur->overrun;
}

/* A saved register lies inside the frame, below the canonical frame address. */
static bool is_slot(int64_t offset)
{
	return offset < 0 && offset % WORD_SIZE == 0 && offset / WORD_SIZE >= INT16_MIN;
}

static union frame_rule rule_of(const struct row *row)
{
	bool from_fp = row->cfa_register == REGISTER_FP;
	bool fits = (from_fp || row->cfa_register == REGISTER_SP) && row->cfa_offset > 0 &&
		    row->cfa_offset <= INT32_MAX && row->cfa_offset % WORD_SIZE == 0 &&
		    is_slot(row->ra_offset) &&
		    (row->fp_offset == NOT_SAVED || is_slot(row->fp_offset));
	if (!fits || MIN(row->ra_offset, row->fp_offset) < (from_fp ? INT32_MIN : -row->cfa_offset))
		return (union frame_rule){ .bits = 0 };
	return (union frame_rule){
		.cfa = (uint32_t)row->cfa_offset | RULE_KNOWN | (from_fp ? RULE_FROM_FP : 0),
		.return_address = (int16_t)(row->ra_offset / WORD_SIZE),
		.frame_pointer = (int16_t)(row->fp_offset / WORD_SIZE),
	};
}

union frame_rule cfi__find_rule(uintptr_t return_address)
{
	const union frame_rule unknown = { .bits = 0 };
	uintptr_t pc = return_address - 1;
	const uint8_t *index = find_index(pc);
	const struct index_entry *entry = index ? search_index(index, pc) : NULL;
	if (!entry)
		return unknown;

	struct cursor fde = open_entry(index + entry->description);
	const uint8_t *cie_pointer = fde.next;
	uint32_t cie_distance = cursor__u32(&fde);
	if (!cie_distance)
		return unknown;
	struct cursor cie = open_entry(cie_pointer - cie_distance);
	struct interpreter state = { .location = (uintptr_t)index + entry->function };
	if (!read_cie(&cie, &state))
		return unknown;

	read_encoded(&fde, state.address_encoding);
	if (pc - state.location >= read_encoded(&fde, state.address_encoding))
		return unknown;
	if (state.has_augmentation)
		cursor__take(&fde, read_unsigned(&fde));
	if (!run_until(&state, &cie, pc))
		return unknown;
	state.initial = state.row;
	return run_until(&state, &fde, pc) ? rule_of(&state.row) : unknown;
}
