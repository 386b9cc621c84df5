/* Puts the records of per-CPU rings into time order. */
#pragma once

#include "common/event/codec.h"

struct order;

/* Borrows `codec`, with which it decodes what it releases. */
struct order *order__new(struct codec *codec);
void order__free(struct order *order);
DEFINE_AUTO(order)

/* Copies one encoded record. Not to be called from within order__release(). */
void order__add(struct order *order, uint64_t time_ns, const void *bytes, size_t size);

/* Copies a record that has no encoding. It must not point at anything short-lived. */
void order__add_decoded(struct order *order, const struct record *record);

/* Moves the records of `later` here, as if they had been added after those that are here. */
void order__absorb(struct order *order, struct order *later);

/* The bytes that it holds, and the time of its oldest record or else UINT64_MAX. */
size_t order__size(const struct order *order);
uint64_t order__oldest_ns(struct order *order);

/* Delivers what is no later than `limit_ns`, oldest first; equal times keep their order. */
MUST_CHECK struct error *order__release(struct order *order, uint64_t limit_ns,
					const struct record_sink *sink);
