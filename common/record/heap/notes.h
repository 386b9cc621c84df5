/* Writes out the blocks and thread areas that samples hit, as the recorder's own events. */
#pragma once

#include "common/base/buffer.h"
#include "common/event/evlist.h"
#include "common/event/record.h"
#include "common/record/heap/timeline.h"

/* What one call works with. All of it is borrowed. */
struct heap_notes {
	const struct registry *registry;
	struct timeline *timeline;
	struct heap_ledger *ledger;
	const struct evlist *evlist;
	const struct record_sink *sink;
	struct buffer *payload;
};

/* Sends what must precede the record. The timeline is at `stamp`, the record's moment. */
MUST_CHECK struct error *heap_notes__precede(const struct heap_notes *notes,
					     const struct record *record, uint64_t stamp);
