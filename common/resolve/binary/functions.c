/*
 * Only the encoding that x86-64 and arm64 toolchains use is read: signed 32-bit offsets. An entry
 * in any other fails the checks here, and the caller falls back on symbols.
 */
#include "common/resolve/binary/functions.h"

#include <dwarf.h>

#include "common/base/cursor.h"
#include "common/base/search.h"

enum {
	TABLE_ENTRY_SIZE = 8,
	FDE_START_OFFSET = 8,
};

void functions__exit(struct functions *functions)
{
	vec__exit(&functions->scanned);
}

/* The bytes from `address` to the end of its segment. */
static struct cursor cursor_at(const struct elf_file *file, uint64_t address)
{
	const GElf_Phdr *segment = elf_file__find_segment(file, address);
	if (!segment)
		return (struct cursor){ 0 };
	uint64_t skip = address - segment->p_vaddr;
	return cursor__over(file->bytes + segment->p_offset + skip, segment->p_filesz - skip,
			    false);
}

/* Reads the record at `address`. Returns its size, or 0 at the end. A CIE gives an empty range. */
static uint64_t read_record(const struct elf_file *file, uint64_t address,
			    struct function_range *range)
{
	struct cursor cur = cursor_at(file, address);
	uint64_t length = cursor__u32(&cur);
	bool is_fde = cursor__u32(&cur) != 0;
	range->start = address + FDE_START_OFFSET + (int32_t)cursor__u32(&cur);
	range->size = is_fde ? cursor__u32(&cur) : 0;
	return length && !cur.overrun ? length + sizeof(uint32_t) : 0;
}

static bool load_table(struct functions *functions, const struct elf_file *file)
{
	GElf_Phdr segment = { 0 };
	for (int i = 0; segment.p_type != PT_GNU_EH_FRAME; i++)
		if (!gelf_getphdr(file->elf, i, &segment))
			return false;

	static const uint8_t usual_header[] = { 1, DW_EH_PE_pcrel | DW_EH_PE_sdata4,
						DW_EH_PE_udata4,
						DW_EH_PE_datarel | DW_EH_PE_sdata4 };
	struct cursor cur = cursor_at(file, segment.p_vaddr);
	const void *header = cursor__take(&cur, sizeof(usual_header));
	cursor__u32(&cur); /* where .eh_frame starts */
	size_t len = cursor__u32(&cur);
	const uint8_t *table = cursor__take_array(&cur, len, TABLE_ENTRY_SIZE);
	if (cur.overrun || memcmp(header, usual_header, sizeof(usual_header)) != 0)
		return false;
	functions->table = table;
	functions->table_len = len;
	functions->base = segment.p_vaddr;
	return true;
}

static int compare_ranges(const void *left, const void *right)
{
	const struct function_range *a = left, *b = right;
	return COMPARE(a->start, b->start);
}

static void scan_section(struct functions *functions, const struct elf_file *file)
{
	GElf_Shdr section;
	if (!gelf_getshdr(elf_file__find_section(file, ".eh_frame"), &section))
		return;
	struct function_range range;
	for (uint64_t at = 0, size; at < section.sh_size; at += size) {
		size = read_record(file, section.sh_addr + at, &range);
		if (!size)
			break;
		const GElf_Phdr *segment = elf_file__find_segment(file, range.start);
		if (range.size && segment && segment->p_flags & PF_X)
			vec__push(&functions->scanned, range);
	}
	vec__sort(&functions->scanned, compare_ranges);
}

/* Word 0 of an entry is the function, and word 1 its FDE. */
static uint64_t table_word(const struct functions *functions, size_t entry, size_t word)
{
	int32_t offset;
	memcpy(&offset, functions->table + entry * TABLE_ENTRY_SIZE + word * sizeof(offset),
	       sizeof(offset));
	return functions->base + offset;
}

static uint64_t start_of(const struct functions *functions, size_t entry)
{
	return functions->table ? table_word(functions, entry, 0)
				: functions->scanned.items[entry].start;
}

bool functions__find(struct functions *functions, const struct elf_file *file, uint64_t address,
		     struct function_range *range)
{
	if (!functions->loaded && !load_table(functions, file))
		scan_section(functions, file);
	functions->loaded = true;

	size_t count = functions->table ? functions->table_len : functions->scanned.len;
	size_t low = PARTITION_POINT(i, count, start_of(functions, i) <= address);
	if (!low)
		return false;
	if (!functions->table)
		*range = functions->scanned.items[low - 1];
	else if (!read_record(file, table_word(functions, low - 1, 1), range))
		return false;
	return range->start == start_of(functions, low - 1) && address - range->start < range->size;
}
