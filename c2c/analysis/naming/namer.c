#include <inttypes.h>

#include "c2c/analysis/naming/survey.h"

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
	return namer;
}

static void free_survey(struct survey *survey)
{
	vec__for_each(region, &survey->regions) {
		vec__exit(&(*region)->touches);
		vec__exit(&(*region)->placements);
	}
	vec__for_each(subject, &survey->subjects)
		vec__exit(&(*subject)->parts);
	vec__exit(&survey->regions);
	vec__exit(&survey->subjects);
}

void namer__free(struct namer *namer)
{
	if (!namer)
		return;
	hashmap__for_each(entry, &namer->surveys)
		free_survey(entry->value.pointer);
	hashmap__exit(&namer->surveys);
	hashmap__exit(&namer->allocations);
	hashmap__exit(&namer->pointees);
	hashmap__exit(&namer->locations);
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

struct source_frames namer__find_frames(struct namer *namer, const struct process *process,
					uint64_t ip, uint64_t time_ns)
{
	struct place place = machine__find_place(namer->machine, process, ip, time_ns);
	struct source_frames found = { 0 };
	uint64_t address = place.map ? ip - place.map->start + place.map->file_offset : ip;
	if (place.dso && map__to_elf(place.map, ip, &address))
		found = dso__find_source(place.dso, address);

	size_t len = MAX(found.len, 1);
	struct source_frame *frames = arena__new(namer->arena, struct source_frame, len);
	for (size_t i = 0; i < len; i++) {
		struct source_frame *frame = &frames[i];
		if (found.len)
			*frame = found.items[i];
		frame->system |= place.dso && dso__is_system(place.dso);
		if (frame->function)
			continue;
		if (place.symbol)
			frame->function = symbol__name(place.symbol);
		else if (place.dso)
			frame->function = arena__printf(namer->arena, "%s+0x%" PRIx64,
							dso__name(place.dso), address);
		else
			frame->function = arena__printf(namer->arena, "0x%" PRIx64, ip);
	}
	return (struct source_frames){ frames, len };
}

static struct source_frames gather_frames(struct namer *namer, const struct site *site)
{
	AUTO_VEC(struct source_frame) frames = { 0 };
	for (size_t i = 0; i <= site->callers.len; i++) {
		uint64_t ip = i ? site->callers.items[i - 1] - 1 : site->ip;
		struct source_frames found =
			namer__find_frames(namer, site->process, ip, site->time_ns);
		if (!site->callers.len)
			return found;
		vec__for_each(frame, &found)
			vec__push(&frames, *frame);
	}
	struct source_frames kept;
	arena__keep(namer->arena, &kept, &frames);
	return kept;
}

const struct code_location *namer__locate(struct namer *namer, const struct site *site)
{
	union hash_value *known = hashmap__findnew(&namer->locations, (uintptr_t)site, 0);
	if (known->pointer)
		return known->pointer;
	struct code_location *code = arena__new(namer->arena, struct code_location, 1);
	code->site = site;
	code->frames = gather_frames(namer, site);
	code->own = code->frames.items;
	vec__for_each(frame, &code->frames) {
		if (frame->system)
			continue;
		code->own = frame;
		code->through = frame > code->frames.items ? frame[-1].function : NULL;
		break;
	}
	known->pointer = code;
	return code;
}

void namer__name(struct namer *namer, struct finding *finding)
{
	struct survey *survey = arena__new(&namer->scratch, struct survey, 1);
	survey->finding = finding;
	survey__find_regions(namer, survey);
	survey__place_types(namer, survey);
	survey__find_subjects(namer, survey);
	vec__for_each(subject, &survey->subjects) {
		subject__list_fields(namer, *subject, finding->spread);
		subject__describe(namer, *subject);
	}
	survey__draw_lines(namer, survey);
	survey__summarise(namer, survey);
	if (finding->objects.len)
		hashmap__findnew(&namer->surveys, (uintptr_t)finding->objects.items, 0)->pointer =
			survey;
	else
		free_survey(survey);
}

const struct survey *namer__find_survey(struct namer *namer, const struct finding *finding)
{
	union hash_value *value =
		hashmap__find(&namer->surveys, (uintptr_t)finding->objects.items, 0);
	return value ? value->pointer : NULL;
}
