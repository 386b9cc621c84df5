/*
 * Rust aligns only types, and its allocators follow them. So a field, a static or an element gets
 * a wrapper, through which its methods are still reached.
 */
#include <inttypes.h>

#include "c2c/analysis/editing/editor.h"
#include "common/base/text.h"

#define WRAPPER "CachePadded"

/* The name without its module and its arguments. */
static const char *bare_name(struct change *change, const char *name)
{
	char *bare = change__printf(change, "%.*s", (int)strcspn(name, "<"), name);
	return strrchr(bare, ':') ? strrchr(bare, ':') + 1 : bare;
}

/* rustc does not record where a type is defined. Gives the name in its definition. */
static struct source_loc find_definition(struct change *change, const struct type *type)
{
	const char *name = bare_name(change, type->tag ?: type->name);
	const char *near = hot_object__busiest_use(change->object)->code->own->file;
	struct source_loc found = { 0 };
	size_t count = 0;
	struct source_locs locs = change__find_word(change, name);
	vec__for_each(loc, &locs) {
		if (!token__is_any(loc->token - 1, "struct enum union"))
			continue;
		bool is_near =
			near && loc->source == sources__find(change->sources, change->info, near);
		if (!count++ || is_near)
			found = *loc;
		if (is_near)
			return found;
	}
	if (count == 1)
		return found;
	change__refuse(change, found,
		       count ? "several types are called %s"
			     : "%s is not defined in the program's own source",
		       name);
	return (struct source_loc){ 0 };
}

/* The first token of an item, after its attributes. */
static const struct token *item_start(const struct token *keyword)
{
	if (token__is(keyword - 1, ")") && keyword[-1].partner)
		keyword = keyword[-1].partner;
	return keyword - token__is(keyword - 1, "pub");
}

static void align_type(struct change *change, const struct type *type)
{
	struct source_loc name = find_definition(change, type);
	if (!name.token)
		return;
	struct source_loc start = source_loc__at(name, item_start(name.token - 1));
	for (const struct token *at = start.token - 1; token__is(at, "]") && at->partner;
	     at = at->partner - 2) {
		if (token__find_between(at->partner, at, "packed transparent"))
			change__refuse(change, name, "this representation cannot be aligned");
	}
	const char *gap =
		token__starts_line(start.token)
			? change__printf(change, "\n%s", change__indentation(change, start))
			: " ";
	change__put_before(
		change, start,
		change__printf(change, "#[repr(align(%" PRIu32 "))]%s", change->spacing, gap));
}

/* At the end of the file, where it disturbs neither inner attributes nor doc comments. */
static void define_wrapper(struct change *change, struct source_loc user)
{
	if (strstr(user.source->text, "struct " WRAPPER "<T>(pub T);"))
		return;
	if (source__mentions(user.source, WRAPPER))
		change__refuse(change, user, "the name " WRAPPER " is taken");
	const char *code = change__printf(
		change,
		"\n/// A value that shares its cacheline with no other.\n"
		"#[derive(Clone, Copy, Default)]\n#[repr(align(%" PRIu32 "))]\n"
		"pub struct " WRAPPER "<T>(pub T);\n\n"
		"impl<T> core::ops::Deref for " WRAPPER "<T> {\n\ttype Target = T;\n\n"
		"\tfn deref(&self) -> &T {\n\t\t&self.0\n\t}\n}\n\n"
		"impl<T> core::ops::DerefMut for " WRAPPER "<T> {\n"
		"\tfn deref_mut(&mut self) -> &mut T {\n\t\t&mut self.0\n\t}\n}\n\n"
		"impl<T: core::fmt::Debug> core::fmt::Debug for " WRAPPER "<T> {\n"
		"\tfn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {\n"
		"\t\tself.0.fmt(f)\n\t}\n}\n",
		change->spacing);
	const char *end = user.source->text + strlen(user.source->text);
	change__replace_text(change, user.source, end, end,
			     change__printf(change, "%s%s", end[-1] == '\n' ? "" : "\n",
					    change__indent_as(change, user.source, code)));
}

