/* Finds declarations in C and C++, and gives them an alignment. */
#pragma once

#include "c2c/analysis/editing/change.h"

#define QUALIFIERS "const volatile restrict __restrict _Atomic"

/* What the compiler of the change's object accepts. What is not known counts as refused. */
struct dialect {
	bool is_cxx;
	bool has_alignas;	/* C11 or C++11 */
	bool has_aligned_alloc; /* declared by <stdlib.h> */
	bool has_aligned_new;
};

struct dialect change__dialect(struct change *change);

/* The first token of the declaration or statement that holds `token` outside further brackets. */
const struct token *statement__start(const struct token *token);
const struct token *statement__end(const struct token *token);

/* The next comma or end of a declaration, past any template arguments. */
const struct token *declarator__end(const struct token *token);

/* If `brace` opens the body of a struct, class or union, that keyword. Else NULL. */
const struct token *body__keyword(const struct token *brace);

/* The name that such a body is given, or NULL. */
const struct token *body__tag(const struct token *brace);

/* Whether a word that is no keyword of statements comes before it, as a type does in `long n`. */
bool token__follows_type(const struct token *token);

/* Where `name` is declared on that line. Refuses, with no token, unless it is plainly there. */
struct source_loc change__find_declarator(struct change *change, const struct source_frame *where,
					  const char *name);

/* The same for the variable that is the change's object. */
struct source_loc change__find_variable(struct change *change);

/* Aligns the variable or member that is declared at `name`. */
void change__align_declarator(struct change *change, struct source_loc name);

/* The name in the user's definition of the function or macro that `name` calls; or no token. */
struct source_loc change__find_callee(struct change *change, const struct token *name);

/* The specifier that `change__align_declarator` would put before a whole declaration. */
const char *change__specifier(struct change *change, const struct source *source);

/* Raises each alignas in [from, until) that may be too small. Returns whether there is any. */
bool change__raise_alignments(struct change *change, struct source_loc from,
			      const struct token *until);

/* Puts definitions, and the headers they need, at file level somewhere before `user`. */
void change__put_definition(struct change *change, struct source_loc user, const char *code);
void change__include(struct change *change, struct source_loc user, const char *name);
