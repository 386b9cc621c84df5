#include "common/resolve/dwarf/function_names.h"

#include <dwarf.h>

#include "common/base/alloc.h"
#include "common/base/buffer.h"
#include "common/base/cleanup.h"
#include "common/base/text.h"
#include "common/resolve/binary/demangle.h"

enum {
	MAX_LINKS = 8,
	MAX_NESTING = 64,
};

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
	const char *linkage = die__string(die, DW_AT_linkage_name);
	if (!linkage)
		linkage = die__string(die, DW_AT_MIPS_linkage_name);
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
		const char *part = die__string(&scope, DW_AT_name);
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

char *function_name(Dwarf_Die *function)
{
	char *demangled = demangled_name(function);
	const char *name = die__string(function, DW_AT_name);
	if (demangled || !name)
		return demangled;
	/* gcc names an OpenMP region after the whole symbol of the function around it. */
	if (die__language(function) != LANGUAGE_C && !strstr(name, "._omp_fn"))
		return qualified_name(function, name);
	return xstrdup(text__starts_with(name, "__GI_") ? name + strlen("__GI_") : name);
}