/* Past a type or a value, to the comma or the like that ends it. */
static const struct token *end_of_part(const struct token *at, bool is_type)
{
	for (at = token__find_next(at, ", ; = <"); token__is(at, "<");) {
		bool has_arguments = is_type || token__is(at - 1, "::");
		at = token__find_next((has_arguments ? token__angle_partner(at) ?: at : at) + 1,
				      ", ; = <");
	}
	return at;
}

/* The wrapper's name as it is seen from there, which may be inside inline modules. */
static const char *wrapper_path(struct change *change, struct source_loc user)
{
	const char *path = WRAPPER;
	for (const struct token *open = user.token->enclosing; open; open = open->enclosing) {
		if (token__is(open - 2, "mod"))
			path = change__printf(change, "super::%s", path);
	}
	return path;
}

static void wrap_type(struct change *change, struct source_loc first, const struct token *end)
{
	change__put_before(change, first,
			   change__printf(change, "%s<", wrapper_path(change, first)));
	change__put_after(change, source_loc__at(first, end - 1), ">");
	define_wrapper(change, first);
}

static void wrap_value(struct change *change, struct source_loc first, const struct token *end)
{
	change__put_before(change, first,
			   change__printf(change, "%s(", wrapper_path(change, first)));
	change__put_after(change, source_loc__at(first, end - 1), ")");
}

/* Methods reach through the wrapper, but operators do not. */
static bool check_wrappable(struct change *change, struct source_loc where, const struct type *type)
{
	return type->kind == TYPE_STRUCT || type->kind == TYPE_UNION ||
	       change__refuse(change, where, "every use of a plain %s would have to change",
			      type->name);
}

static const struct token *find_field(const struct token *brace, const char *name)
{
	for (const struct token *at = brace + 1; at < brace->partner; at = token__skip(at)) {
		if (token__is(at, name) && token__is_any(at - 1, "{ , ] ) pub") &&
		    token__is_any(at + 1, ": , }"))
			return at;
	}
	return NULL;
}

/* The brace of a literal of the type, as in `Ring { .. }` or, in its `impl`, `Self { .. }`. */
static bool opens_literal(const struct token *brace, const struct token *type_name)
{
	const struct token *name = brace - 1;
	if (!token__is(brace, "{") || !brace->partner ||
	    token__is_any(name - 1, "struct impl for -> > let"))
		return false;
	if (!token__is(name, "Self"))
		return token__equals(name, type_name);
	const struct token *open = brace;
	while (open->enclosing)
		open = open->enclosing;
	for (const struct token *at = open - 1;
	     at->kind != TOKEN_END && !token__is_any(at, "impl for }"); at--) {
		if (token__equals(at, type_name))
			return true;
	}
	return false;
}

static void wrap_in_literals(struct change *change, struct source_loc type_name,
			     const char *field_name)
{
	struct source_list files = change__files_with(change, field_name);
	vec__for_each(source, &files) {
		tokens__for_each(token, &(*source)->tokens) {
			struct source_loc field = { *source, opens_literal(token, type_name.token)
								     ? find_field(token, field_name)
								     : NULL };
			if (!field.token)
				continue;
			if (*source != type_name.source ||
			    token__is_any(token->partner + 1, "= =>"))
				change__refuse(change, field,
					       "the field is built or taken apart where its "
					       "wrapper is not known");
			if (token__is(field.token + 1, ":"))
				wrap_value(change, source_loc__at(field, field.token + 2),
					   end_of_part(field.token + 2, false));
			else
				change__put_after(change, field,
						  change__printf(change, ": %s(%s)",
								 wrapper_path(change, field),
								 field_name));
		}
	}
}

/* The name of a field in its struct's definition. */
static struct source_loc find_member(struct change *change, struct source_loc type_name,
				     const char *name)
{
	const struct token *brace =
		type_name.token ? token__find_next(type_name.token, "{ ;") : NULL;
	const struct token *field = brace && token__opens(brace) ? find_field(brace, name) : NULL;
	if (!field)
		change__refuse(change, type_name, "the field %s is not plainly declared here",
			       name);
	return source_loc__at(type_name, field);
}

