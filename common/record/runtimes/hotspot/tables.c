#include "common/record/runtimes/hotspot/tables.h"

#include <gelf.h>
#include <limits.h>

#include "common/base/arena.h"
#include "common/base/text.h"
#include "common/resolve/dwarf/debuginfo.h"

enum {
	MAX_ENTRIES = 8192,
	MAX_NAME = 128,
};

static const char *const symbol_names[NR_VM_SYMBOLS] = {
	[VM_FIELDS] = "gHotSpotVMStructs",
	[VM_FIELD_STRIDE] = "gHotSpotVMStructEntryArrayStride",
	[VM_FIELD_TYPE] = "gHotSpotVMStructEntryTypeNameOffset",
	[VM_FIELD_NAME] = "gHotSpotVMStructEntryFieldNameOffset",
	[VM_FIELD_IS_STATIC] = "gHotSpotVMStructEntryIsStaticOffset",
	[VM_FIELD_OFFSET] = "gHotSpotVMStructEntryOffsetOffset",
	[VM_FIELD_ADDRESS] = "gHotSpotVMStructEntryAddressOffset",
	[VM_TYPES] = "gHotSpotVMTypes",
	[VM_TYPE_STRIDE] = "gHotSpotVMTypeEntryArrayStride",
	[VM_TYPE_NAME] = "gHotSpotVMTypeEntryTypeNameOffset",
	[VM_TYPE_SIZE] = "gHotSpotVMTypeEntrySizeOffset",
	[VM_LONGS] = "gHotSpotVMLongConstants",
	[VM_LONG_STRIDE] = "gHotSpotVMLongConstantEntryArrayStride",
	[VM_LONG_NAME] = "gHotSpotVMLongConstantEntryNameOffset",
	[VM_LONG_VALUE] = "gHotSpotVMLongConstantEntryValueOffset",
};

static void load_section(struct vm_symbols *symbols, Elf *elf, Elf_Scn *section)
{
	GElf_Shdr header;
	if (!gelf_getshdr(section, &header) || header.sh_type != SHT_DYNSYM)
		return;
	Elf_Data *data = elf_getdata(section, NULL);
	GElf_Sym symbol;
	for (int i = 0; i < INT_MAX && gelf_getsym(data, i, &symbol); i++) {
		const char *name = elf_strptr(elf, header.sh_link, symbol.st_name);
		for (size_t which = 0; name && which < NR_VM_SYMBOLS; which++)
			if (text__equals(name, symbol_names[which]))
				symbols->addresses[which] = symbol.st_value;
	}
}

bool vm_symbols__load(struct vm_symbols *symbols, struct dso *dso)
{
	Elf *elf = dso__elf(dso);
	*symbols = (struct vm_symbols){ 0 };
	if (!elf || gelf_getclass(elf) != ELFCLASS64)
		return false;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
		load_section(symbols, elf, section);
	for (size_t which = 0; which < NR_VM_SYMBOLS; which++)
		if (!symbols->addresses[which])
			return false;
	return true;
}

/* The tables and their strings are thousands of small reads within a few dozen pages. */
struct page_cache {
	struct remote_cursor *source;
	struct hashmap pages;
	struct arena arena;
};

static const uint8_t *find_page(struct page_cache *cache, uint64_t vaddr)
{
	union hash_value *slot = hashmap__findnew(&cache->pages, vaddr, 0);
	if (!slot->pointer) {
		slot->pointer = arena__alloc(&cache->arena, SMALLEST_PAGE);
		remote_cursor__copy(cache->source, vaddr, slot->pointer, SMALLEST_PAGE);
	}
	return cache->source->failed ? NULL : slot->pointer;
}

static bool read_cached(void *ctx, uint64_t vaddr, void *to, size_t size)
{
	for (size_t done = 0; done < size;) {
		size_t offset = (vaddr + done) % SMALLEST_PAGE;
		size_t part = MIN(size - done, SMALLEST_PAGE - offset);
		const uint8_t *page = find_page(ctx, vaddr + done - offset);
		if (!page)
			return false;
		memcpy((uint8_t *)to + done, page + offset, part);
		done += part;
	}
	return true;
}

