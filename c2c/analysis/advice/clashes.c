#include "c2c/analysis/advice/clashes.h"

#include "c2c/analysis/advice/usage.h"

enum {
	/* How many of the fields that follow on its line each is compared with. */
	MAX_NEIGHBOURS = 32
};

static void add_tasks(struct idset *tasks, const struct use *use)
{
	if (!use->goroutines.len)
		idset__add(tasks, task_of(use->thread, 0));
	vec__for_each(goroutine, &use->goroutines)
		idset__add(tasks, task_of(use->thread, *goroutine));
}

static void gather_fields(struct clashes *clashes, const struct hot_object *object,
			  struct hashmap *known)
{
	vec__for_each(part, &object->parts) {
		const struct data_ref *ref = part->ref;
		uint64_t offset = part->path.offset +
				  (ref->placement ? ref->placement->offset : object->offset);
		int64_t line_offset = (int64_t)(offset - ref->offset + ref->use->offset);
		union hash_value *index = hashmap__findnew(
			known, hash__pair((uintptr_t)ref->line, (uintptr_t)ref->region),
			hash__pair(offset, part->path.size));
		if (!index->number) {
			vec__push(&clashes->fields,
				  (struct used_field){ .part = part,
						       .offset = offset,
						       .line_offset = line_offset });
			index->number = clashes->fields.len;
		}
		struct used_field *used = &clashes->fields.items[index->number - 1];
		add_tasks(&used->users, ref->use);
		if (ref->use->flags & ACCESS_WRITE)
			add_tasks(&used->writers, ref->use);
		used->same_bytes |= ref->use->same_bytes;
		used->used_by_program |= !ref->use->code->in_allocator;
		used->share += ref->use->share;
	}
}

static int compare_fields(const void *left, const void *right)
{
	const struct used_field *a = left;
	const struct used_field *b = right;
	if (a->part->ref->line != b->part->ref->line)
		return COMPARE(a->part->ref->line, b->part->ref->line);
	if (a->line_offset != b->line_offset)
		return COMPARE(a->line_offset, b->line_offset);
	return COMPARE(a->part->ref, b->part->ref);
}

bool threads__include(const struct idset *all, const struct idset *some)
{
	vec__for_each(id, some) {
		if (!idset__contains(all, *id))
			return false;
	}
	return true;
}

static struct ids writers_of(const struct used_field *used)
{
	return (struct ids){ used->writers.items, used->writers.len };
}

bool threads__disturb(const struct idset *writers, const struct idset *users)
{
	return writers->len && users->len &&
	       (writers->len > 1 || users->len > 1 || writers->items[0] != users->items[0]);
}

static bool disturbs(const struct used_field *written, const struct used_field *used)
{
	return threads__disturb(&written->writers, &used->users);
}

/* Whoever writes the data also takes the lock. */
static bool seems_to_guard(struct advisor *advisor, const struct used_field *lock,
			   const struct used_field *data)
{
	return lock->same_bytes && data->writers.len &&
	       threads__include(&lock->writers, &data->users) &&
	       advisor__find_usage(advisor, used_field__object(lock), used_field__field(lock)) ==
		       USAGE_LOCK;
}

/* Of many elements each is seen only a few times, so what holds for all of them counts too. */
static bool are_passed_on_together(const struct clash *clash)
{
	const struct field *a = used_field__field(clash->low);
	const struct field *b = used_field__field(clash->high);
	return clash->kind == CLASH_MEMBERS && a->same_bytes && b->same_bytes &&
	       ids__overlap(a->writers, b->writers);
}

/* Fields that move from core to core together gain nothing from lines of their own. */
static bool belong_together(struct advisor *advisor, const struct clash *clash)
{
	const struct used_field *a = clash->low;
	const struct used_field *b = clash->high;
	if (a->same_bytes && b->same_bytes && ids__overlap(writers_of(a), writers_of(b)))
		return true;
	if (clash->kind == CLASH_ELEMENTS)
		return false;
	if (are_passed_on_together(clash))
		return true;
	if (seems_to_guard(advisor, a, b) || seems_to_guard(advisor, b, a))
		return true;
	/* One task's fields, which different threads of a pool have worked on in turn. */
	return clash->kind == CLASH_MEMBERS && !a->same_bytes && !b->same_bytes &&
	       a->writers.len > 1 && b->writers.len > 1 && threads__include(&a->users, &b->users) &&
	       threads__include(&b->users, &a->users);
}

