/*
 * The smallest change of layout that keeps each clashing pair on different lines. It goes where the
 * ways to the two fields part: at a member of a struct, at the elements of an array, or at the
 * variables or blocks themselves. Alignment does the work rather than padding, because only
 * alignment holds wherever the object is put.
 */
#include <inttypes.h>

#include "c2c/analysis/advice/clashes.h"
#include "c2c/analysis/advice/edits.h"

enum {
	MAX_PIECES_OF_ADVICE = 4,
	/* Beyond this many boundaries in a struct, sorting its fields is the better change. */
	MAX_BOUNDARIES = 2,
	/* A thread with no more elements than this has slots, not a share of some data. */
	MAX_SLOTS = 2,
	/* An index beyond this is not a thread's number. */
	MAX_SLOT_INDEX = 1024,
	/* So few structs are worth padding however they are dealt out. */
	FEW_STRUCTS = 64,
	MAX_EXPLAINED = 256,
};

struct names {
	VEC(const char *) all;
};

static const char *name_of(struct advisor *advisor, const struct cell *cell)
{
	return advisor__field_name(advisor, cell__subject(cell)->object, cell__field(cell));
}

/* A cell's name within the struct that `step` leads out of. */
static const char *name_in(struct advisor *advisor, const struct cell *cell,
			   const struct step *step)
{
	struct field_path rest = cell->part->path;
	size_t skipped = step - rest.steps.items;
	rest.steps.items += skipped;
	rest.steps.len -= skipped;
	AUTO_BUFFER text = { 0 };
	field_path__put(&rest, 0, &text);
	return text.len ? arena__strdup(&advisor->namer->scratch, buffer__text(&text))
			: name_of(advisor, cell);
}

static const char *type_name(struct advisor *advisor, const struct type *type)
{
	return namer__type_name(advisor->namer, type);
}

static bool is_anonymous(const struct type *type)
{
	return strstr(type->name, "{...}");
}

static const char *join(struct advisor *advisor, struct names *names)
{
	const char *text = advisor__join(advisor, names->all.items, names->all.len);
	vec__exit(&names->all);
	return text;
}

static void set_growth(struct advisor *advisor, uint64_t before, uint64_t after)
{
	if (after <= before)
		return;
	vec__last(&advisor->advice)->size_before = before;
	vec__last(&advisor->advice)->size_after = after;
}

static bool parts_in(const struct clash *clash, enum clash_kind kind, const struct type *owner)
{
	return clash->kind == kind && clash->low_step->owner->plain == owner->plain;
}

/* Marks the fewest members that must start a line for every clash in `owner` to span one. */
static size_t choose_boundaries(const struct clashes *clashes, const struct type *owner,
				bool *starts)
{
	const struct member *members = owner->members.items;
	AUTO_FREE size_t *nearest = xcalloc(owner->members.len, sizeof(*nearest));
	vec__for_each(clash, &clashes->all) {
		if (!parts_in(clash, CLASH_MEMBERS, owner))
			continue;
		size_t high = clash->high_step->member - members;
		nearest[high] = MAX(nearest[high], (size_t)(clash->low_step->member - members) + 1);
	}
	size_t count = 0;
	for (size_t i = 0, group = 0; i < owner->members.len; i++) {
		starts[i] = nearest[i] > group;
		if (starts[i]) {
			group = i;
			count++;
		}
	}
	return count;
}

/* In Rust it is the member's type that is aligned, so every member of that type grows. */
static bool is_padded(const struct type *owner, const bool *starts, const struct member *member)
{
	for (size_t i = 0; owner->language == LANGUAGE_RUST && i < owner->members.len; i++) {
		const struct member *aligned = &owner->members.items[i];
		if (starts[i] &&
		    (aligned == member ||
		     (type__is_users(member->type) && aligned->type->plain == member->type->plain)))
			return true;
	}
	return false;
}

static uint64_t size_with_boundaries(const struct type *owner, const bool *starts, uint64_t spacing)
{
	uint64_t end = 0;
	uint64_t old_end = 0;
	for (size_t i = 0; i < owner->members.len; i++) {
		const struct member *member = &owner->members.items[i];
		bool padded = is_padded(owner, starts, member);
		uint64_t offset = member->offset + (end - old_end);
		if (starts[i] || padded)
			offset = ROUND_UP(end, MAX(spacing, member->align));
		else if (end != old_end && !member->bit_field)
			offset = ROUND_UP(end, member->align);
		end = offset + (padded ? ROUND_UP(member->size, spacing) : member->size);
		old_end = member->offset + member->size;
	}
	return ROUND_UP(end, MAX(spacing, owner->align));
}

static const char *member_name(struct advisor *advisor, const struct member *member)
{
	return member->name ?: type_name(advisor, member->type);
}

/* The user's value inside a library's wrapping, such as what a shared pointer owns; or NULL. */
static const struct type *users_value(const struct cell *cell, const struct step *from)
{
	for (const struct step *step = from; step <= vec__last(&cell->part->path.steps); step++) {
		if (type__is_users(step->type))
			return step->type;
	}
	return NULL;
}

