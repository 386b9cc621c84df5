/*
 * What naming learns about one finding, and advice builds on. Each use of a line is a reference to
 * a region of memory. Types are placed in the regions, each reference falls into parts along the
 * fields of its type, and like placements make up one hot object.
 *
 * Say that two threads write `slots[0].hits` and `slots[1].hits`. The two references have one
 * region, the heap block, and one placement, `struct slot[8]` at offset 0. The hot object is that
 * array, and each reference has one part: "[0].hits" and "[1].hits".
 */
#pragma once

#include "c2c/analysis/report.h"
#include "common/resolve/dwarf/fields.h"
#include "common/resolve/naming/region.h"
#include "common/resolve/naming/spelling.h"
#include "common/resolve/runtime_names.h"

/* A type at an offset in a region. */
struct placement {
	const struct type *type;
	uint64_t offset;
	uint64_t size;
};

/* A region, and the types that it is taken to hold. */
struct typed_region {
	struct region region;
	VEC(struct data_ref *) refs;
	VEC(struct placement *) placements; /* outermost first */
	struct array_holder array_holder;   /* of a block */
};

/* A use of a line, traced to the data that it refers to. */
struct data_ref {
	struct use *use;
	struct contended_line *line;
	const struct region *region;
	const struct typed_region *typed_region; /* that holds `region` */
	uint64_t offset;			 /* in the region */
	const struct placement *placement;	 /* NULL where the type is unknown */
	struct hot_object *object;
	/*
	 * In a union: the struct that the code takes it for, or NULL, and where in the placement.
	 */
	const struct type *seen_as;
	uint64_t seen_at;
};

/* The share of a reference that falls on one field. */
struct ref_part {
	const struct data_ref *ref;
	bool typed;
	struct field_path path; /* without a type, only its offset and size */
	size_t field;		/* the index among its object's fields */
};

/* What becomes one object of the finding. */
struct hot_object {
	struct object *reported;
	const struct region *region;		 /* the first */
	const struct typed_region *typed_region; /* that holds `region` */
	const struct placement *placement;	 /* the first; NULL without a type */
	uint64_t offset;			 /* in the region, of what fields count from */
	size_t nr_instances;
	bool spread; /* as its finding is */
	double share;
	uint64_t samples;
	VEC(struct ref_part) parts;
	SPAN(struct identity) identities; /* weighed in samples */
};

struct attribution {
	struct finding *finding;
	VEC(struct typed_region *) regions;
	SPAN(struct data_ref) refs;	  /* line by line */
	VEC(struct hot_object *) objects; /* in the order of the finding's */
};

void attribution__exit(struct attribution *attribution);

const struct use *hot_object__busiest_use(const struct hot_object *object);

/* Of its type, or else of the code that uses it. */
enum language hot_object__language(const struct hot_object *object);

bool hot_object__has_nil_check(const struct hot_object *object);

/* Whether it is the whole of its region, and not something that was carved out of it. */
bool hot_object__is_whole(const struct hot_object *object);

/* What a type goes by in an identity, whatever the number of elements. */
static inline const char *type__element_name(const struct type *type)
{
	return type__without_arrays(type)->plain->name;
}

/* The first `size` bytes of a reference that has a placement, counted from the start of that. */
static inline struct byte_range data_ref__bytes(const struct data_ref *ref, uint64_t size)
{
	return (struct byte_range){ ref->offset - ref->placement->offset, size, ref->seen_as,
				    ref->seen_at };
}

static inline bool ref_part__is_nil_check(const struct ref_part *part)
{
	return part->ref->use->code->site->is_nil_check;
}
