/* All that differs between languages in advice and patches. */
#pragma once

#include "c2c/analysis/editing/change.h"
#include "c2c/analysis/editing/layout.h"

/* An array whose elements are numbers or a library's types, which have no definition to change. */
struct plain_array {
	const struct type *type;
	const struct member *member; /* that it is; NULL for a variable or a block */
	const struct type *owner;    /* of that member */
};

enum remedy {
	REMEDY_SEPARATE_MEMBERS,
	REMEDY_SEPARATE_STATICS, /* variables, or the static fields of a class */
	REMEDY_SEPARATE_OBJECTS,
	REMEDY_SEPARATE_LIBRARY_OBJECTS, /* whose type the user cannot change */
	REMEDY_SPREAD_ELEMENTS,
	REMEDY_SPREAD_ROWS,
	REMEDY_DEAL_IN_BLOCKS,
	REMEDY_SHARD_COUNTER,
	REMEDY_SHARD_DATA,
	REMEDY_SPLIT_LOCK,
	REMEDY_LEND_REFERENCE,
	NR_REMEDIES,
};

/* In a remedy's sentences, these stand for the bytes and the elements that keep data apart. */
#define SPACING_MARK "{bytes}"
#define STRIDE_MARK "{elements}"

/*
 * Each operation writes its edits into the change, for the change's object, or refuses. One that
 * a language lacks is NULL, and its advice is given in words.
 */
struct editor {
	/* The ways to lay a type out anew, the best first. */
	enum layout_method methods[NR_LAYOUT_METHODS];
	size_t nr_methods;
	void (*lay_out)(struct change *change, const struct planned_layout *layout);
	/* Gives each element lines of its own. Returns how far apart they then are, in bytes. */
	uint64_t (*spread_elements)(struct change *change, const struct plain_array *array);
	void (*align_variable)(struct change *change);
	/* Makes the call that allocates the object hand out whole lines. */
	void (*align_blocks)(struct change *change);
	/* Makes the loop around `code` give each thread one range. */
	void (*deal_in_blocks)(struct change *change, const struct code_location *code);

	/* How an alignment is written by hand, before and after its number; or NULL. */
	const char *alignment[2];
	bool cannot_align; /* so it only ever leaves gaps */
	/* Sentences on how the language does what the advice calls for; or NULL. */
	const char *remedies[NR_REMEDIES];
};

extern const struct editor c_editor;
extern const struct editor cxx_editor;
extern const struct editor rust_editor;
extern const struct editor go_editor;
extern const struct editor java_editor;
extern const struct editor fortran_editor;

/* Never NULL. */
const struct editor *hot_object__editor(const struct hot_object *object);

/* Whether the user defines the type, and so can lay it out. */
static inline bool type__is_users(const struct type *type)
{
	return (type->kind == TYPE_STRUCT || type->kind == TYPE_UNION) && !type->library &&
	       type->members.len;
}

/* The first of the user's types on the way from `step` to the end of `path`, or NULL. */
static inline const struct type *field_path__users_type(const struct field_path *path,
							const struct step *step)
{
	vec__for_each(each, &path->steps) {
		if (each >= step && type__is_users(each->type))
			return each->type;
	}
	return NULL;
}
