#include "c2c/analysis/editing/c/wrappers.h"

#include <inttypes.h>

#include "c2c/analysis/editing/c/allocations.h"
#include "c2c/analysis/editing/c/arrays.h"
#include "c2c/analysis/editing/c/declarations.h"
#include "common/base/text.h"

#define CONTAINERS "vector array deque"

/* The tokens that spell the type of the elements. */
struct element_type {
	struct source_loc first;
	const struct token *last;
};

static bool can_derive_from(const struct type *type)
{
	return type->kind == TYPE_STRUCT && text__starts_with(type->plain->name, "std::");
}

static const char *wrapper_name(const struct type *element)
{
	return can_derive_from(element) ? "CachePadded" : "CachePaddedValue";
}

/* A gap, and not an alignment, so that it holds under any allocator and any standard. */
static void wrap(struct change *change, struct element_type spelt, const struct type *element)
{
	const char *name = wrapper_name(element);
	change__put_before(change, spelt.first, change__printf(change, "%s<", name));
	change__put_after(change, source_loc__at(spelt.first, spelt.last), ">");
	if (!change__dialect(change).has_alignas)
		change__refuse(change, spelt.first, "the padded type needs C++11");
	if (strstr(spelt.first.source->text, change__printf(change, "struct %s ", name)) &&
	    source__mentions(spelt.first.source, "cacheline_gap"))
		return;
	if (change__files_with(change, name).len)
		change__refuse(change, spelt.first, "the name %s is taken", name);
	const char *members =
		can_derive_from(element)
			? " : T {\n\tusing T::T;\n\tusing T::operator=;\n"
			: " {\n\tCachePaddedValue(T initial = T()) : value(initial) {}\n"
			  "\toperator T &() { return value; }\n"
			  "\toperator const T &() const { return value; }\n\tT value;\n";
	change__put_definition(
		change, spelt.first,
		change__printf(change,
			       "// A T that shares no cacheline with the next one in an array.\n"
			       "template <class T> struct %s%s"
			       "\tchar cacheline_gap[%" PRIu32 " - sizeof(T) %% %" PRIu32
			       "];\n};\n",
			       name, members, change->spacing, change->spacing / 2));
}

/* The program's own name for a library's class reaches every array of it and every pointer. */
static bool wrap_alias(struct change *change, const struct type *element)
{
	const char *name =
		strrchr(element->name, ':') ? strrchr(element->name, ':') + 1 : element->name;
	if (!can_derive_from(element) || element == element->plain || strchr(element->name, '<'))
		return false;
	struct source_locs locs = change__find_word(change, name);
	vec__for_each(loc, &locs) {
		const struct token *token = loc->token;
		const struct token *start = statement__start(token);
		struct element_type spelt = { { loc->source, start + 1 }, token - 1 };
		if (token__is(start, "using") && token == start + 1 && token__is(token + 1, "="))
			spelt = (struct element_type){ { loc->source, token + 2 },
						       statement__end(token) - 1 };
		else if (!token__is(start, "typedef") || !token__is(token + 1, ";"))
			continue;
		wrap(change, spelt, element);
		return true;
	}
	return false;
}

/* The same for its own name for a container of them, unless it reaches their storage directly. */
static bool wrap_container_alias(struct change *change, const struct token *word,
				 const struct type *element)
{
	struct source_locs locs = change__find_alike(change, word);
	vec__for_each(loc, &locs) {
		const struct token *token = loc->token;
		const struct token *start = statement__start(token);
		bool is_defined = token__is(start, "using") ? token == start + 1
							    : token__is(start, "typedef") &&
								      token__is(token + 1, ";");
		const struct token *open = is_defined ? token__find_next(start, "< ;") : NULL;
		if (!open || !token__is_any(open - 1, CONTAINERS) || !token__angle_partner(open) ||
		    strstr(loc->source->text, ".data()"))
			continue;
		const struct token *end =
			MIN(declarator__end(open + 1), token__angle_partner(open));
		wrap(change, (struct element_type){ { loc->source, open + 1 }, end - 1 }, element);
		return true;
	}
	return false;
}

static bool wrap_alias_on_line(struct change *change, const struct source_frame *where,
			       const struct type *element)
{
	struct source *source =
		where && can_derive_from(element) ? change__open(change, where) : NULL;
	if (!source)
		return false;
	tokens__for_each_on_line(token, &source->tokens, where->line) {
		if (token->kind == TOKEN_WORD && token[1].kind == TOKEN_WORD &&
		    wrap_container_alias(change, token, element))
			return true;
	}
	return false;
}

/* The '<' of the container that is declared at `name`, or NULL. */
static const struct token *container_of(const struct token *name)
{
	const struct token *open = token__is(name - 1, ">") ? token__angle_partner(name - 1) : NULL;
	return open && token__is_any(open - 1, CONTAINERS) && name->kind == TOKEN_WORD &&
			       token__is_any(name + 1, "; = ( {")
		       ? open
		       : NULL;
}

static void find_containers_named(struct change *change, const struct token *word,
				  struct occurrences *found)
{
	struct source_locs locs = change__find_alike(change, word);
	vec__for_each(loc, &locs) {
		const struct token *token = loc->token;
		if (container_of(token) && !(found->len && found->items->token == token))
			vec__push(found, *loc);
	}
}