static void separate_from_library(struct advisor *advisor, const struct clash *clash)
{
	const struct subject *subject = cell__subject(clash->high);
	const struct type *value = users_value(clash->high, clash->high_step);
	const char *low = name_of(advisor, clash->low);
	const char *high = name_of(advisor, clash->high);
	const char *owner = type_name(advisor, clash->low_step->owner);
	if (!value) {
		advisor__add(advisor, "separate-fields",
			     "%s and %s are parts of one %s, whose layout is the library's. Keep "
			     "them in "
			     "separate objects, each aligned to %" PRIu32 " bytes.",
			     low, high, owner, advisor->spacing);
		return;
	}
	advisor__add(advisor, "align-type", "Align %s, so that %s no longer shares a line with %s.",
		     type_name(advisor, value), high, low);
	edits__align_type(advisor, subject, value);
	set_growth(advisor, value->size, ROUND_UP(value->size, advisor->spacing));
}

static bool is_written(const struct clashes *clashes, const struct member *member)
{
	vec__for_each(clash, &clashes->all) {
		if (clash->kind == CLASH_MEMBERS &&
		    ((clash->low_step->member == member && clash->low->writers.len) ||
		     (clash->high_step->member == member && clash->high->writers.len)))
			return true;
	}
	return false;
}

static void explain_members(struct advisor *advisor, const struct clashes *clashes,
			    const struct type *owner, const char *moved, size_t nr_boundaries)
{
	struct names read = { 0 };
	struct names written = { 0 };
	for (size_t i = 0; i < MIN(clashes->all.len, MAX_EXPLAINED); i++) {
		const struct clash *clash = &clashes->all.items[i];
		if (!parts_in(clash, CLASH_MEMBERS, owner))
			continue;
		struct names *low = is_written(clashes, clash->low_step->member) ? &written : &read;
		struct names *high =
			is_written(clashes, clash->high_step->member) ? &written : &read;
		vec__push(&low->all, name_in(advisor, clash->low, clash->low_step));
		vec__push(&high->all, name_in(advisor, clash->high, clash->high_step));
	}
	const char *change =
		arena__printf(&advisor->namer->scratch, "In %s, start %s%s on a new line.",
			      is_anonymous(owner) ? "their struct" : type_name(advisor, owner),
			      nr_boundaries > 1 ? "each of " : "", moved);
	const char *remark = "";
	if (nr_boundaries > MAX_BOUNDARIES)
		remark = " It grows less if you first group its fields by the thread that writes "
			 "them, "
			 "and align only the first of each group.";
	bool read_mostly = read.all.len;
	const char *readers = join(advisor, &read);
	const char *writers = join(advisor, &written);
	if (read_mostly)
		advisor__add(advisor, "separate-read-mostly",
			     "Keep what is only read (%s) away from what is written (%s). %s%s",
			     readers, writers, change, remark);
	else
		advisor__add(advisor, "align-field", "Different threads write %s. %s%s", writers,
			     change, remark);
}

static void separate_members(struct advisor *advisor, const struct clashes *clashes,
			     const struct clash *clash)
{
	const struct type *owner = clash->low_step->owner;
	const struct subject *subject = cell__subject(clash->high);
	if (!advisor__first_time(advisor, owner->plain))
		return;
	if (owner->library) {
		separate_from_library(advisor, clash);
		return;
	}
	AUTO_FREE bool *starts = xcalloc(owner->members.len, sizeof(*starts));
	size_t nr_boundaries = choose_boundaries(clashes, owner, starts);
	struct names moved = { 0 };
	for (size_t i = 0; i < owner->members.len; i++) {
		if (starts[i])
			vec__push(&moved.all, member_name(advisor, &owner->members.items[i]));
	}
	explain_members(advisor, clashes, owner, join(advisor, &moved), nr_boundaries);
	for (size_t i = 0; i < owner->members.len; i++) {
		if (starts[i])
			edits__align_member(advisor, subject, &owner->members.items[i]);
	}
	edits__align_allocation(advisor, subject, false);
	set_growth(advisor, owner->size, size_with_boundaries(owner, starts, advisor->spacing));
}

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
	advisor__add(advisor, "pad-element",
		     "Threads work on neighbouring elements of %s. Give each %s a line of its own.",
		     array, is_anonymous(element) ? "element" : type_name(advisor, element));
	if (type__is_users(element))
		edits__align_type(advisor, subject, element);
	else
		edits__wrap_elements(advisor, subject, array_member(clash->low, clash->low_step),
				     element);
	edits__align_allocation(advisor, subject, false);
	set_growth(advisor, element->size, ROUND_UP(element->size, advisor->spacing));
}

/* The fewest elements that fill whole lines. */
static uint64_t elements_per_block(uint64_t element_size, uint64_t spacing)
{
	return spacing / MIN(element_size & -element_size, spacing);
}

