#include "common/record/heap/timeline.h"

#include "common/base/alloc.h"
#include "common/base/binheap.h"

enum {
	/* No sample is held back for this many rounds, so older reports need not wait for one. */
	ROUNDS_OF_PATIENCE = 8,
};

struct queued_report {
	struct heap_report report;
	struct traced_thread *thread;
};

/* The start or the end of a thread. These are learnt late, so they are ordered apart. */
struct milestone {
	uint64_t stamp;
	bool is_end;
	struct traced_thread *thread;
};

/* A log with a report to merge. */
struct source {
	uint64_t stamp;
	struct log_reader *reader;
	struct traced_thread *thread;
};

struct timeline {
	struct heap_ledger *ledger;
	VEC(struct queued_report) reports;
	size_t nr_reports_applied;
	VEC(struct milestone) milestones; /* the latest first */
	VEC(struct source) sources;	  /* a binary heap, the earliest on top */
	uint64_t past_horizons[ROUNDS_OF_PATIENCE];
	size_t nr_rounds;

	struct hashmap images_by_id;
	struct hashmap images_by_pid;
	struct hashmap threads_by_tid;
};

static void *lookup(const struct hashmap *map, uint64_t key)
{
	const union hash_value *entry = hashmap__find(map, key, 0);
	return entry ? entry->pointer : NULL;
}

static void remove_if_current(struct hashmap *map, uint64_t key, const void *value)
{
	if (lookup(map, key) == value)
		hashmap__remove(map, key, 0);
}

static void free_image(struct traced_image *image)
{
	vec__for_each(thread, &image->threads)
		free(*thread);
	vec__exit(&image->threads);
	heap__free(image->heap);
	member__put(image->member);
	free(image);
}

struct timeline *timeline__new(struct heap_ledger *ledger)
{
	struct timeline *timeline = xcalloc(1, sizeof(*timeline));
	timeline->ledger = ledger;
	return timeline;
}

void timeline__free(struct timeline *timeline)
{
	if (!timeline)
		return;
	hashmap__for_each(entry, &timeline->images_by_id)
		free_image(entry->value.pointer);
	hashmap__exit(&timeline->images_by_id);
	hashmap__exit(&timeline->images_by_pid);
	hashmap__exit(&timeline->threads_by_tid);
	vec__exit(&timeline->reports);
	vec__exit(&timeline->milestones);
	vec__exit(&timeline->sources);
	free(timeline);
}

static struct traced_image *findnew_image(struct timeline *timeline, struct member *member)
{
	union hash_value *entry =
		hashmap__findnew(&timeline->images_by_id, image__id(&member->image), 0);
	if (!entry->pointer) {
		struct traced_image *image = xcalloc(1, sizeof(*image));
		image->member = member__get(member);
		image->heap = heap__new(timeline->ledger, member->image.pid);
		entry->pointer = image;
	}
	return entry->pointer;
}

static struct traced_thread *add_thread(struct timeline *timeline, const struct reporter *reporter)
{
	struct traced_thread *thread = xcalloc(1, sizeof(*thread));
	thread->facts = reporter->facts;
	thread->image = findnew_image(timeline, reporter->member);
	vec__push(&thread->image->threads, thread);
	/* A child has its parent's heap as it was at the fork, not when the child first ran. */
	vec__push(&timeline->milestones,
		  (struct milestone){ reporter__start_stamp(reporter), false, thread });
	return thread;
}

static int compare_milestones(const void *left, const void *right)
{
	const struct milestone *a = left;
	const struct milestone *b = right;
	return COMPARE(b->stamp, a->stamp) ?: COMPARE(b->is_end, a->is_end);
}

/* Returns false if the log has nothing more before the horizon. */
static bool refresh_source(struct source *source, uint64_t horizon)
{
	const struct heap_report *report = log_reader__peek(source->reader);
	if (!report)
		return false;
	source->stamp = report->stamp;
	return source->stamp <= horizon;
}

static bool precedes(const struct source *a, const struct source *b)
{
	return a->stamp < b->stamp;
}

static void merge_sources(struct timeline *timeline, uint64_t horizon)
{
	while (timeline->sources.len) {
		struct source first = timeline->sources.items[0];
		struct queued_report *queued = vec__append(&timeline->reports);
		memcpy(&queued->report, first.reader->next, sizeof(queued->report));
		queued->report.stamp = first.stamp;
		queued->thread = first.thread;
		log_reader__advance(first.reader);
		if (refresh_source(&first, horizon))
			binheap__replace_first(&timeline->sources, first, precedes);
		else
			binheap__remove_first(&timeline->sources, precedes);
	}
}

