#include "c2c/analysis/editing/c/type_uses.h"

#include "c2c/analysis/editing/c/declarations.h"
#include "common/base/text.h"

enum {
	MAX_NAMES = 256
};

/* The library's templates that hold their argument in place, and not on the heap. */
#define HOLDING_TEMPLATES "array pair tuple optional variant atomic"

static void add_name(struct type_uses *uses, struct type_name name)
{
	vec__for_each(known, &uses->names) {
		if (text__equals(known->text, name.text) &&
		    known->needs_keyword == name.needs_keyword)
			return;
	}
	if (uses->names.len < MAX_NAMES)
		vec__push(&uses->names, name);
	else
		change__refuse(uses->change, (struct source_loc){ 0 },
			       "too many other types hold this one");
}

static void add_file(struct type_uses *uses, struct source *source)
{
	vec__for_each(known, &uses->files) {
		if (*known == source)
			return;
	}
	vec__push(&uses->files, source);
}

const struct token *mention__next(const struct token *name)
{
	const struct token *next = name + 1;
	if (token__is(next, "<") && token__angle_partner(next))
		next = token__angle_partner(next) + 1;
	while (token__is_any(next, QUALIFIERS))
		next++;
	return next;
}

static size_t count_subscripts(const struct token *name)
{
	size_t count = 0;
	for (const struct token *at = name + 1; token__is(at, "["); at = token__skip(at))
		count++;
	return count;
}

static void add_body(struct type_uses *uses, struct source_loc body);

/* What a declaration declares, given the token after its type. Returns whether any is a value. */
static bool add_declarators(struct type_uses *uses, struct source_loc first, bool of_pointer_type)
{
	bool is_typedef =
		token__find_between(statement__start(first.token), first.token, "typedef");
	bool declares_value = false;
	for (const struct token *at = first.token;; at = declarator__end(at) + 1) {
		size_t nr_stars = of_pointer_type;
		for (; token__is_any(at, "* & __attribute__ ( " QUALIFIERS); at = token__skip(at))
			nr_stars += token__is_any(at, "* &");
		if (at->kind != TOKEN_WORD || token__is_any(at + 1, "( ::") ||
		    token__is(at, "operator"))
			break;
		const char *name = change__quote(uses->change, at, at);
		if (is_typedef && nr_stars <= 1)
			add_name(uses, (struct type_name){ name, .is_pointer = nr_stars });
		else if (!is_typedef)
			vec__push(&uses->variables,
				  (struct typed_name){ source_loc__at(first, at),
						       nr_stars ? nr_stars + count_subscripts(at)
								: 0 });
		declares_value |= !nr_stars && !is_typedef;
		if (!token__is(declarator__end(at), ",") ||
		    (at->enclosing && token__is(at->enclosing, "(")))
			break;
	}
	return declares_value;
}

static void add_holder_of(struct type_uses *uses, struct source_loc member)
{
	const struct token *start = statement__start(member.token);
	if (body__keyword(member.token->enclosing) &&
	    !token__find_between(start, member.token, "static friend"))
		add_body(uses, source_loc__at(member, member.token->enclosing));
}

static void add_body(struct type_uses *uses, struct source_loc body)
{
	vec__for_each(known, &uses->bodies) {
		if (known->token == body.token)
			return;
	}
	vec__push(&uses->bodies, body);
	add_file(uses, body.source);
	const struct token *tag = body__tag(body.token);
	if (tag)
		add_name(uses, (struct type_name){ change__quote(uses->change, tag, tag),
						   .needs_keyword = !uses->is_cxx });
	if (!body.token->partner)
		return;
	const struct token *after = body.token->partner + 1;
	if (add_declarators(uses, source_loc__at(body, after), false) ||
	    (!tag && token__is(after, ";")))
		add_holder_of(uses, body);
}

/* The outermost of the templates that hold the name in place, or else the name. */
static const struct token *widen_mention(const struct token *name)
{
	const struct token *start = statement__start(name);
	for (const struct token *at = name; at > start; at--) {
		if (token__is(at, "<") && token__angle_partner(at) > name &&
		    token__is_any(at - 1, HOLDING_TEMPLATES) &&
		    token__is_any(mention__next(name), ", >"))
			name = at - 1;
	}
	return name;
}

static void follow_mention(struct type_uses *uses, struct source_loc mention, bool is_pointer)
{
	const struct token *name = widen_mention(mention.token);
	const struct token *next = mention__next(name);
	const struct token *start = statement__start(name);
	const struct token *brace = token__find_next(next, "{ ;");
	if (token__is(start, "using") && token__is(start + 2, "=") && token__is(next, ";"))
		add_name(uses,
			 (struct type_name){ change__quote(uses->change, start + 1, start + 1),
					     .is_pointer = is_pointer });
	else if (body__keyword(brace) && body__keyword(brace) < name &&
		 token__is_any(next, "{ , : final"))
		add_body(uses, source_loc__at(mention, brace));
	else if (add_declarators(uses, source_loc__at(mention, next), is_pointer))
		add_holder_of(uses, source_loc__at(mention, name));
}

static bool spells(const struct type_name *name, const struct token *token)
{
	return token__is(token, name->text) && !token__is_any(token - 1, ". -> ~") &&
	       (!name->needs_keyword || token__is_any(token - 1, "struct union"));
}

