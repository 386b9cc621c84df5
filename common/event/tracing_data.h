/* The container in which perf.data keeps the format files of tracefs. */
#pragma once

#include "common/base/buffer.h"
#include "common/event/evlist.h"

/* Where tracefs is mounted, or NULL. The caller frees it. `root` is "" for this system. */
char *tracefs__find(const char *root);

/* Appends a blob for the list's tracepoints, each named "system:event"; or nothing, without any. */
MUST_CHECK struct error *tracing_data__build(const struct evlist *evlist, const char *root,
					     struct buffer *blob);

/* Visits each format, which has no final NUL. Those before any damage are visited. */
MUST_CHECK struct error *tracing_data__walk(const void *blob, size_t size,
					    void (*visit)(void *ctx, const char *system,
							  const char *format, size_t size),
					    void *ctx);
