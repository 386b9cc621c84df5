/*
 * The calls are found in the machine code, so that those which a run never made count too. They are
 * numbered by their place in the source, which unrolling, inlining and moved lines leave alone.
 */
#include "c2c/analysis/naming/call_sites.h"

#include <dwarf.h>

#include "common/base/text.h"
#include "common/decode/calls.h"
#include "common/resolve/dwarf/machine_code.h"
#include "common/resolve/naming/spelling.h"

/* Allocators count as one callee, since compilers and fixes put one in the place of another. */
#define ANY_ALLOCATOR "malloc"
#define ANY_MMAP "mmap"

struct call {
	uint64_t start; /* in the binary */
	uint64_t end;
	uint64_t position; /* line and column; without debug information, the address */
	const char *callee;
	const char *kind; /* the callee without template arguments */
};

struct calls {
	SPAN(struct call) all; /* by position */
};

/* The calls that one function of the source makes from one function of the binary. */
struct call_search {
	struct namer *namer;
	struct dso *dso;
	const char *function;
	VEC(struct call) found;
};

/* Of the frame at `depth`, counted from the innermost. */
static uint64_t column_at(struct debuginfo *info, uint64_t address, size_t depth)
{
	struct scopes scopes = debuginfo__find_scopes(info, address);
	int column = 0;
	if (!depth && scopes.len)
		dwarf_linecol(dwarf_getsrc_die(vec__last(&scopes), address), &column);
	vec__for_each(scope, &scopes)
		if (depth && dwarf_tag(scope) == DW_TAG_inlined_subroutine && !--depth)
			return die__number(scope, DW_AT_call_column, 0);
	return column;
}

static const char *name_target(const struct call_search *search, const struct code *code,
			       uint64_t ip)
{
	struct decoder *decoder = search->namer->decoder;
	uint64_t target;
	if (call__find_target(decoder, code, ip, &target)) {
		const struct symbol *symbol = dso__find_symbol(search->dso, target);
		if (symbol && symbol->start == target)
			return symbol->raw_name;
	}
	return types__name(search->namer->symbolizer->types,
			   code__find_import(decoder, search->dso, code, ip));
}

static const char *kind_of(struct arena *arena, const char *callee)
{
	if (!function__is_allocator(callee))
		return spell__without_arguments(arena, callee);
	return text__starts_with(callee, ANY_MMAP) ? ANY_MMAP : ANY_ALLOCATOR;
}

static void add_call(struct call_search *search, const struct code *code, uint64_t ip, uint64_t end)
{
	struct arena *arena = &search->namer->scratch;
	struct source_frames frames = dso__find_source(search->dso, ip);
	size_t depth = 0;
	while (depth < frames.len &&
	       !text__equals(spell__symbol(arena, frames.items[depth].function ?: ""),
			     search->function))
		depth++;
	if (depth == frames.len)
		return;

	struct call call = { .start = ip, .end = end, .position = ip };
	uint64_t line = frames.items[depth].line;
	if (line)
		call.position = line << 32 | column_at(dso__debuginfo(search->dso), ip, depth);
	const char *callee =
		depth ? frames.items[depth - 1].function : name_target(search, code, ip);
	call.callee = spell__symbol(arena, callee ?: "");
	call.kind = kind_of(arena, call.callee);
	vec__push(&search->found, call);
}

static void search_code(struct call_search *search, uint64_t address)
{
	struct code code;
	if (!dso__find_code(search->dso, address, &code) || !code.starts_function)
		return;
	uint64_t ip;
	uint64_t end = code.vaddr;
	while (call__find_next(search->namer->decoder, &code, &ip, &end))
		add_call(search, &code, ip, end);
}

/* A function's rarely run parts lie elsewhere, and only the debug information says where. */
static void search_function(struct call_search *search, const struct function *function,
			    uint64_t address)
{
	if (!function) {
		search_code(search, address);
		return;
	}
	Dwarf_Die die = function->die;
	Dwarf_Addr base, start, end;
	for (ptrdiff_t at = 0; (at = dwarf_ranges(&die, at, &base, &start, &end)) > 0;)
		search_code(search, start);
}

static int compare_calls(const void *left, const void *right)
{
	const struct call *a = left;
	const struct call *b = right;
	return COMPARE(a->position, b->position) ?: COMPARE(a->start, b->start);
}

static const struct calls *find_calls(struct namer *namer, const struct call_level *level,
				      const struct symbol *symbol)
{
	const char *name = level->frame.function;
	union hash_value *known =
		hashmap__findnew(&namer->calls, (uintptr_t)symbol, hash__text(name));
	if (known->pointer)
		return known->pointer;
	struct calls *calls = known->pointer = arena__new(&namer->scratch, struct calls, 1);
	struct call_search search = { .namer = namer, .dso = symbol->dso, .function = name };
	search_function(&search, level->function, symbol->start);
	vec__sort(&search.found, compare_calls);
	arena__keep(&namer->scratch, &calls->all, &search.found);
	vec__exit(&search.found);
	return calls;
}

static bool is_alternative(const struct call *other, const struct call *own)
{
	if (other->position == own->position)
		return false;
	return text__equals(other->callee, own->callee) ||
	       (text__equals(other->kind, ANY_ALLOCATOR) && !text__equals(own->kind, ANY_MMAP));
}

static struct call_site place_among(struct namer *namer, const struct calls *calls,
				    const struct call *own, uint64_t bias)
{
	bool is_named = *own->callee && !function__is_allocator(own->callee);
	struct call_site site = { .callee = is_named ? own->kind : NULL };
	AUTO_VEC(uint64_t) alternatives = { 0 };
	const struct call *previous = NULL;
	vec__for_each(call, &calls->all) {
		if (is_alternative(call, own))
			vec__push(&alternatives, call->end + bias);
		if (!text__equals(call->kind, own->kind))
			continue;
		site.count += !previous || previous->position != call->position;
		previous = call;
		if (call == own)
			site.number = site.count;
	}
	arena__keep(&namer->scratch, &site.alternatives, &alternatives);
	return site;
}

struct call_site call_site__find(struct namer *namer, const struct call_level *level)
{
	uint64_t address;
	if (!namer->decoder || !level->place.symbol ||
	    !map__to_elf(level->place.map, level->ip, &address))
		return (struct call_site){ 0 };
	const struct calls *calls = find_calls(namer, level, level->place.symbol);
	vec__for_each(call, &calls->all)
		if (address >= call->start && address < call->end)
			return place_among(namer, calls, call, level->ip - address);
	return (struct call_site){ 0 };
}
