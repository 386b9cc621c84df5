/* The pairs of fields that a finding calls on to be kept apart. */
#pragma once

#include "c2c/analysis/naming/survey.h"

/* One field of one element of one instance, and everybody who uses it. */
struct cell {
	const struct part *part; /* the first */
	uint64_t offset;	 /* in its region */
	int64_t line_offset;
	struct idset writers;
	struct idset users; /* the writers among them */
	bool same_bytes;
	bool used_by_program; /* and not only by its allocator */
	double share;
};

/* Where the ways to two cells part. */
enum clash_kind {
	CLASH_MEMBERS,
	CLASH_ELEMENTS,
	CLASH_INSTANCES, /* different variables or blocks */
	CLASH_BYTES,	 /* of one region, whose type is not known there */
};

struct clash {
	enum clash_kind kind;
	const struct cell *low;
	const struct cell *high;
	/* For members and elements: the first steps that differ, which have one owner. */
	const struct step *low_step;
	const struct step *high_step;
};

struct clashes {
	VEC(struct cell) cells;
	VEC(struct clash) all; /* costliest first */
};

void clashes__init(struct clashes *clashes, const struct survey *survey);
void clashes__exit(struct clashes *clashes);

static inline const struct subject *cell__subject(const struct cell *cell)
{
	return cell->part->touch->subject;
}

static inline const struct field *cell__field(const struct cell *cell)
{
	return &cell__subject(cell)->object->fields.items[cell->part->field];
}
