/*
 * A header leads to the tables of names, files and functions. Each function has tables that map its
 * instructions to a value: a file, a line, or a node of its tree of inlined calls. Where the code
 * and those trees start is only in the runtime's `moduledata`, which begins with the header's
 * address.
 */
#include "common/resolve/binary/pclntab.h"

#include "common/base/cursor.h"
#include "common/base/search.h"

#define MAGIC_1_18 0xfffffff0
#define MAGIC_1_20 0xfffffff1
#define NO_OFFSET UINT32_MAX

enum {
	WORD = 8,
	/* In words of `moduledata`. */
	MODULE_NAMES = 1,
	MODULE_TEXT = 22,
	MODULE_FUNCTION_DATA_1_18 = 38,
	MODULE_FUNCTION_DATA_1_20 = 40,
	/* Which of a function's tables and data describe its inlined calls. */
	INLINING_TABLE = 2,
	INLINING_TREE = 3,
};

struct pclntab {
	const struct elf_file *file;
	bool is_1_18;
	uint8_t quantum; /* the size of the shortest instruction */
	uint64_t nr_functions;
	/* Addresses in the file. */
	uint64_t text;
	uint64_t names;
	uint64_t units;
	uint64_t files;
	uint64_t values;
	uint64_t functions;
	uint64_t function_data;
};

struct go_function {
	uint64_t start;
	uint32_t name;
	uint32_t file_table;
	uint32_t line_table;
	uint32_t inlining_table; /* or 0 */
	uint32_t first_file;
	uint32_t tree;
};

/* From there to the end of its segment. */
static struct cursor cursor_at(const struct elf_file *file, uint64_t address)
{
	const GElf_Phdr *segment = elf_file__find_segment(file, address);
	if (!segment)
		return cursor__over("", 0, false);
	uint64_t skip = address - segment->p_vaddr;
	return cursor__over(file->bytes + segment->p_offset + skip, segment->p_filesz - skip,
			    false);
}

static uint32_t read_u32(const struct pclntab *table, uint64_t array, uint64_t index)
{
	struct cursor cur = cursor_at(table->file, array + index * sizeof(uint32_t));
	return cursor__u32(&cur);
}

static const char *read_string(const struct pclntab *table, uint64_t address)
{
	struct cursor cur = cursor_at(table->file, address);
	const char *text = cur.next ? cursor__string(&cur) : "";
	return *text ? text : NULL;
}

static uint64_t word_at(const uint8_t *words, size_t index)
{
	uint64_t word;
	memcpy(&word, words + index * WORD, WORD);
	return word;
}

static bool read_header(struct pclntab *table, uint64_t address)
{
	struct cursor cur = cursor_at(table->file, address);
	uint32_t magic = cursor__u32(&cur);
	cursor__u16(&cur);
	table->is_1_18 = magic == MAGIC_1_18;
	table->quantum = cursor__u8(&cur);
	if ((magic != MAGIC_1_18 && magic != MAGIC_1_20) || cursor__u8(&cur) != WORD)
		return false;
	table->nr_functions = cursor__u64(&cur);
	cursor__take(&cur, 2 * WORD);
	uint64_t *starts[] = { &table->names, &table->units, &table->files, &table->values,
			       &table->functions };
	for (size_t i = 0; i < ARRAY_SIZE(starts); i++)
		*starts[i] = address + cursor__u64(&cur);
	return !cur.overrun &&
	       table->nr_functions < cursor_at(table->file, table->functions).remaining / WORD;
}

/* Its first two words lead to the header and to the names, which follow that closely. */
static bool find_module(struct pclntab *table, const GElf_Phdr *segment)
{
	const uint64_t reach = 256;
	struct cursor cur = cursor_at(table->file, ROUND_UP(segment->p_vaddr, WORD));
	for (; cur.remaining > MODULE_FUNCTION_DATA_1_20 * WORD + WORD; cursor__take(&cur, WORD)) {
		uint64_t header = word_at(cur.next, 0);
		uint64_t names = word_at(cur.next, MODULE_NAMES);
		if (names - header - 1 >= reach || !read_header(table, header) ||
		    names != table->names)
			continue;
		table->text = word_at(cur.next, MODULE_TEXT);
		table->function_data =
			word_at(cur.next, table->is_1_18 ? MODULE_FUNCTION_DATA_1_18
							 : MODULE_FUNCTION_DATA_1_20);
		return true;
	}
	return false;
}

const struct pclntab *pclntab__read(const struct elf_file *file, struct arena *arena)
{
	struct pclntab table = { .file = file };
	if (!elf_file__find_section(file, ".go.buildinfo"))
		return NULL;
	vec__for_each(segment, &file->segments) {
		if (segment->p_flags & PF_W && find_module(&table, segment))
			return arena__copy(arena, &table, sizeof(table));
	}
	return NULL;
}

/* The list has one more entry than there are functions, for the end of the last. */
static uint64_t start_of(const struct pclntab *table, uint64_t index)
{
	return table->text + read_u32(table, table->functions, 2 * index);
}

