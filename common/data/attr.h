/* An event's attr as a file holds it: shorter or longer than ours, and in either byte order. */
#pragma once

#include "common/base/buffer.h"
#include "common/base/cursor.h"
#include "common/event/evlist.h"

/* Steps over as many bytes as the attr says that it has. Fails if they are not there. */
bool attr__take(struct cursor *cur, struct perf_event_attr *attr);

/* The smallest size that holds every attr, since perf refuses one longer than its own. */
uint32_t attr__smallest_size(const struct evlist *evlist);

void attr__put(struct buffer *out, const struct perf_event_attr *attr, uint32_t size);
