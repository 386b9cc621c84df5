#include "c2c/analysis/naming/summary.h"

#include "c2c/analysis/naming/identity.h"
#include "common/base/text.h"
#include "common/resolve/binary/jit_hint.h"

static const char *title_of(struct namer *namer, const struct finding *finding)
{
	const struct object *objects = finding->objects.items;
	size_t others = finding->objects.len - 1;
	if (!others)
		return objects->description;
	if (others == 1 && objects[1].name && objects[1].kind != OBJECT_MAPPING)
		return arena__printf(namer->arena, "%s, and %s", objects->description,
				     spell__short(namer->arena, objects[1].name));
	return arena__printf(namer->arena, "%s, and %zu other object%s", objects->description,
			     others, text__plural(others));
}

static bool is_nameless_jit_code(const struct code_location *code)
{
	const struct place *place = &code->site->place;
	return place->dso && dso__is_jit(place->dso) && !place->symbol;
}

/* What would have named the object's fields, or NULL if nothing is missing. */
static const char *missing_information(struct namer *namer, const struct hot_object *object)
{
	if (object->placement)
		return NULL;
	const struct place *data = &object->region->found.place;
	const struct code_location *code = hot_object__busiest_use(object)->code;
	struct dso *dso =
		object->region->found.kind == OBJECT_GLOBAL ? data->dso : code->site->place.dso;
	if (is_nameless_jit_code(code))
		return jit_hint__for(code->site->process);
	const char *how = language__rules(hot_object__language(object))->how_to_get_types;
	if (how && (!dso || !dso__debuginfo(dso)))
		return how;
	if (!dso || (dso != data->dso && code->own->file))
		return NULL;
	if (object->region->found.kind == OBJECT_KERNEL)
		return dso__debuginfo(dso) ? NULL
					   : "To name the kernel's fields, install its debug "
					     "package and pass its vmlinux with -k.";
	if (!dso__elf(dso))
		return arena__printf(namer->arena,
				     "The recorded build of %s was not found, so fields have only "
				     "offsets. Point --symfs at a copy of it, or try --debuginfod.",
				     dso__name(dso));
	if (dso__debuginfo(dso))
		return NULL;
	if (text__starts_with(dso__path(dso), "/usr/") || dso__is_system(dso))
		return arena__printf(
			namer->arena,
			"%s has no debug information, so fields have only offsets. "
			"Install its -dbgsym or -debuginfo package, or try --debuginfod.",
			dso__name(dso));
	return arena__printf(namer->arena,
			     "%s has no debug information, so fields have only offsets. Build it "
			     "with -g (for Cargo, debug = true) and do not strip it.",
			     dso__name(dso));
}

static bool has_nearby_line(const struct finding *finding)
{
	vec__for_each(object, &finding->objects)
		vec__for_each(field, &object->fields)
			vec__for_each(access, &field->accesses)
				if (access->code->own->nearby)
					return true;
	return false;
}

static void add_note(struct namer *namer, struct finding *finding, const char *note)
{
	AUTO_VEC(const char *) notes = { 0 };
	vec__for_each(earlier, &finding->notes)
		vec__push(&notes, *earlier);
	vec__push(&notes, note);
	arena__keep(namer->arena, &finding->notes, &notes);
}

void attribution__summarise(struct namer *namer, struct attribution *attribution)
{
	struct finding *finding = attribution->finding;
	if (!finding->objects.len) {
		finding->title = "unknown memory";
		finding->identity = object_kind__key(OBJECT_UNKNOWN);
		return;
	}
	finding->title = title_of(namer, finding);
	finding->identity = attribution__identify(namer, attribution);

	const char *note = NULL;
	bool has_nil_check = false;
	vec__for_each(object, &attribution->objects) {
		note = note ?: missing_information(namer, *object);
		has_nil_check |= hot_object__has_nil_check(*object);
	}
	if (has_nil_check && finding->verdict != VERDICT_TRUE_SHARING)
		add_note(namer, finding,
			 "A nil check reads the first byte of the pointer's target, whatever lies "
			 "there. A gap at the start of that struct keeps it away from what is "
			 "written.");
	if (note)
		add_note(namer, finding, note);
	if (has_nearby_line(finding))
		add_note(namer, finding,
			 "Methods and lines are inferred from the next call or safepoint, which is "
			 "often the end of the loop or in a caller. For exact ones, run Java with "
			 "-XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints.");
}
