#include "c2c/analysis/naming/namesakes.h"

#include <dwarf.h>

#include "common/base/text.h"
#include "common/resolve/binary/data_symbols.h"
#include "common/resolve/dwarf/function_names.h"
#include "common/resolve/naming/spelling.h"

enum {
	MAX_INDEXED_DIES = 2000000,
	MAX_NAMESPACE_DEPTH = 16,
};

enum index_kind {
	INDEX_VARIABLES = 1,
	INDEX_FUNCTIONS,
};

/* In a list of those with one name. */
struct namesake {
	struct data_symbol symbol;
	Dwarf_Die function;
	struct namesake *next;
};

/* What sorts namesakes the same way in every build, as far as it is known. */
struct declaration {
	const char *name; /* of a variable, as the report spells it */
	const char *file; /* that names it in an identity */
	const char *path;
	uint64_t line;
	uint64_t tie_break;
};

struct declarations {
	VEC(struct declaration) all;
};

static void declarations__exit(struct declarations *declarations)
{
	vec__exit(&declarations->all);
}

static int compare_declarations(const void *left, const void *right)
{
	const struct declaration *a = left;
	const struct declaration *b = right;
	int by_path = strcmp(a->path ?: "", b->path ?: "");
	if (by_path)
		return by_path;
	return COMPARE(a->line, b->line) ?: COMPARE(a->tie_break, b->tie_break);
}

static struct namesake_rank rank_among(struct declarations *declarations, struct declaration own)
{
	vec__push(&declarations->all, own);
	vec__sort(&declarations->all, compare_declarations);
	struct namesake_rank rank = { .file = own.file };
	size_t in_file = 0;
	vec__for_each(each, &declarations->all) {
		if (each > declarations->all.items && !compare_declarations(each - 1, each))
			continue;
		rank.count++;
		in_file += text__equals(each->file, own.file);
		if (!compare_declarations(each, &own))
			rank.number = in_file;
	}
	if (in_file < 2)
		rank.number = 0;
	return rank;
}

/* A NULL name gives the slot that says whether the index has been built. */
static union hash_value *slot_of(struct namer *namer, const struct dso *dso, enum index_kind kind,
				 const char *name)
{
	return hashmap__findnew(&namer->namesakes, (uintptr_t)dso + kind,
				name ? hash__text(name) : 0);
}

static void add(struct namer *namer, union hash_value *slot, struct namesake namesake)
{
	namesake.next = slot->pointer;
	slot->pointer = arena__copy(&namer->scratch, &namesake, sizeof(namesake));
}

/* In C, clang makes the symbol of a function's static variable "function.variable". */
static const char *bare_name(struct namer *namer, const char *raw_name)
{
	const char *name = spell__symbol(&namer->scratch, raw_name);
	const char *dot = strrchr(name, '.');
	return dot ? dot + 1 : name;
}

static struct namesake *find_variables(struct namer *namer, struct dso *dso,
				       const struct symbol *symbol)
{
	if (!slot_of(namer, dso, INDEX_VARIABLES, NULL)->number++) {
		struct data_symbols symbols = { 0 };
		dso__list_variables(dso, &symbols);
		vec__for_each(each, &symbols.all)
			add(namer,
			    slot_of(namer, dso, INDEX_VARIABLES, bare_name(namer, each->raw_name)),
			    (struct namesake){ .symbol = *each });
		vec__exit(&symbols.all);
	}
	return slot_of(namer, dso, INDEX_VARIABLES, bare_name(namer, symbol->raw_name))->pointer;
}

static struct declaration declare_variable(struct namer *namer, struct dso *dso,
					   const struct data_symbol *variable)
{
	const char *name = types__name(namer->symbolizer->types, variable->raw_name);
	struct declaration found = { .name = spell__symbol(&namer->scratch, name),
				     .file = types__name(namer->symbolizer->types,
							 basename(variable->unit)),
				     .tie_break = variable->start };
	const struct symbol *symbol = variable->thread_local
					      ? dso__find_tls_symbol(dso, variable->start)
					      : dso__find_symbol(dso, variable->start);
	struct debuginfo *info = dso__debuginfo(dso);
	struct die_index *index = info ? types__index(namer->symbolizer->types, info) : NULL;
	Dwarf_Die die;
	if (!index || !symbol ||
	    !die_index__find_variable(index, symbol, variable->thread_local, &die))
		return found;
	struct source_frame declared = debuginfo__declaration(info, &die);
	if (die__language(&die) == LANGUAGE_C)
		found.name = types__name(namer->symbolizer->types, die__string(&die, DW_AT_name))
				     ?: found.name;
	found.path = declared.file;
	found.line = declared.line;
	/* The pieces of a variable that the compiler has split are one. */
	found.tie_break = dwarf_dieoffset(&die);
	return found;
}

struct namesake_rank namesakes__of_variable(struct namer *namer, const struct region *region)
{
	const struct symbol *symbol = region->found.place.symbol;
	bool thread_local = region->found.kind == OBJECT_TLS;
	struct namesake *first = find_variables(namer, symbol->dso, symbol);
	if (!first || !first->next)
		return (struct namesake_rank){ 0 };

