#include "c2c/source/tokens.h"

#include <ctype.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/text.h"

enum {
	NR_GUARDS = 8
};

struct lexer {
	const char *at;
	uint32_t line;
	bool is_rust;
	bool at_line_start; /* no token has come since a newline that was not escaped */
};

bool is_word_character(char c)
{
	return isalnum((unsigned char)c) || c == '_' || c == '$' || c & 0x80;
}

static void advance_to(struct lexer *lexer, const char *end)
{
	for (; lexer->at < end; lexer->at++)
		lexer->line += *lexer->at == '\n';
}

static const char *end_of_comment(const char *at, bool nests)
{
	for (int depth = 0; *at;) {
		if (text__starts_with(at, "/*") && (nests || !depth)) {
			depth++;
			at += 2;
		} else if (text__starts_with(at, "*/")) {
			at += 2;
			if (!--depth)
				break;
		} else {
			at++;
		}
	}
	return at;
}

static void skip_blanks(struct lexer *lexer)
{
	for (;;) {
		const char *at = lexer->at;
		lexer->at_line_start |= *at == '\n';
		if (isspace((unsigned char)*at))
			at++;
		else if (text__starts_with(at, "\\\n") || text__starts_with(at, "\\\r\n"))
			at = strchr(at, '\n') + 1;
		else if (text__starts_with(at, "//"))
			at = strchrnul(at, '\n');
		else if (text__starts_with(at, "/*"))
			at = end_of_comment(at, lexer->is_rust);
		else
			return;
		advance_to(lexer, at);
	}
}

static const char *end_of_quoted(const char *at, bool spans_lines)
{
	char quote = *at++;
	while (*at && *at != quote && (spans_lines || *at != '\n'))
		at += *at == '\\' && at[1] ? 2 : 1;
	return at + (*at == quote);
}

/* If the word in [start, end) opens a raw string, where that ends. Else NULL. */
static const char *end_of_raw_string(const char *start, const char *end, bool is_rust)
{
	AUTO_FREE char *closer = NULL;
	size_t hashes = strspn(end, "#");
	if (end - start > 3)
		return NULL;
	if (is_rust && end[-1] == 'r' && end[hashes] == '"')
		closer = xasprintf("\"%.*s", (int)hashes, end);
	else if (!is_rust && end[-1] == 'R' && *end == '"')
		closer = xasprintf(")%.*s\"", (int)strcspn(end + 1, "(\n"), end + 1);
	const char *found = closer ? strstr(end + hashes + 1, closer) : NULL;
	return found ? found + strlen(closer) : NULL;
}

static const char *end_of_number(const char *at)
{
	while (is_word_character(*at) ||
	       (strchr(".'", *at) && *at && isdigit((unsigned char)at[1])))
		at++;
	return at;
}

static const char *end_of_mark(const char *at)
{
	static const char *const pairs[] = {
		"::", "->", "=>", "==", "!=", "<=", ">=", "&&", "||", "<<",
		"++", "--", "+=", "-=", "*=", "|=", "&=", "##", ".."
	};
	for (size_t i = 0; i < ARRAY_SIZE(pairs); i++) {
		if (text__starts_with(at, pairs[i]))
			return at + 2;
	}
	return at + 1;
}

static bool is_lifetime(const char *quote)
{
	const char *end = quote + 1;
	while (is_word_character(*end))
		end++;
	return end > quote + 1 && *end != '\'';
}

static struct token take_token(struct lexer *lexer)
{
	const char *start = lexer->at;
	const char *end = start;
	struct token token = { .text = start, .line = lexer->line, .kind = TOKEN_QUOTED };
	if (isdigit((unsigned char)*start)) {
		token.kind = TOKEN_NUMBER;
		end = end_of_number(start);
	} else if (is_word_character(*start)) {
		while (is_word_character(*end))
			end++;
		const char *raw = end_of_raw_string(start, end, lexer->is_rust);
		token.kind = raw ? TOKEN_QUOTED : TOKEN_WORD;
		end = raw ?: end;
	} else if (*start == '`') {
		/* Go's raw strings. The mark has no use in the other languages. */
		end = strchrnul(start + 1, '`');
		end += *end != '\0';
	} else if (*start == '"' || (*start == '\'' && !(lexer->is_rust && is_lifetime(start)))) {
		end = end_of_quoted(start, lexer->is_rust);
	} else {
		token.kind = TOKEN_MARK;
		end = end_of_mark(start);
	}
	token.length = end - start;
	advance_to(lexer, end);
	lexer->at_line_start = false;
	return token;
}

