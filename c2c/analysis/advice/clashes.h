/* The pairs of fields that a finding calls on to be kept apart. */
#pragma once

#include "c2c/analysis/advice/advisor.h"

/*
 * Who makes an access, as a number. Goroutines move between threads, and so count in their place.
 */
static inline int32_t task_of(const struct thread *thread, int32_t goroutine)
{
	return goroutine ? -goroutine : thread->tid;
}

/* One field of one element of one instance, and everybody who uses it. */
struct used_field {
	const struct ref_part *part; /* the first */
	uint64_t offset;	     /* in its region */
	int64_t line_offset;
	struct idset writers;
	struct idset users; /* the writers among them */
	bool same_bytes;
	bool used_by_program; /* and not only by its allocator */
	double share;
};

/* Where the paths to two fields diverge. */
enum clash_kind {
	CLASH_MEMBERS,
	CLASH_ELEMENTS,
	CLASH_INSTANCES, /* different variables or blocks */
	CLASH_BYTES,	 /* of one region, whose type is not known there */
};

struct clash {
	enum clash_kind kind;
	const struct used_field *low;
	const struct used_field *high;
	/* For members and elements: the first steps that differ, which have one owner. */
	const struct step *low_step;
	const struct step *high_step;
};

struct clashes {
	VEC(struct used_field) fields;
	VEC(struct clash) all; /* costliest first */
};

void clashes__init(struct clashes *clashes, struct advisor *advisor);
void clashes__exit(struct clashes *clashes);

static inline const struct hot_object *used_field__object(const struct used_field *used)
{
	return used->part->ref->object;
}

static inline const struct field *used_field__field(const struct used_field *used)
{
	return &used_field__object(used)->reported->fields.items[used->part->field];
}

static inline const char *used_field__name(struct advisor *advisor, const struct used_field *used)
{
	return advisor__field_name(advisor, used_field__object(used)->reported,
				   used_field__field(used));
}

static inline bool clash__is_between_members_of(const struct clash *clash, const struct type *owner)
{
	return clash->kind == CLASH_MEMBERS && clash->low_step->owner->plain == owner->plain;
}

/* How many of what `step` leads out of there are in the field's object; 0 if that is not known. */
uint64_t used_field__count_owners(const struct used_field *used, const struct step *step);

/* Whether one of the `writers` is another thread than one of the `users`. */
bool threads__disturb(const struct idset *writers, const struct idset *users);
bool threads__include(const struct idset *all, const struct idset *some);
