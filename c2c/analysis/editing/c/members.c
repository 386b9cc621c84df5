#include "c2c/analysis/editing/c/members.h"

#include <inttypes.h>

#include "c2c/analysis/editing/c/allocations.h"
#include "c2c/analysis/editing/c/constraints.h"
#include "c2c/analysis/editing/c/declarations.h"
#include "common/resolve/dwarf/fields.h"

struct definition {
	struct change *change;
	const struct planned_layout *layout;
	struct source_loc body;
	struct type_uses uses;
	bool has_constructor; /* so braces never go by the order of its members */
};

/* An anonymous struct or union has no declarator of its own. */
static const struct member *first_named(const struct member *member, size_t *depth)
{
	for (*depth = 0; !member->name && member->type->members.len; ++*depth)
		member = member->type->members.items;
	return member;
}

static struct source_loc find_name(struct change *change, const struct member *member)
{
	size_t depth;
	member = first_named(member, &depth);
	return change__find_declarator(change, &member->declared, member->name);
}

/* A token of the member's declaration that stands directly in the body of its owner. */
static struct source_loc find_in_body(struct change *change, const struct member *member)
{
	size_t depth;
	first_named(member, &depth);
	struct source_loc loc = find_name(change, member);
	while (loc.token && loc.token->enclosing && token__is(loc.token->enclosing, "("))
		loc.token = loc.token->enclosing;
	for (; loc.token && depth; depth--)
		loc.token = loc.token->enclosing;
	return loc;
}

static bool is_declared(const struct member *member)
{
	return !member->base_class && !member->vtable;
}

/* Of a class that declares no data of its own. */
static struct source_loc find_body_by_tag(struct change *change, const struct type *type)
{
	struct source_loc loc = { change__open(change, &type->declared), NULL };
	if (!loc.source)
		return loc;
	tokens__for_each_on_line(token, &loc.source->tokens, type->declared.line) {
		if (token__is_any(token, "struct class"))
			loc.token = token__find_next(token, "{ ;");
	}
	return loc;
}

static struct source_loc find_body(struct change *change, const struct type *type)
{
	const struct member *member = type->members.items;
	while (member < vec__last(&type->members) && !is_declared(member))
		member++;
	struct source_loc loc =
		is_declared(member) ? find_in_body(change, member) : find_body_by_tag(change, type);
	const struct token *brace =
		loc.token && is_declared(member) ? loc.token->enclosing : loc.token;
	if (brace && body__keyword(brace) && brace->partner)
		return source_loc__at(loc, brace);
	change__refuse(change, loc, "the definition of %s was not found", type->name);
	return source_loc__at(loc, NULL);
}

static bool has_constructor(const struct token *brace)
{
	const struct token *tag = body__tag(brace);
	for (const struct token *at = brace + 1; tag && at < brace->partner; at = token__skip(at)) {
		if (token__is_any(at, "virtual override"))
			return true;
		if (token__equals(at, tag) && token__is(at + 1, "(") && !token__is(at - 1, "~") &&
		    !token__is(token__skip(at + 1), "="))
			return true;
	}
	return token__is(body__keyword(brace), "class") &&
	       !token__find_between(brace, brace->partner, "public");
}

static void align_type(struct definition *definition)
{
	struct change *change = definition->change;
	struct source_loc body = definition->body;
	const struct token *keyword = body__keyword(body.token);
	if (!definition->uses.is_cxx)
		/* In C a type takes the alignment of its members, and the first is at its start. */
		change__align_declarator(
			change, find_name(change, definition->layout->type->members.items));
	else if (!change__raise_alignments(change, source_loc__at(body, keyword), body.token))
		change__put_after(
			change, source_loc__at(body, keyword),
			change__printf(change, " %s", change__specifier(change, body.source)));
}

static void align_member(struct change *change, const struct member *member)
{
	if (member->base_class)
		members__lay_out(change, &(struct planned_layout){ .type = member->type,
								   .method = LAYOUT_ALIGNED,
								   .whole_apart = true });
	else if (member->bit_field)
		change__refuse(change, find_name(change, member), "a bit-field cannot be aligned");
	else
		change__align_declarator(change, find_name(change, member));
}

/* Whether the declaration has its lines to itself, and declares nothing else. */
static bool stands_alone(const struct token *start, const struct token *end)
{
	return token__starts_line(start) && token__starts_line(end + 1) &&
	       declarator__end(start) == end &&
	       !token__find_between(start, end, "struct union alignas _Alignas");
}