/* Returns the bracket that is open after `token`. */
static struct token *pair_bracket(struct token *token, struct token *open)
{
	token->enclosing = open;
	if (token__is_any(token, "( [ {"))
		return token;
	if (!open || !token__is_any(token, ") ] }"))
		return open;
	token->partner = open;
	token->enclosing = open->enclosing;
	open->partner = token;
	return (struct token *)open->enclosing;
}

/* Each branch of a conditional starts from the same brackets, and a directive has its own. */
static void pair_brackets(struct token *token)
{
	AUTO_VEC(struct token *) at_conditionals = { 0 };
	struct token *open = NULL;
	struct token *open_in_directive = NULL;
	for (; token->kind != TOKEN_END; token++) {
		if (!token->directive) {
			open = pair_bracket(token, open);
			continue;
		}
		if (token != token->directive) {
			open_in_directive = pair_bracket(token, open_in_directive);
			continue;
		}
		token->enclosing = open;
		open_in_directive = NULL;
		if (token__is_any(token + 1, "if ifdef ifndef"))
			vec__push(&at_conditionals, open);
		else if (token__is_any(token + 1, "else elif") && at_conditionals.len)
			open = *vec__last(&at_conditionals);
		else if (token__is(token + 1, "endif") && at_conditionals.len)
			at_conditionals.len--;
	}
}

static void add_guards(struct tokens *tokens, const struct lexer *lexer)
{
	for (int i = 0; i < NR_GUARDS; i++)
		vec__push(&tokens->all, (struct token){ .text = lexer->at, .line = lexer->line });
}

void tokens__init(struct tokens *tokens, const char *text, bool is_rust)
{
	static const char byte_order_mark[] = "\xef\xbb\xbf";
	struct lexer lexer = { .at = text, .line = 1, .is_rust = is_rust, .at_line_start = true };
	if (text__starts_with(text, byte_order_mark))
		lexer.at += strlen(byte_order_mark);
	*tokens = (struct tokens){ 0 };
	add_guards(tokens, &lexer);
	AUTO_VEC(size_t) directives = { 0 };
	size_t directive = 0;
	for (skip_blanks(&lexer); *lexer.at; skip_blanks(&lexer)) {
		if (lexer.at_line_start)
			directive = *lexer.at == '#' && !is_rust ? tokens->all.len : 0;
		vec__push(&directives, directive);
		vec__push(&tokens->all, take_token(&lexer));
	}
	add_guards(tokens, &lexer);

	struct token *first = tokens->all.items + NR_GUARDS;
	for (size_t i = 0; i < directives.len; i++)
		first[i].directive =
			directives.items[i] ? tokens->all.items + directives.items[i] : NULL;
	pair_brackets(first);
	tokens->first = first;
}

void tokens__exit(struct tokens *tokens)
{
	vec__exit(&tokens->all);
}

const struct token *tokens__seek_line(const struct tokens *tokens, uint32_t line)
{
	const struct token *token = tokens->first;
	while (token->kind != TOKEN_END && token->line < line)
		token++;
	return token;
}

bool token__is(const struct token *token, const char *text)
{
	return token->length && !strncmp(token->text, text, token->length) && !text[token->length];
}

bool token__equals(const struct token *a, const struct token *b)
{
	return a->length == b->length && !memcmp(a->text, b->text, a->length);
}

bool token__is_any(const struct token *token, const char *choices)
{
	while (*choices) {
		size_t length = strcspn(choices, " ");
		if (length == token->length && !memcmp(choices, token->text, length))
			return true;
		choices += length + (choices[length] == ' ');
	}
	return false;
}

bool token__holds(const struct token *token, const char *part)
{
	size_t length = strlen(part);
	for (size_t at = 0; token->kind == TOKEN_WORD && at + length <= token->length; at++) {
		if (!strncasecmp(token->text + at, part, length))
			return true;
	}
	return false;
}

const struct token *token__find_next(const struct token *token, const char *choices)
{
	while (token->kind != TOKEN_END && !token__is_any(token, choices) &&
	       !token__is_any(token, ") ] }"))
		token = token__skip(token);
	return token;
}

const struct token *token__find_between(const struct token *from, const struct token *until,
					const char *choices)
{
	for (; from < until; from++) {
		if (token__is_any(from, choices))
			return from;
	}
	return NULL;
}

const struct token *token__angle_partner(const struct token *angle)
{
	int step = token__is(angle, "<") ? 1 : -1;
	int depth = 0;
	for (const struct token *at = angle; at->kind != TOKEN_END; at += step) {
		if (token__is_any(at, "; { }") || at->enclosing != angle->enclosing)
			break;
		depth += step * (token__is(at, "<") - token__is(at, ">"));
		if (!depth)
			return at == angle ? NULL : at;
		if (at->partner && (at->partner > at) == (step > 0))
			at = at->partner;
	}
	return NULL;
}
