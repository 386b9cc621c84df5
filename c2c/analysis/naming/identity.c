/*
 * An identity is made only of what the source code fixes: names of variables, functions and types,
 * never a line number or a count. Static data without a symbol has only its place in the binary.
 */
#include <inttypes.h>

#include "c2c/analysis/naming/survey.h"
#include "common/base/text.h"

enum {
	MAX_IDENTITY_OBJECTS = 4
};

/* An object with less of a finding's samples than this may be absent from another run. */
#define STEADY_FRACTION 0.1

/* Without the offset that stands in for the name of a function in a stripped binary. */
static void put_stable(const char *name, struct buffer *out)
{
	const char *offset = strstr(name, "+0x");
	if (!text__starts_with(name, "0x"))
		buffer__printf(out, ":%.*s", (int)(offset ? (size_t)(offset - name) : strlen(name)),
			       name);
}

/* Temporary files and shared memory segments have numbers in their names that change. */
static void put_without_digits(const char *name, struct buffer *out)
{
	buffer__printf(out, ":");
	for (; *name; name++) {
		if (*name < '0' || *name > '9')
			buffer__put(out, name, 1);
	}
}

/* Which function is the busiest can change from run to run, so this is the first of the busy. */
static const char *steady_function(const struct subject *subject)
{
	const struct use *busiest = subject__busiest_use(subject);
	const char *first = busiest->code->own->function;
	vec__for_each(part, &subject->parts) {
		const struct use *use = part->touch->use;
		if (use->samples >= STEADY_FRACTION * busiest->samples &&
		    strcmp(use->code->own->function, first) < 0)
			first = use->code->own->function;
	}
	return first;
}

const char *subject__identify(struct namer *namer, const struct subject *subject)
{
	const struct region *region = subject->region;
	const struct allocation *allocation = region->allocation;
	AUTO_BUFFER text = { 0 };
	buffer__printf(&text, "%s", object_kind__key(region->found.kind));
	if (region->function)
		put_stable(region->function, &text);
	if (region->name) {
		put_stable(region->name, &text);
	} else if (allocation && allocation->caller) {
		if (allocation->user)
			put_stable(allocation->user->function, &text);
		put_stable(allocation->caller->function, &text);
	} else if (subject->object->name) {
		put_without_digits(basename(subject->object->name), &text);
	} else if (region->found.kind == OBJECT_GLOBAL) {
		const struct place *place = &region->found.place;
		buffer__printf(&text, ":%s+0x%" PRIx64, dso__name(place->dso),
			       map__address_in_binary(place->map, subject->object->vaddr));
	} else if (!subject->placement) {
		put_stable(steady_function(subject), &text);
	}
	if (subject->placement && !(region->name && subject__is_whole(subject))) {
		const struct type *type = subject->placement->type;
		while (type->kind == TYPE_ARRAY)
			type = type->element;
		put_stable(type->plain->name, &text);
	}
	return arena__strdup(namer->arena, buffer__text(&text));
}

static int compare_strings(const void *left, const void *right)
{
	return strcmp(*(const char *const *)left, *(const char *const *)right);
}

/* Which object is the busiest can change from run to run, so the steady ones go in sorted. */
const char *survey__identify(struct namer *namer, const struct survey *survey)
{
	uint64_t samples = 0;
	vec__for_each(subject, &survey->subjects)
		samples += (*subject)->samples;
	AUTO_VEC(const char *) identities = { 0 };
	vec__for_each(subject, &survey->subjects) {
		if (!identities.len ||
		    (double)(*subject)->samples >= STEADY_FRACTION * (double)samples)
			vec__push(&identities, (*subject)->object->identity);
	}
	vec__sort(&identities, compare_strings);
	AUTO_BUFFER text = { 0 };
	for (size_t i = 0; i < MIN(identities.len, MAX_IDENTITY_OBJECTS); i++) {
		if (!i || !text__equals(identities.items[i], identities.items[i - 1]))
			buffer__printf(&text, "%s%s", i ? "+" : "", identities.items[i]);
	}
	return arena__strdup(namer->arena, buffer__text(&text));
}
