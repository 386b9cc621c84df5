/*
 * The edits that align things, each added to the advisor's latest advice. Where the source can be
 * read, an edit's code is the whole new line. Otherwise its note says what to do with the code.
 */
#pragma once

#include "c2c/analysis/advice/advisor.h"

void edits__align_member(struct advisor *advisor, const struct subject *subject,
			 const struct type *owner, const struct member *member);

/* Aligning a type also pads it to a multiple of the alignment. */
void edits__align_type(struct advisor *advisor, const struct subject *subject,
		       const struct type *type);

void edits__align_variable(struct advisor *advisor, const struct subject *subject);

/* Rust aligns only types, so anything else needs a type around it. */
void edits__wrap_in_rust(struct advisor *advisor, const struct source_frame *where,
			 const char *what);

/* Gives each element of an array of numbers, or of a library's types, a line of its own. */
void edits__wrap_elements(struct advisor *advisor, const struct subject *subject,
			  const struct member *array, const struct type *element);

/*
 * Makes the subject's memory start on a line, if its allocator would not see to that. With
 * `round_up` the block also ends on one, whatever its type.
 */
void edits__align_allocation(struct advisor *advisor, const struct subject *subject, bool round_up);

/* Once a type on the way to `part` is aligned, makes everything that holds it follow suit. */
void edits__align_holders(struct advisor *advisor, const struct part *part,
			  const struct type *aligned);

/* Changes the loop around `code`: its OpenMP schedule, or else its index. */
void edits__deal_in_blocks(struct advisor *advisor, const struct code_location *code);

/* Whether the user defines the type, and so can align it. */
static inline bool type__is_users(const struct type *type)
{
	return (type->kind == TYPE_STRUCT || type->kind == TYPE_UNION) && !type->library &&
	       type->members.len;
}

/* The first of the user's types on the way from `step` to the end of `path`, or NULL. */
static inline const struct type *field_path__users_type(const struct field_path *path,
							const struct step *step)
{
	for (; step < path->steps.items + path->steps.len; step++) {
		if (type__is_users(step->type))
			return step->type;
	}
	return NULL;
}
