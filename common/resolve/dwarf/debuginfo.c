/*
 * libdw's own searches by address need .debug_aranges, which clang does not write, and walk a whole
 * unit for each query. So units, and the functions of each unit that is asked about, are indexed
 * here by their address ranges.
 */
#include "common/resolve/dwarf/debuginfo.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>

#include "common/base/log.h"
#include "common/base/search.h"
#include "common/resolve/binary/locate.h"

enum {
	MAX_DEPTH = 256,
	/* Linkers move the ranges of discarded code to one of the first addresses. */
	LAST_DISCARDED_ADDRESS = 1,
};

struct die_range {
	uint64_t start;
	uint64_t end;
	uint64_t reach; /* the highest end of this range and all before it */
	Dwarf_Die die;
};

struct range_index {
	struct die_range *items;
	size_t len;
	size_t capacity;
};

struct debuginfo {
	struct dso *dso;
	Dwarf *dwarf;
	Dwarf *alt;
	struct elf_file alt_file;
	bool indexed;
	VEC(Dwarf_Die) units;
	struct range_index unit_ranges;
	struct hashmap functions; /* a range_index for each unit */
	struct hashmap scopes;	  /* by address */
	struct arena arena;
};

void debuginfo__free(struct debuginfo *info)
{
	if (!info)
		return;
	hashmap__for_each(entry, &info->functions)
		vec__exit((struct range_index *)entry->value.pointer);
	hashmap__exit(&info->functions);
	hashmap__exit(&info->scopes);
	arena__exit(&info->arena);
	vec__exit(&info->units);
	vec__exit(&info->unit_ranges);
	dwarf_end(info->dwarf);
	dwarf_end(info->alt);
	elf_file__exit(&info->alt_file);
	free(info);
}

/* Left to itself, libdw would open whatever has the dwz file's name, without a check. */
static bool attach_alt(struct debuginfo *info, const struct elf_file *file)
{
	const char *name;
	const void *bytes;
	ssize_t size = dwelf_dwarf_gnu_debugaltlink(info->dwarf, &name, &bytes);
	if (size <= 0)
		return size == 0;
	struct build_id id = build_id__from_bytes(bytes, size);
	if (dso__open_alt_file(info->dso, file, name, &id, &info->alt_file))
		info->alt = dwarf_begin_elf(info->alt_file.elf, DWARF_C_READ, NULL);
	if (!info->alt) {
		log__note("the debug information of %s needs %s, which is missing", info->dso->path,
			  name);
		return false;
	}
	dwarf_setalt(info->dwarf, info->alt);
	return true;
}

struct debuginfo *dso__debuginfo(struct dso *dso)
{
	if (dso->debuginfo_tried)
		return dso->debuginfo;
	dso->debuginfo_tried = true;
	const struct elf_file *file = dso__debug_file(dso);
	if (!file || !elf_file__has_dwarf(file))
		return NULL;
	struct debuginfo *info = xcalloc(1, sizeof(*info));
	info->dso = dso;
	info->dwarf = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
	if (info->dwarf && attach_alt(info, file))
		dso->debuginfo = info;
	else
		debuginfo__free(info);
	return dso->debuginfo;
}

Dwarf *debuginfo__dwarf(const struct debuginfo *info)
{
	return info->dwarf;
}

struct dso *debuginfo__dso(const struct debuginfo *info)
{
	return info->dso;
}

/* Adds the ranges of `owner`, leading to `die`. */
static void add_ranges(struct range_index *index, Dwarf_Die *owner, const Dwarf_Die *die)
{
	Dwarf_Addr base, start, end;
	for (ptrdiff_t at = 0; (at = dwarf_ranges(owner, at, &base, &start, &end)) > 0;)
		if (start > LAST_DISCARDED_ADDRESS && start < end)
			vec__push(index,
				  (struct die_range){ .start = start, .end = end, .die = *die });
}

/* Where identical functions were folded, the first DIE comes last and so is found first. */
static int compare_ranges(const void *left, const void *right)
{
	const struct die_range *a = left, *b = right;
	return a->start != b->start ? COMPARE(a->start, b->start)
				    : COMPARE((uintptr_t)b->die.addr, (uintptr_t)a->die.addr);
}

static void sort_ranges(struct range_index *index)
{
	vec__sort(index, compare_ranges);
	uint64_t reach = 0;
	vec__for_each(range, index)
		reach = range->reach = MAX(reach, range->end);
}

static bool find_range(const struct range_index *index, uint64_t address, Dwarf_Die *die)
{
	size_t low = PARTITION_POINT(i, index->len, index->items[i].start <= address);
	while (low-- > 0 && index->items[low].reach > address) {
		if (address < index->items[low].end) {
			*die = index->items[low].die;
			return true;
		}
	}
	return false;
}

