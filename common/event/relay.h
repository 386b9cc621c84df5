/* Carries records from the thread that makes them to a thread that takes its time over them. */
#pragma once

#include "common/event/codec.h"

struct relay;

/* Borrows `evlist`, which holds the events of all the records. */
struct relay *relay__new(const struct evlist *evlist);
void relay__free(struct relay *relay);
DEFINE_AUTO(relay)

/* For the first thread. It never waits for the second: past 64 MiB, samples count as lost. */
struct record_sink relay__sink(struct relay *relay);

/* For the second thread. Sends on the records that have come in, in their order. */
MUST_CHECK struct error *relay__forward(struct relay *relay, const struct record_sink *sink);
