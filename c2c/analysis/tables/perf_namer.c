#include "c2c/analysis/tables/perf_namer.h"

#include <inttypes.h>

#include "c2c/analysis/lookup/lookup.h"

struct perf_namer {
	struct machine *machine;
	struct perf_naming naming;
	struct hashmap codes;  /* by map and address */
	struct hashmap frames; /* by symbol and address */
	struct hashmap chains; /* by site */
	struct strpool names;
	struct arena arena;
};

struct perf_namer *perf_namer__new(const struct report *report, const struct perf_naming *naming)
{
	struct perf_namer *namer = xcalloc(1, sizeof(*namer));
	namer->machine = report->lookup->machine;
	namer->naming = *naming;
	return namer;
}

void perf_namer__free(struct perf_namer *namer)
{
	if (!namer)
		return;
	hashmap__exit(&namer->codes);
	hashmap__exit(&namer->frames);
	hashmap__exit(&namer->chains);
	strpool__exit(&namer->names);
	arena__exit(&namer->arena);
	free(namer);
}

static const char *name_source(struct arena *arena, const struct site *site, const char *object)
{
	const struct place *place = &site->place;
	uint64_t address;
	if (site__find_elf_address(site, &address)) {
		const struct source_frame *frame = dso__find_source(place->dso, address).items;
		if (!frame->file)
			return "??:0";
		return arena__printf(arena, "%s:%" PRIu32, basename(frame->file), frame->line);
	}
	if (!place->map)
		return "??:0";
	return arena__printf(arena, "%s[%" PRIx64 "]", object,
			     map__relative_address(place->map, site->ip));
}

static const char *name_symbol(struct arena *arena, const struct site *site)
{
	const struct place *place = &site->place;
	char mode = vaddr__is_kernel(site->ip) ? 'k' : '.';
	if (place->symbol)
		return arena__printf(arena, "[%c] %s", mode, symbol__name(place->symbol));
	return arena__printf(arena, "[%c] 0x%016" PRIx64, mode,
			     map__relative_address(place->map, site->ip));
}

const struct perf_code *perf_namer__code(struct perf_namer *namer, const struct site *site)
{
	union hash_value *slot =
		hashmap__findnew(&namer->codes, (uintptr_t)site->place.map, site->ip);
	if (slot->pointer)
		return slot->pointer;
	struct perf_code *code = slot->pointer = arena__new(&namer->arena, struct perf_code, 1);
	code->has_symbol = site->place.symbol != NULL;
	code->symbol = name_symbol(&namer->arena, site);
	code->object = place__object_name(&site->place);
	code->source =
		namer->naming.with_source ? name_source(&namer->arena, site, code->object) : "";
	return code;
}

static const char *spell_frame(struct perf_namer *namer, const struct symbol *symbol,
			       uint64_t vaddr)
{
	if (symbol && !namer->naming.by_address)
		return strpool__intern(&namer->names, symbol__name(symbol));
	AUTO_FREE char *name = symbol ? xasprintf("%s 0x%" PRIx64, symbol__name(symbol), vaddr)
				      : xasprintf("0x%" PRIx64, vaddr);
	return strpool__intern(&namer->names, name);
}

/* Frame 0 is the instruction itself. */
static const char *name_frame(struct perf_namer *namer, const struct site *site, size_t frame)
{
	uint64_t vaddr = frame ? site->callers.items[frame - 1] : site->ip;
	struct place place =
		frame ? machine__find_place(namer->machine, site->process, vaddr - 1, site->time_ns)
		      : site->place;
	union hash_value *slot = hashmap__findnew(&namer->frames, (uintptr_t)place.symbol, vaddr);
	if (!slot->pointer)
		slot->pointer = (char *)spell_frame(namer, place.symbol, vaddr);
	return slot->pointer;
}

struct frame_names perf_namer__frames(struct perf_namer *namer, const struct site *site)
{
	size_t len = site->callers.len + 1;
	union hash_value *slot = hashmap__findnew(&namer->chains, (uintptr_t)site, 0);
	if (!slot->pointer) {
		const char **names = slot->pointer = arena__new(&namer->arena, const char *, len);
		for (size_t i = 0; i < len; i++)
			names[i] = name_frame(namer, site,
					      namer->naming.callee_first ? i : len - 1 - i);
	}
	return (struct frame_names){ slot->pointer, len };
}
