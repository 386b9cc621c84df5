#include "c2c/analysis/advice/true_sharing.h"

#include "c2c/analysis/advice/usage.h"

enum pattern {
	PATTERN_LOCK,
	PATTERN_BARRIER,
	PATTERN_REFERENCE_COUNT,
	PATTERN_BULK,
	PATTERN_PUBLISHED,
	PATTERN_COUNTER,
	PATTERN_OTHER,
};

enum {
	/* Shared bytes on this many lines are a buffer, not a variable. */
	BULK_LINES = 4,
};

struct shared_field {
	const struct hot_object *object;
	const struct field *field;
};

static const struct {
	const char *kind;
	const char *text;
} patterns[] = {
	[PATTERN_LOCK] = { "split-lock",
			   "Take the lock less often: do a batch of work for each time that it is "
			   "held, or split it into several locks that each guard part of the data. "
			   "Keep each lock on the same line as the data that it guards." },
	[PATTERN_BARRIER] = { "meet-less",
			      "The threads count themselves in here and then wait, as at a "
			      "barrier, so much of this time is spent waiting for the slowest. "
			      "Even out their work, or let them do more of it between meetings." },
	[PATTERN_REFERENCE_COUNT] = { "borrow-reference",
				      "It goes up and down by one step, as a reference count does. "
				      "Take one reference for each thread, and lend it to the "
				      "functions that the thread calls." },
	[PATTERN_BULK] = { "partition-writes", "Give each thread its own part of the memory, or a "
					       "private copy to merge at the end. Where one thread "
					       "hands data to another, hand over large batches." },
	[PATTERN_PUBLISHED] = { "publish-less",
				"Each write sends the line to every reader again. Write less often "
				"or only when the value changes, and let the readers keep a copy "
				"that they refresh now and then." },
	[PATTERN_COUNTER] = { "shard-counter",
			      "Give each thread a counter on a line of its own and sum them when "
			      "the total is needed, or count locally and add a batch at a time." },
	[PATTERN_OTHER] = { "shard-data",
			    "Give each thread a copy of its own and merge the copies, or let one "
			    "thread own the data and send it the updates in batches." },
};

static enum pattern classify(struct advisor *advisor, const struct shared_field *shared)
{
	enum field_usage usage = advisor__find_usage(advisor, shared->object, shared->field);
	if (usage == USAGE_REFERENCE_COUNT)
		return PATTERN_REFERENCE_COUNT;
	if (usage == USAGE_LOCK || usage == USAGE_BARRIER)
		return usage == USAGE_LOCK ? PATTERN_LOCK : PATTERN_BARRIER;
	if (advisor->finding->lines.len >= BULK_LINES && shared->object->nr_instances == 1)
		return PATTERN_BULK;
	if (shared->field->writers.len <= 1)
		return PATTERN_PUBLISHED;
	return usage == USAGE_COUNTER ? PATTERN_COUNTER : PATTERN_OTHER;
}

static void add_remedy(struct advisor *advisor, const struct hot_object *object,
		       enum pattern pattern)
{
	if (pattern == PATTERN_LOCK)
		advisor__add_remedy(advisor, object, REMEDY_SPLIT_LOCK, 0);
	else if (pattern == PATTERN_REFERENCE_COUNT)
		advisor__add_remedy(advisor, object, REMEDY_LEND_REFERENCE, 0);
	else if (pattern == PATTERN_COUNTER)
		advisor__add_remedy(advisor, object, REMEDY_SHARD_COUNTER, 0);
	else if (pattern == PATTERN_OTHER || pattern == PATTERN_BULK)
		advisor__add_remedy(advisor, object, REMEDY_SHARD_DATA, 0);
}

static bool has_written_shared_field(const struct finding *finding)
{
	vec__for_each(object, &finding->objects)
		vec__for_each(field, &object->fields)
			if (field->same_bytes && field->writers.len)
				return true;
	return false;
}

void advise__true_sharing(struct advisor *advisor)
{
	const struct finding *finding = advisor->finding;
	/* What is only read along with the shared bytes is not itself shared. */
	bool any_written = has_written_shared_field(finding);
	struct shared_field busiest = { 0 };
	struct shared_field lock = { 0 };
	struct name_list names = { 0 };
	vec__for_each(object, &advisor->attribution->objects) {
		vec__for_each(field, &(*object)->reported->fields) {
			struct shared_field shared = { *object, field };
			if (!field->same_bytes || (any_written && !field->writers.len))
				continue;
			vec__push(&names.all,
				  advisor__field_name(advisor, (*object)->reported, field));
			if (!busiest.field || field->share > busiest.field->share)
				busiest = shared;
			if (!lock.field &&
			    advisor__find_usage(advisor, *object, field) >= USAGE_BARRIER)
				lock = shared;
		}
	}
	/* The data under a lock is shared because the lock is. */
	if (lock.field)
		busiest = lock;
	enum pattern pattern = finding->lines.len >= BULK_LINES ? PATTERN_BULK : PATTERN_OTHER;
	if (busiest.field)
		pattern = classify(advisor, &busiest);
	const char *what = name_list__join(advisor, &names);
	if (!busiest.field || (!busiest.field->path && pattern == PATTERN_BULK))
		what = "the same bytes";
	advisor__add(advisor, patterns[pattern].kind,
		     "The threads really do share %s, so padding will not help%s. %s", what,
		     advisor->advice.len ? " with that part" : "", patterns[pattern].text);
	if (busiest.object)
		add_remedy(advisor, busiest.object, pattern);
}
