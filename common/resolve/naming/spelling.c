#include "common/resolve/naming/spelling.h"

#include <ctype.h>

#include "common/base/text.h"
#include "common/resolve/binary/demangle.h"

enum {
	/* Past the first a name keeps one template argument, and past the second none. */
	SHORT_NAME_LENGTH = 40,
	LONG_NAME_LENGTH = 72,
};

#define DIGITS "0123456789"
#define LAMBDA "{lambda}"
#define OPENMP_REGION "{OpenMP region}"

/* Just past the bracket that closes the one at `text`, or NULL. */
static const char *skip_brackets(const char *text, char open, char close)
{
	int depth = 0;
	for (const char *c = text; *text == open && *c; c++) {
		depth += (*c == open) - (*c == close);
		if (!depth)
			return c + 1;
	}
	return NULL;
}

static const char *skip_prefix(const char *text, const char *prefix)
{
	return text && text__starts_with(text, prefix) ? text + strlen(prefix) : NULL;
}

/* Past g++'s "{lambda(int)#2}" or clang's "$_1", and its call operator; or NULL. */
static const char *skip_lambda(const char *text)
{
	const char *end = NULL;
	if (text__starts_with(text, "{lambda"))
		end = skip_brackets(text, '{', '}');
	else if (text__starts_with(text, "$_") && isdigit((unsigned char)text[2]))
		end = text + 2 + strspn(text + 2, DIGITS);
	const char *call = skip_prefix(end, "::operator()");
	if (!call)
		return end;
	return skip_brackets(call, '<', '>') ?: call;
}

/* Past the parameters of a function that is the scope of what follows; or NULL. */
static const char *skip_parameters(const char *text)
{
	const char *end = skip_brackets(text, '(', ')');
	end = skip_prefix(end, " const") ?: end;
	return skip_prefix(end, "::") ? end : NULL;
}

static const char *skip_noise(const char *text)
{
	if (text__starts_with(text, "[abi:"))
		return skip_brackets(text, '[', ']');
	return skip_prefix(text, "(anonymous namespace)::");
}

static void put_plainly(const char *name, struct buffer *out)
{
	for (const char *next; *name; name = next) {
		if ((next = skip_noise(name)))
			continue;
		if ((next = skip_lambda(name))) {
			buffer__printf(out, LAMBDA);
			next = skip_parameters(next) ?: next;
		} else if ((next = skip_parameters(name))) {
			buffer__printf(out, "()");
		} else {
			buffer__put(out, name, 1);
			next = name + 1;
		}
	}
}

/* What compilers add to a static variable or a copy of a function comes and goes with the flags. */
static void cut_suffixes(char *name)
{
	static const char *const words[] = {
		"constprop", "isra", "part", "cold", "lto_priv", "llvm"
	};
	for (char *dot; (dot = strrchr(name, '.')) && dot > name; *dot = '\0') {
		bool added = dot[1] && !dot[1 + strspn(dot + 1, DIGITS)];
		for (size_t i = 0; i < ARRAY_SIZE(words); i++)
			added |= text__equals(dot + 1, words[i]);
		if (!added)
			break;
	}
}

/* Leaves the function that a parallel region was cut out of, which clang may not record. */
static bool cut_openmp_suffix(char *name)
{
	char *suffix = strstr(name, "._omp_fn") ?: strstr(name, ".omp_outlined");
	if (suffix)
		*suffix = '\0';
	return suffix;
}

const char *spell__symbol(struct arena *arena, const char *name)
{
	AUTO_FREE char *stem = xstrdup(name);
	bool parallel = cut_openmp_suffix(stem);
	cut_suffixes(stem);
	AUTO_FREE char *demangled = demangle(stem);
	AUTO_BUFFER text = { 0 };
	put_plainly(demangled ?: stem, &text);
	if (parallel)
		buffer__printf(&text, "%s" OPENMP_REGION, text.len ? "::" : "");
	if (text__equals(buffer__text(&text), name))
		return name;
	char *spelt = arena__strdup(arena, buffer__text(&text));
	text__sanitize(spelt);
	return spelt;
}

