/* The pairs of fields that a finding calls on to be kept apart. */
#pragma once

#include "c2c/analysis/advice/advisor.h"

/*
 * Who makes an access, as a number. Goroutines move between threads, and so count in their place.
 */
static inline int32_t party_of(const struct thread *thread, int32_t goroutine)
{
	return goroutine ? -goroutine : thread->tid;
}

/* One field of one element of one instance, and everybody who uses it. */
struct cell {
	const struct ref_part *part; /* the first */
	uint64_t offset;	     /* in its region */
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

void clashes__init(struct clashes *clashes, struct advisor *advisor);
void clashes__exit(struct clashes *clashes);

static inline const struct hot_object *cell__object(const struct cell *cell)
{
	return cell->part->ref->object;
}

static inline const struct field *cell__field(const struct cell *cell)
{
	return &cell__object(cell)->reported->fields.items[cell->part->field];
}

static inline const char *cell__name(struct advisor *advisor, const struct cell *cell)
{
	return advisor__field_name(advisor, cell__object(cell)->reported, cell__field(cell));
}

static inline bool clash__parts_in(const struct clash *clash, const struct type *owner)
{
	return clash->kind == CLASH_MEMBERS && clash->low_step->owner->plain == owner->plain;
}

/* How many of what `step` leads out of there are in the cell's object; 0 if that is not known. */
uint64_t cell__count_owners(const struct cell *cell, const struct step *step);

/* Whether one of the `writers` is another thread than one of the `users`. */
bool threads__disturb(const struct idset *writers, const struct idset *users);
bool threads__include(const struct idset *all, const struct idset *some);
