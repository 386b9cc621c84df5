#include "c2c/analysis/editing/go/variables.h"

#include <ctype.h>
#include <inttypes.h>

#include "c2c/analysis/editing/go/fields.h"
#include "c2c/analysis/editing/go/structs.h"

/* Where a name is declared, and how its uses are told from those of its namesakes. */
struct go_binding {
	struct source_loc name;
	bool is_member;
};

static const char *without_package(const char *name)
{
	return strrchr(name, '.') ? strrchr(name, '.') + 1 : name;
}

static bool is_in_struct(const struct token *token)
{
	return token->enclosing && token__is_any(token->enclosing - 1, "struct interface");
}

static bool is_in_var_group(const struct token *token)
{
	return token->enclosing && token__is(token->enclosing, "(") &&
	       token__is(token->enclosing - 1, "var");
}

static const struct token *first_of_list(const struct token *name)
{
	while (token__is(name - 1, ",") && name[-2].kind == TOKEN_WORD)
		name -= 2;
	return name;
}

static const struct token *end_of_list(const struct token *name)
{
	while (token__is(name + 1, ",") && name[2].kind == TOKEN_WORD)
		name += 2;
	return name + 1;
}

static bool is_var(const struct token *name)
{
	const struct token *first = first_of_list(name);
	return token__is(first - 1, "var") || (is_in_var_group(name) && token__starts_line(first));
}

static bool is_short_declaration(const struct token *name)
{
	return token__is(end_of_list(name), ":") && token__is(end_of_list(name) + 1, "=");
}

/* The block that a variable lives in, or NULL for a package's. */
static const struct token *scope_of(const struct token *name)
{
	return is_in_var_group(name) ? name->enclosing->enclosing : name->enclosing;
}

static bool encloses(const struct token *block, uint32_t line)
{
	return block->partner && block->line <= line && line <= block->partner->line;
}

/* The innermost declaration around the code that uses it, or else the package's. */
static struct go_binding find_variable(struct change *change, const char *name)
{
	const struct source_frame *use = hot_object__busiest_use(change->object)->code->own;
	bool is_global = strchr(name, '.');
	struct source *home = is_global ? NULL : change__open(change, use);
	struct source_loc found = { 0 };
	size_t count = 0;
	struct source_locs locs = change__find_word(change, without_package(name));
	vec__for_each(loc, &locs) {
		const struct token *scope = scope_of(loc->token);
		if (!is_var(loc->token) && !is_short_declaration(loc->token))
			continue;
		if (is_global ? !scope
			      : scope && loc->source == home && loc->token->line <= use->line &&
					encloses(scope, use->line)) {
			found = *loc;
			count += is_global;
		}
	}
	if (!found.token || count > 1)
		change__refuse(change, found, "it is not plain where %s is declared", name);
	return (struct go_binding){ .name = count > 1 ? (struct source_loc){ 0 } : found };
}

/* Encoders see only exported fields. */
static bool may_be_encoded(struct change *change, const struct go_field *field, const char *name)
{
	static const char *const encoders[] = { "Marshal", "MarshalIndent", "Encode" };
	bool encodes = *field->tag;
	for (size_t i = 0; i < ARRAY_SIZE(encoders); i++)
		encodes |= change__files_with(change, encoders[i]).len > 0;
	return encodes && isupper((unsigned char)*name);
}

static struct go_binding find_member(struct change *change, const struct type *owner,
				     const struct member *member)
{
	struct source_loc brace = go_structs__find(change, owner);
	if (!brace.token || !member->name)
		return (struct go_binding){ 0 };
	AUTO_GO_FIELDS fields;
	go_fields__init(&fields, change, brace);
	size_t row;
	struct source_loc name =
		source_loc__at(brace, go_fields__find(&fields, member->name, &row));
	go_structs__refuse_positions(change, owner, brace);
	if (name.token && may_be_encoded(change, &fields.all.items[row], member->name))
		change__refuse(change, name, "the shape of this field may be part of a format");
	return (struct go_binding){ name, true };
}

static bool is_key(const struct token *token)
{
	return token__is(token + 1, ":") && token__is_any(token - 1, "{ ,") && token->enclosing &&
	       token__is(token->enclosing, "{") && !is_short_declaration(token);
}

static bool is_same_package(const struct source *a, const struct source *b)
{
	size_t length = basename(a->path) - a->path;
	return length == (size_t)(basename(b->path) - b->path) &&
	       !strncmp(a->path, b->path, length);
}

