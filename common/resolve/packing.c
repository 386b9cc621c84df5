#include "common/resolve/packing.h"

#include <dwarf.h>

#include "common/base/cursor.h"
#include "common/resolve/binary/archived.h"
#include "common/resolve/binary/jit_map.h"
#include "common/resolve/binary/locate.h"
#include "common/resolve/dwarf/debuginfo.h"

static void add(struct archive_index *index, struct dso *dso, enum entry_kind kind,
		const char *subject, const void *bytes, size_t size)
{
	AUTO_FREE char *name = archived__name(dso, kind);
	archive_index__add(index, (struct archive_entry){ .kind = kind,
							  .name = name,
							  .subject = subject,
							  .bytes = bytes,
							  .size = size });
}

/* Reads the section itself, since opening the DWARF may unpack megabytes. */
static const char *find_alt_link(const struct elf_file *debug, struct build_id *id)
{
	Elf_Data *data = elf_getdata(elf_file__find_section(debug, ".gnu_debugaltlink"), NULL);
	if (!data || !data->d_buf)
		return NULL;
	struct cursor cur = cursor__over(data->d_buf, data->d_size, false);
	const char *name = cursor__string(&cur);
	*id = build_id__from_bytes(cur.next, cur.remaining);
	return id->size ? name : NULL;
}

static void pack_alt_file(struct dso *dso, const struct elf_file *debug,
			  struct archive_index *index)
{
	struct build_id id;
	const char *link = find_alt_link(debug, &id);
	if (!link)
		return;
	AUTO_FREE char *name = archived__name_by_id(&id, ENTRY_DEBUG);
	if (archive_index__find(index, name))
		return;
	CLEANUP(elf_file__exit) struct elf_file alt = { 0 };
	if (!dso__open_alt_file(dso, debug, link, &id, &alt)) {
		archive_index__add_missing(index,
					   "%s, which the debug information of %s needs, is "
					   "missing",
					   link, dso->path);
		return;
	}
	archive_index__add(index, (struct archive_entry){
					  .kind = ENTRY_DEBUG,
					  .name = name,
					  .subject = link,
					  .bytes = arena__copy(&index->copies, alt.bytes, alt.size),
					  .size = alt.size });
}

static bool has_split_units(struct dso *dso, const struct elf_file *debug)
{
	if (!elf_file__find_section(debug, ".debug_addr"))
		return false;
	struct debuginfo *info = dso__debuginfo(dso);
	uint8_t type;
	for (Dwarf_CU *cu = NULL; info && dwarf_get_units(debuginfo__dwarf(info), cu, &cu, NULL,
							  &type, NULL, NULL) == 0;)
		if (type == DW_UT_skeleton)
			return true;
	return false;
}

/* Returns false if there are none. */
static bool pack_elf_files(struct dso *dso, struct archive_index *index)
{
	const struct elf_file *binary = dso__binary(dso), *debug = dso__debug_file(dso);
	if (!debug)
		return false;
	bool is_bare = dso->kind == DSO_FILE && !elf_file__has_dwarf(debug);
	AUTO_FREE char *subject =
		xasprintf("%s%s", dso->path, is_bare ? " (no debug information)" : "");
	if (binary)
		add(index, dso, ENTRY_BINARY, subject, binary->bytes, binary->size);
	if (debug != binary)
		add(index, dso, ENTRY_DEBUG, subject, debug->bytes, debug->size);
	pack_alt_file(dso, debug, index);
	/* libdw opens these only at the paths that the compiler wrote. */
	if (has_split_units(dso, debug))
		archive_index__add_missing(
			index,
			"The .dwo files of %s cannot be packed, and they hold its "
			"types; build it without -gsplit-dwarf",
			dso->path);
	return true;
}

static void pack_perf_map(struct dso *dso, bool sampled, struct archive_index *index)
{
	if (jit_map__is_kept(dso))
		return;
	AUTO_BUFFER text = { 0 };
	jit_map__read_file(dso, &text);
	if (text.len)
		add(index, dso, ENTRY_PERF_MAP, dso->path,
		    arena__copy(&index->copies, text.bytes, text.len), text.len);
	else if (sampled)
		archive_index__add_missing(index, "%s %s", dso->path, dso->refusal ?: "is missing");
}

void dso__pack(struct dso *dso, bool sampled, struct archive_index *index)
{
	if (dso->kind == DSO_JIT)
		pack_perf_map(dso, sampled, index);
	else if (!pack_elf_files(dso, index) && dso__can_be_supplied(dso))
		archive_index__add_missing(index, "%s %s", dso->path, dso->refusal ?: "is missing");
}

void machine__pack_kernel(struct machine *machine, struct archive_index *index)
{
	const struct dsos *dsos = machine__dsos(machine);
	struct dso *kernel = dsos->kernel;
	if (!kernel) {
		archive_index__add_missing(index,
					   "The recording does not say where the kernel was, "
					   "so its symbols are of no use; record as root");
		return;
	}
	dso__find_symbol(kernel, 0);
	if (dsos->kallsyms)
		add(index, kernel, ENTRY_KALLSYMS, "the kernel's symbols and their addresses",
		    dsos->kallsyms, strlen(dsos->kallsyms));
	if (!pack_elf_files(kernel, index) && !dsos->kallsyms)
		archive_index__add_missing(index,
					   "The kernel's symbols cannot be read; run as root "
					   "on the recorded kernel, or pass -k or --kallsyms");
}