	CLEANUP(declarations__exit) struct declarations declarations = { 0 };
	struct declaration own = { 0 };
	for (const struct namesake *each = first; each; each = each->next) {
		struct declaration other = declare_variable(namer, symbol->dso, &each->symbol);
		if (each->symbol.thread_local != thread_local ||
		    !text__equals(other.name, region->name))
			continue;
		vec__push(&declarations.all, other);
		if (each->symbol.start == symbol->start)
			own = other;
	}
	return own.file ? rank_among(&declarations, own) : (struct namesake_rank){ 0 };
}

bool namesakes__in_other_binaries(struct namer *namer, const struct region *region)
{
	const struct symbol *symbol = region->found.place.symbol;
	struct dso_list others = { 0 };
	dso__list_others(symbol->dso, &others);
	bool found = false;
	vec__for_each(other, &others.all)
		found = found || find_variables(namer, *other, symbol);
	vec__exit(&others.all);
	return found;
}

/* From the debug information, since a function that is always inlined has no symbol. */
/* NOLINTNEXTLINE(misc-no-recursion): the depth is bounded. */
static void index_functions(struct namer *namer, struct dso *dso, Dwarf_Die *scope, int depth,
			    size_t *nr_dies)
{
	die__for_each_child(die, scope) {
		if (++*nr_dies > MAX_INDEXED_DIES)
			return;
		int tag = dwarf_tag(die);
		if (tag == DW_TAG_namespace && depth < MAX_NAMESPACE_DEPTH)
			index_functions(namer, dso, die, depth + 1, nr_dies);
		if (tag != DW_TAG_subprogram || dwarf_hasattr(die, DW_AT_declaration))
			continue;
		const char *name = die__string(die, DW_AT_name);
		if (name)
			add(namer, slot_of(namer, dso, INDEX_FUNCTIONS, name),
			    (struct namesake){ .function = *die });
	}
}

static struct declaration declare_function(struct debuginfo *info, Dwarf_Die *function)
{
	struct source_frame declared = debuginfo__declaration(info, function);
	const char *file = declared.file ? basename(declared.file) : "";
	/* Each unit may reach one header by another path. */
	return (struct declaration){ .file = file,
				     .path = strstr(file, ".h") ? file : declared.file,
				     .line = declared.line };
}

static const char *full_name(struct namer *namer, Dwarf_Die *function)
{
	AUTO_FREE char *name = function_name(function);
	return arena__strdup(&namer->scratch, spell__symbol(&namer->scratch, name ?: ""));
}

static void find_functions(struct namer *namer, struct debuginfo *info, Dwarf_Die *function,
			   struct declarations *found)
{
	struct dso *dso = debuginfo__dso(info);
	if (!slot_of(namer, dso, INDEX_FUNCTIONS, NULL)->number++) {
		struct scopes units = debuginfo__units(info);
		size_t nr_dies = 0;
		vec__for_each(unit, &units)
			index_functions(namer, dso, unit, 0, &nr_dies);
	}
	const char *name = full_name(namer, function);
	struct namesake *each =
		slot_of(namer, dso, INDEX_FUNCTIONS, die__string(function, DW_AT_name) ?: "")
			->pointer;
	for (; each; each = each->next)
		if (text__equals(full_name(namer, &each->function), name))
			vec__push(&found->all, declare_function(info, &each->function));
}

static uintptr_t origin_of(Dwarf_Die *function)
{
	return (uintptr_t)die__as_written(function).addr;
}

struct namesake_rank namesakes__of_function(struct namer *namer, struct debuginfo *info,
					    Dwarf_Die *function)
{
	const union hash_value *known = hashmap__find(&namer->ranks, origin_of(function), 0);
	if (known)
		return *(struct namesake_rank *)known->pointer;
	CLEANUP(declarations__exit) struct declarations declarations = { 0 };
	find_functions(namer, info, function, &declarations);
	struct namesake_rank rank = rank_among(&declarations, declare_function(info, function));
	hashmap__findnew(&namer->ranks, origin_of(function), 0)->pointer =
		arena__copy(&namer->scratch, &rank, sizeof(rank));
	return rank;
}

bool namesakes__has_function(struct namer *namer, struct dso *dso, Dwarf_Die *function)
{
	struct debuginfo *info = dso__debuginfo(dso);
	CLEANUP(declarations__exit) struct declarations declarations = { 0 };
	if (info)
		find_functions(namer, info, function, &declarations);
	return declarations.all.len;
}

static struct declaration declare_local(Dwarf_Die *variable)
{
	return (struct declaration){ .file = "",
				     .line = die__number(variable, DW_AT_decl_line, 0),
				     .tie_break = die__number(variable, DW_AT_decl_column, 0) };
}

struct namesake_rank namesakes__of_local(const struct function *function, struct variable *variable)
{
	const char *name = die__string(&variable->die, DW_AT_name) ?: "";
	CLEANUP(declarations__exit) struct declarations declarations = { 0 };
	vec__for_each(other, &function->variables)
		if (origin_of(&other->function) == origin_of(&variable->function) &&
		    text__equals(die__string(&other->die, DW_AT_name) ?: "", name))
			vec__push(&declarations.all, declare_local(&other->die));
	return rank_among(&declarations, declare_local(&variable->die));
}
