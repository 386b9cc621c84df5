#include "c2c/analysis/advice/rewrite.h"

#include <ctype.h>
#include <inttypes.h>

#include "common/base/cleanup.h"
#include "common/base/text.h"

enum {
	MAX_ARGUMENTS = 3
};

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

bool line__aligns_value_of(const char *line, const char *type_name)
{
	if (!line__find_word(line, "_Alignas") && !line__find_word(line, "alignas"))
		return false;
	const char *type = line__find_word(line, type_name);
	return type && is_word_character(*skip_spaces(type + strlen(type_name)));
}

/* Past the "Cache::" of "Cache::Impl". */
static const char *skip_scopes(const char *name)
{
	const char *end = name;
	while (is_word_character(*end))
		end++;
	return text__starts_with(end, "::") ? skip_scopes(end + strlen("::")) : name;
}

const char *line__find_type(const char *line, const char *tag)
{
	static const char *const keywords[] = { "struct", "class", "union" };
	/* A template is defined without its arguments. */
	AUTO_FREE char *name = xstrndup(tag, strcspn(tag, "<"));
	for (size_t i = 0; i < ARRAY_SIZE(keywords); i++) {
		for (const char *at = line; (at = find_word_from(line, at, keywords[i]));) {
			at = skip_spaces(at + strlen(keywords[i]));
			const char *last = skip_scopes(at);
			if (find_word_from(line, last, name) == last)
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

/* An attribute, or a macro in capitals that may stand for one. */
static bool is_attribute(const char *text)
{
	size_t capitals = strspn(text, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_");
	return text__starts_with(text, "__") || (capitals && !is_word_character(text[capitals]));
}

/* The name where it is being declared, not where a type has the same one. */
static const char *find_declarator(const char *line, const char *name)
{
	for (const char *at = line; (at = find_word_from(line, at, name));) {
		const char *next = skip_spaces(at + strlen(name));
		if ((*next && strchr(";,=[{()", *next)) || is_attribute(next))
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
	if (language == LANGUAGE_CXX) {
		AUTO_FREE char *specifier = xasprintf(" alignas(%" PRIu32 ")", alignment);
		return splice(line, at + strlen(name), at + strlen(name), specifier);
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

/* A constant's value is not to be had, but its name tells if it stands for one line. */
static bool is_less_than(const char *start, const char *end, uint32_t alignment)
{
	AUTO_FREE char *text = xstrndup(start, end - start);
	uint64_t value;
	return text__to_u64(text, alignment - 1, &value) || strcasestr(text, "line") ||
	       strstr(text, "interference_size");
}

static char *raise_each(const char *line, const char *keyword, uint32_t alignment)
{
	AUTO_BUFFER text = { 0 };
	const char *copied = line;
	for (const char *at = line; (at = find_word_from(line, at, keyword));) {
		at = skip_spaces(at + strlen(keyword));
		const char *close = *at == '(' ? find_outside_brackets(at + 1, "") : NULL;
		if (!close || !is_less_than(at + 1, close, alignment))
			continue;
		buffer__printf(&text, "%.*s%" PRIu32, (int)(at + 1 - copied), copied, alignment);
		at = copied = close;
	}
	return text.len ? xasprintf("%s%s", buffer__text(&text), copied) : NULL;
}

char *rewrite__raise_alignment(const char *line, uint32_t alignment)
{
	return raise_each(line, "_Alignas", alignment) ?: raise_each(line, "alignas", alignment);
}

/* What follows the bracket or comma at `mark`, up to the next. */
static char *argument_after(const char *const *mark)
{
	const char *start = skip_spaces(mark[0] + 1);
	return xstrndup(start, mark[1] - start);
}

/* An expression in brackets, unless it can be an operand of * or + without them. */
static char *as_operand(const char *text)
{
	for (const char *c = text; *c; c++) {
		if (text__starts_with(c, "->"))
			c++;
		else if (strchr("+-/%<>?|&^", *c))
			return xasprintf("(%s)", text);
	}
	return xstrdup(text);
}

static char *multiply(const char *left, const char *right)
{
	if (text__equals(left, "1"))
		return xstrdup(right);
	AUTO_FREE char *a = as_operand(left);
	AUTO_FREE char *b = as_operand(right);
	return xasprintf("%s * %s", a, b);
}

static char *round_up_to(const char *size, uint32_t unit)
{
	AUTO_FREE char *operand = as_operand(size);
	return xasprintf("(%s + %" PRIu32 ") / %" PRIu32 " * %" PRIu32, operand, unit - 1, unit,
			 unit);
}

/* Such a size would be too small once the type has grown. */
static bool is_counted_by_hand(const char *size)
{
	for (const char *c = size; *c; c++) {
		if (isdigit((unsigned char)*c) && (c == size || !is_word_character(c[-1])))
			return !line__find_word(size, "sizeof");
	}
	return false;
}

/* Where the C library's allocators take their arguments. */
static const struct allocator {
	const char *name;
	size_t nr_arguments;
	size_t size_at;
	bool zeroes;	  /* and has two factors for the size */
	bool out_pointer; /* as its first argument */
} allocators[] = {
	{ .name = "malloc", .nr_arguments = 1 },
	{ .name = "calloc", .nr_arguments = 2, .size_at = 1, .zeroes = true },
	{ .name = "aligned_alloc", .nr_arguments = 2, .size_at = 1 },
	{ .name = "memalign", .nr_arguments = 2, .size_at = 1 },
	{ .name = "posix_memalign", .nr_arguments = 3, .size_at = 2, .out_pointer = true },
};

/* `marks` are the opening bracket, each comma, and the closing bracket. */
static char *aligned_call(const struct allocator *allocator, const char *const *marks,
			  uint32_t alignment, bool round_up)
{
	AUTO_FREE char *first = argument_after(marks);
	AUTO_FREE char *last = argument_after(marks + allocator->size_at);
	AUTO_FREE char *size = allocator->zeroes ? multiply(first, last) : xstrdup(last);
	if (!round_up && is_counted_by_hand(last) && is_counted_by_hand(size))
		return NULL;
	AUTO_FREE char *padded = round_up ? round_up_to(size, alignment) : xstrdup(size);
	if (allocator->out_pointer)
		return xasprintf("posix_memalign(%s, %" PRIu32 ", %s)", first, alignment, padded);
	if (allocator->zeroes)
		return xasprintf("__builtin_memset(aligned_alloc(%" PRIu32 ", %s), 0, %s)",
				 alignment, padded, size);
	return xasprintf("aligned_alloc(%" PRIu32 ", %s)", alignment, padded);
}

char *rewrite__align_allocation(const char *line, uint32_t alignment, bool round_up)
{
	for (size_t i = 0; i < ARRAY_SIZE(allocators); i++) {
		const char *start;
		const char *marks[MAX_ARGUMENTS + 1] = { find_call(line, allocators[i].name,
								   &start) };
		if (!marks[0])
			continue;
		size_t count = 0;
		while (count < MAX_ARGUMENTS && marks[count] && *marks[count] != ')') {
			marks[count + 1] = find_outside_brackets(marks[count] + 1, ",");
			count++;
		}
		if (count != allocators[i].nr_arguments || !marks[count] || *marks[count] != ')')
			return NULL;
		AUTO_FREE char *call = aligned_call(&allocators[i], marks, alignment, round_up);
		return call ? splice(line, start, marks[count] + 1, call) : NULL;
	}
	return NULL;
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
