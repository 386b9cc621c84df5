#include "c2c/analysis/advice/interference.h"

enum {
	MAX_INSTANCES = 8,
	MAX_LINES = 256,
};

/* How one member of one instance is used. */
struct member_use {
	struct idset writers;
	struct idset users;
	bool on_contended_line;
	bool clashes;
};

/* One struct in memory, known by one of its fields. */
struct instance {
	const struct used_field *used;
	uint64_t start; /* in its region */
};

struct interference_search {
	struct advisor *advisor;
	const struct type *owner;
	struct layout_problem problem;
	struct member_span *spans;
	struct hashmap known; /* interferences, by their two members */
};

static void add_interference(struct interference_search *search, size_t writer, size_t victim,
			     uint32_t block_size)
{
	if (writer != victim && !hashmap__findnew(&search->known, writer, victim)->number++)
		vec__push(&search->problem.interferences,
			  (struct interference){ writer, victim, block_size });
}

static size_t index_of(const struct step *step)
{
	return step->member - step->owner->members.items;
}

static struct instance instance_around(const struct used_field *used, const struct step *step)
{
	uint64_t path_start = used->offset - used->part->path.offset;
	return (struct instance){ used, path_start + step->offset - step->member->offset };
}

static void widen(struct member_span *span, uint64_t start, uint64_t end)
{
	span->start = span->end ? MIN(span->start, start) : start;
	span->end = MAX(span->end, end);
}

static bool is_contended(const struct advisor *advisor, const struct line *line)
{
	vec__for_each(contended, &advisor->finding->lines) {
		if (contended->line == line)
			return contended->uses.len;
	}
	return false;
}

/* `origin` is where the struct starts, counted from the start of the line. */
static void replay_line(struct interference_search *search, const struct line *line, int64_t origin,
			struct member_use *uses)
{
	int64_t line_size = search->advisor->namer->line_size;
	bool contended = is_contended(search->advisor, line);
	vec__for_each(member, &search->owner->members) {
		size_t index = member - search->owner->members.items;
		int64_t start = origin + (int64_t)member->offset;
		int64_t end = start + (int64_t)member->size;
		if (end <= 0 || start >= line_size)
			continue;
		uses[index].on_contended_line |= contended;
		vec__for_each(access, &line->accesses) {
			int64_t offset = (int64_t)(access->vaddr & (line_size - 1));
			if (offset >= end || offset + access->size <= start)
				continue;
			idset__add(&uses[index].users, task_of(access->thread, access->goroutine));
			if (access->flags & ACCESS_WRITE)
				idset__add(&uses[index].writers,
					   task_of(access->thread, access->goroutine));
			widen(&search->spans[index], MAX(offset, start) - start,
			      MIN(offset + access->size, end) - start);
		}
	}
}

static void replay_instance(struct interference_search *search, struct instance instance,
			    struct member_use *uses)
{
	const struct data_ref *ref = instance.used->part->ref;
	const struct line *seen = ref->line->line;
	int64_t line_size = search->advisor->namer->line_size;
	int64_t origin = (int64_t)(instance.start - ref->offset + ref->use->offset);
	int64_t first = MAX(origin, -MAX_LINES * line_size) & -line_size;
	int64_t end = MIN(origin + (int64_t)search->owner->size, MAX_LINES * line_size);
	for (int64_t at = first; seen && at < end; at += line_size) {
		struct memory_key key = { seen->key.backing, seen->key.offset + at };
		const struct line *line = advisor__find_line(search->advisor, key);
		if (line)
			replay_line(search, line, origin - at, uses);
	}
}

/* Members that the same threads use travel together, as under a lock. */
static bool slows(const struct member_use *written, const struct member_use *used)
{
	/* A quiet line is cheap to read, so no sample of a member there proves little. */
	if (!used->users.len)
		return written->clashes && !used->on_contended_line;
	return threads__disturb(&written->writers, &used->users) &&
	       !(threads__include(&written->writers, &used->writers) &&
		 threads__include(&used->writers, &written->writers));
}

/*
 * Only a thread's first access to a line is slow enough to be sampled. So if the threads read each
 * other's members, as in a queue, each of them may well read the constants too.
 */
static bool hides_readers(const struct member_use *uses, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		if (uses[i].writers.len == 1 && uses[i].users.len > 1)
			return true;
	}
	return false;
}

