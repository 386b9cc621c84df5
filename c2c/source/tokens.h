/*
 * Source text as words, literals and marks, with its brackets paired. That is all the grammar that
 * the languages with braces have in common. Comments and spaces lie between the tokens.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "common/base/vec.h"

enum token_kind {
	TOKEN_END, /* a few of these surround the text, so looking near any token is safe */
	TOKEN_WORD,
	TOKEN_NUMBER,
	TOKEN_QUOTED,
	TOKEN_MARK,
};

struct token {
	const char *text;
	uint32_t length;
	uint32_t line;
	enum token_kind kind;
	const struct token *partner;   /* of a bracket; NULL if it has none */
	const struct token *enclosing; /* the opening bracket around it, or NULL */
	const struct token *directive; /* the '#' of the preprocessor line that it is in, or NULL */
};

struct tokens {
	VEC(struct token) all;
	const struct token *first;
};

bool is_word_character(char c);

/* Borrows `text`, which ends in a NUL. Rust has lifetimes, nested comments and no directives. */
void tokens__init(struct tokens *tokens, const char *text, bool is_rust);
void tokens__exit(struct tokens *tokens);

#define tokens__for_each(token, tokens) \
	for (const struct token *token = (tokens)->first; token->kind != TOKEN_END; token++)

/* The first token on that line or a later one. */
const struct token *tokens__seek_line(const struct tokens *tokens, uint32_t line);

#define tokens__for_each_on_line(token, tokens, number)                     \
	for (const struct token *token = tokens__seek_line(tokens, number); \
	     token->kind != TOKEN_END && token->line == (number); token++)

bool token__is(const struct token *token, const char *text);
bool token__equals(const struct token *a, const struct token *b);

/* Whether it is one of the `choices`, which spaces separate. */
bool token__is_any(const struct token *token, const char *choices);

/* Whether it is a word that holds `part`, in any case. */
bool token__holds(const struct token *token, const char *part);

static inline const char *token__end(const struct token *token)
{
	return token->text + token->length;
}

static inline bool token__opens(const struct token *token)
{
	return token->partner && token->partner > token;
}

/* The token after it, or after the brackets that it opens. */
static inline const struct token *token__skip(const struct token *token)
{
	return (token__opens(token) ? token->partner : token) + 1;
}

/* The first of `choices` from `token` on that is in no further brackets; else what ends those. */
const struct token *token__find_next(const struct token *token, const char *choices);

/* The first of `choices` at any depth in [from, until), or NULL. */
const struct token *token__find_between(const struct token *from, const struct token *until,
					const char *choices);

/* The '>' that closes a list of template arguments, or the '<' that opens one; else NULL. */
const struct token *token__angle_partner(const struct token *angle);

/* Whether it is the first token on its line. */
static inline bool token__starts_line(const struct token *token)
{
	return token[-1].kind == TOKEN_END || token[-1].line != token->line;
}