static bool was_aligned(const struct advisor *advisor, const struct type *type)
{
	vec__for_each(thing, &advisor->dealt_with) {
		if (*thing == type->plain)
			return true;
	}
	return false;
}

static const char *array_name(struct advisor *advisor, const struct subject *subject)
{
	const struct allocation *allocation = subject->region->allocation;
	if (subject->region->name || !allocation || !allocation->caller)
		return subject->region->name ?: "the array";
	return arena__printf(&advisor->namer->scratch, "the array from %s",
			     namer__short_name(advisor->namer, allocation->caller->function));
}

static void separate_elements(struct advisor *advisor, const struct clashes *clashes,
			      const struct clash *clash)
{
	const struct type *array = clash->low_step->owner;
	if (was_aligned(advisor, array->element) || !advisor__first_time(advisor, array->plain))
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
			     "every row. "
			     "Give each thread whole rows instead, or swap the two dimensions.",
			     name);
	} else if (division == DIVISION_BLOCKS) {
		advisor__add(
			advisor, "align-blocks",
			"The threads' parts of %s meet inside a line. Start each part at a "
			"multiple "
			"of %" PRIu64 " elements from an address aligned to %" PRIu32
			" bytes, or let each thread work on a private copy and write it back once.",
			name, block, advisor->spacing);
	} else {
		advisor__add(
			advisor, "block-loop",
			"Neighbouring elements of %s go to different threads. Deal them out in "
			"blocks instead: one range for each thread, or at least %" PRIu64
			" elements at a time. Nothing needs to grow.",
			name, block);
		const struct code_location *code = clash->low->part->touch->use->code;
		if (!edits__schedule_blocks(advisor, code) && code->own->file)
			advisor__edit(
				advisor,
				(struct edit){ code->own->file, code->own->line, NULL,
					       "Change the index used here, from i * threads + "
					       "thread to thread * (count / threads) + i." });
	}
}

static void align_instance(struct advisor *advisor, const struct subject *subject)
{
	const struct type *type = subject->placement ? subject->placement->type : NULL;
	const struct block_payload *block = subject->region->found.block;
	bool by_malloc = block &&
			 (block->call == ALLOCATOR_MALLOC || block->call == ALLOCATOR_CALLOC) &&
			 subject__language(subject) != LANGUAGE_RUST;
	if (subject->region->name && subject__is_whole(subject)) {
		edits__align_variable(advisor, subject);
	} else if (type && type__is_users(type) && !(by_malloc && subject__is_whole(subject))) {
		edits__align_type(advisor, subject, type);
		edits__align_allocation(advisor, subject, false);
	} else {
		edits__align_allocation(advisor, subject, true);
	}
}

static const char *instance_name(struct advisor *advisor, const struct subject *subject)
{
	const struct allocation *allocation = subject->region->allocation;
	const char *what =
		subject->placement ? type_name(advisor, subject->placement->type) : "block";
	if (subject->region->name && subject__is_whole(subject))
		return subject->region->name;
	if (allocation && allocation->caller && subject__is_whole(subject))
		return arena__printf(
			&advisor->namer->scratch, "the %s from %s", what,
			namer__short_name(advisor->namer, allocation->caller->function));
	return arena__printf(&advisor->namer->scratch, "the %s", what);
}

static void separate_instances(struct advisor *advisor, const struct clashes *clashes)
{
	AUTO_VEC(const struct subject *) subjects = { 0 };
	struct names names = { 0 };
	vec__for_each(subject, &advisor->survey->subjects) {
		bool clashing = false;
		vec__for_each(clash, &clashes->all)
			clashing |= clash->kind == CLASH_INSTANCES &&
				    (cell__subject(clash->low) == *subject ||
				     cell__subject(clash->high) == *subject);
		if (clashing && subjects.len < 2 * (size_t)MAX_PIECES_OF_ADVICE) {
			vec__push(&subjects, *subject);
			vec__push(&names.all, instance_name(advisor, *subject));
		}
	}
	const char *joined = join(advisor, &names);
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
	set_growth(advisor, before, after);
}

static void separate_bytes(struct advisor *advisor, const struct clash *clash)
{
	const char *what = "the data that different threads use";
	if (clash)
		what = arena__printf(&advisor->namer->scratch, "%s and %s",
				     name_of(advisor, clash->low), name_of(advisor, clash->high));
	if (advisor->finding->spread)
		advisor__add(advisor, "block-loop",
			     "Neighbouring data goes to different threads. Deal it out in blocks "
			     "instead: "
			     "one range for each thread, or at least %" PRIu32 " bytes at a time.",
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
			separate_members(advisor, &clashes, clash);
	}
	vec__for_each(clash, &clashes.all) {
		if (clash->kind == CLASH_ELEMENTS && advisor->advice.len < MAX_PIECES_OF_ADVICE)
			separate_elements(advisor, &clashes, clash);
	}
	separate_instances(advisor, &clashes);
	const struct clash *untyped = find_untyped(&clashes);
	if (untyped || !advisor->advice.len)
		separate_bytes(advisor, untyped);
	clashes__exit(&clashes);
}
