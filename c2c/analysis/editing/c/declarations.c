#include "c2c/analysis/editing/c/declarations.h"

#include <dwarf.h>
#include <inttypes.h>

#include "common/base/text.h"

#define ATTRIBUTES "__attribute__ alignas _Alignas __declspec"

static bool find_unit(struct change *change, Dwarf_Die *unit)
{
	const struct type *type = change->object->placement
					  ? type__without_arrays(change->object->placement->type)
					  : NULL;
	Dwarf_Die die = type ? type->die : (Dwarf_Die){ 0 };
	if (die.addr && dwarf_diecu(&die, unit, NULL, NULL) && die__string(unit, DW_AT_producer))
		return true;
	struct scopes units = change->info ? debuginfo__units(change->info) : (struct scopes){ 0 };
	vec__for_each(each, &units) {
		*unit = *each;
		if (die__language(each) == LANGUAGE_C || die__language(each) == LANGUAGE_CXX)
			return true;
	}
	return false;
}

static bool uses_any(struct change *change, const char *const *words)
{
	while (*words && !change__files_with(change, *words).len)
		words++;
	return *words;
}

/* Only gcc records the standard that it followed. For the others, the words in use tell. */
static struct dialect find_dialect(struct change *change)
{
	static const char *const of_c11[] = {
		"_Alignas",	  "_Atomic",	   "stdatomic", "aligned_alloc",
		"_Static_assert", "_Thread_local", NULL
	};
	static const char *const of_cxx11[] = { "alignas",     "nullptr",     "constexpr",
						"std::atomic", "std::thread", NULL };
	static const char *const of_cxx17[] = { "std::align_val_t",
						"std::string_view",
						"std::optional",
						"std::scoped_lock",
						"if constexpr",
						"std::jthread",
						NULL };
	Dwarf_Die unit;
	if (!find_unit(change, &unit))
		return (struct dialect){ 0 };
	const char *producer = die__string(&unit, DW_AT_producer) ?: "";
	struct dialect dialect = { .is_cxx = die__language(&unit) == LANGUAGE_CXX };
	const char *prefix = dialect.is_cxx ? "GNU C++" : "GNU C";
	if (text__starts_with(producer, prefix)) {
		long year = strtol(producer + strlen(prefix), NULL, 10);
		year = year < 89 ? year : 0;
		dialect.has_alignas = year >= 11;
		dialect.has_aligned_new = year >= 17;
	} else {
		dialect.has_alignas = uses_any(change, dialect.is_cxx ? of_cxx11 : of_c11);
		dialect.has_aligned_new = uses_any(change, of_cxx17);
	}
	dialect.has_aligned_new |= strstr(producer, "-faligned-new") != NULL;
	dialect.has_aligned_alloc = dialect.has_alignas || dialect.is_cxx;
	return dialect;
}

struct dialect change__dialect(struct change *change)
{
	union hash_value *known = hashmap__findnew(change->dialects, (uintptr_t)change->object,
						   (uintptr_t)change->info);
	if (!known->pointer) {
		struct dialect dialect = find_dialect(change);
		known->pointer = arena__copy(change->arena, &dialect, sizeof(dialect));
	}
	return *(struct dialect *)known->pointer;
}

static bool ends_statement(const struct token *token)
{
	if (token__is(token, ":"))
		return token__is_any(token - 1, "public private protected default");
	if (!token__is(token, "}") || !token->partner)
		return token__is(token, ";");
	/* A type's body and an initialiser are parts of their declarations. */
	const struct token *open = token->partner;
	return !body__keyword(open) && !token__is_any(token + 1, ", ;") &&
	       !token__is(open - 1, "=");
}

const struct token *statement__start(const struct token *token)
{
	const struct token *start = token;
	for (const struct token *at = token - 1; at->kind != TOKEN_END; at--) {
		if (at == token->enclosing || at->directive != token->directive ||
		    ends_statement(at))
			break;
		if (at->partner && at->partner < at)
			at = at->partner;
		start = at;
	}
	return start;
}

const struct token *statement__end(const struct token *token)
{
	return token__find_next(token, ";");
}

const struct token *declarator__end(const struct token *token)
{
	for (token = token__find_next(token, ", ; <"); token__is(token, "<");)
		token = token__find_next((token__angle_partner(token) ?: token) + 1, ", ; <");
	return token;
}

