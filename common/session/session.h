/*
 * The one handler table. A session takes records from a file or from the recorder, keeps the
 * machine current, and hands each sample to the rows of its event, with its resolved location and
 * its data source corrected for the CPU's quirks.
 */
#pragma once

#include "common/data/reader.h"
#include "common/resolve/machine.h"
#include "common/session/filter.h"

enum need {
	NEED_ALL,
	NEED_CHOSEN, /* those that pass the user's filter */
	NEED_SHARED, /* those of them on lines that may be contended, and perhaps others */
};

/* Lets a row's samples be added up on several threads, each into a part of its own. */
struct part_ops {
	void *(*start)(const void *ctx);
	/*
	 * In place of the row's `handle`, and without symbols. Rows run meanwhile, so beyond the
	 * part it may read only what the recorder's notes and tracepoints have left in `ctx`.
	 */
	void (*add)(void *part, const struct sample *sample, const struct location *loc);
	/* Frees the part. */
	void (*merge)(void *ctx, void *part);
};

/*
 * An event binds once: to an exact name first, then to the name without modifiers, then to patterns
 * (as for fnmatch) in table order. "*" takes any event with data addresses and a data source, and
 * "**" any event at all. Neighbouring rows of one name all bind. A row without a name ends the
 * table.
 *
 * A row that sets only `name` and `handle` gets every sample, in time order and fully resolved. The
 * last four fields ask for less, which is faster.
 */
struct handler {
	const char *name;
	/* NULL for an event that is known to be of no use. */
	struct error *(*handle)(void *ctx, const struct event *event, const struct sample *sample,
				const struct location *loc);
	/* If set, called when an event binds to the row. */
	void (*bind)(void *ctx, const struct event *event);
	enum need needs;
	bool any_order; /* but between the right mmap, comm and fork records, and notes */
	bool no_symbols;
	const struct part_ops *parts; /* for a row that takes any order */
};

struct session_counts {
	uint64_t unmatched; /* samples that no row took */
	uint64_t lost;
	uint64_t throttled;
};

struct session;

/* Borrows its arguments, and binds the events so far. `ctx` is passed to every row. */
struct session *session__new(const struct evlist *evlist, struct machine *machine,
			     const struct handler *table, void *ctx);
void session__free(struct session *session);
DEFINE_AUTO(session)

/* The first row that takes the samples of `event`, or NULL. */
const struct handler *handler__bind(const struct handler *table, const struct event *event);

/* Both borrow their argument. Without them, every sample is chosen, and every line is shared. */
void session__set_filter(struct session *session, const struct sample_filter *filter);
void session__set_shared_lines(struct session *session, const struct shared_lines *lines);

/* The cheapest way to read a file that gives the rows the order that they need. */
struct read_options session__read_options(struct session *session);

struct record_sink session__sink(struct session *session);
const struct session_counts *session__counts(const struct session *session);

/* Such as "1200 of cycles:P and 3 of page-faults", or NULL if there are none. The caller frees it.
 */
char *session__list_unmatched(const struct session *session);
