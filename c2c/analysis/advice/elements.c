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
enum partitioning {
	PARTITIONING_SLOTS,	  /* an element stands for a thread, a task or an event */
	PARTITIONING_LAST_INDEX,  /* so it does, in each of many short rows */
	PARTITIONING_QUEUE,	  /* one thread writes each element, and another then uses it */
	PARTITIONING_INTERLEAVED, /* a loop deals out neighbouring elements */
	PARTITIONING_BLOCKS,	  /* each thread has ranges, which meet inside a line */
};

/* The words for an array's indices, by whether it is column-major. */
static const struct index_words {
	const char *inner; /* the index of neighbouring elements */
	const char *outer;
	const char *run; /* of such elements */
	const char *across;
} index_words[] = {
	[false] = { "last", "first", "row", "column" },
	[true] = { "first", "last", "column", "row" },
};

/* What the fields of one array add up to. */
struct array_stats {
	size_t nr_elements; /* by their index, whatever row or block they are in */
	size_t nr_rows;
	size_t nr_lines;
	size_t nr_threads;
	size_t nr_writers;
	size_t nr_changes; /* of thread, from one field to the next on its line */
	/* Where in a line the thread could change, if it does so in the same place on each. */
	int64_t earliest_change;
	int64_t latest_change;
	size_t nr_fields;
	size_t nr_handed_on;
	bool migrates; /* several threads write an element in turn */
};

static const struct step *step_into(const struct used_field *used, const struct type *array)
{
	vec__for_each(step, &used->part->path.steps) {
		if (step->owner->plain == array->plain)
			return step;
	}
	return NULL;
}

static void count_change(struct array_stats *stats, const struct used_field *before,
			 const struct used_field *after)
{
	int64_t end = before->line_offset + (int64_t)before->part->path.size;
	stats->earliest_change = MAX(stats->earliest_change, end);
	stats->latest_change = MIN(stats->latest_change, after->line_offset);
	stats->nr_changes++;
}

/* Where the threads' ranges meet, counted from the start of a line; 0 unless it is always there. */
static uint64_t skew_of(const struct array_stats *stats)
{
	bool is_fixed = stats->nr_changes > 1 && stats->earliest_change == stats->latest_change;
	return is_fixed ? stats->earliest_change : 0;
}

static struct array_stats gather_stats(const struct clashes *clashes, const struct type *array)
{
	struct array_stats stats = { .latest_change = INT64_MAX };
	struct hashmap elements = { 0 };
	struct hashmap rows = { 0 };
	AUTO_IDSET threads = { 0 };
	AUTO_IDSET writers = { 0 };
	const struct used_field *previous = NULL;
	vec__for_each(used, &clashes->fields) {
		const struct step *step = step_into(used, array);
		if (!step)
			continue;
		hashmap__findnew(&elements, step->index, 0);
		hashmap__findnew(&rows, (uintptr_t)used->part->ref->region,
				 step->offset - step->index * step->type->size);
		vec__for_each(tid, &used->users)
			idset__add(&threads, *tid);
		vec__for_each(tid, &used->writers)
			idset__add(&writers, *tid);
		bool same_line = previous && previous->part->ref->line == used->part->ref->line;
		stats.nr_lines += !same_line;
		if (same_line && previous->users.items[0] != used->users.items[0])
			count_change(&stats, previous, used);
		stats.nr_fields++;
		stats.nr_handed_on += used->writers.len == 1 && used->users.len > 1;
		const struct field *field = used_field__field(used);
		stats.migrates |=
			used->writers.len > 1 || (type__is_users(array->element) &&
						  field->same_bytes && field->writers.len > 1);
		previous = used;
	}
	stats.nr_elements = elements.len;
	stats.nr_rows = rows.len;
	stats.nr_threads = threads.len;
	stats.nr_writers = writers.len;
	hashmap__exit(&elements);
	hashmap__exit(&rows);
	return stats;
}

static enum partitioning find_partitioning(const struct advisor *advisor,
					   const struct array_stats *stats,
					   const struct type *array)
{
	size_t nr_slots = MAX_SLOTS * stats->nr_threads;
	bool is_struct = type__is_users(array->element);
	if (stats->nr_elements <= nr_slots && stats->nr_rows > nr_slots && !is_struct)
		return PARTITIONING_LAST_INDEX;
	/* Elements of a line or more can only meet at their ends, however they are dealt out. */
	if (array->element->size >= advisor->namer->line_size ||
	    (is_struct && array->bounds.count && array->bounds.count <= FEW_STRUCTS))
		return PARTITIONING_SLOTS;
	/* If one thread does all the writing, the others can only be readers behind it. */
	if (stats->nr_elements > nr_slots && stats->nr_lines > FEW_LINES &&
	    (stats->nr_writers == 1 ||
	     (stats->nr_handed_on > stats->nr_fields / 2 && !(is_struct && stats->migrates))))
		return PARTITIONING_QUEUE;
	/* No loop can be dealt out anew where the threads come to the same elements in turn. */
	if (stats->migrates && (is_struct || stats->nr_lines <= FEW_LINES))
		return PARTITIONING_SLOTS;
	bool interleaved = stats->nr_changes > stats->nr_lines;
	if (stats->nr_lines <= FEW_LINES && (interleaved || stats->nr_elements <= nr_slots))
		return PARTITIONING_SLOTS;
	if (skew_of(stats))
		return PARTITIONING_BLOCKS;
	return interleaved || (advisor->finding->spread &&
			       stats->nr_fields < 2 * stats->nr_lines * MAX_SLOTS)
		       ? PARTITIONING_INTERLEAVED
		       : PARTITIONING_BLOCKS;
}

