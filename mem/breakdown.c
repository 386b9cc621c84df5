#include "mem/breakdown.h"

enum {
	SHORT_LATENCY = 4096, /* cycles */
	LARGE_GROUP = 256,
};

void breakdown__exit(struct breakdown *breakdown)
{
	vec__for_each(group, &breakdown->groups)
		vec__exit(&group->latencies);
	vec__exit(&breakdown->groups);
	hashmap__exit(&breakdown->index);
	arena__exit(&breakdown->arena);
}

static size_t findnew_group(struct breakdown *breakdown, uint64_t first, uint64_t rest,
			    const struct mem_access *access)
{
	struct hashmap *index = &breakdown->index;
	hashmap__keep_sparse(index);
	union hash_value *slot = hashmap__findnew(index, first, rest);
	if (!slot->number) {
		vec__append(&breakdown->groups)->first = *access;
		slot->number = breakdown->groups.len;
	}
	return slot->number - 1;
}

void breakdown__add(struct breakdown *breakdown, const struct profile *profile,
		    const struct mem_access *access)
{
	const struct keys *keys = &breakdown->keys;
	uint64_t rest = access->op;
	for (size_t i = 1; i < keys->len; i++)
		rest = hash__pair(keys->items[i]->value(profile, access), rest);
	size_t at = findnew_group(breakdown, keys->items[0]->value(profile, access), rest, access);
	struct group *group = &breakdown->groups.items[at];
	group->samples++;
	group->weight += access->weight;
	if (access->latency)
		vec__push(&group->latencies, access->latency);
}

static void absorb(struct group *group, struct group *other)
{
	group->samples += other->samples;
	group->weight += other->weight;
	vec__for_each(latency, &other->latencies)
		vec__push(&group->latencies, *latency);
	vec__exit(&other->latencies);
}

static int compare_groups(const void *left, const void *right)
{
	const struct group *a = left, *b = right;
	if (a->first.op != b->first.op)
		return COMPARE(a->first.op, b->first.op);
	if (a->weight != b->weight)
		return COMPARE(b->weight, a->weight);
	if (a->samples != b->samples)
		return COMPARE(b->samples, a->samples);
	return memcmp(a->cells, b->cells, MIN(a->cells_size, b->cells_size));
}

void breakdown__finish(struct breakdown *breakdown, const struct profile *profile)
{
	hashmap__exit(&breakdown->index);
	AUTO_BUFFER text = { 0 };
	size_t kept = 0;
	vec__for_each(group, &breakdown->groups) {
		breakdown->totals[group->first.op].samples += group->samples;
		breakdown->totals[group->first.op].weight += group->weight;
		text.len = 0;
		for (size_t i = 0; i < breakdown->keys.len; i++) {
			breakdown->keys.items[i]->put(profile, &group->first, &text);
			buffer__put_zeroes(&text, 1);
		}
		union hash_value *slot = hashmap__findnew(
			&breakdown->index, hash__bytes(text.bytes, text.len), group->first.op);
		if (slot->number) {
			absorb(&breakdown->groups.items[slot->number - 1], group);
			continue;
		}
		group->cells = arena__copy(&breakdown->arena, text.bytes, text.len);
		group->cells_size = text.len;
		breakdown->groups.items[kept++] = *group;
		slot->number = kept;
	}
	breakdown->groups.len = kept;
	vec__sort(&breakdown->groups, compare_groups);
}

const char *group__cell(const struct group *group, size_t key)
{
	const char *cell = group->cells;
	while (key--)
		cell += strlen(cell) + 1;
	return cell;
}

static int compare_cycles(const void *left, const void *right)
{
	return COMPARE(*(const uint32_t *)left, *(const uint32_t *)right);
}

/* Counts the latencies below `nr_counts`, and sorts the others to the front. */
static void count_or_sort(struct group *group, size_t *counts, size_t nr_counts)
{
	uint32_t *latencies = group->latencies.items;
	size_t nr_long = 0;
	for (size_t i = 0; i < group->latencies.len; i++) {
		uint32_t latency = latencies[i];
		if (latency < nr_counts) {
			counts[latency]++;
			continue;
		}
		latencies[i] = latencies[nr_long];
		latencies[nr_long++] = latency;
	}
	qsort(latencies, nr_long, sizeof(*latencies), compare_cycles);
}

/* The latency that would stand at `rank`, counted from 1, if all were sorted. */
static uint32_t latency_at(const struct group *group, const size_t *counts, size_t nr_counts,
			   size_t rank)
{
	for (size_t latency = 0; latency < nr_counts; latency++) {
		if (rank <= counts[latency])
			return latency;
		rank -= counts[latency];
	}
	return group->latencies.items[rank - 1];
}

void group__percentiles(struct group *group, uint32_t cycles[NR_PERCENTILES])
{
	static const size_t percents[NR_PERCENTILES] = { 50, 90, 99 };
	size_t len = group->latencies.len;
	memset(cycles, 0, NR_PERCENTILES * sizeof(*cycles));
	if (!len)
		return;
	/* Nearly every latency is short, so in a large group counting is faster than sorting. */
	size_t nr_counts = len >= LARGE_GROUP ? SHORT_LATENCY : 0;
	AUTO_FREE size_t *counts = xcalloc(nr_counts + 1, sizeof(*counts));
	count_or_sort(group, counts, nr_counts);
	for (int i = 0; i < NR_PERCENTILES; i++)
		cycles[i] = latency_at(group, counts, nr_counts, (len * percents[i] + 99) / 100);
}