static void find_divergence(struct clash *clash)
{
	const struct ref_part *low = clash->low->part;
	const struct ref_part *high = clash->high->part;
	clash->kind = CLASH_BYTES;
	if (low->ref->region != high->ref->region ||
	    (low->typed && high->typed && low->ref->placement != high->ref->placement)) {
		clash->kind = CLASH_INSTANCES;
		return;
	}
	for (size_t i = 0; i < MIN(low->path.steps.len, high->path.steps.len); i++) {
		const struct step *a = &low->path.steps.items[i];
		const struct step *b = &high->path.steps.items[i];
		if (a->member == b->member && a->index == b->index)
			continue;
		if (a->owner->kind != TYPE_UNION)
			clash->kind = a->member ? CLASH_MEMBERS : CLASH_ELEMENTS;
		clash->low_step = a;
		clash->high_step = b;
		return;
	}
}

static int compare_clashes(const void *left, const void *right)
{
	const struct clash *a = left;
	const struct clash *b = right;
	double cost_a = a->low->share + a->high->share;
	double cost_b = b->low->share + b->high->share;
	if (cost_a != cost_b)
		return COMPARE(cost_b, cost_a);
	return a->low != b->low ? COMPARE(a->low, b->low) : COMPARE(a->high, b->high);
}

/* A block lies over another region only in a different lifetime, which makes them no neighbours. */
static bool is_displaced_by(const struct data_ref *ref, const struct data_ref *other)
{
	const struct data_object *block = &other->region->found;
	return ref->region != other->region && data_object__is_heap_block(block) &&
	       data_object__holds(block, ref->use->vaddr);
}

static bool coexist(const struct used_field *a, const struct used_field *b)
{
	return !is_displaced_by(a->part->ref, b->part->ref) &&
	       !is_displaced_by(b->part->ref, a->part->ref);
}

static void pair_with_neighbours(struct advisor *advisor, struct clashes *clashes, size_t index)
{
	const struct used_field *low = &clashes->fields.items[index];
	for (size_t i = index + 1; i < MIN(clashes->fields.len, index + 1 + MAX_NEIGHBOURS); i++) {
		const struct used_field *high = &clashes->fields.items[i];
		if (high->part->ref->line != low->part->ref->line)
			break;
		if (high->line_offset - low->line_offset < (int64_t)low->part->path.size ||
		    !(disturbs(low, high) || disturbs(high, low)) || !coexist(low, high))
			continue;
		struct clash clash = { .low = low, .high = high };
		find_divergence(&clash);
		if (!belong_together(advisor, &clash))
			vec__push(&clashes->all, clash);
	}
}

static bool is_programs_own(const struct clash *clash)
{
	return clash->low->used_by_program && clash->high->used_by_program;
}

/* An allocator's header is no neighbour to move away from, unless it is the main cause. */
static void leave_out_allocator(struct clashes *clashes)
{
	if (!clashes->all.len || !is_programs_own(clashes->all.items))
		return;
	size_t kept = 0;
	vec__for_each(clash, &clashes->all) {
		if (is_programs_own(clash))
			clashes->all.items[kept++] = *clash;
	}
	clashes->all.len = kept;
}

void clashes__init(struct clashes *clashes, struct advisor *advisor)
{
	*clashes = (struct clashes){ 0 };
	struct hashmap known = { 0 };
	vec__for_each(object, &advisor->attribution->objects)
		gather_fields(clashes, *object, &known);
	hashmap__exit(&known);
	vec__sort(&clashes->fields, compare_fields);
	for (size_t i = 0; i < clashes->fields.len; i++)
		pair_with_neighbours(advisor, clashes, i);
	vec__sort(&clashes->all, compare_clashes);
	leave_out_allocator(clashes);
}

void clashes__exit(struct clashes *clashes)
{
	vec__for_each(used, &clashes->fields) {
		idset__exit(&used->writers);
		idset__exit(&used->users);
	}
	vec__exit(&clashes->fields);
	vec__exit(&clashes->all);
}

uint64_t used_field__count_owners(const struct used_field *used, const struct step *step)
{
	const struct placement *placement = used->part->ref->placement;
	uint64_t count = used_field__object(used)->nr_instances;
	for (const struct step *outer = used->part->path.steps.items; outer < step; outer++) {
		bool fills_block =
			outer->owner == placement->type && used->part->ref->region->found.size;
		if (!outer->member)
			count *= outer->owner->bounds.count
					 ?: fills_block ? placement->size / outer->type->size
							: 0;
	}
	return count;
}
