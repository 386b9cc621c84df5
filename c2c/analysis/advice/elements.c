#include "c2c/analysis/advice/elements.h"

#include <inttypes.h>

#include "c2c/analysis/advice/patches.h"
#include "c2c/analysis/advice/usage.h"

enum {
	/* A thread with no more elements than this has slots, not a share of some data. */
	MAX_SLOTS = 2,
	/* So few structs are worth padding however they are dealt out. */
	FEW_STRUCTS = 64,
	/* A loop goes through an array of many lines, so this few hold the slots of threads or
	 * events. */
	FEW_LINES = 4,
};

/* How the threads have divided an array, as far as its busiest lines show. */
enum division {
	DIVISION_SLOTS,	      /* an element stands for a thread, a task or an event */
	DIVISION_LAST_INDEX,  /* so it does, in each of many short rows */
	DIVISION_QUEUE,	      /* one thread writes each element, and another then uses it */
	DIVISION_INTERLEAVED, /* a loop deals out neighbouring elements */
	DIVISION_BLOCKS,      /* each thread has ranges, which meet inside a line */
};

/* The words for an array's indices, by whether it is column-major. */
static const struct order {
	const char *inner; /* the index of neighbouring elements */
	const char *outer;
	const char *run; /* of such elements */
	const char *across;
} orders[] = {
	[false] = { "last", "first", "row", "column" },
	[true] = { "first", "last", "column", "row" },
};

/* What the cells of one array add up to. */
struct census {
	size_t nr_elements; /* by their index, whatever row or block they are in */
	size_t nr_rows;
	size_t nr_lines;
	size_t nr_threads;
	size_t nr_changes; /* of thread, from one cell to the next on its line */
	/* Where in a line the thread could change, if it does so in the same place on each. */
	int64_t earliest_change;
	int64_t latest_change;
	size_t nr_cells;
	size_t nr_handed_on;
	bool migrates; /* several threads write an element in turn */
};

static const struct step *step_into(const struct cell *cell, const struct type *array)
{
	vec__for_each(step, &cell->part->path.steps) {
		if (step->owner->plain == array->plain)
			return step;
	}
	return NULL;
}

static void count_change(struct census *census, const struct cell *before, const struct cell *after)
{
	int64_t end = before->line_offset + (int64_t)before->part->path.size;
	census->earliest_change = MAX(census->earliest_change, end);
	census->latest_change = MIN(census->latest_change, after->line_offset);
	census->nr_changes++;
}

/* Where the threads' ranges meet, counted from the start of a line; 0 unless it is always there. */
static uint64_t skew_of(const struct census *census)
{
	bool is_fixed = census->nr_changes > 1 && census->earliest_change == census->latest_change;
	return is_fixed ? census->earliest_change : 0;
}

static struct census take_census(const struct clashes *clashes, const struct type *array)
{
	struct census census = { .latest_change = INT64_MAX };
	struct hashmap elements = { 0 };
	struct hashmap rows = { 0 };
	AUTO_IDSET threads = { 0 };
	const struct cell *previous = NULL;
	vec__for_each(cell, &clashes->cells) {
		const struct step *step = step_into(cell, array);
		if (!step)
			continue;
		hashmap__findnew(&elements, step->index, 0);
		hashmap__findnew(&rows, (uintptr_t)cell->part->ref->region,
				 step->offset - step->index * step->type->size);
		vec__for_each(tid, &cell->users)
			idset__add(&threads, *tid);
		bool same_line = previous && previous->part->ref->line == cell->part->ref->line;
		census.nr_lines += !same_line;
		if (same_line && previous->users.items[0] != cell->users.items[0])
			count_change(&census, previous, cell);
		census.nr_cells++;
		census.nr_handed_on += cell->writers.len == 1 && cell->users.len > 1;
		const struct field *field = cell__field(cell);
		census.migrates |=
			cell->writers.len > 1 || (type__is_users(array->element) &&
						  field->same_bytes && field->writers.len > 1);
		previous = cell;
	}
	census.nr_elements = elements.len;
	census.nr_rows = rows.len;
	census.nr_threads = threads.len;
	hashmap__exit(&elements);
	hashmap__exit(&rows);
	return census;
}

