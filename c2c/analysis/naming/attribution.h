/*
 * What naming learns about one finding, and advice builds on. Each use touches a region of memory.
 * Types are placed in the regions, each reference falls into parts along the fields of its type,
 * and like placements make up one of the finding's objects.
 */
#pragma once

#include "c2c/analysis/naming.h"
#include "c2c/analysis/naming/spelling.h"
#include "common/resolve/dwarf/fields.h"
#include "common/resolve/dwarf/pointers.h"
#include "common/resolve/runtime_names.h"

enum {
	MAX_LINE_SIZE = 256
};

struct namer {
	struct machine *machine;
	struct object_index *objects;
	enum arch arch;
	uint32_t line_size;
	struct arena *arena; /* the report's */
	struct arena scratch;
	struct types *types;
	struct pointers *pointers;
	struct decoder *decoder;     /* NULL for an architecture that has none */
	struct hashmap calls;	     /* by symbol and inlined function */
	struct hashmap namesakes;    /* by binary and name */
	struct hashmap ranks;	     /* of functions among their namesakes, by DIE */
	struct hashmap locations;    /* by site */
	struct hashmap pointees;     /* by site */
	struct hashmap allocations;  /* by process and call stack */
	struct hashmap classes;	     /* their types, by layout and size */
	struct hashmap attributions; /* by a finding's objects */
};

struct pointee_list {
	const struct pointee *items;
	size_t len;
};

/* A frame of a call stack, inlined or not. */
struct call_level {
	struct source_frame frame;
	uint64_t ip; /* within the call */
	uint64_t return_ip;
	struct place place;
	const struct function *function; /* around `ip`; NULL without debug information */
	struct debuginfo *info;		 /* NULL if there is no `die` */
	Dwarf_Die die;
};

/* What a call stack says about the blocks that it allocates. */
struct allocation_site {
	struct source_frames frames;
	const struct source_frame *caller; /* that wanted the memory; NULL if there are no frames */
	const struct source_frame *wrapper; /* through which it got it, or NULL */
	const struct source_frame *user;    /* who called `caller`, if that is a constructor */
	bool by_library;		    /* a container or smart pointer made the call */
	struct pointee_list pointees;	    /* of the block's first byte */
	struct pointee_list hints;	    /* types that it may be for, unproven */
	/* The calls that tell its blocks from others: in wrappers, in `caller`, and further out. */
	SPAN(struct call_level) path;
	size_t nr_wrappers;
};

/* One variable, block or mapping. */
struct region {
	struct data_object found; /* narrowed to the variable, on a stack */
	const struct process *process;
	uint64_t time_ns;
	uint64_t object_key; /* equal for the regions that count as one object */
	bool shared;	     /* offsets in it are those of the file behind it */
	bool scattered; /* the compiler has split the variable, so its fields may lie anywhere */
	const char *name;
	const char *function;	       /* in whose frame it is */
	struct variable *local;	       /* on a stack */
	const struct function *holder; /* that has `local` among its variables */
	const struct type *type;
	struct source_frame declared;
	uint64_t stated_align; /* by the declaration itself, or 0 */
	const struct allocation_site *allocation;
	struct array_holder array_holder; /* of a block */
	VEC(struct data_ref *) refs;
	VEC(struct placement *) placements; /* outermost first */
};

/* A type at an offset in a region. */
struct placement {
	const struct type *type;
	uint64_t offset;
	uint64_t size;
};

struct data_ref {
	struct use *use;
	struct contended_line *line;
	struct region *region;
	uint64_t offset;		   /* in the region */
	const struct placement *placement; /* NULL where the type is unknown */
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
	const struct region *region;	   /* the first */
	const struct placement *placement; /* the first; NULL without a type */
	uint64_t offset;		   /* in the region, of what fields count from */
	size_t nr_instances;
	bool spread; /* as its finding is */
	double share;
	uint64_t samples;
	VEC(struct ref_part) parts;
	SPAN(struct identity) identities; /* weighed in samples */
};

struct attribution {
	struct finding *finding;
	VEC(struct region *) regions;
	SPAN(struct data_ref) refs;	  /* line by line */
	VEC(struct hot_object *) objects; /* in the order of the objects */
};

/* The stages, in order. */
void attribution__find_regions(struct namer *namer, struct attribution *attribution);
void attribution__place_types(struct namer *namer, struct attribution *attribution);
void attribution__find_objects(struct namer *namer, struct attribution *attribution);
void hot_object__list_fields(struct namer *namer, struct hot_object *object);
void hot_object__describe(struct namer *namer, struct hot_object *object);
void attribution__draw_lines(struct namer *namer, struct attribution *attribution);
void attribution__summarise(struct namer *namer, struct attribution *attribution);

const char *hot_object__identify(struct namer *namer, struct hot_object *object);
const char *attribution__identify(struct namer *namer, const struct attribution *attribution);
const struct use *hot_object__busiest_use(const struct hot_object *object);

/* Of its type, or else of the code that uses it. */
enum language hot_object__language(const struct hot_object *object);

/* The frames at a run-time address, inlined ones included: at least one, and each with a name. */
struct source_frames namer__find_frames(struct namer *namer, const struct process *process,
					uint64_t ip, uint64_t time_ns);

const struct allocation_site *namer__find_allocation(struct namer *namer,
						     const struct region *region);

/* The attribution behind a named finding, or NULL. */
const struct attribution *namer__find_attribution(struct namer *namer,
						  const struct finding *finding);

/* "pool.c:40", or NULL. */
const char *namer__position(struct namer *namer, const struct source_frame *frame);

struct ids namer__keep_ids(struct namer *namer, const struct idset *set);

/* An address that stays the same from run to run: the binary's own, or else a file offset. */
static inline uint64_t map__address_in_binary(const struct map *map, uint64_t vaddr)
{
	uint64_t address;
	return map__to_elf(map, vaddr, &address) ? address : vaddr - map->start + map->file_offset;
}

/* What a type goes by in an identity, whatever the number of elements. */
static inline const char *type__element_name(const struct type *type)
{
	while (type->kind == TYPE_ARRAY)
		type = type->element;
	return type->plain->name;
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

static inline bool hot_object__has_nil_check(const struct hot_object *object)
{
	vec__for_each(part, &object->parts) {
		if (ref_part__is_nil_check(part))
			return true;
	}
	return false;
}

/* Whether a object is the whole of its region, and not something that was carved out of it. */
static inline bool hot_object__is_whole(const struct hot_object *object)
{
	const struct region *region = object->region;
	const struct placement *placement = object->placement;
	if (!placement)
		return true;
	if (!region->found.size || placement != region->placements.items[0])
		return false;
	/* What `new[]` puts in front of its elements does not count. */
	return placement->offset + placement->size >= region->found.size
		       ? !placement->offset || placement->type->kind == TYPE_ARRAY
		       : !placement->offset && region->placements.len == 1 &&
				 !placement->type->library;
}
