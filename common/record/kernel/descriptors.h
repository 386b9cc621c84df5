/*
 * The descriptors of a recording's events, however many there are.
 *
 * RLIMIT_NOFILE bounds one table of descriptors. So when the recorder's own is nearly full, its
 * events move to a keeper: a thread with a table of its own, which sleeps until there is something
 * to do to them. The events write to the same rings as before, and end with the recorder.
 */
#pragma once

#include "common/event/evlist.h"

struct descriptor {
	int fd; /* valid only during a visit, unless it is pinned */
	int32_t pid;
	int32_t cpu;
	bool pinned; /* it stays in the recorder's own table */
	const struct event *event;
};

struct descriptors;

/* Raises the soft limit to the hard one. A command that is forked later would inherit that. */
void descriptors__raise_limit(void);

struct descriptors *descriptors__new(void);
void descriptors__free(struct descriptors *descriptors);
DEFINE_AUTO(descriptors)

/* Call before opening that many. Until the next call, they stay in the recorder's own table. */
MUST_CHECK struct error *descriptors__make_room(struct descriptors *descriptors, size_t count);

/* Takes the descriptor that was opened last. */
void descriptors__add(struct descriptors *descriptors, struct descriptor descriptor);

/* Call after the last one. Frees half of the table, for watchpoints, binaries and /proc. */
MUST_CHECK struct error *descriptors__leave_room(struct descriptors *descriptors);

size_t descriptors__count(const struct descriptors *descriptors);

/* It may run on a keeper while the caller waits, so it can use no other descriptor. */
typedef void descriptor_visitor(void *ctx, const struct descriptor *descriptor);
void descriptors__visit(struct descriptors *descriptors, descriptor_visitor *visit, void *ctx);

typedef bool descriptor_test(const void *ctx, const struct descriptor *descriptor);
void descriptors__close_if(struct descriptors *descriptors, descriptor_test *test, const void *ctx);

/* An event hangs up once its task has exited, along with all that inherited it. */
bool descriptors__have_hung_up(struct descriptors *descriptors);