/* Whether one thread does all the writing, so that the others can only be readers behind it. */
static bool has_one_writer(const struct clashes *clashes, const struct type *array)
{
	AUTO_IDSET writers = { 0 };
	vec__for_each(cell, &clashes->cells) {
		if (step_into(cell, array))
			vec__for_each(tid, &cell->writers)
				idset__add(&writers, *tid);
	}
	return writers.len == 1;
}

static enum division find_division(const struct advisor *advisor, const struct clashes *clashes,
				   const struct type *array)
{
	struct census census = take_census(clashes, array);
	size_t nr_slots = MAX_SLOTS * census.nr_threads;
	bool is_struct = type__is_users(array->element);
	if (census.nr_elements <= nr_slots && census.nr_rows > nr_slots && !is_struct)
		return DIVISION_LAST_INDEX;
	/* Elements of a line or more can only meet at their ends, however they are dealt out. */
	if (array->element->size >= advisor->namer->line_size ||
	    (is_struct && array->bounds.count && array->bounds.count <= FEW_STRUCTS))
		return DIVISION_SLOTS;
	if (census.nr_elements > nr_slots && census.nr_lines > FEW_LINES &&
	    (has_one_writer(clashes, array) ||
	     (census.nr_handed_on > census.nr_cells / 2 && !(is_struct && census.migrates))))
		return DIVISION_QUEUE;
	/* No loop can be dealt out anew where the threads come to the same elements in turn. */
	if (census.migrates && (is_struct || census.nr_lines <= FEW_LINES))
		return DIVISION_SLOTS;
	bool interleaved = census.nr_changes > census.nr_lines;
	if (census.nr_lines <= FEW_LINES && (interleaved || census.nr_elements <= nr_slots))
		return DIVISION_SLOTS;
	if (skew_of(&census))
		return DIVISION_BLOCKS;
	return interleaved || (advisor->finding->spread &&
			       census.nr_cells < 2 * census.nr_lines * MAX_SLOTS)
		       ? DIVISION_INTERLEAVED
		       : DIVISION_BLOCKS;
}

/* The array itself, and the member that it is if that is one of the user's. */
static struct plain_array describe_array(const struct cell *cell, const struct step *element)
{
	const struct step *first = cell->part->path.steps.items;
	struct field_path way = { .steps = { (struct step *)first, element - first } };
	struct plain_array array = { .type = element->owner,
				     .member = field_path__own_member(&way) };
	for (const struct step *step = first; step < element; step++) {
		if (step->member == array.member)
			array.owner = step->owner;
	}
	return array;
}

/* Elements that are whole lines meet only because their block does not start on one. */
static bool is_merely_misaligned(const struct advisor *advisor, const struct clash *clash)
{
	const struct ref_part *part = clash->low->part;
	return clash->low_step == part->path.steps.items && !part->ref->placement->offset &&
	       part->ref->region->found.vaddr % advisor->namer->line_size;
}

static enum usage usage_of(struct advisor *advisor, const struct clash *clash)
{
	return advisor__find_usage(advisor, cell__object(clash->low), cell__field(clash->low));
}

