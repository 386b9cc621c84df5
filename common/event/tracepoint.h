/*
 * The formats of a recording's tracepoints, and the fields of their samples. perf.data keeps the
 * formats as one blob, in feature TRACING_DATA or after the record of that name.
 */
#pragma once

#include "common/base/buffer.h"
#include "common/event/evlist.h"
#include "common/event/sample.h"

/* The tracepoints that a report uses. */
#define EVENT_FUTEX_ENTER "syscalls:sys_enter_futex"
#define EVENT_FUTEX_EXIT "syscalls:sys_exit_futex"
#define EVENT_MIGRATION "sched:sched_migrate_task"
#define EVENT_KFREE_PATTERN "kmem:kfree*"
#define EVENT_CACHE_FREE_PATTERN "kmem:kmem_cache_free*"
#define EVENT_KMEM_PATTERN "kmem:*"

/* evlist__free() calls this for `evlist->tracepoints`. */
void tracepoints__free(struct tracepoints *tracepoints);

/*
 * Sets `evlist->tracepoints` from a blob, which is copied, and names the tracepoint events so far
 * in the list "system:event". A damaged format is left out. After a failure the samples are still
 * readable, without their fields, so a warning will do.
 */
MUST_CHECK struct error *tracepoints__parse(struct evlist *evlist, const void *blob, size_t size);

/* The same from tracefs, for a complete list of events to record. Does nothing if none needs it. */
MUST_CHECK struct error *tracepoints__read_system(struct evlist *evlist);

/* The blob, for the writer. */
const struct buffer *tracepoints__blob(const struct tracepoints *tracepoints);

enum field_kind {
	FIELD_UNSIGNED,
	FIELD_SIGNED,
	FIELD_ADDRESS, /* a pointer, or another number that reads best in hexadecimal */
	FIELD_TEXT,
	FIELD_BYTES, /* an array or a structure, as `text` in hexadecimal */
};

/* One field of one sample. Its strings are safe to show, and valid only during the call. */
struct field_value {
	const char *name;
	enum field_kind kind;
	uint64_t number;  /* of the first three kinds; sign-extended for FIELD_SIGNED */
	const char *text; /* of every kind */
};

/* Visits the fields that the sample holds whole, other than those common to all tracepoints. */
void tracepoint__for_each_field(const struct event *event, const struct sample *sample,
				void (*visit)(void *ctx, const struct field_value *value),
				void *ctx);

struct tracepoint_field;

/* NULL if the event has no such field. The result lives as long as the event list. */
const struct tracepoint_field *tracepoint__find_field(const struct event *event, const char *name);

/* Fails if `field` is NULL or no number, or the sample is too short. */
bool tracepoint_field__read(const struct tracepoint_field *field, const struct sample *sample,
			    uint64_t *number);
