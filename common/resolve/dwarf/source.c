/* From an address to its source line and the calls that were inlined there. */
#include <dwarf.h>

#include "common/base/text.h"
#include "common/resolve/binary/dsos.h"
#include "common/resolve/binary/pclntab.h"
#include "common/resolve/binary/system_code.h"
#include "common/resolve/dwarf/debuginfo.h"
#include "common/resolve/dwarf/die.h"
#include "common/resolve/dwarf/function_names.h"

static const char *full_path(struct dso *dso, Dwarf_Die *unit, const char *file)
{
	if (!file)
		return NULL;
	const char *folder = *file == '/' ? NULL : die__string(unit, DW_AT_comp_dir);
	/* libdw has already put a relative folder in front of the files that lie in it. */
	bool joined = !folder || (*folder != '/' && text__starts_with(file, folder));
	AUTO_FREE char *path = joined ? xstrdup(file) : xasprintf("%s/%s", folder, file);
	for (char *dot; (dot = strstr(path, "/./"));)
		memmove(dot, dot + 2, strlen(dot + 2) + 1);
	return strpool__intern_name(&dso->owner->strings, path);
}

/* libdw's dwarf_decl_file() takes file 0 for none, but in DWARF 5 that is the main file. */
static const char *file_attr(struct dso *dso, Dwarf_Die *die, int name)
{
	Dwarf_Attribute attr;
	Dwarf_Word index;
	Dwarf_Die unit;
	Dwarf_Half version;
	Dwarf_Files *files;
	if (dwarf_formudata(dwarf_attr_integrate(die, name, &attr), &index) != 0 ||
	    !dwarf_cu_die(attr.cu, &unit, &version, NULL, NULL, NULL, NULL, NULL) ||
	    (index == 0 && version < 5) || dwarf_getsrcfiles(&unit, &files, NULL) != 0)
		return NULL;
	return full_path(dso, &unit, dwarf_filesrc(files, index, NULL, NULL));
}

bool debuginfo__unit_file(struct debuginfo *info, Dwarf_Die *unit, size_t index, const char **path)
{
	Dwarf_Files *files;
	size_t count;
	if (dwarf_getsrcfiles(unit, &files, &count) != 0 || index >= count)
		return false;
	*path = full_path(debuginfo__dso(info), unit, dwarf_filesrc(files, index, NULL, NULL));
	return true;
}

static bool is_system(const struct dso *dso, const struct source_frame *frame)
{
	if (dso->system)
		return true;
	const struct language_rules *rules = language__rules(frame->language);
	if (rules->is_library_name && frame->function)
		return rules->is_library_name(frame->function);
	if (frame->file)
		return system_code__is_source_file(frame->file);
	return frame->function && system_code__is_function(frame->function);
}

struct source_frame debuginfo__declaration(struct debuginfo *info, Dwarf_Die *die)
{
	struct dso *dso = debuginfo__dso(info);
	struct source_frame frame = { .file = file_attr(dso, die, DW_AT_decl_file),
				      .line = die__number(die, DW_AT_decl_line, 0) };
	const struct language_rules *rules = language__rules(die__language(die));
	const char *name = rules->is_library_name ? die__string(die, DW_AT_name) : NULL;
	frame.system = name ? rules->is_library_name(name) : is_system(dso, &frame);
	return frame;
}

static const char *intern_function_name(struct dso *dso, Dwarf_Die *function)
{
	AUTO_FREE char *name = function_name(function);
	return strpool__intern_name(&dso->owner->strings, name);
}

static void find_line(struct dso *dso, Dwarf_Die *unit, uint64_t address,
		      struct source_frame *frame)
{
	Dwarf_Line *line = dwarf_getsrc_die(unit, address);
	int number;
	if (!line || dwarf_lineno(line, &number) != 0)
		return;
	frame->file = full_path(dso, unit, dwarf_linesrc(line, NULL, NULL));
	frame->line = number;
}

struct frame_list {
	VEC(struct source_frame) all;
};

static void read_frames(struct dso *dso, struct scopes scopes, uint64_t address,
			struct frame_list *frames)
{
	struct source_frame frame = { 0 };
	if (scopes.len)
		find_line(dso, vec__last(&scopes), address, &frame);

	/* Each inlined call ends one frame, and says where the next one stands. */
	vec__for_each(scope, &scopes) {
		int tag = dwarf_tag(scope);
		if (tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine)
			frame.function = intern_function_name(dso, scope);
		if (tag != DW_TAG_inlined_subroutine)
			continue;
		frame.inlined = true;
		vec__push(&frames->all, frame);
		frame = (struct source_frame){ .file = file_attr(dso, scope, DW_AT_call_file),
					       .line = die__number(scope, DW_AT_call_line, 0) };
	}
	/* glibc's DWARF has internal names for its public symbols, as in ___pthread_mutex_lock. */
	bool internal = !frame.function || *frame.function == '_';
	const struct symbol *symbol = internal ? dso__find_symbol(dso, address) : NULL;
	if (symbol && (!frame.function || *symbol__name(symbol) != '_'))
		frame.function = symbol__name(symbol);
	vec__push(&frames->all, frame);
}

static void read_go_frames(struct dso *dso, uint64_t address, struct frame_list *frames)
{
	struct source_frame found[PCLNTAB_MAX_FRAMES];
	size_t count = pclntab__find_frames(dso__pclntab(dso), address, found);
	for (struct source_frame *frame = found; frame < found + count; frame++) {
		frame->function = strpool__intern_name(&dso->owner->strings, frame->function);
		frame->file = strpool__intern_name(&dso->owner->strings, frame->file);
		vec__push(&frames->all, *frame);
	}
}

static struct source_frames search_source(struct dso *dso, uint64_t address)
{
	struct debuginfo *info = dso__debuginfo(dso);
	struct scopes scopes = info ? debuginfo__find_scopes(info, address) : (struct scopes){ 0 };
	struct frame_list frames = { 0 };
	enum language language = scopes.len ? die__language(vec__last(&scopes)) : LANGUAGE_UNSTATED;
	if (!scopes.len && dso__pclntab(dso))
		read_go_frames(dso, address, &frames);
	if (frames.all.len)
		language = LANGUAGE_GO;
	else
		read_frames(dso, scopes, address, &frames);
	vec__for_each(each, &frames.all) {
		each->language = language;
		each->system = is_system(dso, each);
	}

	struct source_frames kept;
	arena__keep(&dso->owner->arena, &kept, &frames.all);
	vec__exit(&frames.all);
	return kept;
}

struct source_frames dso__find_source(struct dso *dso, uint64_t address)
{
	union hash_value *slot = hashmap__findnew(&dso->sources, address, 0);
	if (!slot->pointer) {
		struct source_frames frames = search_source(dso, address);
		slot->pointer = arena__copy(&dso->owner->arena, &frames, sizeof(frames));
	}
	return *(struct source_frames *)slot->pointer;
}