static void pad_elements(struct advisor *advisor, const struct clash *clash, const char *name)
{
	const struct hot_object *object = cell__object(clash->low);
	const struct type *element = clash->low_step->type;
	struct plain_array array = describe_array(clash->low, clash->low_step);
	bool is_sum = element->kind == TYPE_SCALAR && usage_of(advisor, clash) == USAGE_COUNTER &&
		      !hot_object__editor(object)->remedies[REMEDY_SPREAD_ELEMENTS];
	advisor__add(
		advisor, "pad-element",
		"Threads work on neighbouring elements of %s. Give each %s a line of its own.%s",
		name,
		element->kind == TYPE_ARRAY ? orders[type__rules(element)->is_column_major].run
					    : advisor__type_name(advisor, element, "element"),
		is_sum ? " Or let each thread work in a local variable, and store the result once."
		       : "");
	if (element->kind == TYPE_ARRAY)
		advisor__add_remedy(advisor, object, REMEDY_SPREAD_ROWS, element->element->size);
	else
		advisor__add_remedy(advisor, object,
				    type__is_users(element) ? REMEDY_PART_OBJECTS
							    : REMEDY_SPREAD_ELEMENTS,
				    element->size);
	struct change change = advisor__start_change(advisor, object);
	uint64_t size = 0;
	if (type__is_users(element))
		size = change__pad_type(&change, element).size;
	else if (change__can(&change, spread_elements))
		size = hot_object__editor(object)->spread_elements(&change, &array);
	advisor__finish_change(advisor, &change,
			       type__is_users(element) ? "the type"
						       : "a struct that holds one element");
	if (type__is_users(element))
		advisor__first_time(advisor, element->plain);
	advisor__set_growth(advisor, element->size,
			    size ?: ROUND_UP(element->size, advisor->spacing),
			    cell__count_owners(clash->low, clash->low_step + 1));
	if (element->size % advisor->namer->line_size == 0 && is_merely_misaligned(advisor, clash))
		advisor__list_blocks(advisor, object);
}

/* The fewest elements that fill whole lines. */
static uint64_t elements_per_block(uint64_t element_size, uint64_t spacing)
{
	return spacing / MIN(element_size & -element_size, spacing);
}

static const char *array_name(struct advisor *advisor, const struct hot_object *object)
{
	const struct allocation_site *allocation = object->region->allocation;
	const char *name =
		object->region->found.kind == OBJECT_MAPPING ? NULL : object->reported->name;
	if (name || !allocation || !allocation->caller)
		return name ?: "the array";
	return arena__printf(&advisor->namer->scratch, "the array from %s",
			     spell__short(advisor->namer->arena, allocation->caller->function));
}

static uint64_t block_length(const struct advisor *advisor, const struct clash *clash)
{
	return elements_per_block(clash->low_step->type->size, advisor->spacing);
}

static void add_block_loop(struct advisor *advisor, const struct clash *clash, const char *name)
{
	advisor__add(advisor, "block-loop",
		     "Neighbouring elements of %s go to different threads. Deal them out in "
		     "blocks instead: one range for each thread, or at least %" PRIu64
		     " elements at a time, starting on a line. Nothing needs to grow.",
		     name, block_length(advisor, clash));
	advisor__add_remedy(advisor, cell__object(clash->low), REMEDY_DEAL_IN_BLOCKS, 0);
}

/* Unless the loop is sure to be there, advises only if its schedule is found and can be changed. */
static bool deal_in_blocks(struct advisor *advisor, const struct clash *clash, const char *name,
			   bool is_sure)
{
	const struct hot_object *object = cell__object(clash->low);
	struct change change = advisor__start_change(advisor, object);
	if (change__can(&change, deal_in_blocks))
		hot_object__editor(object)->deal_in_blocks(&change,
							   clash->low->part->ref->use->code);
	if (change.refusal && !is_sure) {
		change__exit(&change);
		return false;
	}
	add_block_loop(advisor, clash, name);
	advisor__finish_change(advisor, &change, NULL);
	return true;
}

