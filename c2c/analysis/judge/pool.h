/*
 * A pool is the lines of one object, or of one function where the object is unknown. A binary's
 * slight globals make one too. A line with too few samples to speak for itself borrows from its
 * pool.
 *
 * Each stage of the judge reads a pool, and returns an array with an item for each of its lines or
 * of its accesses, which the caller frees. Accesses are numbered through the lines in turn.
 */
#pragma once

#include "c2c/analysis/collect/lines.h"
#include "c2c/analysis/judge/activity.h"

struct pooled_line {
	const struct line *line;
	size_t first;	   /* the number of its first access */
	uint64_t origin;   /* of the object that it belongs to, or 0 */
	uint64_t code_key; /* of its costliest site */
};

struct pool {
	VEC(struct pooled_line) lines; /* by address */
	size_t nr_accesses;
	double rivals_wait; /* the probability; see waiting.h */
};

struct pools {
	struct pool *items;
	size_t len;
	size_t capacity;
};

/* What every stage may consult. */
struct recording_facts {
	const struct scale *scale;
	const struct activity *activity;
	const struct probes *probes;
};

/* Leaves out the lines that show no sign of a rival. */
struct pools pools__gather(const struct line_set *set, struct object_index *objects,
			   const struct recording_facts *facts);
void pools__exit(struct pools *pools);

static inline const struct probe_payload *access__probe(const struct access *access,
							const struct recording_facts *facts)
{
	return access->probe ? &facts->probes->items[access->probe - 1] : NULL;
}

/* The tick that is charged to the access, or NULL. */
static inline const struct timed_tick *access__charged_tick(const struct access *access,
							    const struct recording_facts *facts)
{
	return access->period_ns ? activity__find(facts->activity, access) : NULL;
}

/* The CPU time that is charged to the access, if another CPU was busy meanwhile; otherwise 0. */
static inline uint32_t access__parallel_ns(const struct access *access,
					   const struct recording_facts *facts)
{
	const struct timed_tick *tick = access__charged_tick(access, facts);
	return tick && tick->parallel ? access->period_ns : 0;
}

/* A bit for each byte, or for each two of a 256-byte line. */
byte_mask line__bytes(uint32_t offset, uint32_t size, const struct scale *scale);

/* An access of unknown size has only its first byte. */
byte_mask access__bytes(const struct access *access, const struct scale *scale);

/* Turns a mask of the access's probe into such a mask. */
byte_mask access__probed_bytes(const struct access *access, byte_mask bytes,
			       const struct scale *scale);

/* Whether the line's access at `index` writes, or its tick showed a write to the same line. */
bool access__is_in_update(const struct line *line, size_t index);

/* The thread that has most of the accesses whose flags in `mask` are `flags`, if any has. */
const struct thread *line__main_user(const struct line *line, uint8_t mask, uint8_t flags);

/* The share of its time that a thread spends on the line, while it is using the line at all. */
double line__time_share(const struct line *line, const struct recording_facts *facts);