static struct go_function read_function(const struct pclntab *table, uint64_t index)
{
	struct cursor cur = cursor_at(
		table->file, table->functions + read_u32(table, table->functions, 2 * index + 1));
	struct go_function function = { .start = table->text + cursor__u32(&cur),
					.tree = NO_OFFSET };
	function.name = cursor__u32(&cur);
	cursor__take(&cur, 3 * sizeof(uint32_t));
	function.file_table = cursor__u32(&cur);
	function.line_table = cursor__u32(&cur);
	uint32_t nr_tables = cursor__u32(&cur);
	function.first_file = cursor__u32(&cur);
	cursor__take(&cur, (table->is_1_18 ? 0 : sizeof(uint32_t)) + 3);
	if (cursor__u8(&cur) <= INLINING_TREE || nr_tables <= INLINING_TABLE)
		return function;
	cursor__take_array(&cur, INLINING_TABLE, sizeof(uint32_t));
	function.inlining_table = cursor__u32(&cur);
	cursor__take_array(&cur, (uint64_t)nr_tables - INLINING_TABLE - 1 + INLINING_TREE,
			   sizeof(uint32_t));
	function.tree = cursor__u32(&cur);
	return function;
}

void pclntab__add_symbols(const struct pclntab *table, struct symtab *symtab)
{
	for (uint64_t i = 0; i < table->nr_functions; i++) {
		struct go_function function = read_function(table, i);
		const char *name = read_string(table, table->names + function.name);
		uint64_t end = start_of(table, i + 1);
		if (name && function.start < end)
			symtab__add(symtab, (struct symtab_entry){ .start = function.start,
								   .size = end - function.start,
								   .name = name,
								   .sized = true });
	}
	symtab__sort(symtab);
}

static uint32_t read_varint(struct cursor *cur)
{
	uint32_t value = 0;
	for (unsigned int shift = 0; shift < 32; shift += 7) {
		uint8_t byte = cursor__u8(cur);
		value |= (uint32_t)(byte & 0x7f) << shift;
		if (!(byte & 0x80))
			break;
	}
	return value;
}

/* A table is pairs of steps, in the value and in the address. Returns -1 where it has no value. */
static int32_t find_value(const struct pclntab *table, const struct go_function *function,
			  uint32_t offset, uint64_t address)
{
	struct cursor cur = cursor_at(table->file, table->values + offset);
	uint32_t value = UINT32_MAX;
	for (uint64_t until = function->start; offset && !cur.overrun;) {
		uint32_t step = read_varint(&cur);
		if (!step && until > function->start)
			break;
		value += step & 1 ? ~(step >> 1) : step >> 1;
		until += (uint64_t)read_varint(&cur) * table->quantum;
		if (address < until)
			return (int32_t)value;
	}
	return -1;
}

static struct source_frame find_line(const struct pclntab *table,
				     const struct go_function *function, uint64_t address)
{
	int32_t file = find_value(table, function, function->file_table, address);
	int32_t line = find_value(table, function, function->line_table, address);
	if (file < 0 || line < 0)
		return (struct source_frame){ 0 };
	uint32_t name = read_u32(table, table->units, (uint64_t)function->first_file + file);
	return (struct source_frame){ .file = name == NO_OFFSET
						      ? NULL
						      : read_string(table, table->files + name),
				      .line = line };
}

/* Names the function that was inlined at `*address`, and moves that to the call. */
static const char *leave_inlined_call(const struct pclntab *table,
				      const struct go_function *function, uint64_t *address)
{
	int32_t node = find_value(table, function, function->inlining_table, *address);
	if (node < 0 || function->tree == NO_OFFSET)
		return NULL;
	/* In 32-bit words, a node's size and the place of its name, which the call's address
	 * follows. */
	uint64_t name_at = table->is_1_18 ? 5 * (uint64_t)node + 3 : 4 * (uint64_t)node + 1;
	uint64_t tree = table->function_data + function->tree;
	*address = function->start + read_u32(table, tree, name_at + 1);
	return read_string(table, table->names + read_u32(table, tree, name_at));
}

static bool find_function(const struct pclntab *table, uint64_t address,
			  struct go_function *function)
{
	size_t count = table->nr_functions;
	size_t next = PARTITION_POINT(i, count, start_of(table, i) <= address);
	if (!next || address >= start_of(table, count))
		return false;
	*function = read_function(table, next - 1);
	return true;
}

size_t pclntab__find_frames(const struct pclntab *table, uint64_t address,
			    struct source_frame frames[PCLNTAB_MAX_FRAMES])
{
	struct go_function function;
	if (!find_function(table, address, &function))
		return 0;
	for (size_t count = 1; count <= PCLNTAB_MAX_FRAMES; count++) {
		struct source_frame *frame = &frames[count - 1];
		*frame = find_line(table, &function, address);
		frame->function = leave_inlined_call(table, &function, &address);
		frame->inlined = frame->function;
		if (!frame->inlined) {
			frame->function = read_string(table, table->names + function.name);
			return count;
		}
	}
	return 0;
}
