/*
 * What one CPU wrote is already in order, so records arrive in rising runs. Each run is kept in a
 * buffer of its own, and a heap merges the runs by their next record.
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
	struct buffer entries;
	size_t position;
	uint64_t last_ns;
};

struct head {
	uint64_t time_ns; /* of the run's next record */
	uint64_t serial;
	struct run *run;
};

struct order {
	struct codec *codec;
	VEC(struct head) heap;
	struct run *newest;
	uint64_t nr_runs;
	size_t size;
};

struct order *order__new(struct codec *codec)
{
	struct order *order = xcalloc(1, sizeof(*order));
	order->codec = codec;
	return order;
}

static void run__free(struct run *run)
{
	buffer__exit(&run->entries);
	free(run);
}

void order__free(struct order *order)
{
	if (!order)
		return;
	vec__for_each(head, &order->heap)
		run__free(head->run);
	vec__exit(&order->heap);
	free(order);
}

static bool precedes(const struct head *a, const struct head *b)
{
	return a->time_ns != b->time_ns ? a->time_ns < b->time_ns : a->serial < b->serial;
}

static void start_run(struct order *order, uint64_t time_ns)
{
	order->newest = xcalloc(1, sizeof(struct run));
	struct head head = { .time_ns = time_ns, .serial = order->nr_runs++, .run = order->newest };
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
	const struct run *run = order->newest;
	if (!run || entry.time_ns < run->last_ns || run->entries.len + span > RUN_MAX_BYTES)
		start_run(order, entry.time_ns);
	order->newest->last_ns = entry.time_ns;
	order->size += span;
	struct entry *added = buffer__extend(&order->newest->entries, span);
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
	vec__for_each(head, &later->heap) {
		head->serial += order->nr_runs;
		binheap__push(&order->heap, *head, precedes);
	}
	order->nr_runs += later->nr_runs;
	order->size += later->size;
	order->newest = later->newest = NULL;
	later->heap.len = later->nr_runs = later->size = 0;
}

size_t order__size(const struct order *order)
{
	return order->size;
}

uint64_t order__oldest_ns(const struct order *order)
{
	return order->heap.len ? order->heap.items[0].time_ns : UINT64_MAX;
}

static const struct entry *run__next(const struct run *run)
{
	return (const void *)(run->entries.bytes + run->position);
}

static void drop_oldest(struct order *order)
{
	struct head head = order->heap.items[0];
	size_t span = entry__span(run__next(head.run));
	order->size -= span;
	head.run->position += span;
	if (head.run->position < head.run->entries.len) {
		head.time_ns = run__next(head.run)->time_ns;
		/* Another CPU may have filled the run, and the runs take turns. */
		__builtin_prefetch((const char *)run__next(head.run) + span);
		__builtin_prefetch((const char *)run__next(head.run) + span + span / 2);
		binheap__replace_first(&order->heap, head, precedes);
	} else {
		if (order->newest == head.run)
			order->newest = NULL;
		run__free(head.run);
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
	while (order->heap.len && order->heap.items[0].time_ns <= limit_ns) {
		struct error *err = deliver(order, run__next(order->heap.items[0].run), sink);
		drop_oldest(order);
		if (err)
			return err;
	}
	return NULL;
}
