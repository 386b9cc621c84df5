#include <fnmatch.h>
#include <inttypes.h>

#include "c2c/analysis/naming/attribution.h"

struct namer *namer__new(struct machine *machine, struct object_index *objects,
			 const struct env *env, uint32_t line_size, struct arena *arena)
{
	struct namer *namer = xmalloc(sizeof(*namer));
	*namer = (struct namer){ .machine = machine,
				 .objects = objects,
				 .arch = env->arch,
				 .line_size = MIN(line_size, MAX_LINE_SIZE),
				 .arena = arena,
				 .types = types__new() };
	namer->pointers = pointers__new(machine, namer->types, env->arch);
	namer->decoder = decoder__new(env->arch);
	return namer;
}

static void free_attribution(struct attribution *attribution)
{
	vec__for_each(region, &attribution->regions) {
		vec__exit(&(*region)->refs);
		vec__exit(&(*region)->placements);
	}
	vec__for_each(object, &attribution->objects)
		vec__exit(&(*object)->parts);
	vec__exit(&attribution->regions);
	vec__exit(&attribution->objects);
}

void namer__free(struct namer *namer)
{
	if (!namer)
		return;
	hashmap__for_each(entry, &namer->attributions)
		free_attribution(entry->value.pointer);
	hashmap__exit(&namer->attributions);
	hashmap__exit(&namer->allocations);
	hashmap__exit(&namer->pointees);
	hashmap__exit(&namer->locations);
	hashmap__exit(&namer->ranks);
	hashmap__exit(&namer->namesakes);
	hashmap__exit(&namer->calls);
	hashmap__exit(&namer->classes);
	decoder__free(namer->decoder);
	pointers__free(namer->pointers);
	types__free(namer->types);
	arena__exit(&namer->scratch);
	free(namer);
}

struct ids namer__keep_ids(struct namer *namer, const struct idset *set)
{
	struct ids ids;
	arena__keep(namer->arena, &ids, set);
	return ids;
}

/* For code that has no symbol. */
static const char *name_by_address(struct namer *namer, const struct place *place, uint64_t ip)
{
	if (!place->dso || place->map->kind != MAP_KIND_FILE)
		return arena__printf(namer->arena, "0x%" PRIx64, ip);
	return arena__printf(namer->arena, "%s+0x%" PRIx64, dso__name(place->dso),
			     map__address_in_binary(place->map, ip));
}

struct source_frames namer__find_frames(struct namer *namer, const struct process *process,
					uint64_t ip, uint64_t time_ns)
{
	struct place place = machine__find_place(namer->machine, process, ip, time_ns);
	struct source_frames found = { &(struct source_frame){ 0 }, 1 };
	uint64_t address;
	const struct jit_code *compiled =
		process ? runtime_names__find_code(machine__runtime_names(namer->machine), process,
						   ip, time_ns)
			: NULL;
	if (compiled)
		found = compiled->frames;
	else if (place.dso && map__to_elf(place.map, ip, &address))
		found = dso__find_source(place.dso, address);

	struct source_frame *frames =
		arena__copy(namer->arena, found.items, found.len * sizeof(*frames));
	for (struct source_frame *frame = frames; frame < frames + found.len; frame++) {
		frame->system |= place.dso && dso__is_system(place.dso);
		if (!frame->function && place.symbol)
			frame->function = symbol__name(place.symbol);
		frame->function = frame->function ? spell__symbol(namer->arena, frame->function)
						  : name_by_address(namer, &place, ip);
	}
	return (struct source_frames){ frames, found.len };
}

/*
 * What the program called to reach the library's `callee`, or NULL for the mere spelling of an
 * atomic operation. Without inlining, `call` returns from it.
 */
static const char *name_callee(struct namer *namer, const struct source_frame *callee,
			       const struct call_chain *call)
{
	const char *import = callee->inlined ? NULL : pointers__find_import(namer->pointers, call);
	const char *name = spell__without_arguments(namer->arena, import ?: callee->function);
	return strstr(name, "atomic") ? NULL : name;
}

/* Also under the prefixes of an allocator's inner functions, as in _int_free. */
static bool keeps_the_heap(const char *function)
{
	static const char *const patterns[] = { "*malloc",	   "*calloc", "*realloc",
						"*memalign",	   "*free",   "operator new*",
						"operator delete*" };
	for (size_t i = 0; i < ARRAY_SIZE(patterns); i++) {
		if (fnmatch(patterns[i], function, 0) == 0)
			return true;
	}
	return false;
}

const struct code_location *namer__locate(struct namer *namer, const struct site *site)
{
	union hash_value *known = hashmap__findnew(&namer->locations, (uintptr_t)site, 0);
	if (known->pointer)
		return known->pointer;
	struct code_location *code = known->pointer =
		arena__new(namer->arena, struct code_location, 1);
	code->site = site;

	AUTO_VEC(struct source_frame) frames = { 0 };
	size_t own = SIZE_MAX;
	for (size_t i = 0; i <= site->callers.len; i++) {
		struct call_chain at = { .process = site->process,
					 .time_ns = site->time_ns,
					 .ip = i ? site->callers.items[i - 1] : site->ip };
		struct source_frames found =
			namer__find_frames(namer, at.process, i ? at.ip - 1 : at.ip, at.time_ns);
		vec__for_each(frame, &found) {
			if (!frame->system && own == SIZE_MAX) {
				own = frames.len;
				code->through =
					own ? name_callee(namer, vec__last(&frames), &at) : NULL;
			}
			code->in_allocator |= own == SIZE_MAX && keeps_the_heap(frame->function);
			vec__push(&frames, *frame);
		}
	}
	arena__keep(namer->arena, &code->frames, &frames);
	code->own = &code->frames.items[own == SIZE_MAX ? 0 : own];
	return code;
}

void namer__name(struct namer *namer, struct finding *finding)
{
	struct attribution *attribution = arena__new(&namer->scratch, struct attribution, 1);
	attribution->finding = finding;
	attribution__find_regions(namer, attribution);
	attribution__place_types(namer, attribution);
	attribution__find_objects(namer, attribution);
	vec__for_each(object, &attribution->objects) {
		hot_object__list_fields(namer, *object);
		hot_object__describe(namer, *object);
	}
	attribution__draw_lines(namer, attribution);
	attribution__summarise(namer, attribution);
	if (finding->objects.len)
		hashmap__findnew(&namer->attributions, (uintptr_t)finding->objects.items, 0)
			->pointer = attribution;
	else
		free_attribution(attribution);
}

const struct attribution *namer__find_attribution(struct namer *namer,
						  const struct finding *finding)
{
	union hash_value *value =
		hashmap__find(&namer->attributions, (uintptr_t)finding->objects.items, 0);
	return value ? value->pointer : NULL;
}
