#include "c2c/analysis/advice/false_sharing.h"

#include <inttypes.h>

#include "c2c/analysis/advice/elements.h"
#include "c2c/analysis/advice/instances.h"
#include "c2c/analysis/advice/members.h"

enum {
	MAX_PIECES_OF_ADVICE = 4
};

/* Many small objects spread a finding too, and no loop deals those out. */
static bool may_be_array(const struct hot_object *object)
{
	vec__for_each(part, &object->parts) {
		if (!part->typed)
			return true;
		vec__for_each(step, &part->path.steps) {
			if (!step->member)
				return true;
		}
	}
	return false;
}

static void separate_bytes(struct advisor *advisor, const struct clash *clash)
{
	const char *what = "the data that different threads use";
	if (clash)
		what = arena__printf(&advisor->namer->scratch, "%s and %s",
				     used_field__name(advisor, clash->low),
				     used_field__name(advisor, clash->high));
	const struct hot_object *object = advisor->attribution->objects.items[0];
	if (advisor->finding->spread && may_be_array(object))
		advisor__add(advisor, "block-loop",
			     "Neighbouring data goes to different threads. Deal it out in blocks "
			     "instead: one range for each thread, or at least %" PRIu32
			     " bytes at a time, starting on a line.",
			     advisor->spacing);
	else if (hot_object__editor(object)->cannot_align)
		advisor__add(advisor, "separate-fields",
			     "Keep %s on different lines: leave %" PRIu32
			     " unused bytes between them.",
			     what, advisor->spacing);
	else
		advisor__add(advisor, "separate-fields",
			     "Keep %s on different lines: align each thread's data to %" PRIu32
			     " bytes, and allocate it with that alignment.",
			     what, advisor->spacing);
}

static const struct clash *find_untyped(const struct clashes *clashes)
{
	vec__for_each(clash, &clashes->all) {
		if (clash->kind == CLASH_BYTES)
			return clash;
	}
	return NULL;
}

void advise__false_sharing(struct advisor *advisor)
{
	struct clashes clashes;
	clashes__init(&clashes, advisor);
	/* Members first, because aligning one also pads the elements of an array of its struct. */
	vec__for_each(clash, &clashes.all) {
		if (clash->kind == CLASH_MEMBERS && advisor->advice.len < MAX_PIECES_OF_ADVICE)
			advise__members(advisor, &clashes, clash);
	}
	vec__for_each(clash, &clashes.all) {
		if (clash->kind == CLASH_ELEMENTS && advisor->advice.len < MAX_PIECES_OF_ADVICE)
			advise__elements(advisor, &clashes, clash);
	}
	advise__instances(advisor, &clashes);
	const struct clash *untyped = find_untyped(&clashes);
	if (untyped || !advisor->advice.len)
		separate_bytes(advisor, untyped);
	clashes__exit(&clashes);
}

static bool is_private(const struct used_field *used)
{
	return threads__include(&used->writers, &used->users);
}

/* What one thread writes for others to read together, as under a sequence count, stays together. */
static bool may_gain_apart(const struct clash *clash)
{
	struct ids a = used_field__field(clash->low)->writers;
	struct ids b = used_field__field(clash->high)->writers;
	if (clash->kind != CLASH_MEMBERS || clash->low_step->owner->library || a.len != 1 ||
	    b.len != 1)
		return false;
	return !ids__overlap(a, b) || is_private(clash->low) || is_private(clash->high);
}

void advise__trial_layout(struct advisor *advisor)
{
	struct clashes clashes;
	clashes__init(&clashes, advisor);
	vec__for_each(clash, &clashes.all) {
		if (!may_gain_apart(clash))
			continue;
		advise__members(advisor, &clashes, clash);
		struct advice *advice = vec__last(&advisor->advice);
		advice->is_trial = true;
		advice->text = advisor__printf(advisor,
					       "%s The threads also read what the others write, so "
					       "only `c2c fix --build` can tell whether that pays.",
					       advice->text);
		break;
	}
	clashes__exit(&clashes);
}
