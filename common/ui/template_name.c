#include "common/ui/template_name.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>

#include "common/base/text.h"

#define FOLDED "<...>"

static bool is_name_character(char c)
{
	return isalnum((unsigned char)c) || c == '_';
}

/* The length of an arrow or a C++ operator at `at` whose angles are no brackets, or 0. */
static size_t operator_length(const char *text, const char *at)
{
	if (at[0] == '-' && at[1] == '>')
		return strlen("->");
	if (*at != 'o' || (at > text && is_name_character(at[-1])) ||
	    !text__starts_with(at, "operator"))
		return 0;
	const char *sign = at + strlen("operator");
	static const char *const signs[] = { "<=>", "<<", ">>", "<", ">" };
	for (size_t i = 0; i < ARRAY_SIZE(signs); i++)
		if (text__starts_with(sign, signs[i]))
			return sign - at + strlen(signs[i]);
	return 0;
}

/* The length of the brackets that open at `open`, or else of the rest of the word. */
static size_t bracket_length(const char *open)
{
	size_t depth = 0;
	for (const char *at = open; *at && *at != '\n'; at += operator_length(open, at) ?: 1) {
		depth += *at == '<';
		if (*at == '>' && --depth == 0)
			return at + 1 - open;
	}
	return strcspn(open, " \n");
}

/*
 * The length of the arguments at `at`, or 0. They follow a name, which sets them apart from "<0.1%"
 * and from Rust's "<Queue as Drop>::drop", whose brackets hold the name itself.
 */
static size_t arguments_length(const char *text, const char *at)
{
	if (*at != '<' || at == text)
		return 0;
	bool follows_name = is_name_character(at[-1]) || strchr(":})]=", at[-1]);
	return follows_name ? bracket_length(at) : 0;
}

size_t template_name__length(const char *text)
{
	const char *at = text;
	while (*at && *at != ' ' && *at != '\n')
		at += arguments_length(text, at) ?: operator_length(text, at) ?: 1;
	return at - text;
}

void template_name__fold(struct buffer *out, const char *text, size_t length, int depth)
{
	for (const char *at = text; at < text + length;) {
		size_t arguments = arguments_length(text, at);
		size_t step = arguments ?: operator_length(text, at) ?: 1;
		if (arguments <= strlen(FOLDED) || at[arguments - 1] != '>') {
			buffer__put(out, at, step);
		} else if (depth == 0) {
			buffer__put(out, FOLDED, strlen(FOLDED));
		} else {
			buffer__put(out, "<", 1);
			template_name__fold(out, at + 1, arguments - 2, depth - 1);
			buffer__put(out, ">", 1);
		}
		at += step;
	}
}
