#include "c2c/analysis/collect/lines.h"

#include "c2c/analysis/collect/blind_stores.h"
#include "common/base/parallel.h"

enum {
	PREFETCH_STEPS = 12 /* along a cycle of accesses that are moved */
};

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

static struct line_store copy_some(struct line_store *store,
				   bool (*keep)(void *ctx, uint64_t time_ns), void *ctx)
{
	settle(store);
	struct line_store kept = { 0 };
	vec__for_each(access, &store->accesses) {
		const struct line *line = &store->lines.items[access->line];
		if (keep && !keep(ctx, access->time_ns))
			continue;
		line_store__add(&kept, line->key, &line->data, access);
		if (access->probe)
			line_store__add_probe(&kept, kept.accesses.len - 1,
					      vec__at(&store->probes, access->probe - 1));
	}
	return kept;
}

struct line_store line_store__copy(struct line_store *store)
{
	return copy_some(store, NULL, NULL);
}

void line_store__prune(struct line_store *store, bool (*keep)(void *ctx, uint64_t time_ns),
		       void *ctx)
{
	struct line_store kept = copy_some(store, keep, ctx);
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

static void swap_accesses(struct access *a, struct access *b)
{
	struct access first = *a;
	*a = *b;
	*b = first;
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
	uint8_t all_flags = 0;
	vec__for_each(access, &line->accesses) {
		divided_words |= access->size < sizeof(uint64_t) ? word_bit(access) : 0;
		all_flags |= access->flags;
	}
	if (!(all_flags & ACCESS_ADDRESS_LOST))
		return;
	size_t nr_kept = 0;
	vec__for_each(access, &line->accesses) {
		if (!(access->flags & ACCESS_ADDRESS_LOST) || !(divided_words & word_bit(access)))
			swap_accesses(&line->accesses.items[nr_kept++], access);
	}
	line->accesses.len = nr_kept;
}

/* Gives each line its stretch of the accesses, and returns the index that belongs in each place. */
static uint32_t *allot_places(struct line_set *set)
{
	vec__for_each(access, &set->accesses)
		set->lines.items[access->line].accesses.len++;
	AUTO_FREE uint32_t *next = xreallocarray(NULL, set->lines.len, sizeof(*next));
	size_t place = 0;
	for (size_t i = 0; i < set->lines.len; i++) {
		set->lines.items[i].accesses.items = set->accesses.items + place;
		next[i] = place;
		place += set->lines.items[i].accesses.len;
	}
	uint32_t *sources = xreallocarray(NULL, set->accesses.len, sizeof(*sources));
	for (size_t i = 0; i < set->accesses.len; i++)
		sources[next[set->accesses.items[i].line]++] = i;
	return sources;
}

/* In place, one cycle of the permutation at a time, since the accesses are most of our memory. */
static void group_by_line(struct line_set *set)
{
	AUTO_FREE uint32_t *sources = allot_places(set);
	struct access *accesses = set->accesses.items;
	for (size_t start = 0; start < set->accesses.len; start++) {
		if (sources[start] == start)
			continue;
		struct access displaced = accesses[start];
		size_t place = start;
		size_t ahead = start;
		for (size_t i = 0; i < PREFETCH_STEPS; i++)
			ahead = sources[ahead];
		while (sources[place] != start) {
			size_t source = sources[place];
			ahead = sources[ahead];
			__builtin_prefetch(&accesses[ahead]);
			__builtin_prefetch(&accesses[ahead].goroutine);
			accesses[place] = accesses[source];
			sources[place] = place;
			place = source;
		}
		accesses[place] = displaced;
		sources[place] = place;
	}
}

static void finish_line(void *lines, size_t index)
{
	struct line *line = (struct line *)lines + index;
	drop_ambiguous_hits(line);
	sort_by_time(line);
	blind_stores__keep_contested(line);
}

void line_set__init(struct line_set *set, struct line_store *store)
{
	settle(store);
	*set = (struct line_set){
		.lines = { store->lines.items, store->lines.len },
		.accesses = { store->accesses.items, store->accesses.len },
		.probes = store->probes,
	};
	hashmap__exit(&store->index);
	*store = (struct line_store){ 0 };

	group_by_line(set);
	parallel__for(set->lines.len, set->accesses.len, finish_line, set->lines.items);
}

void line_set__exit(struct line_set *set)
{
	free(set->lines.items);
	free(set->accesses.items);
	vec__exit(&set->probes);
	*set = (struct line_set){ 0 };
}
