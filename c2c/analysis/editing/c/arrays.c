/*
 * A declared array gains a dimension, so that `sums[i]` becomes `sums[i][0]`. An allocated one gets
 * longer, and `sums[i]` becomes `sums[i * 16]`. Either needs every use to be plain to see.
 */
#include "c2c/analysis/editing/c/arrays.h"

#include <inttypes.h>

#include "c2c/analysis/editing/c/allocations.h"
#include "c2c/analysis/editing/c/declarations.h"
#include "c2c/analysis/editing/c/members.h"
#include "c2c/analysis/editing/c/pointers.h"
#include "c2c/source/suffixes.h"

static bool is_at_file_level(const struct token *token)
{
	for (const struct token *open = token->enclosing; open; open = open->enclosing) {
		if (!token__is_any(statement__start(open), "namespace extern inline"))
			return false;
	}
	return true;
}

struct occurrences change__find_occurrences(struct change *change, struct source_loc declarator)
{
	const struct token *name = declarator.token;
	bool is_member = body__keyword(name->enclosing) || token__is(name - 1, "::");
	bool is_local = !is_member && !is_at_file_level(name);
	bool in_one_file =
		is_local || (!is_member && path__is_unit(declarator.source->path) &&
			     token__find_between(statement__start(name), name, "static"));
	struct occurrences found = { 0 };
	struct source_list files = change__files_with(change, change__quote(change, name, name));
	vec__for_each(source, &files) {
		if (in_one_file && *source != declarator.source)
			continue;
		tokens__for_each(token, &(*source)->tokens) {
			bool in_scope =
				!is_local || (token > name && token < name->enclosing->partner);
			bool of_a_struct =
				token__is_any(token - 1, ". ->") || body__keyword(token->enclosing);
			if (token != name && token__equals(token, name) && in_scope &&
			    (is_member || !of_a_struct))
				vec__push(&found, (struct source_loc){ *source, token });
		}
	}
	return found;
}

struct source_loc plain_array__find_declarator(struct change *change,
					       const struct plain_array *array)
{
	if (array->member) {
		members__check_growth(change, array->owner);
		return change__find_declarator(change, &array->member->declared,
					       array->member->name);
	}
	return change__find_variable(change);
}

static bool is_measured(const struct token *use)
{
	use = expression__start(use);
	while (token__is_any(use - 1, "( *"))
		use--;
	return token__is(use - 1, "sizeof");
}

/* The whole array grows as its rows do, so sizeof(sums) / sizeof(sums[0]) still counts them. */
static bool measures_in_proportion(const struct token *use)
{
	const struct token *keyword = expression__start(use) - 1;
	bool is_whole = !token__is(use + 1, "[");
	for (; token__is_any(keyword, "( *"); keyword--)
		is_whole &= !token__is(keyword, "*");
	return token__is(keyword, "sizeof") && (is_whole || token__is(keyword - 1, "/"));
}

/* As in sizeof(sums) / sizeof(long), which would count the unused elements too. */
static bool is_divided_by_type(const struct token *use)
{
	const struct token *slash = use + 1 + token__is(use + 1, ")");
	if (!token__is(slash, "/") || !token__is(slash + 1, "sizeof"))
		return false;
	const struct token *operand = slash + 2;
	while (token__is_any(operand, "( *"))
		operand++;
	while (token__is_any(operand + 1, ". ->"))
		operand += 2;
	return !token__equals(operand, use);
}

static bool is_subscripted(const struct token *use)
{
	return token__is(use + 1, "[") && use[1].partner;
}

/* As in memset(sums, 0, sizeof(sums)), which still covers it all. */
static bool is_cleared(const struct token *use)
{
	const struct token *open = use->enclosing;
	return open && token__is(open - 1, "memset") && token__is(use + 1, ",") &&
	       token__is(use + 4, "sizeof") && !token__find_between(use, open->partner, "*") &&
	       token__equals(open->partner - 1 - token__is(open->partner - 1, ")"), use);
}

