#include "c2c/analysis/editing/go/literals.h"

enum {
	/* Of types that are defined by one another. */
	MAX_DEFINITIONS = 4
};

/* What a type's name is part of, as in `[2][]*T`. */
struct composite {
	const struct token *first;
	unsigned int depth; /* of the braces around each T in a literal */
};

static void name_values(struct change *change, struct source_loc brace,
			const struct go_fields *fields)
{
	const struct token *value = brace.token + 1;
	if (value == brace.token->partner || token__is(value + 1, ":"))
		return;
	if (!fields || brace.token->line != brace.token->partner->line) {
		change__refuse(change, brace, "these values go by their position");
		return;
	}
	vec__for_each(field, &fields->all) {
		if (!*field->names || token__is(field->first, "_"))
			change__refuse(change, brace, "these values go by their position");
		for (const struct token *name = field->first;
		     name < field->type && value < brace.token->partner; name += 2) {
			change__put_before(
				change, source_loc__at(brace, value),
				change__printf(change, "%s: ", change__quote(change, name, name)));
			value = token__find_next(value, ",") + 1;
		}
	}
}

/* In `[]T{{1, 2}}` the inner literals leave their type out. */
static void name_values_below(struct change *change, struct source_loc brace, unsigned int depth,
			      const struct go_fields *fields)
{
	if (!token__is(brace.token, "{") || !token__opens(brace.token))
		return;
	if (!depth)
		name_values(change, brace, fields);
	for (const struct token *at = brace.token + 1; depth && at < brace.token->partner;
	     at = token__skip(at)) {
		if (token__is_any(at - 1, "{ , :"))
			name_values_below(change, source_loc__at(brace, at), depth - 1, fields);
	}
}

static struct composite composite_around(const struct token *name)
{
	struct composite composite = { .first = name - (token__is(name - 1, ".") ? 2 : 0) };
	while (!token__starts_line(composite.first)) {
		const struct token *before = composite.first - 1;
		bool is_bound = token__is(before, "]") && before->partner;
		if (!is_bound && !token__is_any(before, "* map chan < -"))
			break;
		composite.first = is_bound ? before->partner : before;
		composite.depth += is_bound;
	}
	return composite;
}

/* The `list` of `type list []T`, or NULL. */
static const struct token *defined_name(const struct token *first)
{
	const struct token *name = first - 1 - token__is(first - 1, "=");
	bool is_in_group = name->enclosing && token__is(name->enclosing - 1, "type") &&
			   token__starts_line(name);
	return name->kind == TOKEN_WORD && !token__starts_line(first) &&
			       (token__is(name - 1, "type") || is_in_group)
		       ? name
		       : NULL;
}

static void visit_mentions(struct change *change, const char *name, unsigned int depth,
			   unsigned int nr_definitions, const struct go_fields *fields)
{
	struct source_locs mentions = change__find_word(change, name);
	vec__for_each(mention, &mentions) {
		struct composite around = composite_around(mention->token);
		const struct token *defined = defined_name(around.first);
		const struct token *after = mention->token + 1;
		/* As in `func next() T {`, where the brace opens a function. */
		bool is_result =
			token__is(around.first - 1, ")") && !token__starts_line(around.first);
		if (defined && nr_definitions < MAX_DEFINITIONS &&
		    !token__equals(defined, mention->token))
			visit_mentions(change, change__quote(change, defined, defined),
				       depth + around.depth, nr_definitions + 1, fields);
		else if (!is_result)
			name_values_below(change,
					  source_loc__at(*mention, token__is(after, "[")
									   ? token__skip(after)
									   : after),
					  depth + around.depth, fields);
	}
}

void go_literals__name_values(struct change *change, const char *name, struct source_loc definition,
			      const struct go_fields *fields)
{
	const struct token *after = definition.token->partner + 1;
	if (!token__starts_line(after))
		name_values_below(change, source_loc__at(definition, after),
				  composite_around(definition.token - 1).depth, fields);
	visit_mentions(change, name, 0, 0, fields);
}