/* Whether C++ constructs the member from others, or lists it in an order that must be kept. */
static bool depends_on_order(const struct definition *definition, struct source_loc name)
{
	for (const struct token *at = name.token + 1; at < statement__end(name.token); at++) {
		if (at->kind == TOKEN_WORD && !token__is_any(at, "true false nullptr NULL"))
			return true;
	}

	struct source_locs locs = change__find_alike(definition->change, name.token);
	vec__for_each(loc, &locs) {
		const struct token *token = loc->token;
		bool initialises =
			token__is_any(token - 1, ": ,") && token__is_any(token + 1, "( {");
		bool in_body = token->enclosing == definition->body.token;
		if (token != name.token && (initialises || in_body))
			return true;
	}
	return false;
}

static void move_member(struct definition *definition, const struct placed_member *placed,
			const struct token *last)
{
	struct change *change = definition->change;
	struct source_loc name = find_in_body(change, placed->member);
	if (!name.token)
		return;
	const struct token *start = statement__start(name.token);
	const struct token *end = statement__end(name.token);
	if (!stands_alone(start, end) || placed->member->bit_field ||
	    (name.token < last &&
	     token__find_between(name.token, last, "# public private protected")) ||
	    (definition->uses.is_cxx &&
	     (!type__is_simple(placed->member->type) || depends_on_order(definition, name)))) {
		change__refuse(change, name, "this member cannot be moved");
		return;
	}
	const char *from = source_loc__start_of_comments(source_loc__at(name, start));
	const char *until = source__next_line(end->text);
	const char *place = source__next_line(last->text);
	const char *specifier = placed->apart ? change__specifier(change, name.source) : "";
	const char *text =
		change__printf(change, "%.*s%s%s%.*s", (int)(start->text - from), from, specifier,
			       placed->apart ? " " : "", (int)(until - start->text), start->text);
	change__replace_text(change, name.source, from, until, "");
	change__replace_text(change, name.source, place, place, text);
}

static void group_members(struct definition *definition)
{
	struct change *change = definition->change;
	const struct type *type = definition->layout->type;
	struct source_loc last = find_in_body(change, vec__last(&type->members));
	struct source_loc positional = constraints__find_positional(&definition->uses);
	/* An aggregate of C++ can be initialised by braces that never name it. */
	if (!last.token || type->open ||
	    (definition->uses.is_cxx ? !definition->has_constructor : positional.token != NULL) ||
	    !token__starts_line(statement__end(last.token) + 1)) {
		change__refuse(change, positional, "the order of the members may matter");
		return;
	}
	vec__for_each(placed, &definition->layout->members) {
		if (placed->moved)
			move_member(definition, placed, statement__end(last.token));
	}
}

/* A gap without a name takes no part in an initialiser, so the values still go where they went. */
static const char *gap(const struct definition *definition, const char *name, bool at_end)
{
	struct change *change = definition->change;
	bool is_cxx = definition->uses.is_cxx;
	bool is_positional =
		constraints__find_positional(&definition->uses).token || (is_cxx && !at_end);
	if (definition->has_constructor || !is_positional)
		return change__printf(change, "char pad_%s[%" PRIu32 "]%s;\n", name,
				      change->spacing, is_cxx ? " __attribute__((unused))" : "");
	AUTO_BUFFER text = { 0 };
	buffer__printf(&text, "/* %" PRIu32 " bytes of padding, which initialisers pass over. */\n",
		       change->spacing);
	for (uint32_t bytes = 0; bytes < change->spacing; bytes += 64)
		buffer__printf(&text,
			       "long long : 64, : 64, : 64, : 64, : 64, : 64, : 64, : 64;\n");
	return arena__strdup(change->arena, buffer__text(&text));
}

/* The type that the declarators of one declaration have in common. */
static const char *common_type(struct change *change, const struct token *start)
{
	const struct token *name = start;
	while (name->kind != TOKEN_END &&
	       !(name->kind == TOKEN_WORD && token__is_any(name + 1, ", = [ { :")))
		name = token__is(name, "<") ? (token__angle_partner(name) ?: name) + 1
					    : token__skip(name);
	while (token__is(name - 1, "*"))
		name--;
	return change__quote(change, start, name - 1);
}

