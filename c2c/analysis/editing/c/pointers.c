#include "c2c/analysis/editing/c/pointers.h"

#include "c2c/analysis/editing/c/allocations.h"
#include "c2c/analysis/editing/c/declarations.h"

enum {
	/* Variables and parameters that one pointer is followed through. */
	MAX_FOLLOWED = 64
};

/* Parts of the names of the library's functions that take a pointer to one thing. */
static const char *const single_takers[] = { "atomic",	 "__sync", "pthread_", "sem_",
					     "omp_",	 "mtx_",   "cnd_",     "lock",
					     "prefetch", "printf", "scanf",    "assert" };

struct pointer_trace {
	struct change *change;
	const struct token *followed[MAX_FOLLOWED];
	size_t nr_followed;
};

static void follow(struct pointer_trace *trace, struct source_loc first, const struct token *last);

static void refuse(struct pointer_trace *trace, struct source_loc where)
{
	change__refuse(trace->change, where,
		       "this pointer to one element may be used to reach the others");
}

const struct token *expression__start(const struct token *name)
{
	while (token__is_any(name - 1, ". -> ::") && name[-2].kind != TOKEN_END) {
		name -= 2;
		while (name->partner && name->partner < name)
			name = name->partner -
			       (name->partner[-1].kind == TOKEN_WORD || token__is(name, "]"));
	}
	return name;
}

static bool is_new(struct pointer_trace *trace, struct source_loc name)
{
	for (size_t i = 0; i < trace->nr_followed; i++) {
		if (trace->followed[i] == name.token)
			return false;
	}
	if (trace->nr_followed == MAX_FOLLOWED) {
		refuse(trace, name);
		return false;
	}
	trace->followed[trace->nr_followed++] = name.token;
	return true;
}

/* Follows each use of the name in [from, until). It may be an array of such pointers. */
static void follow_uses(struct pointer_trace *trace, const struct token *name,
			struct source_loc from, const struct token *until)
{
	bool is_array = token__is(name + 1, "[");
	for (const struct token *at = from.token; at->kind != TOKEN_END && at != until; at++) {
		const struct token *last = is_array && token__opens(at + 1) ? at[1].partner : at;
		if (token__equals(at, name) && !token__is(last + 1, "="))
			follow(trace, source_loc__at(from, expression__start(at)), last);
	}
}

static void follow_variable(struct pointer_trace *trace, struct source_loc name)
{
	struct change *change = trace->change;
	while (token__is(name.token, "]") && name.token->partner)
		name.token = name.token->partner - 1;
	if (!is_new(trace, name))
		return;
	bool is_declared_here = token__is(name.token - 1, "*") || token__follows_type(name.token);
	const struct token *block = name.token->enclosing;
	if (is_declared_here && block && token__is(block, "{") && !body__keyword(block)) {
		follow_uses(trace, name.token, name, block->partner);
		return;
	}
	struct source_list files =
		change__files_with(change, change__quote(change, name.token, name.token));
	vec__for_each(source, &files)
		follow_uses(trace, name.token,
			    (struct source_loc){ *source, (*source)->tokens.first }, NULL);
}

static void follow_parameter(struct pointer_trace *trace, struct source_loc callee, size_t index)
{
	const struct token *close = callee.token[1].partner;
	const struct token *start = close ? call__argument(callee.token, index) : NULL;
	const struct token *name = start ? token__find_next(start, ", = [") - 1 : NULL;
	if (!name || name->kind != TOKEN_WORD || token__is(name + 1, "[")) {
		refuse(trace, callee);
		return;
	}
	const struct token *end = close;
	if (callee.token->directive) {
		while (end->directive == callee.token->directive)
			end++;
	} else {
		end = token__find_next(close + 1, "{")->partner;
	}
	if (is_new(trace, source_loc__at(callee, name)))
		follow_uses(trace, name, source_loc__at(callee, close), end);
}

