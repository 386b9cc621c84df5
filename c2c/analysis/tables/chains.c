/*
 * Once the chains are sorted by their frames, those that share a beginning stand together. So each
 * branch of the tree is a range of the list, and no frame needs a node of its own.
 */
#include "c2c/analysis/tables/chains.h"

#include "c2c/analysis/tables/rows.h"

static void count_site(struct hashmap *sites, const struct access *access)
{
	if (access__is_hardware_sample(access) && access->site->callers.len)
		hashmap__findnew(sites, (uintptr_t)access->site, 0)->number++;
}

static void list_sites(struct call_chains *chains, struct perf_namer *namer,
		       const struct perf_line *line, const struct perf_row *row)
{
	CLEANUP(hashmap__exit) struct hashmap sites = { 0 };
	if (row) {
		vec__for_each(access, &row->samples)
			count_site(&sites, *access);
	} else {
		vec__for_each(access, &line->line->accesses)
			count_site(&sites, access);
	}
	hashmap__for_each(entry, &sites) {
		const struct site *site = (const struct site *)(uintptr_t)entry->key[0];
		vec__push(&chains->list,
			  (struct chain){ perf_namer__frames(namer, site), entry->value.number });
	}
}

static size_t shared_length(const struct chain *a, const struct chain *b)
{
	size_t shorter = MIN(a->frames.len, b->frames.len);
	size_t length = 0;
	while (length < shorter && a->frames.items[length] == b->frames.items[length])
		length++;
	return length;
}

static int compare_frames(const void *left, const void *right)
{
	const struct chain *a = left, *b = right;
	size_t shared = shared_length(a, b);
	if (shared == a->frames.len || shared == b->frames.len)
		return COMPARE(a->frames.len, b->frames.len);
	return strcmp(a->frames.items[shared], b->frames.items[shared]);
}

static void merge_equal_chains(struct call_chains *chains)
{
	vec__sort(&chains->list, compare_frames);
	struct chain *kept = chains->list.items;
	for (size_t i = 1; i < chains->list.len; i++) {
		const struct chain *chain = &chains->list.items[i];
		if (compare_frames(kept, chain) == 0)
			kept->samples += chain->samples;
		else
			*++kept = *chain;
	}
	chains->list.len = kept - chains->list.items + 1;
}

static int compare_branches(const void *left, const void *right)
{
	const struct chain_branch *a = left, *b = right;
	return COMPARE(b->samples, a->samples) ?: strcmp(a->frames.items[0], b->frames.items[0]);
}

/* The end of the chains that have the same frame at `depth` as `first`. */
static const struct chain *end_of_branch(const struct chain *first, const struct chain *end,
					 size_t depth)
{
	const struct chain *chain = first;
	while (chain < end && chain->frames.items[depth] == first->frames.items[depth])
		chain++;
	return chain;
}

/* The chains from `first` to `end` agree in their first `depth` frames. */
static struct chain_branch grow_branch(struct call_chains *chains, const struct chain *first,
				       const struct chain *end, size_t depth)
{
	size_t shared = shared_length(first, end - 1);
	struct chain_branch branch = { .frames = { first->frames.items + depth, shared - depth } };
	if (first->frames.len == shared)
		branch.samples = first++->samples;

	for (const struct chain *chain = first; chain < end; branch.branches.len++)
		chain = end_of_branch(chain, end, shared);
	branch.branches.items = chains->room.items + chains->room.len;
	chains->room.len += branch.branches.len;
	vec__for_each(child, &branch.branches) {
		const struct chain *next = end_of_branch(first, end, shared);
		*child = grow_branch(chains, first, next, shared);
		branch.samples += child->samples;
		first = next;
	}
	vec__sort(&branch.branches, compare_branches);
	return branch;
}

/* Ties go by the names, from the last frame back. */
static int compare_samples(const void *left, const void *right)
{
	const struct chain *a = left, *b = right;
	int order = COMPARE(b->samples, a->samples);
	for (size_t i = 1; !order && i <= MIN(a->frames.len, b->frames.len); i++)
		order = strcmp(a->frames.items[a->frames.len - i],
			       b->frames.items[b->frames.len - i]);
	return order ?: COMPARE(a->frames.len, b->frames.len);
}

struct call_chains *call_chains__new(struct perf_namer *namer, const struct perf_line *line,
				     const struct perf_row *row)
{
	struct call_chains *chains = xcalloc(1, sizeof(*chains));
	list_sites(chains, namer, line, row);
	if (!chains->list.len)
		return chains;
	merge_equal_chains(chains);
	/* Each chain adds at most the branch on which it ends and one fork. */
	vec__reserve(&chains->room, 2 * chains->list.len);
	chains->root =
		grow_branch(chains, chains->list.items, chains->list.items + chains->list.len, 0);
	vec__sort(&chains->list, compare_samples);
	return chains;
}

void call_chains__free(struct call_chains *chains)
{
	if (!chains)
		return;
	vec__exit(&chains->list);
	vec__exit(&chains->room);
	free(chains);
}