static void pad_member(struct definition *definition, const struct member *member)
{
	struct change *change = definition->change;
	struct source_loc name =
		is_declared(member) ? find_in_body(change, member) : (struct source_loc){ 0 };
	if (!name.token) {
		change__refuse(change, definition->body, "no gap can be put before a base class");
		return;
	}
	size_t depth;
	const char *lines =
		gap(definition,
		    change__printf(change, "before_%s", first_named(member, &depth)->name), false);
	struct source_loc start = source_loc__at(name, statement__start(name.token));
	const char *indentation = change__indentation(change, start);
	const struct token *comma = NULL;
	for (const struct token *at = declarator__end(start.token); at < name.token;
	     at = declarator__end(at + 1))
		comma = at;
	if (!comma) {
		change__put_lines_before(change, start, indentation, lines);
		return;
	}
	if (token__find_between(start.token, comma, "struct union enum") &&
	    token__find_between(start.token, comma, "{"))
		change__refuse(change, name, "this declaration cannot be split");
	AUTO_BUFFER text = { 0 };
	for (const char *line = lines; *line; line = source__next_line(line))
		buffer__printf(&text, "%s%.*s\n", indentation, (int)strcspn(line, "\n"), line);
	change__replace_text(change, name.source, comma->text, comma[1].text,
			     change__printf(change, ";\n%s%s%s ", buffer__text(&text), indentation,
					    common_type(change, start.token)));
}

static void pad_end(struct definition *definition)
{
	struct change *change = definition->change;
	const struct type *type = definition->layout->type;
	const struct member *last = vec__last(&type->members);
	if (type->open || type->kind == TYPE_UNION || !is_declared(last)) {
		change__refuse(change, definition->body,
			       "no gap can be put at the end of this type");
		return;
	}
	struct source_loc name = find_in_body(change, last);
	if (!name.token)
		return;
	/* The last member may be the last only where some condition holds. */
	const struct token *next = statement__end(name.token) + 1;
	change__put_lines_before(
		change,
		source_loc__at(name, next->directive ? definition->body.token->partner : next),
		change__indentation(change, source_loc__at(name, statement__start(name.token))),
		gap(definition, "at_end", true));
}

/* An alignment behind a macro is an error too, if it is too small. */
static void raise_hidden_alignment(struct change *change)
{
	const struct region *region = change->object->region;
	if (!region->stated_align || region->stated_align >= change->spacing)
		return;
	struct source_loc name = change__find_variable(change);
	if (name.token && !token__find_between(statement__start(name.token),
					       statement__end(name.token), "aligned __aligned__"))
		change__align_declarator(change, name);
}

static void align(struct definition *definition)
{
	const struct planned_layout *layout = definition->layout;
	if (layout->method == LAYOUT_GROUPED)
		group_members(definition);
	if (layout->whole_apart)
		align_type(definition);
	vec__for_each(placed, &layout->members) {
		if (placed->apart && !placed->moved)
			align_member(definition->change, placed->member);
	}
	if (layout->type->align >= definition->change->spacing)
		return;
	type_uses__raise_alignments(&definition->uses);
	raise_hidden_alignment(definition->change);
	allocations__align(&definition->uses);
}

static void pad(struct definition *definition)
{
	vec__for_each(placed, &definition->layout->members) {
		if (placed->apart)
			pad_member(definition, placed->member);
	}
	if (definition->layout->whole_apart)
		pad_end(definition);
}

/* If it succeeds, the caller ends `uses`. */
static bool open_definition(struct definition *definition, const struct type *type)
{
	definition->body = find_body(definition->change, type);
	if (!definition->body.token)
		return false;
	type_uses__init(&definition->uses, definition->change, definition->body, type);
	definition->has_constructor = has_constructor(definition->body.token);
	constraints__check_growth(&definition->uses);
	allocations__check_growth(&definition->uses);
	return true;
}

void members__lay_out(struct change *change, const struct planned_layout *layout)
{
	struct definition definition = { .change = change, .layout = layout };
	if (!open_definition(&definition, layout->type))
		return;
	if (layout->method == LAYOUT_PADDED)
		pad(&definition);
	else
		align(&definition);
	type_uses__exit(&definition.uses);
}

void members__check_growth(struct change *change, const struct type *type)
{
	struct definition definition = { .change = change };
	if (open_definition(&definition, type))
		type_uses__exit(&definition.uses);
}
