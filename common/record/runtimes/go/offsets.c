#include "common/record/runtimes/go/offsets.h"

#include <gelf.h>

#include "common/base/cursor.h"
#include "common/base/text.h"
#include "common/resolve/dwarf/debuginfo.h"
#include "common/resolve/dwarf/die.h"

#define NO_MEMBER UINT64_MAX

enum entry {
	HEAP_VARIABLE,
	HEAP_TYPE,
	ARENA_TYPE,
	SPAN_TYPE,
	GOROUTINE_TYPE,
	NR_ENTRIES,
};

static const struct {
	int tag;
	const char *name;
} wanted[NR_ENTRIES] = {
	[HEAP_VARIABLE] = { DW_TAG_variable, "runtime.mheap_" },
	[HEAP_TYPE] = { DW_TAG_structure_type, "runtime.mheap" },
	[ARENA_TYPE] = { DW_TAG_structure_type, "runtime.heapArena" },
	[SPAN_TYPE] = { DW_TAG_structure_type, "runtime.mspan" },
	[GOROUTINE_TYPE] = { DW_TAG_structure_type, "runtime.g" },
};

static bool is_go(Elf *elf)
{
	size_t names;
	if (!elf || gelf_getclass(elf) != ELFCLASS64 || elf_getshdrstrndx(elf, &names) != 0)
		return false;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		GElf_Shdr header;
		const char *name = gelf_getshdr(section, &header)
					   ? elf_strptr(elf, names, header.sh_name)
					   : NULL;
		if (name && text__equals(name, ".go.buildinfo"))
			return true;
	}
	return false;
}

static bool has_name(Dwarf_Die *die, const char *name)
{
	const char *own = dwarf_diename(die);
	return own && text__equals(own, name);
}

/* Returns a bit for each entry that it found. */
static unsigned int search_unit(Dwarf_Die *unit, Dwarf_Die entries[NR_ENTRIES])
{
	unsigned int found = 0;
	die__for_each_child(child, unit) {
		int tag = dwarf_tag(child);
		for (size_t i = 0; i < NR_ENTRIES; i++) {
			if (tag == wanted[i].tag && has_name(child, wanted[i].name)) {
				entries[i] = *child;
				found |= 1U << i;
			}
		}
	}
	return found;
}

/* The linker puts every type of the program into a unit of the runtime's. */
static bool find_entries(Dwarf *dwarf, Dwarf_Die entries[NR_ENTRIES])
{
	const unsigned int all = (1U << NR_ENTRIES) - 1;
	unsigned int found = 0;
	Dwarf_CU *cu = NULL;
	Dwarf_Die unit;
	while (found != all && dwarf_get_units(dwarf, cu, &cu, NULL, NULL, &unit, NULL) == 0)
		if (has_name(&unit, "runtime"))
			found |= search_unit(&unit, entries);
	return found == all;
}

static uint64_t offset_of(Dwarf_Die *type, const char *name)
{
	die__for_each_child(member, type)
		if (has_name(member, name))
			return die__number(member, DW_AT_data_member_location, NO_MEMBER);
	return NO_MEMBER;
}

/* Go gives it in a form that dwarf_getlocation() refuses. */
static uint64_t address_of(Dwarf_Die *variable)
{
	Dwarf_Attribute location;
	Dwarf_Block block;
	if (dwarf_formblock(dwarf_attr(variable, DW_AT_location, &location), &block) != 0)
		return 0;
	struct cursor cur = cursor__over(block.data, block.length, false);
	return cursor__u8(&cur) == DW_OP_addr ? cursor__u64(&cur) : 0;
}

static uint64_t need(struct go_offsets *offsets, Dwarf_Die *type, const char *name)
{
	uint64_t offset = offset_of(type, name);
	offsets->has_heap &= offset != NO_MEMBER;
	return offset;
}

static void read_heap(struct go_offsets *offsets, Dwarf_Die entries[NR_ENTRIES])
{
	Dwarf_Die *span = &entries[SPAN_TYPE];
	uint64_t heap = address_of(&entries[HEAP_VARIABLE]);
	offsets->has_heap = heap;
	offsets->arenas = heap + need(offsets, &entries[HEAP_TYPE], "arenas");
	offsets->sweep_generation = heap + need(offsets, &entries[HEAP_TYPE], "sweepgen");
	offsets->arena_spans = need(offsets, &entries[ARENA_TYPE], "spans");
	offsets->span.size = die__number(span, DW_AT_byte_size, 0);
	offsets->span.start = need(offsets, span, "startAddr");
	offsets->span.nr_pages = need(offsets, span, "npages");
	offsets->span.limit = need(offsets, span, "limit");
	offsets->span.slot_size = need(offsets, span, "elemsize");
	offsets->span.class = need(offsets, span, "spanclass");
	offsets->span.state = need(offsets, span, "state");
	/* Headers replaced the bitmap that came before an arena's spans, and brought this field. */
	offsets->has_malloc_headers =
		offset_of(span, "largeType") != NO_MEMBER && !offsets->arena_spans;
}

static void find_image(struct go_offsets *offsets, Elf *elf)
{
	uint64_t start = UINT64_MAX, end = 0;
	GElf_Phdr segment;
	for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
		if (segment.p_type != PT_LOAD)
			continue;
		start = MIN(start, segment.p_vaddr);
		end = MAX(end, segment.p_vaddr + segment.p_memsz);
	}
	offsets->image_start = start;
	offsets->image_size = end - MIN(start, end);
}

bool go_offsets__load(struct go_offsets *offsets, struct dso *dso)
{
	*offsets = (struct go_offsets){ 0 };
	if (!is_go(dso__elf(dso)))
		return false;
	const struct debuginfo *info = dso__debuginfo(dso);
	Dwarf_Die entries[NR_ENTRIES];
	if (!info || !find_entries(debuginfo__dwarf(info), entries))
		return true;
	uint64_t id = offset_of(&entries[GOROUTINE_TYPE], "goid");
	offsets->goroutine_id = id == NO_MEMBER ? 0 : id;
	read_heap(offsets, entries);
	find_image(offsets, dso__elf(dso));
	return true;
}
