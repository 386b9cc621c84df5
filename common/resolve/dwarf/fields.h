/* Which fields of a type lie at an offset, and what the program calls them. */
#pragma once

#include <ctype.h>

#include "common/resolve/dwarf/types.h"

enum {
	PATH_MAX_STEPS = 32
};

/* From an aggregate to one of its members or elements. */
struct step {
	const struct type *owner;
	const struct member *member; /* NULL for an element */
	const struct type *type;     /* that the step leads to */
	uint64_t offset;	     /* of that, from the start of the path */
	uint64_t index;
	uint64_t count; /* of elements: more than 1 for a run of bytes */
	bool shown;	/* not a base class, an anonymous member or a library's wrapping */
};

/* The way to a field. Without steps it is the whole object. */
struct field_path {
	SPAN(struct step) steps;
	const struct type *type; /* after the last step that is shown */
	uint64_t offset;
	uint64_t size;
};

/* Bytes of an object. */
struct byte_range {
	uint64_t offset;
	uint64_t size;
	/*
	 * A type that the code takes to lie at `seen_at`, which settles a union's member; or NULL.
	 */
	const struct type *seen_as;
	uint64_t seen_at;
};

/* Calls `visit` for each field that overlaps the bytes, in order. The path lasts for that call. */
void type__visit_fields(const struct type *type, struct byte_range bytes,
			void (*visit)(void *ctx, const struct field_path *path), void *ctx);

/* Appends text such as "[1].rows_seen". Each step whose bit is set in `folded` reads "[*]". */
void field_path__put(const struct field_path *path, uint32_t folded, struct buffer *out);

/* Whether such text starts with an index, as "[1].hits" and "(2,1)" do, and not with a name. */
static inline bool field_path__starts_with_index(const char *text)
{
	return *text == '[' || (*text == '(' && !isalpha((unsigned char)text[1]));
}

/* The last named member on the way that the user declared, or NULL. */
const struct member *field_path__own_member(const struct field_path *path);

/* The pointer that starts at `offset`, however it is wrapped, or NULL. */
const struct type *type__pointer_at(const struct type *type, uint64_t offset);

/* Whether `outer` is, or holds, an `inner` at `offset`. */
bool type__holds(const struct type *outer, uint64_t offset, const struct type *inner);

/* Whether the byte at `offset` belongs to an array; with `of_bytes`, to raw storage. */
bool type__has_array_at(const struct type *type, uint64_t offset, bool of_bytes);

bool type__has_union_at(const struct type *type, uint64_t offset);

/* Whether an access starts in a field of the type, and cuts no number in two. */
bool type__fits_access(const struct type *type, uint64_t offset, uint64_t size);

/* What is inside a library's wrapping, such as an atomic's number; else the type itself. */
const struct type *type__unwrap(const struct type *type);

/* Whether it is a scalar or a pointer, or a library's wrapping of one, such as an atomic. */
bool type__is_simple(const struct type *type);
