/*
 * A cell is one instruction's use of some bytes of a line. Its rivals' writes are known in two
 * ways:
 *
 * - An encounter is a write at the moment of the access: the bytes that a probe saw change, or a
 *   rival's sample close in time. Truly shared bytes are hit about as often as if accesses and
 *   encounters were paired at random. Each task's own bytes never are, whichever thread runs it.
 * - History is a rival's write at any time. It knows the lock word that a probe finds unchanged.
 */
#pragma once

#include "c2c/analysis/judge/pool.h"

/* Rivals' writes to a cell's own bytes. */
struct overlaps {
	double observed;
	double expected; /* if the bytes are truly shared */
};

struct rival_writes {
	struct overlaps encounters;
	struct overlaps history;
};

struct cell {
	const struct access *example;
	byte_mask bytes;
	size_t line; /* its index in the pool */
	size_t site; /* its instruction's number, dense from 0 */
	uint32_t count;
	uint32_t nr_changed;		 /* probes that saw bytes change */
	uint32_t nr_changes;		 /* that they saw */
	uint32_t nr_own_changes;	 /* to this cell's bytes */
	double changed_ns;		 /* their length */
	const struct access *last_rival; /* NULL if no rival's write was sampled */
	struct rival_writes own;
};

struct line_bytes {
	byte_mask written; /* as samples have shown */
	byte_mask written_by_several;
	byte_mask changed;	/* as probes have */
	byte_mask communicated; /* one thread reads them, and another was seen to write them */
	uint32_t nr_sampled_writes;
	uint32_t counts[2]; /* of reads and of writes */
};

struct cell_table {
	VEC(struct cell) cells;
	size_t nr_sites;
	uint32_t *cell_of;	  /* by access */
	struct line_bytes *lines; /* by line */
};

struct cell_table cell_table__gather(const struct pool *pool, const struct recording_facts *facts);
void cell_table__exit(struct cell_table *table);
