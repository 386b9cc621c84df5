/*
 * Deferred call chains. The kernel can leave the user part of a sample's chain until the thread
 * returns to user mode, and then writes it as a record of its own under a cookie.
 */
#pragma once

#include "common/base/arena.h"
#include "common/base/buffer.h"
#include "common/base/hashmap.h"
#include "common/event/abi.h"
#include "common/event/record.h"

/* All zeroes is an empty set. */
struct deferred_chains {
	struct arena arena;
	struct hashmap by_cookie;
};

void deferred_chains__exit(struct deferred_chains *chains);
void deferred_chains__add(struct deferred_chains *chains, const struct record *record, bool swap);

static inline bool sample__has_deferred_chain(const struct sample *sample)
{
	return sample->chain_len >= 2 &&
	       sample->chain[sample->chain_len - 2] == CONTEXT_USER_DEFERRED;
}

/* Puts the user part, if it arrived, in place of the cookie. The chain is then in `joined`. */
void deferred_chains__complete(const struct deferred_chains *chains, struct sample *sample,
			       struct buffer *joined);
