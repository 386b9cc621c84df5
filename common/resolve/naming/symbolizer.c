#include "common/resolve/naming/symbolizer.h"

#include <inttypes.h>

#include "common/resolve/naming/spelling.h"
#include "common/resolve/runtime_names.h"

struct symbolizer *symbolizer__new(struct machine *machine, struct arena *arena)
{
	struct symbolizer *symbolizer = xmalloc(sizeof(*symbolizer));
	*symbolizer =
		(struct symbolizer){ .machine = machine, .arena = arena, .types = types__new() };
	symbolizer->pointers =
		pointers__new(machine, symbolizer->types, machine__env(machine)->arch);
	return symbolizer;
}

void symbolizer__free(struct symbolizer *symbolizer)
{
	if (!symbolizer)
		return;
	hashmap__exit(&symbolizer->allocations);
	hashmap__exit(&symbolizer->classes);
	pointers__free(symbolizer->pointers);
	types__free(symbolizer->types);
	free(symbolizer);
}

/* For code that has no symbol. */
static const char *name_by_address(struct symbolizer *symbolizer, const struct place *place,
				   uint64_t ip)
{
	if (!place->dso || place->map->kind != MAP_KIND_FILE)
		return arena__printf(symbolizer->arena, "0x%" PRIx64, ip);
	return arena__printf(symbolizer->arena, "%s+0x%" PRIx64, dso__name(place->dso),
			     map__address_in_binary(place->map, ip));
}

struct source_frames symbolizer__find_frames(struct symbolizer *symbolizer,
					     const struct process *process, uint64_t ip,
					     uint64_t time_ns)
{
	struct place place = machine__find_place(symbolizer->machine, process, ip, time_ns);
	struct source_frames found = { &(struct source_frame){ 0 }, 1 };
	uint64_t address;
	const struct jit_code *compiled =
		process ? runtime_names__find_code(machine__runtime_names(symbolizer->machine),
						   process, ip, time_ns)
			: NULL;
	if (compiled)
		found = compiled->frames;
	else if (place.dso && map__to_elf(place.map, ip, &address))
		found = dso__find_source(place.dso, address);

	struct source_frame *frames =
		arena__copy(symbolizer->arena, found.items, found.len * sizeof(*frames));
	for (struct source_frame *frame = frames; frame < frames + found.len; frame++) {
		frame->system |= place.dso && dso__is_system(place.dso);
		if (!frame->function && place.symbol)
			frame->function = symbol__name(place.symbol);
		frame->function = frame->function
					  ? spell__symbol(symbolizer->arena, frame->function)
					  : name_by_address(symbolizer, &place, ip);
	}
	return (struct source_frames){ frames, found.len };
}
