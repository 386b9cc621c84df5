/*
 * The one handler table. A session takes records from a file or from the recorder, keeps the
 * machine current, and calls one handler for each sample with its resolved location.
 */
#pragma once

#include "common/data/reader.h"
#include "common/resolve/machine.h"

/*
 * Rows bind once per event: an exact name first, then the name without modifiers, then patterns
 * (as for fnmatch) in table order. "*" takes any event with data addresses and a data source, and
 * "**" any event at all. A row without a name ends the table.
 */
struct handler {
	const char *name;
	struct error *(*handle)(void *ctx, const struct event *event, const struct sample *sample,
				const struct location *loc);
};

struct session_counts {
	uint64_t samples;
	uint64_t unmatched; /* samples that no row took */
	uint64_t lost;
	uint64_t throttled;
};

struct session;

/* Borrows its arguments. `ctx` is passed to every handler. */
struct session *session__new(const struct evlist *evlist, struct machine *machine,
			     const struct handler *table, void *ctx);
void session__free(struct session *session);
DEFINE_AUTO(session)

/* The row that takes the samples of `event`, or NULL. */
const struct handler *handler__bind(const struct handler *table, const struct event *event);

struct record_sink session__sink(struct session *session);
const struct session_counts *session__counts(const struct session *session);
