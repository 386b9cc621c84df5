/*
 * What it takes to put addresses into the program's own words: the readers of its debug
 * information, and what they have found so far. It is for one thread at a time.
 */
#pragma once

#include "common/resolve/dwarf/pointers.h"

struct symbolizer {
	struct machine *machine;
	struct arena *arena; /* for all results but the types */
	struct types *types;
	struct pointers *pointers;
	struct hashmap allocations; /* by process and call stack */
	struct hashmap classes;	    /* their types, by layout and size */
};

/* Borrows its arguments. */
struct symbolizer *symbolizer__new(struct machine *machine, struct arena *arena);
void symbolizer__free(struct symbolizer *symbolizer);

/* The frames at a run-time address, inlined ones included: at least one, and each with a name. */
struct source_frames symbolizer__find_frames(struct symbolizer *symbolizer,
					     const struct process *process, uint64_t ip,
					     uint64_t time_ns);

/* An address that stays the same from run to run: the binary's own, or else a file offset. */
static inline uint64_t map__address_in_binary(const struct map *map, uint64_t vaddr)
{
	uint64_t address;
	return map__to_elf(map, vaddr, &address) ? address : vaddr - map->start + map->file_offset;
}
