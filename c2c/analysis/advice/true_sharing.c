/* For bytes that threads really share: what kind of thing they are, and what is done about that. */
#include "c2c/analysis/advice/advisor.h"

enum pattern {
	PATTERN_LOCK,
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
	const struct subject *subject;
	const struct field *field;
};

static const struct {
	const char *kind;
	const char *text;
} remedies[] = {
	[PATTERN_LOCK] = { "split-lock",
			   "Take the lock less often: do a batch of work for each time that it is "
			   "held, or split it into several locks that each guard part of the data. "
			   "Keep each lock on the same line as the data that it guards." },
	[PATTERN_REFERENCE_COUNT] = { "borrow-reference",
				      "Every copy of the pointer writes this reference count. Take "
				      "one reference for each thread, and lend it to the functions "
				      "that the thread calls" },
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

static bool mentions(const char *text, const char *const *words)
{
	for (; text && *words; words++) {
		if (strcasestr(text, *words))
			return true;
	}
	return false;
}

/* "lock" as a word of a name, which "block" and "clock" are not. */
static bool names_lock(const char *text)
{
	static const char *const words[] = { "mutex", "spinlock", "spin_lock",	 "rwlock",
					     "futex", "sem_t",	  "atomic_flag", "_lock",
					     ".lock", "::lock",	  "->lock",	 NULL };
	return mentions(text, words) || (text && !strncasecmp(text, "lock", strlen("lock")));
}

bool field__is_lock(const struct field *field, const struct object *object)
{
	if (names_lock(field->type) || names_lock(field->path) ||
	    (field->path && !field->path[0] && names_lock(object->name)))
		return true;
	/* Only the innermost function counts: its callers may do anything under a lock. */
	vec__for_each(access, &field->accesses) {
		const char *function = access->code->frames.items->function;
		AUTO_FREE char *without_arguments = xstrndup(function, strcspn(function, "<("));
		if (names_lock(without_arguments))
			return true;
	}
	return false;
}

static bool is_reference_count(const struct shared_field *shared)
{
	static const char *const words[] = { "use_count", "weak_count", "shared_owners", "refcount",
					     "ref_count", "refcnt",	"refs",		 NULL };
	const char *type = shared->subject->object->type;
	const char *path = shared->field->path;
	if (type && path && strstr(type, "ArcInner<") && !strcmp(path, "strong"))
		return true;
	return mentions(path, words);
}

static enum pattern classify(const struct finding *finding, const struct shared_field *shared)
{
	const struct field *field = shared->field;
	if (is_reference_count(shared))
		return PATTERN_REFERENCE_COUNT;
	if (field__is_lock(field, shared->subject->object))
		return PATTERN_LOCK;
	if (finding->lines.len >= BULK_LINES && shared->subject->nr_instances == 1)
		return PATTERN_BULK;
	if (field->writers.len <= 1)
		return PATTERN_PUBLISHED;
	bool pointer = field->type && strchr(field->type, '*');
	vec__for_each(access, &field->accesses) {
		bool updates = access->flags & ACCESS_WRITE &&
			       access->flags & (ACCESS_READ | ACCESS_LOCKED);
		if (updates && !pointer && field->path)
			return PATTERN_COUNTER;
	}
	return PATTERN_OTHER;
}

static const char *how_to_lend(enum language language)
{
	if (language == LANGUAGE_CXX)
		return ": pass a const reference, not a std::shared_ptr by value.";
	return language == LANGUAGE_RUST ? ": pass &T, not a clone of the Arc." : ".";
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
	AUTO_VEC(const char *) names = { 0 };
	vec__for_each(subject, &advisor->survey->subjects) {
		vec__for_each(field, &(*subject)->object->fields) {
			struct shared_field shared = { *subject, field };
			if (!field->same_bytes || (any_written && !field->writers.len))
				continue;
			vec__push(&names, advisor__field_name(advisor, (*subject)->object, field));
			if (!busiest.field || field->share > busiest.field->share)
				busiest = shared;
			if (!lock.field && field__is_lock(field, (*subject)->object))
				lock = shared;
		}
	}
	/* The data under a lock is shared because the lock is. */
	if (lock.field)
		busiest = lock;
	enum pattern pattern = finding->lines.len >= BULK_LINES ? PATTERN_BULK : PATTERN_OTHER;
	if (busiest.field)
		pattern = classify(finding, &busiest);
	const char *what = "the same bytes";
	if (busiest.field && (busiest.field->path || pattern != PATTERN_BULK))
		what = advisor__join(advisor, names.items, names.len);
	advisor__add(
		advisor, remedies[pattern].kind,
		"The threads really do share %s, so padding will not help%s. %s%s", what,
		finding->verdict == VERDICT_MIXED ? " with that part" : "", remedies[pattern].text,
		pattern == PATTERN_REFERENCE_COUNT ? how_to_lend(subject__language(busiest.subject))
						   : "");
}
