/* From an address to its source line and the calls that were inlined there. */
#include <dwarf.h>

#include "common/base/buffer.h"
#include "common/base/text.h"
#include "common/resolve/binary/demangle.h"
#include "common/resolve/binary/dsos.h"
#include "common/resolve/binary/system_code.h"
#include "common/resolve/dwarf/debuginfo.h"

enum {
	MAX_LINKS = 8,
	MAX_NESTING = 64,
};

static const char *string_attr(Dwarf_Die *die, int name)
{
	Dwarf_Attribute attr;
	return dwarf_formstring(dwarf_attr_integrate(die, name, &attr));
}

static uint32_t number_attr(Dwarf_Die *die, int name)
{
	Dwarf_Attribute attr;
	Dwarf_Word value;
	return dwarf_formudata(dwarf_attr_integrate(die, name, &attr), &value) == 0 ? value : 0;
}

static const char *full_path(struct dso *dso, Dwarf_Die *unit, const char *file)
{
	if (!file)
		return NULL;
	const char *folder = *file == '/' ? NULL : string_attr(unit, DW_AT_comp_dir);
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

static bool is_system(const struct dso *dso, const struct source_frame *frame)
{
	if (dso->system)
		return true;
	if (frame->file)
		return system_code__is_source_file(frame->file);
	return frame->function && system_code__is_function(frame->function);
}

struct source_frame debuginfo__declaration(struct debuginfo *info, Dwarf_Die *die)
{
	struct dso *dso = debuginfo__dso(info);
	struct source_frame frame = { .file = file_attr(dso, die, DW_AT_decl_file),
				      .line = number_attr(die, DW_AT_decl_line) };
	frame.system = is_system(dso, &frame);
	return frame;
}

/* The DIE that stands in the function's own namespace or class. */
static Dwarf_Die first_declaration(Dwarf_Die die)
{
	Dwarf_Attribute attr;
	Dwarf_Die next;
	for (int i = 0; i < MAX_LINKS; i++, die = next)
		if (!(dwarf_attr(&die, DW_AT_abstract_origin, &attr) ||
		      dwarf_attr(&die, DW_AT_specification, &attr)) ||
		    !dwarf_formref_die(&attr, &next))
			break;
	return die;
}

/* Steps from `scope` to its child that is or holds `target`. DIEs have no link to a parent. */
static bool step_towards(Dwarf_Die *scope, const Dwarf_Die *target)
{
	Dwarf_Die child, next;
	if (dwarf_child(scope, &child) != 0)
		return false;
	while (dwarf_siblingof(&child, &next) == 0 && next.addr <= target->addr)
		child = next;
	*scope = child;
	return child.addr < target->addr;
}

static char *demangled_name(Dwarf_Die *die)
{
	const char *linkage = string_attr(die, DW_AT_linkage_name);
	if (!linkage)
		linkage = string_attr(die, DW_AT_MIPS_linkage_name);
	return linkage ? demangle(linkage) : NULL;
}

/* g++ gives no linkage name to lambdas and to functions that are local to a file. */
static char *qualified_name(Dwarf_Die *function, const char *name)
{
	Dwarf_Die target = first_declaration(*function), scope;
	if (!dwarf_diecu(&target, &scope, NULL, NULL))
		return xstrdup(name);
	AUTO_BUFFER text = { 0 };
	for (int depth = 0; depth < MAX_NESTING && step_towards(&scope, &target); depth++) {
		const char *part = string_attr(&scope, DW_AT_name);
		int tag = dwarf_tag(&scope);
		AUTO_FREE char *whole = demangled_name(&scope);
		if (whole)
			text.len = 0;
		if (whole || part)
			buffer__printf(&text, "%s::", whole ? whole : part);
		else if (tag == DW_TAG_structure_type || tag == DW_TAG_class_type)
			buffer__printf(&text, "{lambda}::");
	}
	buffer__printf(&text, "%s", name);
	return xstrdup(buffer__text(&text));
}

static bool has_namespaces(Dwarf_Die *unit)
{
	int language = dwarf_srclang(unit);
	return language != DW_LANG_C && language != DW_LANG_C89 && language != DW_LANG_C99 &&
	       language != DW_LANG_C11;
}

static const char *function_name(struct dso *dso, Dwarf_Die *unit, Dwarf_Die *function)
{
	const char *name = string_attr(function, DW_AT_name);
	AUTO_FREE char *better = demangled_name(function);
	if (name && text__starts_with(name, "__GI_"))
		name += strlen("__GI_");
	if (!better && name && has_namespaces(unit))
		better = qualified_name(function, name);
	return strpool__intern_name(&dso->owner->strings, better ? better : name);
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

static struct source_frames search_source(struct dso *dso, uint64_t address)
{
	struct debuginfo *info = dso__debuginfo(dso);
	struct scopes scopes = info ? debuginfo__find_scopes(info, address) : (struct scopes){ 0 };
	Dwarf_Die *unit = scopes.len ? vec__last(&scopes) : NULL;
	AUTO_VEC(struct source_frame) frames = { 0 };
	struct source_frame frame = { 0 };
	if (unit)
		find_line(dso, unit, address, &frame);

	/* Each inlined call ends one frame, and says where the next one stands. */
	vec__for_each(scope, &scopes) {
		int tag = dwarf_tag(scope);
		if (tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine)
			frame.function = function_name(dso, unit, scope);
		if (tag != DW_TAG_inlined_subroutine)
			continue;
		frame.inlined = true;
		vec__push(&frames, frame);
		frame = (struct source_frame){ .file = file_attr(dso, scope, DW_AT_call_file),
					       .line = number_attr(scope, DW_AT_call_line) };
	}
	/* glibc's DWARF has internal names, such as ___pthread_mutex_lock, for its public symbols.
	 */
	bool internal = !frame.function || *frame.function == '_';
	const struct symbol *symbol = internal ? dso__find_symbol(dso, address) : NULL;
	if (symbol && (!frame.function || *symbol__name(symbol) != '_'))
		frame.function = symbol__name(symbol);
	vec__push(&frames, frame);
	vec__for_each(each, &frames)
		each->system = is_system(dso, each);

	struct source_frames kept;
	arena__keep(&dso->owner->arena, &kept, &frames);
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
