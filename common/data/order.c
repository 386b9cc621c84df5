/*
 * What one CPU wrote is already in order, so records arrive in rising runs. Each run is kept in a
 * block of its own, and a heap merges the runs by their next record.
 *
 * A run grows in the order's draft, and is allocated once. Runs are freed by other threads than
 * their makers, and a block that glibc has recycled so would take another thread's lock to grow.
 */
#include "common/data/order.h"

#include "common/base/binheap.h"

enum {
	/* A run is freed only as a whole, so a long one is split. */
	RUN_MAX_BYTES = 32 * 1024,
	DECODED = 0,
};

/* Followed by the record, padded to a whole word. */
struct entry {
	uint64_t time_ns;
	uint64_t size; /* or DECODED */
};

struct run {
	size_t position;
	size_t size;
	uint8_t entries[];
};

struct head {
	uint64_t time_ns; /* of the run's next record */
	uint64_t serial;
	struct run *run;
};

struct order {
	struct codec *codec;
	VEC(struct head) heap;
	struct buffer draft; /* the entries of the newest run */
	uint64_t last_ns;    /* of those */
	uint64_t nr_runs;
	size_t size;
};

struct order *order__new(struct codec *codec)
{
	struct order *order = xcalloc(1, sizeof(*order));
	order->codec = codec;
	return order;
}

void order__free(struct order *order)
{
	if (!order)
		return;
	vec__for_each(head, &order->heap)
		free(head->run);
	buffer__exit(&order->draft);
	vec__exit(&order->heap);
	free(order);
}

static bool precedes(const struct head *a, const struct head *b)
{
	return a->time_ns != b->time_ns ? a->time_ns < b->time_ns : a->serial < b->serial;
}

static const struct entry *run__next(const struct run *run)
{
	return (const void *)(run->entries + run->position);
}

static void finish_run(struct order *order)
{
	if (!order->draft.len)
		return;
	struct run *run = xmalloc(sizeof(*run) + order->draft.len);
	*run = (struct run){ .size = order->draft.len };
	memcpy(run->entries, order->draft.bytes, run->size);
	order->draft.len = 0;
	struct head head = { run__next(run)->time_ns, order->nr_runs++, run };
	binheap__push(&order->heap, head, precedes);
}

static size_t entry__span(const struct entry *entry)
{
	size_t size = entry->size == DECODED ? sizeof(struct record) : entry->size;
	return sizeof(*entry) + ROUND_UP(size, sizeof(uint64_t));
}

/* Returns where the record goes. */
static void *add_entry(struct order *order, struct entry entry)
{
	size_t span = entry__span(&entry);
	if (entry.time_ns < order->last_ns || order->draft.len + span > RUN_MAX_BYTES)
		finish_run(order);
	order->last_ns = entry.time_ns;
	order->size += span;
	struct entry *added = buffer__extend(&order->draft, span);
	*added = entry;
	return added + 1;
}

void order__add(struct order *order, uint64_t time_ns, const void *bytes, size_t size)
{
	memcpy(add_entry(order, (struct entry){ .time_ns = time_ns, .size = size }), bytes, size);
}

void order__add_decoded(struct order *order, const struct record *record)
{
	struct entry entry = { .time_ns = record->time_ns, .size = DECODED };
	memcpy(add_entry(order, entry), record, sizeof(*record));
}

void order__absorb(struct order *order, struct order *later)
{
	finish_run(order);
	finish_run(later);
	vec__for_each(head, &later->heap) {
		head->serial += order->nr_runs;
		binheap__push(&order->heap, *head, precedes);
	}
	order->nr_runs += later->nr_runs;
	order->size += later->size;
	later->heap.len = later->nr_runs = later->size = 0;
}

size_t order__size(const struct order *order)
{
	return order->size;
}

uint64_t order__oldest_ns(struct order *order)
{
	finish_run(order);
	return order->heap.len ? order->heap.items[0].time_ns : UINT64_MAX;
}

static void drop_oldest(struct order *order)
{
	struct head head = order->heap.items[0];
	size_t span = entry__span(run__next(head.run));
	order->size -= span;
	head.run->position += span;
	if (head.run->position < head.run->size) {
		head.time_ns = run__next(head.run)->time_ns;
		/* Another CPU may have filled the run, and the runs take turns. */
		__builtin_prefetch((const char *)run__next(head.run) + span);
		__builtin_prefetch((const char *)run__next(head.run) + span + span / 2);
		binheap__replace_first(&order->heap, head, precedes);
	} else {
		free(head.run);
		binheap__remove_first(&order->heap, precedes);
	}
}

static struct error *deliver(struct order *order, const struct entry *entry,
			     const struct record_sink *sink)
{
	if (entry->size == DECODED)
		return record_sink__deliver(sink, (const void *)(entry + 1));
	struct record record;
	struct error *err = codec__decode(order->codec, entry + 1, entry->size, &record);
	return err ? err : record_sink__deliver(sink, &record);
}

struct error *order__release(struct order *order, uint64_t limit_ns, const struct record_sink *sink)
{
	finish_run(order);
	while (order->heap.len && order->heap.items[0].time_ns <= limit_ns) {
		struct error *err = deliver(order, run__next(order->heap.items[0].run), sink);
		drop_oldest(order);
		if (err)
			return err;
	}
	return NULL;
}