const struct token *body__keyword(const struct token *brace)
{
	if (!brace || !token__is(brace, "{"))
		return NULL;
	for (const struct token *at = brace - 1; at->kind != TOKEN_END; at--) {
		if (token__is_any(at, "struct class union"))
			return at;
		if (token__is(at, ">") && token__angle_partner(at))
			at = token__angle_partner(at);
		else if (token__is(at, ")") && at->partner &&
			 token__is_any(at->partner - 1, ATTRIBUTES))
			at = at->partner;
		else if (at->kind != TOKEN_WORD && !token__is_any(at, ": :: ,"))
			break;
	}
	return NULL;
}

const struct token *body__tag(const struct token *brace)
{
	const struct token *tag = NULL;
	for (const struct token *at = body__keyword(brace) + 1;
	     at < brace && !token__is_any(at, ": < final"); at = token__skip(at)) {
		if (at->kind == TOKEN_WORD && !token__is_any(at, ATTRIBUTES))
			tag = at;
	}
	return tag;
}

bool token__follows_type(const struct token *token)
{
	const struct token *before = token - 1;
	return before->kind == TOKEN_WORD && before->directive == token->directive &&
	       !token__is_any(before, "return else case do sizeof throw delete goto co_return") &&
	       !(token->directive && before == token->directive + 2);
}

static bool is_declarator(const struct token *token)
{
	return !token->directive && !token__is_any(token - 1, ". -> struct class union enum") &&
	       (token__is_any(token + 1, "; , = [ { ( ) : " ATTRIBUTES) ||
		(token[1].kind == TOKEN_WORD && token__is_any(token + 2, "; , = (")));
}

struct source_loc change__find_declarator(struct change *change, const struct source_frame *where,
					  const char *name)
{
	struct source_loc loc = { change__open(change, where), NULL };
	if (!loc.source)
		return loc;
	tokens__for_each_on_line(token, &loc.source->tokens, where->line) {
		/* In a macro's arguments, it is not known what becomes of the name. */
		bool in_call = token->enclosing && token__is(token->enclosing, "(") &&
			       !token__is(token - 1, "*");
		if (name && token__is(token, name) && is_declarator(token) && !in_call &&
		    !(token[1].kind == TOKEN_WORD && token__equals(token, token + 1)))
			return source_loc__at(loc, token);
	}
	change__refuse(change,
		       source_loc__at(loc, tokens__seek_line(&loc.source->tokens, where->line)),
		       "%s is not plainly declared here; a macro may declare it", name ?: "it");
	return loc;
}

struct source_loc change__find_variable(struct change *change)
{
	const struct region *region = change->object->region;
	const char *scope_end = region->name ? strrchr(region->name, ':') : NULL;
	return change__find_declarator(change, &region->declared,
				       scope_end ? scope_end + 1 : region->name);
}

static bool is_defined_at(const struct token *name)
{
	if (name->directive)
		return name == name->directive + 2 && token__is(name - 1, "define");
	if (!token__is(name + 1, "(") || !name[1].partner ||
	    !(token__follows_type(name) || token__is_any(name - 1, "* & > ::")))
		return false;
	const struct token *next = name[1].partner + 1;
	while (token__is_any(next, "const noexcept override final"))
		next++;
	return token__is(next, "{");
}

struct source_loc change__find_callee(struct change *change, const struct token *name)
{
	struct source_locs locs = change__find_alike(change, name);
	vec__for_each(loc, &locs) {
		if (is_defined_at(loc->token))
			return *loc;
	}
	return (struct source_loc){ 0 };
}

static const char *attribute(struct change *change)
{
	return change__printf(change, "__attribute__((aligned(%" PRIu32 ")))", change->spacing);
}

const char *change__specifier(struct change *change, const struct source *source)
{
	struct dialect dialect = change__dialect(change);
	if (!dialect.has_alignas || source__mentions(source, "__cplusplus"))
		return attribute(change);
	return change__printf(change, "%s(%" PRIu32 ")", dialect.is_cxx ? "alignas" : "_Alignas",
			      change->spacing);
}