/* Whether it lies between `func` and the function's body. */
static bool is_in_signature(const struct token *token)
{
	bool is_in_list = token->enclosing && token__is(token->enclosing, "(");
	const struct token *at = is_in_list ? token->enclosing : token;
	while (!token__is(at, "func") && !token__starts_line(at) &&
	       !token__is_any(at - 1, "{ } ( , = ;")) {
		at--;
		at = token__is_any(at, ") ]") && at->partner ? at->partner : at;
	}
	return token__is(at, "func");
}

/* Refuses where a namesake could be taken for it. */
static bool is_use(struct change *change, const struct go_binding *binding, struct source_loc loc)
{
	const struct token *token = loc.token;
	const struct token *scope = binding->is_member ? NULL : scope_of(binding->name.token);
	bool is_selected = token__is(token - 1, ".");
	if (token == binding->name.token ||
	    (scope && (loc.source != binding->name.source || token < binding->name.token ||
		       token > scope->partner)))
		return false;
	if (!is_same_package(loc.source, binding->name.source))
		return isupper((unsigned char)*token->text) && is_selected &&
		       change__refuse(change, loc, "another package may use this too");
	/* The name of a method. */
	if (!token->enclosing && token__is(token + 1, "(") && is_in_signature(token))
		return false;
	bool is_namesake = binding->is_member
				   ? is_in_struct(token)
				   : !is_in_struct(token) && !is_selected &&
					     (is_var(token) || is_short_declaration(token) ||
					      is_in_signature(token));
	if (is_namesake)
		return change__refuse(change, loc, "something else has this name too");
	return binding->is_member ? is_selected || is_key(token)
				  : !is_selected && !is_key(token) && !is_in_struct(token);
}

/* The tokens of a declaration's type, up to the end of its line or to its value. */
static const struct token *end_of_type(const struct token *type)
{
	while (!token__is_any(type, "= ; ) }") && type->kind != TOKEN_END &&
	       type->kind != TOKEN_QUOTED) {
		type = token__skip(type);
		if (token__starts_line(type))
			break;
	}
	return type;
}

/* In a struct or a group, the columns may have to move too. */
static void replace_type(struct change *change, struct source_loc name, const char *text)
{
	const struct token *type = end_of_list(name.token);
	const struct token *open = name.token->enclosing;
	if (!is_in_struct(name.token) &&
	    (!is_in_var_group(name.token) || token__find_between(open, open->partner, "="))) {
		change__replace(change, source_loc__at(name, type), end_of_type(type) - 1, text);
		return;
	}
	AUTO_GO_FIELDS fields;
	go_fields__init(&fields, change, source_loc__at(name, open));
	vec__for_each(field, &fields.all) {
		if (field->type == type) {
			field->type_text = text;
			field->is_changed = true;
		}
	}
	go_fields__write(&fields);
}

/* Returns the name of a struct that holds one value of the type between two gaps. */
static const char *define_wrapper(struct change *change, struct source_loc type,
				  const struct token *end)
{
	const char *name = "padded";
	for (const struct token *word = type.token; word < end; word++) {
		if (isalnum((unsigned char)*word->text))
			name = change__printf(change, "%s%c%s", name,
					      toupper((unsigned char)*word->text),
					      change__quote(change, word, word) + 1);
		else if (token__is_any(word, "* ["))
			name = change__printf(change, "%s%s", name,
					      token__is(word, "*") ? "Pointer" : "Of");
	}
	const char *code = change__printf(
		change,
		"\n// %s shares its cacheline with no other data.\ntype %s struct {\n\t_     "
		"[%" PRIu32 "]byte\n\tvalue %s\n\t_     [%" PRIu32 "]byte\n}\n",
		name, name, change->spacing, change__quote(change, type.token, end - 1),
		change->spacing);
	const char *text = type.source->text;
	if (strstr(text, code))
		return name;
	if (change__files_with(change, name).len || end[-1].kind != TOKEN_WORD)
		change__refuse(change, type, "no name is free for a padded type");
	change__replace_text(change, type.source, text + strlen(text), text + strlen(text), code);
	return name;
}

void go_variables__pad(struct change *change)
{
	struct go_binding binding = find_variable(change, change->object->region->name);
	if (!binding.name.token)
		return;
	const struct token *type = end_of_list(binding.name.token);
	const struct token *end = end_of_type(type);
	if (token__is(end, "=")) {
		change__refuse(change, binding.name, "it is declared with a value");
		return;
	}
	replace_type(change, binding.name,
		     define_wrapper(change, source_loc__at(binding.name, type), end));
	/* Those that are declared with it get the new type too. */
	for (binding.name.token = first_of_list(binding.name.token); binding.name.token < type;
	     binding.name.token += 2) {
		struct source_locs locs = change__find_alike(change, binding.name.token);
		vec__for_each(loc, &locs) {
			if (is_use(change, &binding, *loc))
				change__put_after(change, *loc, ".value");
		}
	}
}