const struct token *element__end(const struct token *use)
{
	if (token__is_any(use + 1, ". ->") && token__is_any(use + 2, "at front back"))
		return token__is(use + 3, "(") ? use[3].partner : NULL;
	return is_subscripted(use) ? use[1].partner : NULL;
}

void occurrences__check_addresses(struct change *change, const struct occurrences *uses)
{
	vec__for_each(use, uses) {
		const struct token *first = expression__start(use->token);
		const struct token *last = element__end(use->token);
		while (last && token__is(first - 1, "(") && first[-1].partner == last + 1) {
			first--;
			last++;
		}
		if (!last || token__is_any(last + 1, ". -> ["))
			continue;
		if (token__is(first - 1, "&"))
			pointer__check_stays(change, source_loc__at(*use, first - 1), last);
		else if (token__is(first - 1, "addressof"))
			pointer__check_stays(
				change, source_loc__at(*use, expression__start(first - 1)), last);
	}
}

static void refuse_use(struct change *change, struct source_loc use)
{
	change__refuse(change, use, "%s is used here as more than one element",
		       change__quote(change, use.token, use.token));
}

static void clear_initialiser(struct change *change, struct source_loc name)
{
	const struct token *brace = token__find_next(name.token, "{ , ;");
	if (!token__is(brace, "{") || !brace->partner)
		return;
	for (const struct token *at = brace; at < brace->partner; at++) {
		if (!token__is_any(at, "{ } , 0 0.0 NULL false"))
			change__refuse(change, source_loc__at(name, at),
				       "these values go by their position");
	}
	if (brace + 2 < brace->partner)
		change__replace(change, source_loc__at(name, brace), brace->partner, "{0}");
}

/* An extern variable is declared twice, and so is a static member: in its class and after it. */
static bool is_declaration(struct source_loc use)
{
	const struct token *first = use.token;
	while (token__is(first - 1, "::"))
		first -= 2;
	const char *keyword = body__keyword(first->enclosing) ? "static" : "extern";
	return token__follows_type(first) &&
	       (first != use.token || token__find_between(statement__start(first), first, keyword));
}

/* With the new dimension, it is `locks[i]` that points where `locks + i` did. */
static bool subscript_sum(struct change *change, struct source_loc use)
{
	const struct token *index = use.token + 2;
	if (!token__is(use.token + 1, "+") || !token__is_any(use.token - 1, "( , =") ||
	    !token__is_any(index + 1, ") , ;"))
		return false;
	pointer__check_stays(change, use, index);
	change__replace_text(change, use.source, token__end(use.token), token__end(index),
			     change__printf(change, "[%s]", change__quote(change, index, index)));
	return true;
}

static void add_dimension(struct change *change, struct source_loc name, uint64_t count)
{
	const char *bound = change__printf(change, "[%" PRIu64 "]", count);
	change__put_after(change, source_loc__at(name, name.token[1].partner), bound);
	clear_initialiser(change, name);
	struct occurrences uses = change__find_occurrences(change, name);
	occurrences__check_addresses(change, &uses);
	vec__for_each(use, &uses) {
		if (is_divided_by_type(use->token))
			refuse_use(change, *use);
		if (measures_in_proportion(use->token) || is_cleared(use->token) ||
		    subscript_sum(change, *use))
			continue;
		if (!is_subscripted(use->token) ||
		    (token__follows_type(use->token) && !is_declaration(*use)))
			refuse_use(change, *use);
		else
			change__put_after(change, source_loc__at(*use, use->token[1].partner),
					  is_declaration(*use) ? bound : "[0]");
	}
	vec__exit(&uses);
}

/* The variable or member to which the call's result is assigned, past any cast; or NULL. */
static const struct token *find_receiver(const struct token *call)
{
	while (call->enclosing && token__is(call->enclosing, "("))
		call = call->enclosing;
	const struct token *equals = token__find_next(statement__start(call), "= ;");
	return token__is(equals, "=") && equals < call && equals[-1].kind == TOKEN_WORD ? equals - 1
											: NULL;
}