static void wrap_member(struct change *change, const struct type *owner,
			const struct member *member)
{
	if (type__is_users(member->type)) {
		align_type(change, member->type);
		return;
	}
	struct source_loc type_name = find_definition(change, owner);
	struct source_loc field = find_member(change, type_name, member->name ?: "?");
	if (!field.token || !check_wrappable(change, field, member->type))
		return;
	wrap_type(change, source_loc__at(field, field.token + 2),
		  end_of_part(field.token + 2, true));
	wrap_in_literals(change, type_name, member->name);
}

static void lay_out(struct change *change, const struct planned_layout *layout)
{
	if (layout->whole_apart)
		align_type(change, layout->type);
	vec__for_each(placed, &layout->members) {
		if (placed->apart)
			wrap_member(change, layout->type, placed->member);
	}
}

/* The `let`, `static` or field whose statement holds the line; its name. */
static struct source_loc find_binding(struct change *change, const struct source_frame *where)
{
	struct source_loc loc = { change__open(change, where), NULL };
	if (!loc.source)
		return loc;
	const struct token *at = tokens__seek_line(&loc.source->tokens, where->line);
	while (at->kind != TOKEN_END && at->line == where->line && !token__is_any(at, "let static"))
		at++;
	while (at->kind != TOKEN_END && !token__is_any(at, "let static fn"))
		at--;
	if (token__is_any(at, "let static") && token__find_next(at, ";")->line >= where->line)
		return source_loc__at(loc, at + 1 + token__is(at + 1, "mut"));
	change__refuse(change,
		       source_loc__at(loc, tokens__seek_line(&loc.source->tokens, where->line)),
		       "no variable is plainly declared here");
	return loc;
}

static void align_variable(struct change *change)
{
	const struct region *region = change->object->region;
	if (region->type && type__is_users(region->type)) {
		align_type(change, region->type);
		return;
	}
	struct source_loc name = find_binding(change, &region->declared);
	if (!name.token || !region->type || !check_wrappable(change, name, region->type))
		return;
	const struct token *equals = token__find_next(name.token, "= ;");
	if (token__is(name.token + 1, ":"))
		wrap_type(change, source_loc__at(name, name.token + 2), equals);
	else
		define_wrapper(change, name);
	wrap_value(change, source_loc__at(name, equals + 1), token__find_next(equals, ";"));
}

/* Wraps the element's type, and each call of its constructor, in [from, until). Counts them. */
static size_t wrap_elements_in(struct change *change, struct source_loc from,
			       const struct token *until, const char *element)
{
	size_t count = 0;
	for (const struct token *at = from.token; at < until; at++) {
		if (!token__is(at, element))
			continue;
		const struct token *first = at;
		while (token__is(first - 1, "::"))
			first -= 2;
		if (token__is(at + 1, "::") && token__is(at + 3, "(") && at[3].partner) {
			at = at[3].partner;
			wrap_value(change, source_loc__at(from, first), at + 1);
		} else {
			at = token__is(at + 1, "<") ? token__angle_partner(at + 1) ?: at : at;
			wrap_type(change, source_loc__at(from, first), at + 1);
		}
		count++;
	}
	define_wrapper(change, from);
	return count;
}

/* Wraps the element wherever [from, until) spells an array, a slice or a vector of it. */
static void wrap_in_array_types(struct change *change, struct source_loc from,
				const struct token *until, const char *element)
{
	for (const struct token *at = from.token; at < until; at++) {
		if (token__is(at, element) && (token__is(at - 1, "[") || token__is(at - 2, "Vec")))
			wrap_elements_in(change, source_loc__at(from, at), at + 1, element);
	}
}

static bool is_in_definition(const struct token *field)
{
	const struct token *at = field->enclosing ? field->enclosing - 1 : field;
	while (at->kind != TOKEN_END && !token__is_any(at, "struct { } ;"))
		at--;
	return token__is(at, "struct");
}

