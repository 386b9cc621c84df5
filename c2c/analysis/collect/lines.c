#include "c2c/analysis/collect/lines.h"

void line_store__exit(struct line_store *store)
{
	vec__exit(&store->accesses);
	vec__exit(&store->lines);
	vec__exit(&store->probes);
	hashmap__exit(&store->index);
}

/* Gives the waiting accesses their lines. */
static void settle(struct line_store *store)
{
	if (!store->nr_waiting)
		return;
	struct access *access = store->accesses.items + store->accesses.len - store->nr_waiting;
	for (size_t i = 0; i < store->nr_waiting; i++) {
		const struct line *line = &store->waiting[i];
		union hash_value *number =
			hashmap__findnew(&store->index, line->key.offset, line->key.backing);
		if (!number->number) {
			vec__push(&store->lines, *line);
			number->number = store->lines.len;
		}
		access[i].line = number->number - 1;
	}
	store->nr_waiting = 0;
}

void line_store__add(struct line_store *store, struct memory_key key, const struct place *data,
		     const struct access *access)
{
	if (store->nr_waiting == ARRAY_SIZE(store->waiting))
		settle(store);
	hashmap__prefetch(&store->index, key.offset, key.backing);
	store->waiting[store->nr_waiting++] = (struct line){ .key = key, .data = *data };
	vec__push(&store->accesses, *access);
}

void line_store__add_probe(struct line_store *store, size_t index,
			   const struct probe_payload *probe)
{
	vec__push(&store->probes, *probe);
	vec__at(&store->accesses, index)->probe = store->probes.len;
}

void line_store__prune(struct line_store *store, bool (*keep)(void *ctx, uint64_t time_ns),
		       void *ctx)
{
	settle(store);
	struct line_store kept = { 0 };
	vec__for_each(access, &store->accesses) {
		const struct line *line = &store->lines.items[access->line];
		if (!keep(ctx, access->time_ns))
			continue;
		line_store__add(&kept, line->key, &line->data, access);
		if (access->probe)
			line_store__add_probe(&kept, kept.accesses.len - 1,
					      vec__at(&store->probes, access->probe - 1));
	}
	line_store__exit(store);
	*store = kept;
}

/* Accesses of one moment keep their order within a thread, where it is the program's. */
static int compare_accesses(const void *a, const void *b)
{
	const struct access *x = a;
	const struct access *y = b;
	if (x->time_ns != y->time_ns)
		return COMPARE(x->time_ns, y->time_ns);
	if (x->thread != y->thread)
		return COMPARE(x->thread->tid, y->thread->tid);
	return 0;
}

static int compare_fully(const void *a, const void *b)
{
	const struct access *x = a;
	const struct access *y = b;
	int order = compare_accesses(x, y);
	if (order)
		return order;
	if (x->site->ip != y->site->ip)
		return COMPARE(x->site->ip, y->site->ip);
	return COMPARE(x->vaddr, y->vaddr);
}

/* Sources deliver in time order, but for late records and equal times on different CPUs. */
static void sort_by_time(struct line *line)
{
	for (size_t i = 1; i < line->accesses.len; i++) {
		if (compare_accesses(&line->accesses.items[i - 1], &line->accesses.items[i]) > 0) {
			vec__sort(&line->accesses, compare_fully);
			return;
		}
	}
}

/* How many accesses the set takes from each line of the store. The caller frees the result. */
static size_t *count_accesses(const struct line_store *store, bool moved_only)
{
	size_t *counts = xcalloc(store->lines.len, sizeof(*counts));
	AUTO_FREE bool *moved = xcalloc(store->lines.len, sizeof(*moved));
	vec__for_each(access, &store->accesses) {
		counts[access->line]++;
		moved[access->line] |= access->transfer != TRANSFER_NONE;
	}
	for (size_t i = 0; moved_only && i < store->lines.len; i++)
		if (!moved[i])
			counts[i] = 0;
	return counts;
}

static uint64_t word_bit(const struct access *access)
{
	return 1ULL << (access->vaddr / sizeof(uint64_t) % 64);
}

/*
 * A watchpoint hit without its address tells only the word. Where the program uses parts of that
 * word, the hit would claim a write to all of them.
 */
static void drop_ambiguous_hits(struct line *line)
{
	uint64_t divided_words = 0;
	vec__for_each(access, &line->accesses)
		divided_words |= access->size < sizeof(uint64_t) ? word_bit(access) : 0;
	size_t nr_kept = 0;
	vec__for_each(access, &line->accesses) {
		if (!(access->flags & ACCESS_ADDRESS_LOST) || !(divided_words & word_bit(access)))
			line->accesses.items[nr_kept++] = *access;
	}
	line->accesses.len = nr_kept;
}

void line_set__init(struct line_set *set, struct line_store *store, bool moved_only)
{
	settle(store);
	AUTO_FREE size_t *counts = count_accesses(store, moved_only);
	AUTO_FREE struct access **next = xcalloc(store->lines.len, sizeof(*next));
	*set = (struct line_set){
		.lines.items = xreallocarray(NULL, store->lines.len, sizeof(struct line)),
		.accesses = xreallocarray(NULL, store->accesses.len, sizeof(struct access)),
		.probes = &store->probes,
	};

	struct access *room = set->accesses;
	for (size_t i = 0; i < store->lines.len; i++) {
		if (!counts[i])
			continue;
		struct line *line = &set->lines.items[set->lines.len++];
		*line = store->lines.items[i];
		line->accesses.items = next[i] = room;
		line->accesses.len = counts[i];
		room += counts[i];
	}
	vec__for_each(access, &store->accesses)
		if (next[access->line])
			*next[access->line]++ = *access;
	vec__for_each(line, &set->lines) {
		drop_ambiguous_hits(line);
		sort_by_time(line);
	}
}

void line_set__exit(struct line_set *set)
{
	free(set->lines.items);
	free(set->accesses);
	*set = (struct line_set){ 0 };
}
