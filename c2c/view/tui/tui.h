/* The interactive browser. Standard output must be a terminal. */
#pragma once

#include "c2c/view/perf/tables.h"

/* Shows a finished report until the user quits. The options are for perf's tables. */
MUST_CHECK struct error *tui__browse(const struct report *report,
				     const struct perf_options *options);

/* The rest is for reports that keep coming. */
struct tui;

/* Takes over the terminal. A command started after this has its output held until tui__free(). */
MUST_CHECK struct error *tui__new(const struct perf_options *options, struct tui **tui);
void tui__free(struct tui *tui);
DEFINE_AUTO(tui)

/*
 * Replaces the report and keeps the user's place. It is borrowed until the next call, and the one
 * before may already be gone. `live` says whether more will follow.
 */
void tui__show(struct tui *tui, const struct report *report, bool live);

/* Acts on the keys pressed so far, without waiting. Needs a report, and no call after a quit. */
void tui__poll(struct tui *tui);
/* Acts on keys until the user quits. */
void tui__run(struct tui *tui);

bool tui__is_paused(const struct tui *tui);
bool tui__is_done(const struct tui *tui);
