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

/*
 * Each operation writes its edits into the change, for the change's subject, or refuses. One that
 * a language lacks is NULL, and its advice is given in words.
 */
struct editor {
	/* The ways to lay a type out anew, the best first. */
	enum layout_method methods[NR_LAYOUT_METHODS];
	size_t nr_methods;
	void (*lay_out)(struct change *change, const struct layout *layout);
	/* Gives each element lines of its own. Returns how far apart they then are, in bytes. */
	uint64_t (*spread_elements)(struct change *change, const struct plain_array *array);
	void (*align_variable)(struct change *change);
	/* Makes the call that allocates the subject hand out whole lines. */
	void (*align_blocks)(struct change *change);
	/* Makes the loop around `code` give each thread one range. */
	void (*deal_in_blocks)(struct change *change, const struct code_location *code);

	/* How an alignment is written by hand, before and after its number; or NULL. */
	const char *alignment[2];
	const char *how_to_lend; /* a counted reference; or NULL */
};

extern const struct editor c_editor;
extern const struct editor cxx_editor;
extern const struct editor rust_editor;

/* By the language of its type, or else of the code that uses it. Never NULL. */
const struct editor *subject__editor(const struct subject *subject);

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