/* Where the pointer that is named at `use` is declared; no token unless that is in one place. */
static struct source_loc find_pointer(struct change *change, struct source_loc use)
{
	if (token__follows_type(use.token) || token__is_any(use.token - 1, "* >"))
		return use;
	struct source_loc found = { 0 };
	size_t count = 0;
	struct source_locs locs = change__find_alike(change, use.token);
	vec__for_each(loc, &locs) {
		const struct token *token = loc->token;
		bool is_pointer =
			token__is(token - 1, "*")
				? token__follows_type(token - 1) || token__is(token - 2, ">")
				: token__is(token - 1, ">") && token__is(token - 2, "]");
		if (is_pointer && token__is_any(token + 1, "; = ,") &&
		    !token__is(statement__start(token), "extern")) {
			found = *loc;
			count++;
		}
	}
	return count == 1 ? found : (struct source_loc){ 0 };
}

/* A test for NULL, or the release of the block. */
static bool ignores_elements(const struct token *use)
{
	const struct token *first = expression__start(use);
	if (token__is(first - 1, "(") && token__is(use + 1, ")"))
		return token__holds(first - 2, "free") || token__is_any(first - 2, "if assert");
	return token__is_any(first - 1, "! ]") || token__is_any(use + 1, "== != && ||") ||
	       (token__is(use + 1, "=") && token__is_any(use + 2, "NULL nullptr"));
}

static void multiply(struct change *change, struct source_loc first, const struct token *end,
		     uint64_t factor)
{
	bool is_loose =
		change__operand(change, first.token, end)[0] == '(' || token__is(first.token, "(");
	if (is_loose)
		change__put_before(change, first, "(");
	change__put_after(change, source_loc__at(first, end - 1),
			  change__printf(change, "%s * %" PRIu64, is_loose ? ")" : "", factor));
}

static void lengthen_block(struct change *change, struct source_loc call, uint64_t factor)
{
	const struct token *open =
		token__find_next(call.token, token__is(call.token, "new") ? "[" : "(");
	const struct token *count = open + 1;
	if (token__is_any(call.token, "aligned_alloc memalign"))
		count = call__argument(call.token, 1);
	else if (!token__is_any(call.token, "new make_unique") &&
		 !token__holds(call.token, "malloc") && !token__holds(call.token, "calloc"))
		count = NULL;
	if (count && token__opens(open) &&
	    !(token__is(open->partner + 1, "{") && !token__is(open->partner + 2, "}")))
		multiply(change, source_loc__at(call, count), token__find_next(count, ","), factor);
	else
		change__refuse(change, call, "it is not plain how many elements this allocates");
}

static void add_stride(struct change *change, uint64_t factor)
{
	struct source_loc call = change__find_allocation(change);
	const struct token *receiver = call.token ? find_receiver(call.token) : NULL;
	struct source_loc name = receiver ? find_pointer(change, source_loc__at(call, receiver))
					  : (struct source_loc){ 0 };
	if (!name.token) {
		change__refuse(change, call, "it is not plain which pointer leads to the array");
		return;
	}
	lengthen_block(change, call, factor);
	struct occurrences uses = change__find_occurrences(change, name);
	occurrences__check_addresses(change, &uses);
	vec__for_each(use, &uses) {
		const struct token *token = use->token;
		if (token == receiver || is_measured(token))
			continue;
		if (is_subscripted(token) && !token__follows_type(token))
			multiply(change, source_loc__at(*use, token + 2), token[1].partner, factor);
		else if (!ignores_elements(token))
			refuse_use(change, *use);
	}
	vec__exit(&uses);
}

uint64_t arrays__spread(struct change *change, const struct plain_array *array)
{
	uint64_t size = array->type->element->size;
	uint64_t factor = change__spread_factor(change, size);
	if (!array->member && !change->object->region->name) {
		add_stride(change, factor);
		return factor * size;
	}
	struct source_loc name = plain_array__find_declarator(change, array);
	if (name.token && is_subscripted(name.token))
		add_dimension(change, name, factor);
	else
		change__refuse(change, name, "the bounds of the array are not written here");
	return factor * size;
}