static bool takes_one_element(const struct token *callee)
{
	for (size_t i = 0; i < ARRAY_SIZE(single_takers); i++) {
		if (token__holds(callee, single_takers[i]))
			return true;
	}
	/* As in memcpy(&total, &sums[i], sizeof(total)). */
	const struct token *size =
		token__is_any(callee, "memcpy memset") ? call__argument(callee, 2) : NULL;
	return size && token__is(size, "sizeof") && token__skip(size + 1) == callee[1].partner;
}

/* A function that is named before it, as a thread's is, gets the arguments that follow. */
static void follow_argument(struct pointer_trace *trace, struct source_loc first)
{
	const struct token *call = first.token->enclosing - 1;
	struct source_loc callee = change__find_callee(trace->change, call);
	bool is_users = callee.token;
	size_t index = 0;
	for (const struct token *at = call + 2; at < first.token;
	     at = token__find_next(at, ",") + 1) {
		const struct token *name = token__find_next(at, ",") - 1;
		struct source_loc named = is_users ? (struct source_loc){ 0 }
						   : change__find_callee(trace->change, name);
		bool is_function = named.token && !named.token->directive;
		callee = is_function ? named : callee;
		index = is_function ? 0 : index + 1;
	}
	if (callee.token)
		follow_parameter(trace, callee, index);
	else if (!takes_one_element(call))
		refuse(trace, first);
}

static bool is_cast(const struct token *close)
{
	return token__is(close, ")") && close->partner && token__is(close - 1, "*");
}

/* Takes in the casts and brackets around it, and a choice between it and another pointer. */
static bool widen(const struct token **first, const struct token **last)
{
	const struct token *before = *first - 1;
	bool is_bracketed = token__is(before, "(") && before->partner == *last + 1;
	if (is_cast(before)) {
		*first = before->partner;
	} else if (is_bracketed && token__is(before - 1, ">") && token__angle_partner(before - 1)) {
		*first = token__angle_partner(before - 1) - 1;
		++*last;
	} else if (is_bracketed &&
		   (before[-1].kind != TOKEN_WORD || token__is(before - 1, "return"))) {
		--*first;
		++*last;
	} else if (token__is_any(before, "? :") && token__is_any(*last + 1, ": ; , )")) {
		*last = token__find_next(*last + 1, "; ,") - 1;
		while (before->kind != TOKEN_END && !token__is_any(before, "= , ( { ; return"))
			before = (before->partner && before->partner < before ? before->partner
									      : before) -
				 1;
		*first = before + 1;
	} else {
		return false;
	}
	return true;
}

static bool is_stepped(const struct token *before, const struct token *after)
{
	if (token__is(after, "["))
		return !token__is(after + 1, "0") || !token__is(after + 2, "]");
	if (token__is(after, "->"))
		return false;
	if (token__is(before, "*"))
		return token__is_any(after, "++ --");
	return token__is_any(after, "+ - ++ -- += -=") || token__is_any(before, "+ ++ --");
}

static void follow(struct pointer_trace *trace, struct source_loc first, const struct token *last)
{
	while (widen(&first.token, &last))
		continue;
	const struct token *before = first.token - 1;
	const struct token *open = first.token->enclosing;
	bool is_argument = token__is_any(before, "( ,") && token__is_any(last + 1, ", )") && open &&
			   token__is(open, "(") && open[-1].kind == TOKEN_WORD &&
			   !token__is_any(open - 1, "if while sizeof return");
	if (is_stepped(before, last + 1))
		refuse(trace, first);
	else if (token__is(before, "=") && token__is_any(last + 1, "; , ) }"))
		follow_variable(trace, source_loc__at(first, before - 1));
	else if (is_argument)
		follow_argument(trace, first);
}

void pointer__check_stays(struct change *change, struct source_loc first, const struct token *last)
{
	follow(&(struct pointer_trace){ .change = change }, first, last);
}
