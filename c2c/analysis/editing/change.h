/*
 * One change to the program's source, while it is being written. It is made whole or not at all:
 * whatever step meets something that it does not understand refuses, and says why.
 */
#pragma once

#include "c2c/analysis/editing/sources.h"
#include "c2c/analysis/naming/attribution.h"
#include "c2c/source/patch.h"

struct change {
	struct sources *sources;
	struct hashmap *dialects; /* of C and C++, by object; shared with other changes */
	struct arena *arena;	  /* for all its strings */
	const struct hot_object *object;
	struct debuginfo *info; /* of the binary that the object's code is in, or NULL */
	uint32_t spacing;	/* what keeps data apart */
	uint32_t line_size;
	struct replacements replacements;
	const char *refusal; /* the first reason against it, as a clause; or NULL */
	struct source_frame refused_at;
};

/* A token, and the file that it is in. */
struct source_loc {
	struct source *source;
	const struct token *token;
};

struct source_locs {
	struct source_loc *items;
	size_t len;
};

void change__exit(struct change *change);

#define change__printf(change, ...) arena__printf((change)->arena, __VA_ARGS__)

/* Always returns false. `where` may have neither file nor token. */
bool change__refuse(struct change *change, struct source_loc where, const char *format, ...)
	PRINTF_LIKE(3, 4);

/* The file of a declaration, with its tokens. If it may not be patched, refuses and gives NULL. */
struct source *change__open(struct change *change, const struct source_frame *where);

/* The user's files that hold `word`, with their tokens. They last as long as the change's arena. */
struct source_list change__files_with(struct change *change, const char *word);

/* Every token of the user's files that is `word`. They last as long as the change's arena. */
struct source_locs change__find_word(struct change *change, const char *word);

/* The same for the word that a token is. */
struct source_locs change__find_alike(struct change *change, const struct token *word);

/* The text from `first` to `last`, both included. */
const char *change__quote(struct change *change, const struct token *first,
			  const struct token *last);

/* Replaces the text in [start, end). Each "\n" of `text` becomes the file's own line end. */
void change__replace_text(struct change *change, struct source *source, const char *start,
			  const char *end, const char *text);

static inline void change__replace(struct change *change, struct source_loc first,
				   const struct token *last, const char *text)
{
	change__replace_text(change, first.source, first.token->text, token__end(last), text);
}

static inline void change__put_before(struct change *change, struct source_loc at, const char *text)
{
	change__replace_text(change, at.source, at.token->text, at.token->text, text);
}

static inline void change__put_after(struct change *change, struct source_loc at, const char *text)
{
	change__replace_text(change, at.source, token__end(at.token), token__end(at.token), text);
}

/* The spaces and tabs that start the token's line. */
const char *change__indentation(struct change *change, struct source_loc at);

/*
 * Puts `lines` before the token, and before any comment above it, each with that indentation. If
 * the token does not start its line, they go into that line.
 */
void change__put_lines_before(struct change *change, struct source_loc at, const char *indentation,
			      const char *lines);

/* `code` with each leading tab as one step of the file's own indentation. */
const char *change__indent_as(struct change *change, const struct source *source, const char *code);

/* Of a token that starts its line: where the comments above it start, or else that line. */
const char *source_loc__start_of_comments(struct source_loc at);

/*
 * How many elements apart two must be, so that a line lies between them wherever the array starts.
 */
static inline uint64_t change__spread_factor(const struct change *change, uint64_t element_size)
{
	return (MAX(change->spacing, element_size + change->line_size) + element_size - 1) /
	       element_size;
}

static inline struct source_loc source_loc__at(struct source_loc loc, const struct token *token)
{
	return (struct source_loc){ loc.source, token };
}