const char *spell__short(struct arena *arena, const char *name)
{
	if (strlen(name) <= SHORT_NAME_LENGTH)
		return name;
	AUTO_BUFFER text = { 0 };
	int depth = 0;
	int skipping = 0; /* the depth whose further arguments are left out */
	for (const char *c = name; *c; c++) {
		depth += *c == '<';
		if (*c == '>' && depth-- == skipping)
			skipping = 0;
		if (*c == ',' && depth > 0 && !skipping) {
			skipping = depth;
			buffer__printf(&text, ", ...");
		}
		if (!skipping)
			buffer__put(&text, c, 1);
	}
	const char *arguments = strchr(name, '<');
	const char *rest = strrchr(name, '>');
	if (text.len > LONG_NAME_LENGTH && arguments && rest > arguments)
		return arena__printf(arena, "%.*s<...%s", (int)(arguments - name), name, rest);
	return arena__strdup(arena, buffer__text(&text));
}

const char *spell__without_arguments(struct arena *arena, const char *name)
{
	AUTO_BUFFER text = { 0 };
	for (const char *c = name; *c;) {
		/* In Rust a name may start with "<Type as Trait>". */
		const char *end = c > name ? skip_brackets(c, '<', '>') : NULL;
		if (!end)
			buffer__put(&text, c, 1);
		c = end ?: c + 1;
	}
	return arena__strdup(arena, buffer__text(&text));
}

const char *spell__type(struct arena *arena, const struct type *type)
{
	const struct language_rules *rules = type__rules(type);
	if (!rules->put_short_name)
		return spell__short(arena, spell__symbol(arena, type->name));
	AUTO_BUFFER text = { 0 };
	rules->put_short_name(type->name, &text);
	return spell__short(arena, arena__strdup(arena, buffer__text(&text)));
}

static const char *type_argument(struct arena *arena, const char *name, int position)
{
	const char *start = strchr(name, '<');
	const char *end = start;
	for (; position >= 0 && end && strchr("<,", *end) && *end; position--) {
		start = end + 1 + strspn(end + 1, " ");
		end = start;
		while (*end && !strchr(",>", *end))
			end = skip_brackets(end, '<', '>') ?: end + 1;
	}
	if (position >= 0)
		return NULL;
	while (end > start && end[-1] == ' ')
		end--;
	return arena__printf(arena, "%.*s", (int)(end - start), start);
}

/* How a library's block holds its first type argument, or NULL. */
static const char *manner_of_holding(const struct type *type)
{
	static const struct {
		const char *tag;
		const char *manner;
	} holders[] = {
		{ "ArcInner<", "with its reference counts" },
		{ "_Sp_counted_ptr_inplace<", "with its reference counts" },
		{ "__shared_ptr_emplace<", "with its reference counts" },
		{ "_Rb_tree_node<", "in a tree node" },
		{ "__tree_node<", "in a tree node" },
		{ "_Hash_node<", "in a hash table node" },
		{ "__hash_node<", "in a hash table node" },
		{ "_List_node<", "in a list node" },
		{ "_Fwd_list_node<", "in a list node" },
		{ "__list_node<", "in a list node" },
	};
	for (size_t i = 0; type->library && type->tag && i < ARRAY_SIZE(holders); i++) {
		if (text__starts_with(type->tag, holders[i].tag))
			return holders[i].manner;
	}
	return NULL;
}

const char *spell__contents(struct arena *arena, const struct type *type)
{
	const char *manner = manner_of_holding(type);
	struct type value = { .language = type->language,
			      .name = manner ? type_argument(arena, type->tag, 0) : NULL };
	if (!value.name)
		return spell__type(arena, type);
	/* A map's key is constant. */
	const char *key = text__starts_with(value.name, "std::pair<")
				  ? type_argument(arena, value.name, 0)
				  : NULL;
	if (key && strstr(key, "const"))
		value.name = type_argument(arena, value.name, 1) ?: value.name;
	return arena__printf(arena, "%s %s", spell__type(arena, &value), manner);
}
