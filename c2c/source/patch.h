/* Changes to source text, and the unified diff that carries them. */
#pragma once

#include <stdbool.h>

#include "common/base/buffer.h"
#include "common/base/vec.h"

/* Its strings are bytes of source text, and so are not safe to show. */
struct replacement {
	const char *file;
	size_t offset;
	const char *expected; /* the text that starts there and is replaced; "" to insert */
	const char *text;
};

struct replacements {
	struct replacement *items;
	size_t len;
	size_t capacity;
};

/* Adds all or none: none if one overlaps a different one that is there. Repeats count once. */
bool replacements__merge(struct replacements *all, const struct replacement *added, size_t count);

/* Appends `text` with those made that are for `file`. Fails if it is not what they expect. */
bool replacements__apply(const struct replacements *all, const char *file, const char *text,
			 struct buffer *out);

/* Appends the hunks that turn one text into the other, with that many lines of context. */
void patch__put_hunks(struct buffer *out, const char *before, const char *after, size_t context);

/* The same under a header, as `git apply` and `patch -p1` take it. Equal texts give nothing. */
void patch__put_file(struct buffer *out, const char *path, const char *before, const char *after);

/* Source text whose lines are safe to show, with `tab` for each tab. The caller frees it. */
char *patch__make_showable(const char *text, const char *tab);
