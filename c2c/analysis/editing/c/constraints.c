#include "c2c/analysis/editing/c/constraints.h"

#include "c2c/analysis/editing/c/declarations.h"

enum {
	MAX_MACRO_DEPTH = 3
};

static bool is_positional(const struct token *brace)
{
	if (token__is(brace + 1, "0") && token__is(brace + 2, "}"))
		return false;
	for (const struct token *at = brace + 1; at < brace->partner;
	     at = token__find_next(at, ",") + 1) {
		const struct token *value =
			token__is_any(at, ". [") ? token__find_next(at, "=") + 1 : at;
		if (token__is(value, "{") ? is_positional(value) : value == at)
			return true;
	}
	return false;
}

static bool stands_for_braces(struct change *change, const struct token *word, int depth)
{
	const struct token *macro = change__find_callee(change, word).token;
	if (!macro || !macro->directive)
		return false;
	for (const struct token *at = macro + 1; at->directive == macro->directive; at++) {
		if (token__is(at, "{") || (depth && stands_for_braces(change, at, depth - 1)))
			return true;
	}
	return false;
}

/* As token__find_next(), but a bracket counts only if it is not an attribute's. */
static const struct token *find_past_attributes(const struct token *name, const char *choices)
{
	const struct token *at = token__find_next(name, choices);
	while (token__is(at, "(") && at > name + 1 && at[-1].kind == TOKEN_WORD)
		at = token__find_next(token__skip(at), choices);
	return at;
}

/* A macro in the declaration that goes on from `at`, which hides how its values are listed. */
static const struct token *find_hidden_values(struct change *change, const struct token *at)
{
	const struct token *equals = find_past_attributes(at, "= ; (");
	for (at = equals; token__is(equals, "=") && at < statement__end(equals); at++) {
		if (stands_for_braces(change, at, MAX_MACRO_DEPTH))
			return at;
	}
	return NULL;
}

static const struct token *find_positional_value(const struct token *declarator)
{
	if (declarator->kind != TOKEN_WORD)
		return NULL;
	const struct token *value = find_past_attributes(declarator, "= { , ; (");
	value += token__is(value, "=");
	return token__is(value, "{") && !body__keyword(value) && is_positional(value) ? value
										      : NULL;
}

static const struct token *find_positional_after(struct change *change,
						 const struct token *type_end)
{
	const struct token *brace = type_end + token__is(type_end, ")");
	if (token__is(type_end, ")") && stands_for_braces(change, brace, MAX_MACRO_DEPTH))
		return brace;
	const struct token *hidden = find_hidden_values(change, type_end);
	if (hidden)
		return hidden;
	if (token__is(brace, "{"))
		return !body__keyword(brace) && is_positional(brace) ? brace : NULL;
	bool is_parameter = type_end->enclosing && token__is(type_end->enclosing, "(");
	for (const struct token *at = type_end;; at = declarator__end(at) + 1) {
		const struct token *value = find_positional_value(at);
		if (value || is_parameter || !token__is(declarator__end(at), ","))
			return value;
	}
}

struct source_loc constraints__find_positional(const struct type_uses *uses)
{
	const struct token *found;
	vec__for_each(mention, &uses->mentions) {
		if ((found = find_positional_after(uses->change, mention__next(mention->token))))
			return source_loc__at(*mention, found);
	}
	vec__for_each(body, &uses->bodies) {
		if (token__opens(body->token) &&
		    (found = find_positional_after(uses->change, token__skip(body->token))))
			return source_loc__at(*body, found);
	}
	return (struct source_loc){ 0 };
}

static bool is_under_pragma_pack(struct source_loc body)
{
	bool is_set = false;
	size_t nr_pushed = 0;
	for (const struct token *at = body.source->tokens.first; at < body.token; at++) {
		if (!at->directive || !token__is(at, "pack") || !token__is(at - 1, "pragma"))
			continue;
		if (token__is(at + 2, "push"))
			nr_pushed++;
		else if (token__is(at + 2, "pop"))
			nr_pushed -= nr_pushed > 0;
		else
			is_set = !token__is(at + 2, ")");
	}
	return is_set || nr_pushed;
}

static bool is_packed(const struct token *brace)
{
	const struct token *end = statement__end(brace);
	for (const struct token *at = body__keyword(brace); at < end; at++) {
		at = at == brace ? token__skip(at) : at;
		if (token__holds(at, "packed"))
			return true;
	}
	return false;
}

static bool fixes_size(const struct token *keyword)
{
	const struct token *next = token__skip(keyword + 1);
	const struct token *open = keyword->enclosing;
	while (open && token__is(open, "(") && !token__holds(open - 1, "assert") &&
	       !token__holds(open - 1, "bug_on"))
		open = open->enclosing;
	bool counts_elements = token__is(keyword - 1, "/") || token__is(next, "/");
	return open && token__is(open, "(") && !counts_elements &&
	       (token__is_any(next, "== != < <=") || token__is_any(keyword - 1, "== != > >="));
}

static bool is_byte_buffer(const struct token *name)
{
	const struct token *declaration =
		name->kind == TOKEN_WORD ? token__find_declaration(name) : NULL;
	const struct token *type = declaration ? declaration - 1 : NULL;
	while (type && token__is_any(type, "* " QUALIFIERS))
		type--;
	return type && token__is_any(type, "char uint8_t byte");
}

/* Whether that many bytes go to or come from a file, a socket or a buffer. */
static bool measures_a_format(const struct token *keyword)
{
	const struct token *open = keyword->enclosing;
	if (!open || !token__is(open, "("))
		return false;
	if (token__is_any(open - 1, "memcpy memmove"))
		return is_byte_buffer(open + 1) ||
		       is_byte_buffer(token__find_next(open + 1, ",") + 1);
	return token__is_any(open - 1,
			     "read write pread pwrite fread fwrite send recv sendto recvfrom");
}

void constraints__check_growth(const struct type_uses *uses)
{
	vec__for_each(body, &uses->bodies) {
		if (is_packed(body->token) || is_under_pragma_pack(*body))
			change__refuse(
				uses->change, *body,
				"this type is packed, so something outside fixes its layout");
	}
	vec__for_each(source, &uses->files) {
		tokens__for_each(token, &(*source)->tokens) {
			struct source_loc loc = { *source, token };
			if (!type_uses__is_size(uses, token))
				continue;
			if (fixes_size(token))
				change__refuse(uses->change, loc,
					       "this assertion limits the size of the type");
			if (measures_a_format(token))
				change__refuse(uses->change, loc,
					       "the type is read or written as bytes here, so its "
					       "layout is a format");
		}
	}
}
