/* What a session and its shards share. */
#pragma once

#include "common/data/shared_lines.h"
#include "common/event/quirks.h"
#include "common/session/session.h"

struct binding {
	SPAN(const struct handler) rows;
	unsigned int quirks;
	/* The widest need of the rows that want time order, if there are any. */
	bool has_ordered_row;
	enum need ordered_need;
	/* The only other row, if it has parts; or NULL. */
	const struct handler *parted_row;
	uint64_t nr_unmatched;
};

struct session {
	const struct evlist *evlist;
	struct machine *machine;
	const struct handler *table;
	void *ctx;
	VEC(struct binding) bindings;		 /* by event index */
	const struct sample_filter *filter;	 /* or NULL */
	const struct shared_lines *shared_lines; /* or NULL */
	struct session_counts counts;
	/* The same losses, as the rings reported them and as perf totalled them at the end. */
	uint64_t lost_in_rings;
	uint64_t lost_in_totals;
	uint64_t lost_by_hardware;
};

static inline bool session__meets(const struct session *session, enum need need,
				  const struct sample *sample)
{
	if (need >= NEED_CHOSEN && session->filter &&
	    !sample_filter__passes(session->filter, sample))
		return false;
	return need < NEED_SHARED || !session->shared_lines ||
	       shared_lines__contain(session->shared_lines, sample->vaddr);
}

static inline bool session__needs_order(const struct session *session,
					const struct binding *binding, const struct sample *sample)
{
	return binding->has_ordered_row && session__meets(session, binding->ordered_need, sample);
}

/* Returns `sample`, or `room` if the data source had to be corrected. */
static inline const struct sample *
binding__correct(const struct binding *binding, const struct sample *sample, struct sample *room)
{
	if (!binding->quirks)
		return sample;
	*room = *sample;
	room->data_src = quirks__correct(binding->quirks, sample->data_src);
	return room;
}

/* Their `ctx` is the session. */
extern const struct shard_ops session_shards;