/* The strictest of several wins, so one whose value is unknown gets another after it. */
static void raise_alignment(struct change *change, struct source_loc keyword)
{
	const struct token *value = keyword.token + 2;
	const struct token *close = keyword.token[1].partner;
	const char *spacing = change__printf(change, "%" PRIu32, change->spacing);
	if (value->kind == TOKEN_NUMBER && value + 1 == close) {
		if (strtoull(value->text, NULL, 0) < change->spacing)
			change__replace(change, source_loc__at(keyword, value), value, spacing);
	} else if (!token__equals(keyword.token, close + 1)) {
		change__put_after(
			change, source_loc__at(keyword, close),
			change__printf(change, " %s(%s)",
				       change__quote(change, keyword.token, keyword.token),
				       spacing));
	}
}

bool change__raise_alignments(struct change *change, struct source_loc from,
			      const struct token *until)
{
	bool found = false;
	for (const struct token *at = from.token; at < until; at = token__skip(at)) {
		if (token__is_any(at, "alignas _Alignas") && token__opens(at + 1)) {
			raise_alignment(change, source_loc__at(from, at));
			found = true;
		}
	}
	return found;
}

void change__align_declarator(struct change *change, struct source_loc name)
{
	if (!name.token)
		return;
	const struct token *candidate = name.token;
	while (candidate->enclosing && token__is(candidate->enclosing, "("))
		candidate = candidate->enclosing;
	const struct token *start = statement__start(candidate);
	const struct token *end = declarator__end(start);
	/* An alignas here would have to be repeated where the variable is defined. */
	bool is_defined_elsewhere = token__find_between(
		start, candidate, body__keyword(candidate->enclosing) ? "static" : "extern");
	if (token__is(end, ",") || is_defined_elsewhere) {
		/* After a declarator, an attribute holds for that one alone. */
		const struct token *last = token__find_next(candidate, ", ; = {") - 1;
		change__put_after(change, source_loc__at(name, last),
				  change__printf(change, " %s", attribute(change)));
		return;
	}
	if (change__raise_alignments(change, source_loc__at(name, start), end))
		return;
	/* C compilers like the storage class first, and C++ demands the alignment first. */
	while (!change__dialect(change).is_cxx &&
	       token__is_any(start, "static __thread _Thread_local"))
		start++;
	change__put_before(change, source_loc__at(name, start),
			   change__printf(change, "%s ", change__specifier(change, name.source)));
}

static bool is_directive(const struct token *token, const char *names)
{
	return token == token->directive && token__is_any(token + 1, names);
}

/* The last #include before `user` that is at file level, and is compiled whenever `user` is. */
static const struct token *find_last_include(const struct token *user, const char *name)
{
	int depth = 0;
	bool in_other_branch = false;
	for (const struct token *at = user; at->kind != TOKEN_END; at--) {
		if (is_directive(at, "endif"))
			depth++;
		else if (is_directive(at, "else elif") && !depth)
			in_other_branch = true;
		else if (is_directive(at, "if ifdef ifndef") && depth-- == 0)
			depth = in_other_branch = false;
		else if (is_directive(at, "include") && !depth && !in_other_branch &&
			 !at->enclosing && (!name || token__is_any(at + 3, name)))
			return at;
	}
	return NULL;
}

static void put_at_file_level(struct change *change, struct source_loc user, const char *code,
			      bool is_include)
{
	const struct token *include = find_last_include(user.token, NULL);
	if (include) {
		const char *place = source__next_line(include->text);
		change__replace_text(change, user.source, place, place,
				     change__printf(change, "%s%s", is_include ? "" : "\n", code));
		return;
	}
	const struct token *outermost = user.token->directive ?: user.token;
	while (outermost->enclosing)
		outermost = outermost->enclosing;
	change__put_lines_before(change, source_loc__at(user, statement__start(outermost)), "",
				 change__printf(change, "%s%s", code, is_include ? "" : "\n"));
}

void change__put_definition(struct change *change, struct source_loc user, const char *code)
{
	put_at_file_level(change, user, change__indent_as(change, user.source, code), false);
}

void change__include(struct change *change, struct source_loc user, const char *name)
{
	if (!find_last_include(user.token, change__printf(change, "%s c%s", name, name)))
		put_at_file_level(change, user, change__printf(change, "#include <%s.h>\n", name),
				  true);
}