static void align_ranges(struct advisor *advisor, const struct clashes *clashes,
			 const struct clash *clash, const char *name)
{
	struct census census = take_census(clashes, clash->low_step->owner);
	uint64_t skew = skew_of(&census);
	if (hot_object__editor(cell__object(clash->low))->cannot_align) {
		advisor__add(advisor, "align-blocks",
			     "The threads' parts of %s meet inside a line. Leave %" PRIu64
			     " unused elements between them, or let each thread work on a private "
			     "copy and write it back once.",
			     name, block_length(advisor, clash));
		return;
	}
	if (skew)
		advisor__add(advisor, "align-blocks",
			     "The threads' parts of %s always meet %" PRIu64
			     " bytes into a line, so it is their common start that is off. Make "
			     "the data start at an address that is a multiple of %" PRIu32
			     ". Nothing needs to grow.",
			     name, skew, advisor->spacing);
	else
		advisor__add(
			advisor, "align-blocks",
			"The threads' parts of %s meet inside a line. Start each part at a "
			"multiple of %" PRIu64 " elements from an address aligned to %" PRIu32
			" bytes, or let each thread work on a private copy and write it back once.",
			name, block_length(advisor, clash), advisor->spacing);
	if (!skew ||
	    skew != clash->low->part->ref->region->found.vaddr % advisor->namer->line_size ||
	    !is_merely_misaligned(advisor, clash))
		return;
	struct change change = advisor__start_change(advisor, cell__object(clash->low));
	const struct editor *editor = hot_object__editor(change.object);
	if (change.object->region->name && change__can(&change, align_variable))
		editor->align_variable(&change);
	else if (change__can(&change, align_blocks))
		editor->align_blocks(&change);
	advisor__list_blocks(advisor, change.object);
	advisor__finish_change(advisor, &change, NULL);
}

static bool is_row(const struct clash *clash)
{
	return clash->low_step > clash->low->part->path.steps.items && !clash->low_step[-1].member;
}

void advise__elements(struct advisor *advisor, const struct clashes *clashes,
		      const struct clash *clash)
{
	const struct type *array = clash->low_step->owner;
	if (advisor__has_dealt_with(advisor, array->element->plain) ||
	    !advisor__first_time(advisor, array->plain))
		return;
	const struct member *member = describe_array(clash->low, clash->low_step).member;
	const char *name = member ? member->name : array_name(advisor, cell__object(clash->low));
	const struct order *order = &orders[type__rules(array)->is_column_major];
	/* No loop deals out locks, which threads take as the data leads them. */
	enum division division = usage_of(advisor, clash) == USAGE_LOCK
					 ? DIVISION_SLOTS
					 : find_division(advisor, clashes, array);
	bool may_be_loop =
		take_census(clashes, array).nr_elements > MAX_SLOTS * advisor->finding->threads.len;
	if (division == DIVISION_LAST_INDEX)
		advisor__add(advisor, "swap-dimensions",
			     "The %s index of %s is the thread, so the threads share the line of "
			     "every %s. Make the thread the %s index, so that each has %ss of "
			     "its own.",
			     order->inner, name, order->run, order->outer, order->run);
	else if (division == DIVISION_QUEUE)
		advisor__add(advisor, "batch-queue",
			     "The elements of %s pass from one thread to another, as in a queue, "
			     "and the reader is on the line that the writer is still filling. Hand "
			     "over at least %" PRIu64
			     " elements at a time. Padding them would only move more lines.",
			     name, block_length(advisor, clash));
	else if (division == DIVISION_SLOTS &&
		 !(may_be_loop && deal_in_blocks(advisor, clash, name, false)))
		pad_elements(advisor, clash, name);
	else if (division == DIVISION_BLOCKS)
		align_ranges(advisor, clashes, clash, name);
	else if (division == DIVISION_INTERLEAVED && is_row(clash))
		advisor__add(advisor, "block-loop",
			     "Threads work on neighbouring %ss of %s, which share the lines of "
			     "every %s. Give each thread whole %ss instead, or swap the two "
			     "dimensions.",
			     order->across, name, order->run, order->run);
	else if (division == DIVISION_INTERLEAVED)
		deal_in_blocks(advisor, clash, name, true);
}
