/*
 * What naming learns about one finding, and advice builds on. Each use touches a region of memory.
 * Types are placed in the regions, each touch falls into parts along the fields of its type, and
 * like placements make up one of the finding's objects.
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
	struct decoder *decoder;    /* NULL for an architecture that has none */
	struct hashmap calls;	    /* by symbol and inlined function */
	struct hashmap namesakes;   /* by binary and name */
	struct hashmap standings;   /* of functions among their namesakes, by DIE */
	struct hashmap locations;   /* by site */
	struct hashmap pointees;    /* by site */
	struct hashmap allocations; /* by process and call stack */
	struct hashmap classes;	    /* their types, by layout and size */
	struct hashmap surveys;	    /* by a finding's objects */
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
struct allocation {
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
	uint64_t family; /* equal for the regions that count as one object */
	bool shared;	 /* offsets in it are those of the file behind it */
	bool scattered;	 /* the compiler has split the variable, so its fields may lie anywhere */
	const char *name;
	const char *function;	       /* in whose frame it is */
	struct variable *local;	       /* on a stack */
	const struct function *holder; /* that has `local` among its variables */
	const struct type *type;
	struct source_frame declared;
	uint64_t stated_align; /* by the declaration itself, or 0 */
	const struct allocation *allocation;
	struct array_holder array_holder; /* of a block */
	VEC(struct touch *) touches;
	VEC(struct placement *) placements; /* outermost first */
};

/* A type at an offset in a region. */
struct placement {
	const struct type *type;
	uint64_t offset;
	uint64_t size;
};

struct touch {
	struct use *use;
	struct contended_line *line;
	struct region *region;
	uint64_t offset;		   /* in the region */
	const struct placement *placement; /* NULL where the type is unknown */
	struct subject *subject;
	/*
	 * In a union: the struct that the code takes it for, or NULL, and where in the placement.
	 */
	const struct type *seen_as;
	uint64_t seen_at;
};

/* The share of a touch that falls on one field. */
struct part {
	const struct touch *touch;
	bool typed;
	struct field_path path; /* without a type, only its offset and size */
	size_t field;		/* the index among its object's fields */
};

/* What becomes one object of the finding. */
struct subject {
	struct object *object;
	const struct region *region;	   /* the first */
	const struct placement *placement; /* the first; NULL without a type */
	uint64_t offset;		   /* in the region, of what fields count from */
	size_t nr_instances;
	bool spread; /* as its finding is */
	double share;
	uint64_t samples;
	VEC(struct part) parts;
	SPAN(struct identity) identities; /* weighed in samples */
};

struct survey {
	struct finding *finding;
	VEC(struct region *) regions;
	SPAN(struct touch) touches;	/* line by line */
	VEC(struct subject *) subjects; /* in the order of the objects */
};

/* The stages, in order. */
void survey__find_regions(struct namer *namer, struct survey *survey);
void survey__place_types(struct namer *namer, struct survey *survey);
void survey__find_subjects(struct namer *namer, struct survey *survey);
void subject__list_fields(struct namer *namer, struct subject *subject);
void subject__describe(struct namer *namer, struct subject *subject);
void survey__draw_lines(struct namer *namer, struct survey *survey);
void survey__summarise(struct namer *namer, struct survey *survey);

const char *subject__identify(struct namer *namer, struct subject *subject);
const char *survey__identify(struct namer *namer, const struct survey *survey);
const struct use *subject__busiest_use(const struct subject *subject);

/* Of its type, or else of the code that uses it. */
enum language subject__language(const struct subject *subject);

/* The frames at a run-time address, inlined ones included: at least one, and each with a name. */
struct source_frames namer__find_frames(struct namer *namer, const struct process *process,
					uint64_t ip, uint64_t time_ns);

const struct allocation *namer__find_allocation(struct namer *namer, const struct region *region);

/* The survey behind a named finding, or NULL. */
const struct survey *namer__find_survey(struct namer *namer, const struct finding *finding);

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

/* The first `size` bytes of a touch that has a placement, counted from the start of that. */
static inline struct byte_range touch__bytes(const struct touch *touch, uint64_t size)
{
	return (struct byte_range){ touch->offset - touch->placement->offset, size, touch->seen_as,
				    touch->seen_at };
}

static inline bool part__is_nil_check(const struct part *part)
{
	return part->touch->use->code->site->is_nil_check;
}

static inline bool subject__has_nil_check(const struct subject *subject)
{
	vec__for_each(part, &subject->parts) {
		if (part__is_nil_check(part))
			return true;
	}
	return false;
}

/* Whether a subject is the whole of its region, and not something that was carved out of it. */
static inline bool subject__is_whole(const struct subject *subject)
{
	const struct region *region = subject->region;
	const struct placement *placement = subject->placement;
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