/* libdw opens a .dwo file without looking first, and checks its ID afterwards. */
static bool has_regular_dwo(Dwarf_Die *skeleton)
{
	Dwarf_Attribute attr;
	const char *name = dwarf_formstring(dwarf_attr(skeleton, DW_AT_dwo_name, &attr));
	if (!name)
		name = dwarf_formstring(dwarf_attr(skeleton, DW_AT_GNU_dwo_name, &attr));
	const char *folder = dwarf_formstring(dwarf_attr(skeleton, DW_AT_comp_dir, &attr));
	if (!name)
		return false;
	AUTO_FREE char *path = xasprintf("%s/%s", *name == '/' || !folder ? "" : folder, name);
	struct stat status;
	return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

static void index_units(struct debuginfo *info)
{
	if (info->indexed)
		return;
	info->indexed = true;
	Dwarf_Die die, split;
	uint8_t type;
	for (Dwarf_CU *cu = NULL;
	     dwarf_get_units(info->dwarf, cu, &cu, NULL, &type, &die, NULL) == 0;) {
		if (type != DW_UT_compile && type != DW_UT_skeleton)
			continue;
		if (dwarf_tag(&die) == DW_TAG_partial_unit)
			continue;
		bool is_split =
			type == DW_UT_skeleton && has_regular_dwo(&die) &&
			dwarf_cu_info(cu, NULL, NULL, NULL, &split, NULL, NULL, NULL) == 0 &&
			split.addr;
		vec__push(&info->units, is_split ? split : die);
		add_ranges(&info->unit_ranges, &die, vec__last(&info->units));
	}
	sort_ranges(&info->unit_ranges);
}

struct scopes debuginfo__units(struct debuginfo *info)
{
	index_units(info);
	return (struct scopes){ info->units.items, info->units.len };
}

bool debuginfo__find_unit(struct debuginfo *info, uint64_t address, Dwarf_Die *unit)
{
	index_units(info);
	return find_range(&info->unit_ranges, address, unit);
}

static bool may_hold_functions(Dwarf_Die *die)
{
	switch (dwarf_tag(die)) {
	case DW_TAG_subprogram:
		return !dwarf_hasattr(die, DW_AT_declaration);
	case DW_TAG_namespace:
	case DW_TAG_module:
	case DW_TAG_class_type:
	case DW_TAG_structure_type:
	case DW_TAG_union_type:
	case DW_TAG_enumeration_type: /* in Rust */
	case DW_TAG_lexical_block:
		return true;
	default:
		return false;
	}
}

static void index_functions(struct range_index *index, Dwarf_Die *parent, int depth)
{
	Dwarf_Die die;
	if (depth > MAX_DEPTH || dwarf_child(parent, &die) != 0)
		return;
	do {
		if (!may_hold_functions(&die))
			continue;
		if (dwarf_tag(&die) == DW_TAG_subprogram)
			add_ranges(index, &die, &die);
		index_functions(index, &die, depth + 1);
	} while (dwarf_siblingof(&die, &die) == 0);
}

static bool find_function(struct debuginfo *info, Dwarf_Die *unit, uint64_t address,
			  Dwarf_Die *function)
{
	union hash_value *slot = hashmap__findnew(&info->functions, (uintptr_t)unit->addr, 0);
	if (!slot->pointer) {
		slot->pointer = arena__new(&info->arena, struct range_index, 1);
		index_functions(slot->pointer, unit, 0);
		sort_ranges(slot->pointer);
	}
	return find_range(slot->pointer, address, function);
}

static bool find_inner_scope(Dwarf_Die *outer, uint64_t address, int depth, Dwarf_Die *inner)
{
	Dwarf_Die die;
	if (depth > MAX_DEPTH || dwarf_child(outer, &die) != 0)
		return false;
	do {
		int tag = dwarf_tag(&die);
		if (tag != DW_TAG_inlined_subroutine && tag != DW_TAG_lexical_block &&
		    tag != DW_TAG_try_block && tag != DW_TAG_catch_block)
			continue;
		if (dwarf_haspc(&die, address) > 0) {
			*inner = die;
			return true;
		}
		/* A block without addresses of its own may still hold some that have them. */
		if (!dwarf_hasattr(&die, DW_AT_low_pc) && !dwarf_hasattr(&die, DW_AT_ranges) &&
		    find_inner_scope(&die, address, depth + 1, inner))
			return true;
	} while (dwarf_siblingof(&die, &die) == 0);
	return false;
}

static struct scopes search_scopes(struct debuginfo *info, uint64_t address)
{
	Dwarf_Die path[MAX_DEPTH];
	if (!debuginfo__find_unit(info, address, &path[0]))
		return (struct scopes){ 0 };
	size_t len = 1;
	if (find_function(info, &path[0], address, &path[1]))
		for (len = 2; len < MAX_DEPTH; len++)
			if (!find_inner_scope(&path[len - 1], address, 0, &path[len]))
				break;
	struct scopes scopes = { arena__new(&info->arena, Dwarf_Die, len), len };
	for (size_t i = 0; i < len; i++)
		scopes.items[i] = path[len - 1 - i];
	return scopes;
}

struct scopes debuginfo__find_scopes(struct debuginfo *info, uint64_t address)
{
	union hash_value *slot = hashmap__findnew(&info->scopes, address, 0);
	if (!slot->pointer) {
		struct scopes scopes = search_scopes(info, address);
		slot->pointer = arena__copy(&info->arena, &scopes, sizeof(scopes));
	}
	return *(struct scopes *)slot->pointer;
}

Dwarf_Frame *dso__find_frame(struct dso *dso, uint64_t address)
{
	if (!dso->cfi_tried && dso__binary(dso))
		dso->eh_frame = dwarf_getcfi_elf(dso->binary.elf);
	dso->cfi_tried = true;
	Dwarf_Frame *frame;
	if (dso->eh_frame && dwarf_cfi_addrframe(dso->eh_frame, address, &frame) == 0)
		return frame;

	/* Opening DWARF may unpack megabytes, so first see that it has what is wanted. */
	const struct elf_file *file = dso__debug_file(dso);
	if (!file || !(elf_file__find_section(file, ".debug_frame") ||
		       elf_file__find_section(file, ".zdebug_frame")))
		return NULL;
	struct debuginfo *info = dso__debuginfo(dso);
	Dwarf_CFI *cfi = info ? dwarf_getcfi(info->dwarf) : NULL;
	return cfi && dwarf_cfi_addrframe(cfi, address, &frame) == 0 ? frame : NULL;
}