/* In `for _, sum := range sums`, each `sum` is now a row. */
static void subscript_loop_variable(struct change *change, struct source_loc range)
{
	const struct token *value = range.token - 3;
	const struct token *body = token__find_next(range.token, "{");
	if (!token__is(value - 1, ",") && !token__is(value, ","))
		return;
	if (!token__is(value + 1, ":") || !token__opens(body))
		change__refuse(change, range,
			       "this loop assigns the elements to an outer variable");
	for (const struct token *at = body;
	     !token__is(value, "_") && token__opens(body) && at < body->partner; at++) {
		if (!token__equals(at, value) || token__is(at - 1, "."))
			continue;
		if (is_key(at) || is_var(at) || is_short_declaration(at) || is_in_signature(at))
			change__refuse(change, source_loc__at(range, at),
				       "this may mean something other than the loop's element");
		change__put_after(change, source_loc__at(range, at), "[0]");
	}
}

/* `value` follows the `=` or `:` after the name. */
static void lengthen_elements(struct change *change, struct source_loc value, const char *bound)
{
	const struct token *open = value.token + 2;
	if (token__is(value.token, "make") && token__is(open, "[") && token__is(open + 1, "]"))
		change__put_after(change, source_loc__at(value, open + 1), bound);
	else if (!token__is(value.token, "nil"))
		change__refuse(change, value, "the elements are not plainly made here");
}

static void adapt_use(struct change *change, struct source_loc use, const char *bound)
{
	const struct token *token = use.token;
	const struct token *first = token;
	while (token__is(first - 1, "."))
		first -= 2;
	bool is_measured = token__is_any(first - 2, "len cap") && token__is(token + 1, ")");
	if (token__is(token + 1, "[") && token__opens(token + 1) &&
	    token__find_next(token + 2, ":") == token[1].partner)
		change__put_after(change, source_loc__at(use, token[1].partner), "[0]");
	else if (token__is(first - 1, "range") && token__is(token + 1, "{"))
		subscript_loop_variable(change, source_loc__at(use, first - 1));
	else if (token__is(token + 1, "=") || is_key(token))
		lengthen_elements(change, source_loc__at(use, token + 2), bound);
	else if (!is_measured)
		change__refuse(change, use, "%s is used here as more than one element",
			       change__quote(change, token, token));
}

static void add_dimension(struct change *change, struct source_loc name, const char *bound)
{
	const struct token *type = end_of_list(name.token);
	const struct token *end = is_short_declaration(name.token) ? type + 1 : end_of_type(type);
	if (first_of_list(name.token) + 1 != type)
		change__refuse(change, name, "other variables are declared with it");
	if (token__is(type, "[") && token__opens(type))
		replace_type(change, name,
			     change__printf(change, "%s%s%s",
					    change__quote(change, type, type->partner), bound,
					    change__quote(change, type->partner + 1, end - 1)));
	else if (!token__is_any(type, ": ="))
		change__refuse(change, name, "the bounds of the array are not written here");
	if (token__is(end, "="))
		lengthen_elements(change, source_loc__at(name, end + 1), bound);
}

static struct go_binding find_array(struct change *change, const struct plain_array *array)
{
	const struct region *region = change->object->region;
	const struct array_holder *holder = &change->object->typed_region->array_holder;
	if (array->member)
		return find_member(change, array->owner, array->member);
	if (holder->member)
		return find_member(change, holder->owner, holder->member);
	if (region->name || holder->variable)
		return find_variable(change, region->name ?: holder->variable);
	change__refuse(change, (struct source_loc){ 0 },
		       "it is not plain which variable holds the array");
	return (struct go_binding){ 0 };
}

uint64_t go_variables__spread(struct change *change, const struct plain_array *array)
{
	uint64_t size = array->type->element->size;
	uint64_t factor = change__spread_factor(change, size);
	const char *bound = change__printf(change, "[%" PRIu64 "]", factor);
	struct go_binding binding = find_array(change, array);
	if (!binding.name.token)
		return 0;
	add_dimension(change, binding.name, bound);
	struct source_locs locs = change__find_alike(change, binding.name.token);
	vec__for_each(loc, &locs) {
		if (is_use(change, &binding, *loc))
			adapt_use(change, *loc, bound);
	}
	return factor * size;
}
