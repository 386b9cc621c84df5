/* All that differs between languages in how data and code are named. Each has a file here. */
#pragma once

#include <stdbool.h>

#include "common/base/buffer.h"

enum language {
	LANGUAGE_UNSTATED, /* as in the shared units of a dwz file, which hold C or C++ */
	LANGUAGE_OTHER,	   /* its types are not read, so its data has only offsets */
	LANGUAGE_C,
	LANGUAGE_CXX,
	LANGUAGE_RUST,
	LANGUAGE_GO,
	LANGUAGE_JAVA,
	LANGUAGE_FORTRAN,
	NR_LANGUAGES,
};

/* One dimension of an array. */
struct bounds {
	uint64_t count;	  /* 0 if unknown */
	int64_t first;	  /* the lowest index */
	bool is_inferred; /* from the size of a block, so the program may have other bounds */
};

struct member;
struct step;
struct type;

/* An operation that a language has no need of is NULL. */
struct language_rules {
	/* These two append, and are never NULL. `steps` go from an array down through its rows. */
	void (*put_array)(const struct type *element, struct bounds bounds, struct buffer *out);
	void (*put_indices)(const struct step *steps, size_t count, uint32_t folded,
			    struct buffer *out);
	const char *member_mark;

	int64_t first_index;  /* unless the bounds say otherwise */
	bool is_column_major; /* the first index is the one that varies fastest */
	bool has_whole_names; /* DWARF spells out even its pointers and arrays */
	const char
		*how_to_get_types; /* sentences for a program that has none, if -g is not the way */
	const char *pointer_mark;  /* after the name of its target, if that is not " *" */
	const char *tag_marks[2];  /* around the name of a struct, if any */

	/* Appends a type's name without what a reader does not need, such as its module. */
	void (*put_short_name)(const char *name, struct buffer *out);
	const char *(*name_member)(const char *name);

	bool (*is_library_type)(const struct type *type);
	/* For functions, where their names tell and their files do not. */
	bool (*is_library_name)(const char *name);
	bool (*is_descriptor)(const struct type *type);
	/* The insides of such a type are one field to its user. */
	bool (*is_sealed)(const struct type *type);
	/* A path does not show such a member. */
	bool (*is_wrapping)(const struct type *owner, const struct member *member);
};

extern const struct language_rules c_rules;
extern const struct language_rules rust_rules;
extern const struct language_rules go_rules;
extern const struct language_rules java_rules;
extern const struct language_rules fortran_rules;

const struct language_rules *language__rules(enum language language);

/* "[1][*]", for the languages that write indices so. */
void indices__put_in_brackets(const struct step *steps, size_t count, uint32_t folded,
			      struct buffer *out);