/* A block is made where its vector is declared, or where a line names the vector to size it. */
static struct source_loc find_vector(struct change *change)
{
	const struct allocation_site *allocation = change->object->region->allocation;
	const struct source_frame *where = allocation ? allocation->caller : NULL;
	struct source_loc loc = { change__open(change, where), NULL };
	struct occurrences found = { 0 };
	if (!where || !loc.source)
		return loc;
	tokens__for_each_on_line(token, &loc.source->tokens, where->line) {
		if (container_of(token)) {
			vec__exit(&found);
			return source_loc__at(loc, token);
		}
		if (token->kind == TOKEN_WORD && (token__is_any(token + 1, "( { =") ||
						  token__is_any(token + 2, "resize assign")))
			find_containers_named(change, token, &found);
	}
	if (found.len == 1)
		loc = found.items[0];
	vec__exit(&found);
	return loc;
}

/* With `auto`, the variable of a range-based loop is the wrapper. Any other type converts. */
static void unwrap_loop_variable(struct change *change, struct source_loc range)
{
	const struct token *open = range.token->enclosing;
	const struct token *variable = token__find_next(open + 1, ":") - 1;
	if (!token__find_between(open, variable, "auto"))
		return;
	const struct token *body = open->partner + 1;
	const struct token *end = token__is(body, "{") ? body->partner : statement__end(body);
	for (const struct token *at = body; end && at < end; at++) {
		if (token__equals(at, variable) && !token__is_any(at - 1, ". ->"))
			change__put_after(change, source_loc__at(range, at), ".value");
	}
}

static bool is_range(const struct token *use)
{
	return token__is(use + 1, ")") && use->enclosing && token__is(use->enclosing - 1, "for") &&
	       token__find_next(use->enclosing + 1, ": ;") < use &&
	       token__is(token__find_next(use->enclosing + 1, ": ;"), ":");
}

static bool leaves_elements_alone(const struct token *use, bool derived)
{
	bool iterates = token__is(use + 1, ".") ? token__is_any(use + 2, "begin end cbegin cend")
						: token__is_any(use - 2, "begin end");
	/* An iterator gives the wrapper, which only some algorithms are sure to convert. */
	if (iterates) {
		const struct token *open =
			token__is(use + 1, ".") ? use->enclosing : use[-1].enclosing;
		return derived || (open && token__is_any(open - 1, "accumulate fill"));
	}
	if (token__is(use + 1, "."))
		return token__is_any(
			use + 2,
			"size empty resize reserve assign fill clear push_back emplace_back");
	/* In a constructor's list of initialisers, or in a lambda's captures. */
	return (token__is_any(use - 1, ": ,") && token__is_any(use + 1, "( {")) ||
	       (token__is(use - 1, "&") && use->enclosing && token__is(use->enclosing, "[")) ||
	       token__is_any(use - 2, "sizeof size");
}

static void adapt_uses(struct change *change, struct source_loc name, bool derived)
{
	struct occurrences uses = change__find_occurrences(change, name);
	occurrences__check_addresses(change, &uses);
	vec__for_each(use, &uses) {
		const struct token *token = use->token;
		const struct token *last = element__end(token);
		if (last && !token__follows_type(token)) {
			if (!derived)
				change__put_after(change, source_loc__at(*use, last), ".value");
		} else if (is_range(token)) {
			if (!derived)
				unwrap_loop_variable(change, *use);
		} else if (!leaves_elements_alone(token, derived)) {
			change__refuse(change, *use,
				       "%s is used here with the type that it has now",
				       change__quote(change, token, token));
		}
	}
	vec__exit(&uses);
}

static struct element_type find_element_type(struct source_loc name, bool derived)
{
	const struct token *open = container_of(name.token);
	if (open) {
		const struct token *end = MIN(declarator__end(open + 1), name.token - 1);
		return (struct element_type){ source_loc__at(name, open + 1), end - 1 };
	}
	const struct token *first = statement__start(name.token);
	bool is_sole = token__is(declarator__end(first), ";") && token__is(name.token + 1, "[");
	while (token__is_any(first, "static inline mutable thread_local alignas"))
		first = token__is(first, "alignas") ? token__skip(first + 1) : first + 1;
	return (struct element_type){ source_loc__at(name, derived && is_sole ? first : NULL),
				      name.token - 1 };
}

uint64_t wrappers__spread(struct change *change, const struct plain_array *array)
{
	const struct type *element = array->type->element;
	const struct region *region = change->object->region;
	uint64_t distance = element->size + change->spacing - element->size % (change->spacing / 2);
	bool is_declared = array->member || region->name;
	const struct source_frame *where = region->allocation ? region->allocation->caller : NULL;
	if (is_declared)
		where = array->member ? &array->member->declared : &region->declared;
	if (wrap_alias(change, element) || wrap_alias_on_line(change, where, element))
		return distance;
	struct source_loc name =
		is_declared ? plain_array__find_declarator(change, array) : find_vector(change);
	bool derived = can_derive_from(element);
	struct element_type spelt =
		name.token ? find_element_type(name, derived) : (struct element_type){ 0 };
	if (!spelt.first.token || element->kind == TYPE_ARRAY)
		return arrays__spread(change, array);
	wrap(change, spelt, element);
	adapt_uses(change, name, derived);
	return distance;
}