static void drop_applied_reports(struct timeline *timeline)
{
	size_t applied = timeline->nr_reports_applied;
	size_t waiting = timeline->reports.len - applied;
	if (!applied || applied < waiting)
		return;
	memmove(timeline->reports.items, timeline->reports.items + applied,
		waiting * sizeof(struct queued_report));
	timeline->reports.len = waiting;
	timeline->nr_reports_applied = 0;
}

void timeline__collect(struct timeline *timeline, struct registry *registry)
{
	drop_applied_reports(timeline);
	vec__for_each(entry, &registry->reporters) {
		struct reporter *reporter = *entry;
		if (!reporter->traced)
			reporter->traced = add_thread(timeline, reporter);
		struct source source = { .reader = &reporter->heap, .thread = reporter->traced };
		if (refresh_source(&source, registry->horizon.stamp))
			binheap__push(&timeline->sources, source, precedes);
	}
	merge_sources(timeline, registry->horizon.stamp);
	vec__sort(&timeline->milestones, compare_milestones);
}

void timeline__end_round(struct timeline *timeline, const struct registry *registry)
{
	/* At the horizon, which none of a thread's queued reports is past. */
	uint64_t horizon = registry->horizon.stamp;
	vec__for_each(reporter, &registry->reporters) {
		if (!registry__has_ended(registry, *reporter))
			continue;
		uint64_t stamp = MAX(horizon, reporter__start_stamp(*reporter));
		vec__push(&timeline->milestones,
			  (struct milestone){ stamp, true, (*reporter)->traced });
	}
	vec__sort(&timeline->milestones, compare_milestones);

	uint64_t *past = &timeline->past_horizons[timeline->nr_rounds++ % ROUNDS_OF_PATIENCE];
	timeline__advance(timeline, *past);
	*past = horizon;
}

static void begin_thread(struct timeline *timeline, struct traced_thread *thread)
{
	hashmap__findnew(&timeline->threads_by_tid, thread->facts.tid, 0)->pointer = thread;
	struct traced_image *image = thread->image;
	if (image->begun)
		return;
	struct image_facts forked_from = image__parent(&image->member->image);
	struct traced_image *parent = lookup(&timeline->images_by_id, image__id(&forked_from));
	if (parent && parent->begun)
		heap__inherit(image->heap, parent->heap, image->member->image.stamp);
	image->begun = true;
	hashmap__findnew(&timeline->images_by_pid, image->member->image.pid, 0)->pointer = image;
}

static void end_thread(struct timeline *timeline, struct traced_thread *thread)
{
	struct traced_image *image = thread->image;
	remove_if_current(&timeline->threads_by_tid, thread->facts.tid, thread);
	for (size_t i = 0; i < image->threads.len; i++) {
		if (image->threads.items[i] == thread)
			image->threads.items[i] = image->threads.items[--image->threads.len];
	}
	free(thread);
	if (image->threads.len)
		return;
	remove_if_current(&timeline->images_by_pid, image->member->image.pid, image);
	hashmap__remove(&timeline->images_by_id, image__id(&image->member->image), 0);
	free_image(image);
}

static void apply_reports(struct timeline *timeline, uint64_t stamp)
{
	for (; timeline->nr_reports_applied < timeline->reports.len;
	     timeline->nr_reports_applied++) {
		const struct queued_report *queued =
			&timeline->reports.items[timeline->nr_reports_applied];
		if (queued->report.stamp > stamp)
			return;
		heap__apply(queued->thread->image->heap, &queued->report,
			    queued->thread->facts.tid);
	}
}

void timeline__advance(struct timeline *timeline, uint64_t stamp)
{
	while (timeline->milestones.len && vec__last(&timeline->milestones)->stamp <= stamp) {
		struct milestone milestone = timeline->milestones.items[--timeline->milestones.len];
		apply_reports(timeline, milestone.stamp);
		if (milestone.is_end)
			end_thread(timeline, milestone.thread);
		else
			begin_thread(timeline, milestone.thread);
	}
	apply_reports(timeline, stamp);
}

void timeline__note_exec(struct timeline *timeline, int32_t pid, uint64_t stamp)
{
	const struct traced_image *image = timeline__find_image(timeline, pid);
	if (!image || image->member->image.stamp >= stamp)
		return;
	hashmap__remove(&timeline->images_by_pid, pid, 0);
	vec__for_each(thread, &image->threads)
		remove_if_current(&timeline->threads_by_tid, (*thread)->facts.tid, *thread);
}

struct traced_image *timeline__find_image(const struct timeline *timeline, int32_t pid)
{
	return lookup(&timeline->images_by_pid, pid);
}

struct traced_thread *timeline__find_thread(const struct timeline *timeline, int32_t tid)
{
	return lookup(&timeline->threads_by_tid, tid);
}