static bool shared_a_line(const struct interference_search *search, struct instance instance,
			  size_t low, size_t high)
{
	const struct data_ref *ref = instance.used->part->ref;
	const struct member *members = search->owner->members.items;
	uint64_t address = ref->use->vaddr - ref->offset + instance.start;
	uint64_t line_size = search->advisor->namer->line_size;
	return (address + members[low].offset + MAX(members[low].size, 1) - 1) / line_size >=
	       (address + members[high].offset) / line_size;
}

static void add_possible_interference(struct interference_search *search, struct instance instance,
				      const bool *clashing)
{
	size_t count = search->owner->members.len;
	AUTO_FREE struct member_use *uses = xcalloc(count, sizeof(*uses));
	replay_instance(search, instance, uses);
	bool all_may_read = hides_readers(uses, count);
	for (size_t writer = 0; writer < count; writer++) {
		uses[writer].clashes = clashing[writer];
		for (size_t victim = 0; uses[writer].writers.len && victim < count; victim++) {
			bool is_constant = uses[victim].users.len && !uses[victim].writers.len;
			/* Those that were neighbours already have shown whether they clash. */
			bool is_new = !shared_a_line(search, instance, MIN(writer, victim),
						     MAX(writer, victim));
			if (search->owner->members.items[victim].size &&
			    ((all_may_read && is_constant) ||
			     (is_new && slows(&uses[writer], &uses[victim]))))
				add_interference(search, writer, victim,
						 search->advisor->namer->line_size);
		}
	}
	for (size_t i = 0; i < count; i++) {
		idset__exit(&uses[i].writers);
		idset__exit(&uses[i].users);
	}
}

static void add_clash(struct interference_search *search, const struct clash *clash, bool *clashing)
{
	size_t low = index_of(clash->low_step);
	size_t high = index_of(clash->high_step);
	if (threads__disturb(&clash->low->writers, &clash->high->users)) {
		add_interference(search, low, high, search->advisor->spacing);
		clashing[low] = true;
	}
	if (threads__disturb(&clash->high->writers, &clash->low->users)) {
		add_interference(search, high, low, search->advisor->spacing);
		clashing[high] = true;
	}
}

static bool holds_type(const struct used_field *used, const struct step *from,
		       const struct type *type)
{
	vec__for_each(step, &used->part->path.steps) {
		if ((!from || step >= from) && step->owner->plain == type->plain)
			return true;
	}
	return false;
}

static bool is_among_others(const struct clashes *clashes, const struct type *owner)
{
	vec__for_each(clash, &clashes->all) {
		if (clash->kind != CLASH_MEMBERS && holds_type(clash->low, clash->low_step, owner))
			return true;
	}
	return false;
}

struct layout_problem interference__find(struct advisor *advisor, const struct clashes *clashes,
					 const struct type *owner)
{
	struct interference_search search = {
		.advisor = advisor,
		.owner = owner,
		.problem = { .type = owner,
			     .spacing = advisor->spacing,
			     .among_others = is_among_others(clashes, owner) },
		.spans = arena__new(&advisor->namer->scratch, struct member_span,
				    owner->members.len),
	};
	AUTO_FREE bool *clashing = xcalloc(owner->members.len, sizeof(*clashing));
	AUTO_VEC(struct instance) instances = { 0 };
	struct hashmap seen = { 0 };
	vec__for_each(clash, &clashes->all) {
		if (!clash__is_between_members_of(clash, owner))
			continue;
		add_clash(&search, clash, clashing);
		struct instance instance = instance_around(clash->low, clash->low_step);
		if (instances.len < MAX_INSTANCES &&
		    !hashmap__findnew(&seen, (uintptr_t)clash->low->part->ref->region,
				      instance.start)
			     ->number++)
			vec__push(&instances, instance);
	}
	vec__for_each(instance, &instances)
		add_possible_interference(&search, *instance, clashing);
	/* Only of a member that is longer than a line does it matter which part is used. */
	for (size_t i = 0; i < owner->members.len; i++) {
		uint64_t size = owner->members.items[i].size;
		if (!search.spans[i].end || size <= advisor->namer->line_size)
			search.spans[i] = (struct member_span){ 0, MAX(size, 1) };
	}
	hashmap__exit(&seen);
	hashmap__exit(&search.known);
	search.problem.spans = search.spans;
	return search.problem;
}
