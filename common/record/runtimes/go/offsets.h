/* Where the runtime of one Go program keeps things, from its DWARF. */
#pragma once

#include "common/resolve/binary/dso.h"

/* All zeroes for a program without DWARF. */
struct go_offsets {
	uint64_t goroutine_id; /* in runtime.g, or 0 */

	bool has_heap; /* else the rest is unknown */
	bool has_malloc_headers;
	uint64_t image_start; /* the binary's own memory, with the globals */
	uint64_t image_size;
	uint64_t arenas; /* the ELF addresses of two fields of runtime.mheap_ */
	uint64_t sweep_generation;
	uint64_t arena_spans; /* in runtime.heapArena */
	struct {
		uint64_t size, start, nr_pages, limit, slot_size, class, state;
	} span;
};

/* Fails for a binary that is not Go's. */
bool go_offsets__load(struct go_offsets *offsets, struct dso *dso);
