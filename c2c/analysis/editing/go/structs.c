/* A gap is a multiple of eight bytes, so 64-bit atomics stay aligned on 32-bit machines too. */
#include "c2c/analysis/editing/go/structs.h"

#include <inttypes.h>

#include "c2c/analysis/editing/go/literals.h"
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

static bool has_members(struct change *change, struct source_loc brace, const struct type *type)
{
	AUTO_GO_FIELDS fields;
	go_fields__init(&fields, change, brace);
	size_t row;
	vec__for_each(member, &type->members) {
		if (member->name && !go_fields__find(&fields, member->name, &row))
			return false;
	}
	return true;
}

static bool declares(struct change *change, struct source_loc brace, const struct type *type)
{
	const char *name = bare_name(change, type);
	const struct token *before = brace.token - 2;
	if (token__is(before, "]") && before->partner && *name)
		before = before->partner - 1;
	return (!*name || token__is(before, name)) && has_members(change, brace, type);
}

/* Go does not record where a type is defined, so this goes by its name and its fields. */
struct source_loc go_structs__find(struct change *change, const struct type *type)
{
	struct source_loc found = { 0 };
	size_t count = 0;
	struct source_locs keywords = change__find_word(change, "struct");
	vec__for_each(keyword, &keywords) {
		struct source_loc brace = source_loc__at(*keyword, keyword->token + 1);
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
	return (struct source_loc){ 0 };
}

/* encoding/binary writes a blank field as zeroes, so that a gap would change a format. */
static void check_formats(struct change *change, const struct source *source)
{
	tokens__for_each(token, &source->tokens) {
		bool encodes = token__is(token, "binary") &&
			       token__is_any(token + 2, "Read Write Size Encode Decode Append");
		if (encodes && token__is(token + 1, "."))
			change__refuse(change,
				       (struct source_loc){ (struct source *)source, token },
				       "its layout may be a format");
	}
}

/* As in `T(x)` or `(*T)(x)`. */
static bool is_converted_to(struct change *change, const char *name)
{
	struct source_locs mentions = change__find_word(change, name);
	vec__for_each(mention, &mentions) {
		const struct token *at = mention->token;
		bool is_pointer =
			token__is(at - 2, "(") && token__is(at - 1, "*") && token__is(at + 1, ")");
		if (token__is(at + 1 + is_pointer, "(") && !token__is_any(at - 3, "func"))
			return true;
	}
	return false;
}

/* Two structs convert into each other only while they have the same fields. */
static void check_conversions(struct change *change, const struct type *type, struct source_loc own)
{
	struct source_locs keywords = change__find_word(change, "struct");
	vec__for_each(keyword, &keywords) {
		const struct token *name = keyword->token - 1;
		struct source_loc brace = source_loc__at(*keyword, keyword->token + 1);
		if (brace.token == own.token || !token__opens(brace.token) ||
		    name->kind != TOKEN_WORD || !has_members(change, brace, type))
			continue;
		if (is_converted_to(change, change__quote(change, name, name)) ||
		    is_converted_to(change, bare_name(change, type)))
			change__refuse(change, brace, "it may be converted to or from this struct");
	}
}

static void adapt_uses(struct change *change, const struct type *type,
		       const struct go_fields *fields)
{
	struct source_locs mentions = change__find_word(change, bare_name(change, type));
	vec__for_each(mention, &mentions) {
		if (mention == mentions.items || mention[-1].source != mention->source)
			check_formats(change, mention->source);
	}
	check_conversions(change, type, fields->open);
	go_literals__name_values(change, bare_name(change, type), fields->open, fields);
}

void go_structs__refuse_positions(struct change *change, const struct type *type,
				  struct source_loc brace)
{
	go_literals__name_values(change, bare_name(change, type), brace, NULL);
}

void go_structs__lay_out(struct change *change, const struct planned_layout *layout)
{
	struct source_loc brace = go_structs__find(change, layout->type);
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
	/*
	 * A gap at the start also takes the nil checks of an array's pointer off its first element.
	 */
	if (layout->whole_apart)
		go_fields__insert(&fields,
				  hot_object__has_nil_check(change->object) ? 0 : fields.all.len,
				  "_", gap);
	go_fields__write(&fields);
}
