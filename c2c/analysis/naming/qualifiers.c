#include "c2c/analysis/naming/qualifiers.h"

#include <inttypes.h>

#include "c2c/analysis/naming/attribution.h"
#include "c2c/analysis/naming/call_sites.h"
#include "c2c/analysis/naming/namesakes.h"
#include "common/base/text.h"

enum {
	/* A longer chain of callers is written as a hash. */
	MAX_SPELT_CALLERS = 2
};

void qualifier__exit(struct qualifier *qualifier)
{
	buffer__exit(&qualifier->text);
}

void qualifier__add_address(struct qualifier *qualifier, uint64_t address)
{
	buffer__printf(&qualifier->text, "@0x%" PRIx64, address);
	qualifier->needed = qualifier->by_address = true;
}

void qualifier__add_code(struct qualifier *qualifier, const struct place *place, uint64_t ip)
{
	if (place->symbol || !place->dso || place->map->kind != MAP_KIND_FILE)
		return;
	uint64_t address = map__address_in_binary(place->map, ip);
	struct code code;
	bool bounded = dso__find_code(place->dso, address, &code) && code.starts_function;
	qualifier__add_address(qualifier, bounded ? code.vaddr : address);
}

static void add_rank(struct qualifier *qualifier, struct namesake_rank rank)
{
	if (rank.count < 2)
		return;
	if (*rank.file)
		buffer__printf(&qualifier->text, "@%s", rank.file);
	if (rank.number)
		buffer__printf(&qualifier->text, "#%zu", rank.number);
	qualifier->needed = true;
	qualifier->basis = hash__pair(qualifier->basis, rank.count);
}

/* Always, since the next run may load another library. Returns false for the program itself. */
static bool add_library(struct qualifier *qualifier, const struct region *region,
			const struct dso *dso)
{
	const struct dso *program = region->process->executable;
	if (!dso || !program || dso == program || region->found.kind == OBJECT_KERNEL)
		return false;
	const char *name = dso__name(dso);
	const char *version = strstr(name, ".so.");
	size_t length = version ? version - name + strlen(".so") : strlen(name);
	buffer__printf(&qualifier->text, "@%.*s", (int)length, name);
	return true;
}

static void add_function(struct qualifier *qualifier, struct namer *namer,
			 const struct region *region, const struct function *function,
			 Dwarf_Die die)
{
	add_rank(qualifier, namesakes__of_function(namer, function->info, &die));
	if (add_library(qualifier, region, function->dso))
		qualifier->needed |=
			namesakes__has_function(namer, region->process->executable, &die);
}

void qualifier__add_variable(struct qualifier *qualifier, struct namer *namer,
			     const struct region *region)
{
	if (region->local) {
		add_rank(qualifier, namesakes__of_local(region->holder, region->local));
		add_function(qualifier, namer, region, region->holder, region->local->function);
		return;
	}
	struct dso *dso = region->found.place.symbol->dso;
	if (!dso)
		return;
	add_rank(qualifier, namesakes__of_variable(namer, region));
	if (add_library(qualifier, region, dso))
		qualifier->needed |= namesakes__in_other_binaries(namer, region);
}

static bool is_nameless(const struct call_level *level)
{
	return !level->function && !level->place.symbol;
}

static void add_number(struct qualifier *qualifier, struct call_site site)
{
	if (site.count > 1)
		buffer__printf(&qualifier->text, "#%zu", site.number);
	qualifier->basis = hash__pair(qualifier->basis, site.count);
}

static void add_call_address(struct qualifier *qualifier, const struct call_level *level)
{
	const struct map *map = level->place.map;
	bool in_file = level->place.dso && map->kind == MAP_KIND_FILE;
	qualifier__add_address(qualifier,
			       in_file ? map__address_in_binary(map, level->ip) : level->ip);
}

/* Unless the debug information shows that the call gives another type. */
static bool may_give(struct namer *namer, const struct region *region, uint64_t return_ip,
		     const char *type)
{
	struct call_chain chain = { .process = region->process,
				    .time_ns = region->found.block->allocated_ns,
				    .ip = return_ip };
	struct pointees found = { 0 };
	pointers__of_result(namer->symbolizer->pointers, &chain, &found);
	bool may = !type || !found.all.len;
	vec__for_each(pointee, &found.all)
		may = may || text__equals(type__element_name(pointee->type), type);
	vec__exit(&found.all);
	return may;
}

/* The call by which the function in the stem asked for the memory. */
static void add_request(struct qualifier *qualifier, struct namer *namer,
			const struct region *region, const struct call_level *level,
			const char *type)
{
	if (is_nameless(level)) {
		add_call_address(qualifier, level);
		return;
	}
	struct call_site site = call_site__find(namer, level);
	if (site.callee) {
		buffer__printf(&qualifier->text, "/%s", site.callee);
		qualifier->basis = hash__text(site.callee);
	}
	add_number(qualifier, site);
	vec__for_each(other, &site.alternatives)
		qualifier->needed = qualifier->needed || may_give(namer, region, *other, type);
	if (level->info)
		add_function(qualifier, namer, region, level->function, level->die);
	else
		add_library(qualifier, region, level->place.dso);
}

static void add_call(struct qualifier *qualifier, struct namer *namer,
		     const struct call_level *level)
{
	if (is_nameless(level)) {
		add_call_address(qualifier, level);
		return;
	}
	buffer__printf(&qualifier->text, "@%s", level->frame.function);
	add_number(qualifier, call_site__find(namer, level));
}

void qualifier__add_allocation(struct qualifier *qualifier, struct namer *namer,
			       const struct region *region, const char *type)
{
	const struct allocation_site *allocation = region->allocation;
	const struct call_level *request = &allocation->path.items[allocation->nr_wrappers];
	add_request(qualifier, namer, region, request, type);

	size_t start = qualifier->text.len;
	size_t nr_callers = 0;
	vec__for_each(level, &allocation->path) {
		bool tells = level > request || is_nameless(level) ||
			     call_site__find(namer, level).count > 1;
		if (level == request || !tells)
			continue;
		add_call(qualifier, namer, level);
		nr_callers++;
	}
	if (nr_callers > (qualifier->by_address ? 0 : MAX_SPELT_CALLERS)) {
		uint32_t hash =
			hash__bytes(qualifier->text.bytes + start, qualifier->text.len - start);
		qualifier->text.len = start;
		buffer__printf(&qualifier->text, "~%08" PRIx32, hash);
	}
}