static void follow_name(struct type_uses *uses, struct type_name name)
{
	struct source_list files = change__files_with(uses->change, name.text);
	vec__for_each(source, &files) {
		add_file(uses, *source);
		tokens__for_each(token, &(*source)->tokens) {
			if (!spells(&name, token))
				continue;
			if (!name.is_pointer)
				vec__push(&uses->mentions, (struct source_loc){ *source, token });
			follow_mention(uses, (struct source_loc){ *source, token },
				       name.is_pointer);
		}
	}
}

/* Only the debug information shows that one of the user's templates holds the type. */
static void add_recorded_holders(struct type_uses *uses, const struct type *type)
{
	const struct field_path *path = &uses->change->object->parts.items->path;
	size_t depth = 0;
	while (depth < path->steps.len && path->steps.items[depth].type->plain != type->plain)
		depth++;
	for (size_t i = 0; depth < path->steps.len && i <= depth; i++) {
		const struct type *owner = path->steps.items[i].owner;
		if (owner->tag && !owner->library && uses->is_cxx)
			add_name(uses, (struct type_name){
					       .text = change__printf(uses->change, "%.*s",
								      (int)strcspn(owner->tag, "<"),
								      owner->tag) });
	}
}

static bool is_local(const struct token *declarator)
{
	return declarator->enclosing && !body__keyword(declarator->enclosing);
}

void type_uses__init(struct type_uses *uses, struct change *change, struct source_loc body,
		     const struct type *type)
{
	*uses = (struct type_uses){ .change = change, .is_cxx = change__dialect(change).is_cxx };
	add_body(uses, body);
	add_recorded_holders(uses, type);
	for (size_t i = 0; i < uses->names.len; i++)
		follow_name(uses, uses->names.items[i]);
	/* A file can allocate or measure through a variable in a header without naming the type. */
	vec__for_each(variable, &uses->variables) {
		const struct token *name = variable->loc.token;
		if (is_local(name))
			continue;
		struct source_list files =
			change__files_with(change, change__quote(change, name, name));
		vec__for_each(source, &files)
			add_file(uses, *source);
	}
}

void type_uses__exit(struct type_uses *uses)
{
	vec__exit(&uses->names);
	vec__exit(&uses->bodies);
	vec__exit(&uses->mentions);
	vec__exit(&uses->variables);
	vec__exit(&uses->files);
}

bool type_uses__is_name(const struct type_uses *uses, const struct token *token)
{
	vec__for_each(name, &uses->names) {
		if (!name->is_pointer && spells(name, token))
			return true;
	}
	return false;
}

const struct token *token__find_declaration(const struct token *use)
{
	for (const struct token *at = use; at->kind != TOKEN_END; at--) {
		const struct token *first = at;
		while (token__is_any(first - 1, "* " QUALIFIERS))
			first--;
		if (token__equals(at, use) && token__is_any(at + 1, "= ; , ) [") &&
		    !body__keyword(at->enclosing) &&
		    (token__follows_type(first) ||
		     (first < at && token__is_any(first - 1, ", > }"))))
			return at;
	}
	return NULL;
}

static const struct typed_name *find_variable(const struct type_uses *uses, const struct token *use)
{
	bool is_member = token__is_any(use - 1, ". ->");
	const struct token *declaration = is_member ? NULL : token__find_declaration(use);
	vec__for_each(variable, &uses->variables) {
		const struct token *name = variable->loc.token;
		if (declaration ? name == declaration : token__equals(name, use) && !is_local(name))
			return variable;
	}
	return NULL;
}

bool type_uses__is_pointer(const struct type_uses *uses, const struct token *last)
{
	while (token__is(last, "]") && last->partner)
		last = last->partner - 1;
	const struct typed_name *variable = find_variable(uses, last);
	return variable && variable->depth == count_subscripts(last) + 1;
}

/* The last name of an expression such as `pool->slots`. */
static const struct token *last_name(const struct token *at)
{
	const struct token *name = at;
	for (at++; token__is_any(at, ". -> :: ["); at = token__skip(at)) {
		if (!token__is(at, "["))
			name = ++at;
	}
	return name;
}

bool type_uses__is_size(const struct type_uses *uses, const struct token *keyword)
{
	if (!token__is(keyword, "sizeof"))
		return false;
	const struct token *at = keyword + 1;
	size_t nr_stars = 0;
	for (; token__is_any(at, "( * struct union class " QUALIFIERS); at++)
		nr_stars += token__is(at, "*");
	const struct token *name = last_name(at);
	if (!nr_stars && type_uses__is_name(uses, name))
		return !token__is(mention__next(name), "*");
	const struct typed_name *variable = find_variable(uses, name);
	return variable &&
	       (!variable->depth || variable->depth == nr_stars + count_subscripts(name));
}

void type_uses__raise_alignments(const struct type_uses *uses)
{
	vec__for_each(mention, &uses->mentions) {
		const struct token *name = widen_mention(mention->token);
		const struct token *next = mention__next(name);
		if (next->kind == TOKEN_WORD && !token__is(next, "final"))
			change__raise_alignments(uses->change,
						 source_loc__at(*mention, statement__start(name)),
						 token__find_next(next, "; = {"));
	}
	vec__for_each(body, &uses->bodies)
		change__raise_alignments(uses->change,
					 source_loc__at(*body, statement__start(body->token)),
					 body->token);
}
