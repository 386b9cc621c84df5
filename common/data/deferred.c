#include "common/data/deferred.h"

#include "common/base/cursor.h"

struct user_chain {
	size_t len;
	uint64_t entries[];
};

void deferred_chains__exit(struct deferred_chains *chains)
{
	arena__exit(&chains->arena);
	hashmap__exit(&chains->by_cookie);
	vec__exit(&chains->joined);
}

void deferred_chains__add(struct deferred_chains *chains, const struct record *record, bool swap)
{
	struct cursor cur = cursor__over(record->bytes, record->size, swap);
	cursor__take(&cur, RECORD_HEADER_SIZE);
	uint64_t cookie = cursor__u64(&cur);
	uint64_t len = cursor__u64(&cur);
	if (cur.overrun || len > cur.remaining / sizeof(uint64_t))
		return;
	struct user_chain *chain =
		arena__alloc(&chains->arena, sizeof(*chain) + len * sizeof(uint64_t));
	while (chain->len < len)
		chain->entries[chain->len++] = cursor__u64(&cur);
	hashmap__findnew(&chains->by_cookie, cookie, record->sample.tid)->pointer = chain;
}

void deferred_chains__complete(struct deferred_chains *chains, struct sample *sample)
{
	uint64_t cookie = sample->chain[sample->chain_len - 1];
	sample->chain_len -= 2;
	const union hash_value *found = hashmap__find(&chains->by_cookie, cookie, sample->tid);
	if (!found)
		return;

	const struct user_chain *user = found->pointer;
	chains->joined.len = 0;
	for (size_t i = 0; i < sample->chain_len; i++)
		vec__push(&chains->joined, sample->chain[i]);
	vec__push(&chains->joined, PERF_CONTEXT_USER);
	for (size_t i = 0; i < user->len; i++)
		vec__push(&chains->joined, user->entries[i]);
	sample->chain = chains->joined.items;
	sample->chain_len = MIN(chains->joined.len, SAMPLE_MAX_CHAIN);
}