/* The array itself, and the member that it is if that is one of the user's. */
static struct plain_array describe_array(const struct used_field *used, const struct step *element)
{
	const struct step *first = used->part->path.steps.items;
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

static enum field_usage usage_of(struct advisor *advisor, const struct clash *clash)
{
	return advisor__find_usage(advisor, used_field__object(clash->low),
				   used_field__field(clash->low));
}

static void pad_elements(struct advisor *advisor, const struct clash *clash, const char *name)
{
	const struct hot_object *object = used_field__object(clash->low);
	const struct type *element = clash->low_step->type;
	struct plain_array array = describe_array(clash->low, clash->low_step);
	bool is_sum = element->kind == TYPE_SCALAR && usage_of(advisor, clash) == USAGE_COUNTER &&
		      !hot_object__editor(object)->remedies[REMEDY_SPREAD_ELEMENTS];
	advisor__add(
		advisor, "pad-element",
		"Threads work on neighbouring elements of %s. Give each %s a line of its own.%s",
		name,
		element->kind == TYPE_ARRAY ? index_words[type__rules(element)->is_column_major].run
					    : advisor__type_name(advisor, element, "element"),
		is_sum ? " Or let each thread work in a local variable, and store the result once."
		       : "");
	if (element->kind == TYPE_ARRAY)
		advisor__add_remedy(advisor, object, REMEDY_SPREAD_ROWS, element->element->size);
	else
		advisor__add_remedy(advisor, object,
				    type__is_users(element) ? REMEDY_SEPARATE_OBJECTS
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
			    used_field__count_owners(clash->low, clash->low_step + 1));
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
	advisor__add_remedy(advisor, used_field__object(clash->low), REMEDY_DEAL_IN_BLOCKS, 0);
}

/* Unless the loop is sure to be there, advises only if its schedule is found and can be changed. */
static bool deal_in_blocks(struct advisor *advisor, const struct clash *clash, const char *name,
			   bool is_sure)
{
	const struct hot_object *object = used_field__object(clash->low);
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

static void align_ranges(struct advisor *advisor, const struct array_stats *stats,
			 const struct clash *clash, const char *name)
{
	uint64_t skew = skew_of(stats);
	if (hot_object__editor(used_field__object(clash->low))->cannot_align) {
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
	struct change change = advisor__start_change(advisor, used_field__object(clash->low));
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
	const char *name =
		member ? member->name : array_name(advisor, used_field__object(clash->low));
	const struct index_words *words = &index_words[type__rules(array)->is_column_major];
	struct array_stats stats = gather_stats(clashes, array);
	/* No loop deals out locks, which threads take as the data leads them. */
	enum partitioning partitioning = usage_of(advisor, clash) == USAGE_LOCK
						 ? PARTITIONING_SLOTS
						 : find_partitioning(advisor, &stats, array);
	bool may_be_loop = stats.nr_elements > MAX_SLOTS * advisor->finding->threads.len;
	if (partitioning == PARTITIONING_LAST_INDEX)
		advisor__add(advisor, "swap-dimensions",
			     "The %s index of %s is the thread, so the threads share the line of "
			     "every %s. Make the thread the %s index, so that each has %ss of "
			     "its own.",
			     words->inner, name, words->run, words->outer, words->run);
	else if (partitioning == PARTITIONING_QUEUE)
		advisor__add(advisor, "batch-queue",
			     "The elements of %s pass from one thread to another, as in a queue, "
			     "and the reader is on the line that the writer is still filling. Hand "
			     "over at least %" PRIu64
			     " elements at a time. Padding them would only move more lines.",
			     name, block_length(advisor, clash));
	else if (partitioning == PARTITIONING_SLOTS &&
		 !(may_be_loop && deal_in_blocks(advisor, clash, name, false)))
		pad_elements(advisor, clash, name);
	else if (partitioning == PARTITIONING_BLOCKS)
		align_ranges(advisor, &stats, clash, name);
	else if (partitioning == PARTITIONING_INTERLEAVED && is_row(clash))
		advisor__add(advisor, "block-loop",
			     "Threads work on neighbouring %ss of %s, which share the lines of "
			     "every %s. Give each thread whole %ss instead, or swap the two "
			     "dimensions.",
			     words->across, name, words->run, words->run);
	else if (partitioning == PARTITIONING_INTERLEAVED)
		deal_in_blocks(advisor, clash, name, true);
}
