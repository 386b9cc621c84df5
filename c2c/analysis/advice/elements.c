/* Advice for elements of one array that clash. */
#include <inttypes.h>

#include "c2c/analysis/advice/edits.h"
#include "c2c/analysis/advice/false_sharing.h"

enum {
	/* A thread with no more elements than this has slots, not a share of some data. */
	MAX_SLOTS = 2,
	/* An index beyond this is not a thread's number. */
	MAX_SLOT_INDEX = 1024,
	/* So few structs are worth padding however they are dealt out. */
	FEW_STRUCTS = 64,
};

/* How the threads have divided an array, as far as its busiest lines show. */
enum division {
	DIVISION_SLOTS,
	DIVISION_INTERLEAVED,
	DIVISION_BLOCKS,
};

static const struct step *step_into(const struct cell *cell, const struct type *array)
{
	vec__for_each(step, &cell->part->path.steps) {
		if (step->owner->plain == array->plain)
			return step;
	}
	return NULL;
}

static enum division find_division(const struct advisor *advisor, const struct clashes *clashes,
				   const struct type *array)
{
	struct hashmap elements = { 0 };
	AUTO_IDSET threads = { 0 };
	size_t nr_changes = 0;
	uint64_t last_index = 0;
	bool migrates = false;
	const struct cell *previous = NULL;
	vec__for_each(cell, &clashes->cells) {
		const struct step *step = step_into(cell, array);
		if (!step)
			continue;
		hashmap__findnew(&elements, step->index, 0);
		last_index = MAX(last_index, step->index);
		migrates |= cell->writers.len > 1 && !cell->same_bytes;
		vec__for_each(tid, &cell->users)
			idset__add(&threads, *tid);
		nr_changes += previous && previous->part->touch->line == cell->part->touch->line &&
			      previous->users.items[0] != cell->users.items[0];
		previous = cell;
	}
	size_t nr_elements = elements.len;
	hashmap__exit(&elements);
	/* Elements of a line or more can only meet at their ends, however they are dealt out. */
	bool small = array->element->size < advisor->namer->line_size;
	bool few = array->count && array->count <= FEW_STRUCTS;
	if (few && (migrates || type__is_users(array->element)))
		return DIVISION_SLOTS;
	if (small && (advisor->finding->spread || nr_changes > MAX_SLOTS * threads.len))
		return DIVISION_INTERLEAVED;
	if (last_index <= MAX_SLOT_INDEX && nr_elements <= MAX_SLOTS * threads.len)
		return DIVISION_SLOTS;
	return small ? DIVISION_BLOCKS : DIVISION_SLOTS;
}

/* The member that is the array, if it is one of the user's. */
static const struct member *array_member(const struct cell *cell, const struct step *element)
{
	struct field_path way = { .steps = { cell->part->path.steps.items,
					     element - cell->part->path.steps.items } };
	return field_path__own_member(&way);
}

static void pad_elements(struct advisor *advisor, const struct clash *clash, const char *array)
{
	const struct subject *subject = cell__subject(clash->low);
	const struct type *element = clash->low_step->type;
	advisor__add(
		advisor, "pad-element",
		"Threads work on neighbouring elements of %s. Give each %s a line of its own.%s",
		array,
		type__is_anonymous(element) ? "element"
					    : spell__type(advisor->namer->arena, element),
		element->kind == TYPE_SCALAR
			? " Or let each thread work in a local variable, and store the result once."
			: "");
	if (type__is_users(element))
		edits__align_type(advisor, subject, element);
	else
		edits__wrap_elements(advisor, subject, array_member(clash->low, clash->low_step),
				     element);
	edits__align_holders(advisor, clash->low->part, element);
	advisor__set_growth(advisor, element->size, ROUND_UP(element->size, advisor->spacing));
}

/* The fewest elements that fill whole lines. */
static uint64_t elements_per_block(uint64_t element_size, uint64_t spacing)
{
	return spacing / MIN(element_size & -element_size, spacing);
}

static const char *array_name(struct advisor *advisor, const struct subject *subject)
{
	const struct allocation *allocation = subject->region->allocation;
	if (subject->region->name || !allocation || !allocation->caller)
		return subject->region->name ?: "the array";
	return arena__printf(&advisor->namer->scratch, "the array from %s",
			     spell__short(advisor->namer->arena, allocation->caller->function));
}

void advise__elements(struct advisor *advisor, const struct clashes *clashes,
		      const struct clash *clash)
{
	const struct type *array = clash->low_step->owner;
	if (advisor__has_dealt_with(advisor, array->element->plain) ||
	    !advisor__first_time(advisor, array->plain))
		return;
	const struct member *member = array_member(clash->low, clash->low_step);
	const char *name = member ? member->name : array_name(advisor, cell__subject(clash->low));
	enum division division = find_division(advisor, clashes, array);
	uint64_t block = elements_per_block(array->element->size, advisor->spacing);
	if (division == DIVISION_SLOTS) {
		pad_elements(advisor, clash, name);
	} else if (clash->low_step > clash->low->part->path.steps.items &&
		   !clash->low_step[-1].member) {
		advisor__add(advisor, "block-loop",
			     "Threads work on neighbouring columns of %s, which share the lines of "
			     "every row. Give each thread whole rows instead, or swap the two "
			     "dimensions.",
			     name);
	} else if (division == DIVISION_BLOCKS) {
		advisor__add(
			advisor, "align-blocks",
			"The threads' parts of %s meet inside a line. Start each part at a "
			"multiple of %" PRIu64 " elements from an address aligned to %" PRIu32
			" bytes, or let each thread work on a private copy and write it back once.",
			name, block, advisor->spacing);
	} else {
		advisor__add(
			advisor, "block-loop",
			"Neighbouring elements of %s go to different threads. Deal them out in "
			"blocks instead: one range for each thread, or at least %" PRIu64
			" elements at a time. Nothing needs to grow.",
			name, block);
		edits__deal_in_blocks(advisor, clash->low->part->touch->use->code);
	}
}
