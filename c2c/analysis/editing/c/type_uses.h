/*
 * Finds where the program's source uses a struct: under its typedefs, inside other structs, and
 * through pointers. It goes by names alone, so a namesake counts too. That can add a needless edit
 * or refusal, but loses none.
 */
#pragma once

#include "c2c/analysis/editing/change.h"

struct type_name {
	const char *text;
	bool needs_keyword; /* a tag in C, which `struct` or `union` must come before */
	bool is_pointer;    /* a typedef of a pointer to the type */
};

/* A variable, member or parameter of the type, or one that leads to it. */
struct typed_name {
	struct source_loc loc;
	size_t depth; /* how many stars or subscripts lead to the type; 0 for values and their
			 arrays */
};

struct type_uses {
	struct change *change;
	bool is_cxx;
	VEC(struct type_name) names;	 /* of the type, and of those that hold it */
	VEC(struct source_loc) bodies;	 /* the braces that open their definitions */
	VEC(struct source_loc) mentions; /* of those names, but for the pointer types */
	VEC(struct typed_name) variables;
	struct source_list files; /* that have any of these */
};

/* `body` opens the struct's definition. The types around it in the object hold it too. */
void type_uses__init(struct type_uses *uses, struct change *change, struct source_loc body,
		     const struct type *type);
void type_uses__exit(struct type_uses *uses);

/* Whether the token is one of the names. */
bool type_uses__is_name(const struct type_uses *uses, const struct token *token);

/* The token after a name, its template arguments and any qualifiers. */
const struct token *mention__next(const struct token *name);

/* Whether the expression that ends at `last`, such as `pool->slots[i]`, points to the type. */
bool type_uses__is_pointer(const struct type_uses *uses, const struct token *last);

/* Whether `keyword` is a sizeof that measures the type, or a value of it. */
bool type_uses__is_size(const struct type_uses *uses, const struct token *keyword);

/* The nearest declaration of the name before `use` in its file, or NULL. */
const struct token *token__find_declaration(const struct token *use);

/* Raises each alignas on a value of the type, which would be an error once the type asks more. */
void type_uses__raise_alignments(const struct type_uses *uses);