struct table_reader {
	struct remote_cursor remote;
	uint64_t symbols[NR_VM_SYMBOLS]; /* what each holds */
	struct hashmap *values;
};

static uint64_t read_column(struct table_reader *reader, uint64_t entry, enum vm_symbol column)
{
	return remote_cursor__u64(&reader->remote, entry + reader->symbols[column]);
}

/* Returns false for the null pointer that ends a table. */
static bool read_name(struct table_reader *reader, uint64_t entry, enum vm_symbol column,
		      char name[MAX_NAME])
{
	uint64_t vaddr = read_column(reader, entry, column);
	return vaddr && remote_cursor__string(&reader->remote, vaddr, name, MAX_NAME);
}

static void add(struct table_reader *reader, const char *name, uint64_t value)
{
	size_t length = strlen(name);
	hashmap__findnew(reader->values, hash__bytes(name, length), length)->number = value;
}

uint64_t vm_tables__find(const struct hashmap *values, const char *name, size_t length)
{
	const union hash_value *slot = hashmap__find(values, hash__bytes(name, length), length);
	return slot ? slot->number : VM_ABSENT;
}

static bool add_field(struct table_reader *reader, uint64_t entry)
{
	char type[MAX_NAME], field[MAX_NAME];
	if (!read_name(reader, entry, VM_FIELD_TYPE, type) ||
	    !read_name(reader, entry, VM_FIELD_NAME, field))
		return false;
	bool is_static =
		remote_cursor__u32(&reader->remote, entry + reader->symbols[VM_FIELD_IS_STATIC]);
	AUTO_FREE char *name = xasprintf("%s::%s", type, field);
	add(reader, name,
	    read_column(reader, entry, is_static ? VM_FIELD_ADDRESS : VM_FIELD_OFFSET));
	return true;
}

static bool add_type(struct table_reader *reader, uint64_t entry)
{
	char type[MAX_NAME];
	if (!read_name(reader, entry, VM_TYPE_NAME, type))
		return false;
	AUTO_FREE char *name = xasprintf("sizeof(%s)", type);
	add(reader, name, read_column(reader, entry, VM_TYPE_SIZE));
	return true;
}

static bool add_constant(struct table_reader *reader, uint64_t entry)
{
	char name[MAX_NAME];
	if (!read_name(reader, entry, VM_LONG_NAME, name))
		return false;
	add(reader, name, read_column(reader, entry, VM_LONG_VALUE));
	return true;
}

static bool read_table(struct table_reader *reader, enum vm_symbol start, enum vm_symbol stride,
		       bool (*add_entry)(struct table_reader *, uint64_t))
{
	for (size_t i = 0; i < MAX_ENTRIES; i++)
		if (!add_entry(reader, reader->symbols[start] + i * reader->symbols[stride]))
			return !reader->remote.failed;
	return false;
}

bool vm_tables__read(struct hashmap *values, struct remote_cursor *remote,
		     const struct vm_symbols *symbols, uint64_t bias)
{
	struct page_cache cache = { .source = remote };
	struct memory_reader cached = { .read = read_cached, .ctx = &cache };
	struct table_reader reader = { .values = values };
	remote_cursor__init(&reader.remote, &cached, UINT_MAX);
	for (size_t which = 0; which < NR_VM_SYMBOLS; which++)
		reader.symbols[which] =
			remote_cursor__u64(&reader.remote, symbols->addresses[which] + bias);
	bool is_whole = read_table(&reader, VM_FIELDS, VM_FIELD_STRIDE, add_field) &&
			read_table(&reader, VM_TYPES, VM_TYPE_STRIDE, add_type) &&
			read_table(&reader, VM_LONGS, VM_LONG_STRIDE, add_constant);
	hashmap__exit(&cache.pages);
	arena__exit(&cache.arena);
	return is_whole;
}
