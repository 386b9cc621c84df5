/*
 * The declarations between two brackets: the fields of a struct, or a group of variables. They are
 * read as rows, changed, and written back in the columns that gofmt would give them.
 */
#pragma once

#include "c2c/analysis/editing/change.h"

struct go_field {
	const struct token *first; /* NULL for a new one */
	const struct token *type;  /* `first` itself, if it is embedded */
	const struct token *end;
	const char *before; /* whole lines of comments, and blank ones */
	const char *names;  /* "" if it is embedded */
	const char *type_text;
	const char *tag;
	const char *comment;
	bool is_changed;
};

struct go_fields {
	struct change *change;
	struct source_loc open;
	VEC(struct go_field) all;
	const char *head; /* what follows the opening bracket on its line */
	const char *tail; /* whole lines after the last field */
};

/* The bracket must have a partner. */
void go_fields__init(struct go_fields *fields, struct change *change, struct source_loc open);
void go_fields__exit(struct go_fields *fields);

#define AUTO_GO_FIELDS CLEANUP(go_fields__exit) struct go_fields

/* The token that declares `name`, and its row; or NULL. An embedded field goes by its type. */
const struct token *go_fields__find(const struct go_fields *fields, const char *name, size_t *row);

/* Splits the row, as in `a, b int`, so that `name` starts one. Returns the index of that. */
size_t go_fields__split(struct go_fields *fields, size_t row, const struct token *name);

void go_fields__insert(struct go_fields *fields, size_t row, const char *name, const char *type);

/* Adds the edit to the change. */
void go_fields__write(const struct go_fields *fields);
