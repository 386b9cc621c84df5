#include "common/record/heap/unreported.h"

#include "common/base/compiler.h"

enum {
	GRANULE = 1 << SHADOW_GRANULE_SHIFT,
	/* No allocator starts two blocks within 8 bytes. */
	SMALLEST_BLOCK = 8,
	/* About a second. */
	WANTED_EPOCHS = 32,
};

struct shadowed_block {
	uint64_t address;
	uint64_t word; /* 0 if there is none */
};

/* The live block that holds `address`, or else the nearest that once did. */
static struct shadowed_block find_block(struct shadow *shadow, uint64_t address)
{
	struct shadowed_block ended = { 0 };
	uint64_t lowest = address - MIN(address, SHADOW_MAX_SIZE);
	for (uint64_t at = ROUND_DOWN(address, GRANULE); shadow->is_used && at > lowest;
	     at -= GRANULE) {
		uint64_t word =
			atomic_load_explicit(shadow__word_at(shadow, at), memory_order_relaxed);
		uint64_t start = at | (word & SMALLEST_BLOCK);
		if (!shadow_word__is_of(word, start, 0) || start > address)
			continue;
		bool holds = address - start < shadow_word__size(word);
		if (holds && (!ended.word || (word & SHADOW_LIVE)))
			ended = (struct shadowed_block){ start, word };
		if (word & SHADOW_LIVE)
			break;
	}
	return ended;
}

/* The latest that it can have been allocated, or UINT64_MAX if it has ended. */
static uint64_t live_since(const struct shadow *shadow, uint64_t word)
{
	return word & SHADOW_LIVE ? shadow->epoch_ends[shadow_word__epoch(word)] : UINT64_MAX;
}

void unreported__adopt(struct shadow *shadow, struct heap *heap, uint64_t address, uint64_t stamp)
{
	struct shadowed_block found = find_block(shadow, address);
	uint64_t since = live_since(shadow, found.word);
	if (since > stamp || (found.word & SHADOW_REPORTED))
		return;
	address_filter__add(&shadow->adopted, found.address);
	if (!atomic_compare_exchange_strong(shadow__word_at(shadow, found.address), &found.word,
					    found.word | SHADOW_REPORTED))
		return;
	uint32_t site = shadow_word__site(found.word);
	const struct site_facts *facts = &shadow->site_facts[site];
	struct heap_block block = {
		.address = found.address,
		.size = shadow_word__size(found.word),
		.stamp = since,
		.call = facts->call,
		.alignment_log2 = facts->alignment_log2,
	};
	heap__adopt(heap, block, site, facts->frames);
}

void unreported__want(struct shadow *shadow, uint64_t address, uint64_t stamp)
{
	uint64_t word = find_block(shadow, address).word;
	if (!word || live_since(shadow, word) <= stamp)
		return;
	struct site *site = &shadow->sites[shadow_word__site(word)];
	if (site->wanted_until <= shadow->epoch)
		site->rests_until = 0;
	site->wanted_until = shadow->epoch + WANTED_EPOCHS;
}
