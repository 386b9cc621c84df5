/* Puts the records of per-CPU rings into time order. */
#pragma once

#include "common/event/codec.h"

struct order;

/* Borrows `codec`, with which it decodes what it releases. */
struct order *order__new(struct codec *codec);
void order__free(struct order *order);
DEFINE_AUTO(order)

/* Copies one encoded record. */
void order__add(struct order *order, uint64_t time_ns, const void *bytes, size_t size);

/* Delivers what is no later than `limit_ns`, oldest first; equal times keep their order. */
MUST_CHECK struct error *order__release(struct order *order, uint64_t limit_ns,
					const struct record_sink *sink);
