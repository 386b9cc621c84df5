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

void deferred_chains__complete(const struct deferred_chains *chains, struct sample *sample,
			       struct buffer *joined)
{
	uint64_t cookie = sample->chain[sample->chain_len - 1];
	sample->chain_len -= 2;
	const union hash_value *found = hashmap__find(&chains->by_cookie, cookie, sample->tid);
	if (!found)
		return;

	const struct user_chain *user = found->pointer;
	size_t len = sample->chain_len + 1 + user->len;
	joined->len = 0;
	uint64_t *chain = buffer__extend(joined, len * sizeof(*chain));
	memcpy(chain, sample->chain, sample->chain_len * sizeof(*chain));
	chain[sample->chain_len] = PERF_CONTEXT_USER;
	memcpy(chain + sample->chain_len + 1, user->entries, user->len * sizeof(*chain));
	sample->chain = chain;
	sample->chain_len = MIN(len, SAMPLE_MAX_CHAIN);
}
