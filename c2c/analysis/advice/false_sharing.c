/*
 * The smallest change of layout that keeps each clashing pair on different lines. It goes where the
 * ways to the two fields part: at a member of a struct, at the elements of an array, or at the
 * variables or blocks themselves. Alignment does the work rather than padding, because only
 * alignment holds wherever the object is put.
 */
#include "c2c/analysis/advice/false_sharing.h"

#include <inttypes.h>

#include "c2c/analysis/advice/edits.h"

enum {
	MAX_PIECES_OF_ADVICE = 4,
	MAX_ALIGNED_OBJECTS = 8,
};

const char *advisor__cell_name(struct advisor *advisor, const struct cell *cell)
{
	return advisor__field_name(advisor, cell__subject(cell)->object, cell__field(cell));
}

const char *names__join(struct advisor *advisor, struct names *names)
{
	const char *text = advisor__join(advisor, names->all.items, names->all.len);
	vec__exit(&names->all);
	return text;
}

void advisor__set_growth(struct advisor *advisor, uint64_t before, uint64_t after)
{
	if (after <= before)
		return;
	vec__last(&advisor->advice)->size_before = before;
	vec__last(&advisor->advice)->size_after = after;
}

/* The user's type that the subject is, or that a library's node or shared block holds; or NULL. */
static const struct type *alignable_type(const struct subject *subject)
{
	const struct type *type = subject->placement ? subject->placement->type : NULL;
	if (!type || type__is_users(type))
		return type;
	const struct field_path *path = &subject->parts.items->path;
	return type->library ? field_path__users_type(path, path->steps.items) : NULL;
}

static void align_instance(struct advisor *advisor, const struct subject *subject)
{
	const struct type *type = alignable_type(subject);
	const struct block_payload *block = subject->region->found.block;
	bool by_malloc = block &&
			 (block->call == ALLOCATOR_MALLOC || block->call == ALLOCATOR_CALLOC) &&
			 subject__language(subject) != LANGUAGE_RUST;
	if (subject->region->name && subject__is_whole(subject)) {
		edits__align_variable(advisor, subject);
	} else if (type && !(by_malloc && subject__is_whole(subject))) {
		edits__align_type(advisor, subject, type);
		edits__align_holders(advisor, subject->parts.items, type);
	} else {
		edits__align_allocation(advisor, subject, true);
	}
}

static const char *instance_name(struct advisor *advisor, const struct subject *subject)
{
	const struct allocation *allocation = subject->region->allocation;
	const char *what = subject->placement ? spell__contents(advisor->namer->arena,
								subject->placement->type)
					      : "block";
	if (subject->region->name && subject__is_whole(subject))
		return subject->region->name;
	if (allocation && allocation->caller && subject__is_whole(subject))
		return arena__printf(
			&advisor->namer->scratch, "the %s from %s", what,
			spell__short(advisor->namer->arena, allocation->caller->function));
	return arena__printf(&advisor->namer->scratch, "the %s", what);
}

static bool clashes_as_instance(const struct clashes *clashes, const struct subject *subject)
{
	vec__for_each(clash, &clashes->all) {
		if (clash->kind == CLASH_INSTANCES &&
		    (cell__subject(clash->low) == subject || cell__subject(clash->high) == subject))
			return true;
	}
	return false;
}

static void separate_instances(struct advisor *advisor, const struct clashes *clashes)
{
	AUTO_VEC(const struct subject *) subjects = { 0 };
	struct names names = { 0 };
	vec__for_each(subject, &advisor->survey->subjects) {
		if (subjects.len < MAX_ALIGNED_OBJECTS && clashes_as_instance(clashes, *subject)) {
			vec__push(&subjects, *subject);
			vec__push(&names.all, instance_name(advisor, *subject));
		}
	}
	const char *joined = names__join(advisor, &names);
	if (!subjects.len)
		return;
	const struct subject *first = subjects.items[0];
	bool variable = first->region->name && subject__is_whole(first);
	const char *kind = variable ? "align-variable" : "align-allocation";
	if (subjects.len == 1)
		advisor__add(advisor, kind,
			     "Several instances of %s lie side by side. Start each on a line of "
			     "its own.",
			     joined);
	else
		advisor__add(advisor, kind,
			     "The %s put %s side by side. Start each on a line of its own.",
			     variable ? "compiler" : "allocator", joined);
	uint64_t before = 0;
	uint64_t after = 0;
	vec__for_each(subject, &subjects) {
		align_instance(advisor, *subject);
		before += (*subject)->object->size;
		after += ROUND_UP((*subject)->object->size, advisor->spacing);
	}
	advisor__set_growth(advisor, before, after);
}

static void separate_bytes(struct advisor *advisor, const struct clash *clash)
{
	const char *what = "the data that different threads use";
	if (clash)
		what = arena__printf(&advisor->namer->scratch, "%s and %s",
				     advisor__cell_name(advisor, clash->low),
				     advisor__cell_name(advisor, clash->high));
	if (advisor->finding->spread)
		advisor__add(advisor, "block-loop",
			     "Neighbouring data goes to different threads. Deal it out in blocks "
			     "instead: one range for each thread, or at least %" PRIu32
			     " bytes at a time.",
			     advisor->spacing);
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
	clashes__init(&clashes, advisor->survey);
	/* Members first, because aligning one also pads the elements of an array of its struct. */
	vec__for_each(clash, &clashes.all) {
		if (clash->kind == CLASH_MEMBERS && advisor->advice.len < MAX_PIECES_OF_ADVICE)
			advise__members(advisor, &clashes, clash);
	}
	vec__for_each(clash, &clashes.all) {
		if (clash->kind == CLASH_ELEMENTS && advisor->advice.len < MAX_PIECES_OF_ADVICE)
			advise__elements(advisor, &clashes, clash);
	}
	separate_instances(advisor, &clashes);
	const struct clash *untyped = find_untyped(&clashes);
	if (untyped || !advisor->advice.len)
		separate_bytes(advisor, untyped);
	clashes__exit(&clashes);
}
