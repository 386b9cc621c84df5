#include "c2c/analysis/advice/rewrite.h"

#include <ctype.h>
#include <inttypes.h>

#include "common/base/cleanup.h"
#include "common/base/text.h"

static bool is_word_character(char c)
{
	return isalnum((unsigned char)c) || c == '_';
}

static const char *skip_spaces(const char *text)
{
	return text + strspn(text, " ");
}

static const char *find_word_from(const char *line, const char *from, const char *word)
{
	size_t length = strlen(word);
	for (const char *at = from; length && *at && !text__starts_with(at, "//"); at++) {
		if (text__starts_with(at, "/*"))
			at = strstr(at, "*/");
		else if (*at == '"')
			at = strchr(at + 1, '"');
		else if (text__starts_with(at, word) && !is_word_character(at[length]) &&
			 (at == line || !is_word_character(at[-1])))
			return at;
		if (!at)
			break;
	}
	return NULL;
}

const char *line__find_word(const char *line, const char *word)
{
	return find_word_from(line, line, word);
}

const char *line__find_type(const char *line, const char *tag)
{
	static const char *const keywords[] = { "struct", "class", "union" };
	/* A template is defined without its arguments. */
	AUTO_FREE char *name = xstrndup(tag, strcspn(tag, "<"));
	for (size_t i = 0; i < ARRAY_SIZE(keywords); i++) {
		for (const char *at = line; (at = find_word_from(line, at, keywords[i]));) {
			at = skip_spaces(at + strlen(keywords[i]));
			if (find_word_from(line, at, name) == at)
				return at;
		}
	}
	return NULL;
}

/* The first of `stops` outside brackets, or the bracket that closes around `text`; or NULL. */
static const char *find_outside_brackets(const char *text, const char *stops)
{
	for (int depth = 0; *text; text++) {
		if (!depth && (strchr(stops, *text) || strchr(")]}", *text)))
			return text;
		depth += strchr("([{", *text) != NULL;
		depth -= strchr(")]}", *text) != NULL;
	}
	return NULL;
}

static char *splice(const char *line, const char *start, const char *end, const char *text)
{
	return xasprintf("%.*s%s%s", (int)(start - line), line, text, end);
}

/* A label such as `public:`, not half of a `::`. */
static bool is_label_colon(const char *line, const char *c)
{
	return *c == ':' && c[1] != ':' && c > line && c[-1] != ':';
}

/* Whether a declaration starts on this line and declares only `name`. Gives its start. */
static const char *find_sole_declaration(const char *line, const char *name)
{
	const char *start = line;
	int depth = 0;
	bool several = false;
	for (const char *c = line; c < name; c++) {
		depth += (*c == '<' || *c == '(') - (*c == '>' || *c == ')');
		if (*c == ';' || *c == '{' || is_label_colon(line, c)) {
			start = c + 1;
			several = false;
		}
		several |= *c == '}' || (*c == ',' && !depth);
	}
	start = skip_spaces(start);
	const char *end = find_outside_brackets(name, ",;");
	return several || start == name || (end && *end == ',') ? NULL : start;
}

/* The name where it is being declared, not where a type has the same one. */
static const char *find_declarator(const char *line, const char *name)
{
	for (const char *at = line; (at = find_word_from(line, at, name));) {
		const char *next = skip_spaces(at + strlen(name));
		if ((*next && strchr(";,=[{()", *next)) || text__starts_with(next, "__attribute"))
			if (at != line__find_type(line, name))
				return at;
		at = next;
	}
	return NULL;
}

char *rewrite__align_declaration(const char *line, const char *name, enum language language,
				 uint32_t alignment)
{
	const char *at = find_declarator(line, name);
	if (!at || line[0] == '#')
		return NULL;
	const char *start = find_sole_declaration(line, at);
	if (start) {
		/* C compilers like the storage class first, and C++ demands the alignment first. */
		if (language != LANGUAGE_CXX && text__starts_with(start, "static "))
			start += strlen("static ");
		AUTO_FREE char *specifier =
			xasprintf("%s(%" PRIu32 ") ",
				  language == LANGUAGE_CXX ? "alignas" : "_Alignas", alignment);
		return splice(line, start, start, specifier);
	}
	/* An attribute after the declarator applies to that one alone. */
	const char *end = find_outside_brackets(at, ",;={");
	if (!end || !strchr(",;={", *end))
		return NULL;
	while (end[-1] == ' ')
		end--;
	AUTO_FREE char *attribute = xasprintf(" __attribute__((aligned(%" PRIu32 ")))", alignment);
	return splice(line, end, end, attribute);
}

char *rewrite__align_type(const char *line, const char *tag, enum language language,
			  uint32_t alignment)
{
	const char *name = line__find_type(line, tag);
	if (!name)
		return NULL;
	if (language == LANGUAGE_RUST)
		return xasprintf("#[repr(align(%" PRIu32 "))] %s", alignment, line);
	AUTO_FREE char *specifier = xasprintf("alignas(%" PRIu32 ") ", alignment);
	return splice(line, name, name, specifier);
}

/* The bracket that opens the arguments, if the line calls `function` exactly once. */
static const char *find_call(const char *line, const char *function, const char **start)
{
	*start = line__find_word(line, function);
	if (!*start || find_word_from(line, *start + 1, function))
		return NULL;
	const char *open = skip_spaces(*start + strlen(function));
	if (*start - line >= (ptrdiff_t)strlen("std::") &&
	    text__starts_with(*start - strlen("std::"), "std::"))
		*start -= strlen("std::");
	return *open == '(' && find_outside_brackets(open + 1, "") ? open : NULL;
}

/* An argument as a factor, in brackets unless it can do without them. */
static char *as_factor(const char *start, const char *end)
{
	start = skip_spaces(start);
	AUTO_FREE char *text = xstrndup(start, end - start);
	return strpbrk(text, "+-/%<>?|&^") ? xasprintf("(%s)", text) : TAKE(text);
}

char *rewrite__align_allocation(const char *line, uint32_t alignment, bool round_up)
{
	const char *start;
	const char *open = find_call(line, "malloc", &start);
	bool zeroed = !open;
	if (zeroed)
		open = find_call(line, "calloc", &start);
	if (!open)
		return NULL;
	const char *close = find_outside_brackets(open + 1, "");
	const char *comma = find_outside_brackets(open + 1, ",");
	if (zeroed != (comma < close))
		return NULL;
	AUTO_FREE char *first = as_factor(open + 1, comma);
	AUTO_FREE char *second = zeroed ? as_factor(comma + 1, close) : NULL;
	AUTO_FREE char *size = zeroed ? xasprintf("%s * %s", first, second) : xstrdup(first);
	AUTO_FREE char *padded = round_up ? xasprintf("(%s + %" PRIu32 ") / %" PRIu32 " * %" PRIu32,
						      size, alignment - 1, alignment, alignment)
					  : xstrdup(size);
	AUTO_FREE char *call = xasprintf("aligned_alloc(%" PRIu32 ", %s)", alignment, padded);
	if (!zeroed)
		return splice(line, start, close + 1, call);
	AUTO_FREE char *cleared = xasprintf("__builtin_memset(%s, 0, %s)", call, size);
	return splice(line, start, close + 1, cleared);
}

char *rewrite__schedule_blocks(const char *line)
{
	const char *start;
	const char *open =
		line__find_word(line, "omp") ? find_call(line, "schedule", &start) : NULL;
	if (!open || text__starts_with(open, "(static)"))
		return NULL;
	return splice(line, open + 1, find_outside_brackets(open + 1, ""), "static");
}
