/* A gap is a multiple of eight bytes, so 64-bit atomics stay aligned on 32-bit machines too. */
#include "c2c/analysis/editing/go/structs.h"

#include <inttypes.h>

#include "c2c/analysis/editing/go/fields.h"
#include "common/base/text.h"

/* Without its package, its type arguments, and the number of a local type; "" if it has none. */
static const char *bare_name(struct change *change, const struct type *type)
{
	if (strstr(type->plain->name, "struct {") == type->plain->name ||
	    text__starts_with(type->plain->name, "noalg."))
		return "";
	char *name = change__printf(change, "%.*s", (int)strcspn(type->plain->name, "["),
				    type->plain->name);
	char *number = strstr(name, "\u00b7");
	if (number)
		*number = '\0';
	return strrchr(name, '.') ? strrchr(name, '.') + 1 : name;
}

static bool declares(struct change *change, struct spot brace, const struct type *type)
{
	const char *name = bare_name(change, type);
	const struct token *before = brace.token - 2;
	if (token__is(before, "]") && before->partner && *name)
		before = before->partner - 1;
	if (*name && !token__is(before, name))
		return false;
	AUTO_GO_FIELDS fields;
	go_fields__init(&fields, change, brace);
	size_t row;
	vec__for_each(member, &type->members) {
		if (member->name && !go_fields__find(&fields, member->name, &row))
			return false;
	}
	return true;
}

/* Go does not record where a type is defined, so this goes by its name and its fields. */
struct spot go_structs__find(struct change *change, const struct type *type)
{
	struct spot found = { 0 };
	size_t count = 0;
	struct spots keywords = change__find_word(change, "struct");
	vec__for_each(keyword, &keywords) {
		struct spot brace = spot__at(*keyword, keyword->token + 1);
		if (token__is(brace.token, "{") && token__opens(brace.token) &&
		    declares(change, brace, type) && !count++)
			found = brace;
	}
	if (count == 1)
		return found;
	change__refuse(change, found,
		       count ? "several structs look like %s"
			     : "%s is not defined in the program's own source",
		       type->name);
	return (struct spot){ 0 };
}

/* A blank field would need a value of its own in `T{1, 2}`, so the others get their names. */
static void name_values(struct change *change, struct spot brace, const struct go_fields *fields)
{
	const struct token *value = brace.token + 1;
	if (!token__opens(brace.token) || value == brace.token->partner ||
	    token__is(value + 1, ":"))
		return;
	vec__for_each(field, &fields->all) {
		if (!*field->names || token__is(field->first, "_") ||
		    brace.token->line != brace.token->partner->line) {
			change__refuse(change, brace, "these values go by their position");
			return;
		}
		for (const struct token *name = field->first;
		     name < field->type && value < brace.token->partner; name += 2) {
			change__put_before(
				change, spot__at(brace, value),
				change__printf(change, "%s: ", change__quote(change, name, name)));
			value = token__find_next(value, ",") + 1;
		}
	}
}

/* As in `func next() T {`, where the brace opens a function. */
static bool is_result(const struct token *first)
{
	while (token__is(first - 1, "*") || (token__is(first - 1, "]") && first[-1].partner))
		first = token__is(first - 1, "*") ? first - 1 : first[-1].partner;
	return token__is(first - 1, ")") && !token__starts_line(first);
}

/* In `[]T{{1, 2}}` the literals leave their type out. */
static void name_values_at(struct change *change, struct spot mention,
			   const struct go_fields *fields)
{
	const struct token *first = mention.token - (token__is(mention.token - 1, ".") ? 2 : 0);
	const struct token *brace = token__is(mention.token + 1, "[")
					    ? token__skip(mention.token + 1)
					    : mention.token + 1;
	if (!token__is(brace, "{") || !token__opens(brace) || is_result(first))
		return;
	if (!token__is(first - 1 - token__is(first - 1, "*"), "]")) {
		name_values(change, spot__at(mention, brace), fields);
		return;
	}
	for (const struct token *at = brace + 1; at < brace->partner; at = token__skip(at)) {
		if (token__is(at, "{") && token__is_any(at - 1, "{ , :"))
			name_values(change, spot__at(mention, at), fields);
	}
}

/* encoding/binary writes a blank field as zeroes, so that a gap would change a format. */
static void check_formats(struct change *change, const struct source *source)
{
	tokens__for_each(token, &source->tokens) {
		bool encodes = token__is(token, "binary") &&
			       token__is_any(token + 2, "Read Write Size Encode Decode Append");
		if (encodes && token__is(token + 1, "."))
			change__refuse(change, (struct spot){ (struct source *)source, token },
				       "its layout may be a format");
	}
}

static void adapt_uses(struct change *change, const struct type *type,
		       const struct go_fields *fields)
{
	const struct token *after = fields->open.token->partner + 1;
	if (token__is(after, "{") && !token__starts_line(after))
		name_values(change, spot__at(fields->open, after), fields);
	struct spots mentions = change__find_word(change, bare_name(change, type));
	vec__for_each(mention, &mentions) {
		if (mention == mentions.items || mention[-1].source != mention->source)
			check_formats(change, mention->source);
		name_values_at(change, *mention, fields);
	}
}

void go_structs__lay_out(struct change *change, const struct layout *layout)
{
	struct spot brace = go_structs__find(change, layout->type);
	if (!brace.token)
		return;
	AUTO_GO_FIELDS fields;
	go_fields__init(&fields, change, brace);
	adapt_uses(change, layout->type, &fields);
	const char *gap = change__printf(change, "[%" PRIu32 "]byte", change->spacing);
	vec__for_each(placed, &layout->members) {
		size_t row;
		const struct token *name =
			placed->apart && placed->member->name
				? go_fields__find(&fields, placed->member->name, &row)
				: NULL;
		if (name)
			go_fields__insert(&fields, go_fields__split(&fields, row, name), "_", gap);
	}
	/* A gap at the start also takes the nil checks of an array's pointer off its first element.
	 */
	if (layout->whole_apart)
		go_fields__insert(&fields,
				  subject__has_nil_check(change->subject) ? 0 : fields.all.len, "_",
				  gap);
	go_fields__write(&fields);
}
