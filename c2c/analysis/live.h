/* The analysis of a running recording, in which recent activity weighs most. */
#pragma once

#include "c2c/analysis/analysis.h"

struct live;

/* Borrows `evlist`, which is the recorder's. */
MUST_CHECK struct error *live__new(const struct evlist *evlist, struct live **live);
void live__free(struct live *live);
DEFINE_AUTO(live)

/* Where the recorder's records go. */
struct record_sink live__sink(struct live *live);

/* Forgets part of the past, which bounds memory. Reports stay valid. */
void live__forget(struct live *live);

/*
 * Forgets, then reports on the rest. Totals and threads are those of the whole run. A report lasts
 * until the second call after it, so a view can compare it with the next.
 */
const struct report *live__report(struct live *live);