/* The functions that are lent the array or return it name its type too, as does its field. */
static void wrap_in_declarations(struct change *change, struct source_loc name, const char *element)
{
	tokens__for_each(token, &name.source->tokens) {
		struct source_loc here = source_loc__at(name, token);
		if (token__is(token, "fn"))
			wrap_in_array_types(change, here, token__find_next(token, "{ ;"), element);
		else if (token__equals(token, name.token) && token__is(token + 1, ":") &&
			 is_in_definition(token))
			wrap_in_array_types(change, here, end_of_part(token + 2, true), element);
	}
}

static void wrap_elements_of_member(struct change *change, const struct plain_array *array,
				    const char *element)
{
	struct source_loc type_name = find_definition(change, array->owner);
	struct source_loc field = find_member(change, type_name, array->member->name);
	if (!field.token)
		return;
	wrap_elements_in(change, field, end_of_part(field.token + 2, true), element);
	tokens__for_each(token, &field.source->tokens) {
		const struct token *value = opens_literal(token, type_name.token)
						    ? find_field(token, array->member->name)
						    : NULL;
		const struct token *end = value ? end_of_part(value, false) : NULL;
		if (value &&
		    !wrap_elements_in(change, source_loc__at(field, value), end, element) &&
		    !token__find_between(value, end, "default"))
			change__refuse(change, source_loc__at(field, value),
				       "the elements are not plainly made here");
	}
}

/* The constant in `[ZERO; 8]` is where the elements are made. */
static void wrap_repeated_constant(struct change *change, struct source_loc from,
				   const struct token *until, const char *element)
{
	for (const struct token *at = from.token; at < until; at++) {
		if (!token__is(at - 1, "[") || !token__is(at + 1, ";") || token__is(at, element))
			continue;
		tokens__for_each(token, &from.source->tokens) {
			if (token__equals(token, at) && token__is(token - 1, "const"))
				wrap_elements_in(change, source_loc__at(from, token),
						 token__find_next(token, ";"), element);
		}
	}
}

static bool is_field_of_literal(const struct token *token)
{
	const struct token *brace = token->enclosing;
	return token__is(token + 1, ":") && token__is_any(token - 1, "{ ,") && brace &&
	       token__is(brace, "{") && !is_in_definition(token);
}

/* The field whose value makes the elements on that line, as in `Self { shards: .. }`; or none. */
static struct source_loc find_field_made_at(struct change *change, const struct source_frame *where,
					    const char *element)
{
	struct source_loc loc = { change__open(change, where), NULL };
	if (!loc.source)
		return loc;
	tokens__for_each(token, &loc.source->tokens) {
		if (token->line > where->line || !is_field_of_literal(token))
			continue;
		const struct token *end = end_of_part(token + 2, false);
		if (end[-1].line >= where->line && token__find_between(token, end, element))
			loc.token = token;
	}
	return loc;
}

static uint64_t spread_elements(struct change *change, const struct plain_array *array)
{
	const struct region *region = change->object->region;
	const struct type *element = array->type->element;
	const char *name = bare_name(change, element->name);
	if (!check_wrappable(change, (struct source_loc){ 0 }, element))
		return 0;
	if (array->member) {
		wrap_elements_of_member(change, array, name);
		return ROUND_UP(element->size, change->spacing);
	}
	const struct source_frame *where = region->name || !region->allocation
						   ? &region->declared
						   : region->allocation->caller;
	struct source_loc field = find_field_made_at(change, where, name);
	struct source_loc binding = field.token ? field : find_binding(change, where);
	const struct token *end = field.token	  ? end_of_part(field.token + 2, false)
				  : binding.token ? token__find_next(binding.token, ";")
						  : NULL;
	if (!end || !wrap_elements_in(change, binding, end, name)) {
		change__refuse(change, binding, "the elements are not plainly made here");
		return 0;
	}
	wrap_repeated_constant(change, binding, end, name);
	wrap_in_declarations(change, binding, name);
	return ROUND_UP(element->size, change->spacing);
}

const struct editor rust_editor = {
	.methods = { LAYOUT_WRAPPED },
	.nr_methods = 1,
	.lay_out = lay_out,
	.spread_elements = spread_elements,
	.align_variable = align_variable,
	.alignment = { "#[repr(align(", "))]" },
	.remedies[REMEDY_LEND_REFERENCE] = "Pass &T, not a clone of the Arc.",
};
