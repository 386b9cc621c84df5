#include "common/ui/wrap.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>
#include <sys/ioctl.h>
#include <wchar.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/text.h"
#include "common/ui/template_name.h"

#define ELLIPSIS "..."

enum {
	/* What follows a dot stays with it if it is this short, as in "server.cpp". */
	MAX_EXTENSION = 3,
	MIN_PAGE_WIDTH = 80,
	/* Of the template arguments that a name keeps, if it cannot keep them all. */
	MAX_KEPT_DEPTH = 3,
};

size_t wrap__page_width(FILE *out)
{
	struct winsize size;
	if (ioctl(fileno(out), TIOCGWINSZ, &size) != 0 || !size.ws_col)
		return PAGE_WIDTH;
	return MIN(MAX(size.ws_col, MIN_PAGE_WIDTH), PAGE_WIDTH);
}

/* Its width is 1 if the locale does not know it. */
static size_t take_multibyte(const char **text)
{
	wchar_t code;
	size_t length = text__decode(*text, &code);
	*text += MAX(length, 1);
	int width = length > 1 ? wcwidth(code) : 1;
	return width < 0 ? 1 : width;
}

/* Steps over one character and returns its width. */
static inline size_t take_character(const char **text)
{
	if ((unsigned char)**text >= 0xc0)
		return take_multibyte(text);
	++*text;
	return 1;
}

size_t wrap__width(const char *text, size_t length)
{
	size_t width = 0;
	for (const char *end = text + length; text < end;)
		width += take_character(&text);
	return width;
}

size_t wrap__clip(const char *text, size_t width)
{
	const char *fitting = text;
	size_t used = 0;
	for (const char *next = text; *next; fitting = next) {
		used += take_character(&next);
		if (used > width)
			break;
	}
	return fitting - text;
}

/* Appends the text with as many levels of its template arguments as fit, or else with none. */
static void put_folded(struct buffer *out, const char *text, size_t length, size_t width)
{
	size_t start = out->len;
	buffer__put(out, text, length);
	for (int depth = MAX_KEPT_DEPTH; depth >= 0; depth--) {
		if (wrap__width(buffer__text(out) + start, out->len - start) <= width)
			return;
		out->len = start;
		template_name__fold(out, text, length, depth);
	}
}

char *wrap__fold(const char *text, size_t width)
{
	if (!strchr(text, '<'))
		return xstrdup(text);
	AUTO_BUFFER folded = { 0 };
	while (*text) {
		size_t length = template_name__length(text) ?: 1;
		put_folded(&folded, text, length, width);
		text += length;
	}
	return xstrdup(buffer__text(&folded));
}

static char *drop_middle(const char *text, size_t width)
{
	size_t full_width = wrap__width(text, strlen(text));
	if (full_width <= width || width <= strlen(ELLIPSIS))
		return xstrndup(text, wrap__clip(text, width));
	size_t room = width - strlen(ELLIPSIS);
	size_t head_width = room / 3;
	/* One column more than needed, in case the cut falls within a wide character. */
	size_t skipped = full_width - (room - head_width) + 1;
	return xasprintf("%.*s" ELLIPSIS "%s", (int)wrap__clip(text, head_width), text,
			 text + wrap__clip(text, skipped));
}

char *wrap__shorten(const char *text, size_t width)
{
	AUTO_BUFFER folded = { 0 };
	put_folded(&folded, text, strlen(text), width);
	return drop_middle(buffer__text(&folded), width);
}

/* `at` follows a dot. A longer extension is known by its line number, as in "Server.java:23". */
static bool is_extension(const char *at)
{
	size_t length = strcspn(at, ".:+,) \n");
	return length <= MAX_EXTENSION ||
	       (at[length] == ':' && isdigit((unsigned char)at[length + 1]));
}

/* Whether a word may be split before `at`, which is not its first byte. */
static bool follows_punctuation(const char *at)
{
	if (at[-1] == '.')
		return !is_extension(at) && !isdigit((unsigned char)*at);
	if (text__starts_with(at, ELLIPSIS ">"))
		return false;
	if (at[-1] == ':')
		return *at != ':' && !isdigit((unsigned char)*at);
	return strchr("/<,", at[-1]) || (at[-1] == '+' && *at == '0');
}

/* The length of the piece at `text` that cannot be split. */
static size_t piece_length(const char *text)
{
	size_t length = *text != '\0';
	while (text[length] && !strchr(" \n", text[length]) && !follows_punctuation(text + length))
		length++;
	return length;
}

static size_t widest_part(const char *text, size_t (*length_of)(const char *text))
{
	size_t widest = 0;
	while (*(text += strspn(text, " \n"))) {
		size_t length = length_of(text);
		widest = MAX(widest, wrap__width(text, length));
		text += length;
	}
	return widest;
}

/* A list of numbers such as "0-3,8" is no name, and may break at any comma. */
static size_t name_length(const char *text)
{
	return isdigit((unsigned char)*text) ? piece_length(text) : template_name__length(text);
}

size_t wrap__widest_name(const char *text)
{
	return widest_part(text, name_length);
}

size_t wrap__widest_piece(const char *text)
{
	return widest_part(text, piece_length);
}

/* The end of the last word that ends at or before `fitting`, or 0. */
static size_t end_of_words(const char *text, size_t fitting)
{
	size_t end = 0;
	for (;;) {
		size_t start = end + strspn(text + end, " ");
		size_t length = template_name__length(text + start);
		if (!length || start + length > fitting)
			return end;
		end = start + length;
	}
}

/* The best place at or before `fitting` to end a line, or else the first one after it. */
static size_t find_break(const char *text, size_t fitting)
{
	size_t end = end_of_words(text, fitting);
	if (end)
		return end;
	size_t indent = strspn(text, " ");
	for (size_t at = fitting; at > indent; at--)
		if (text[at] == ' ')
			return at;
	for (size_t at = fitting; at > indent; at--)
		if (follows_punctuation(text + at))
			return at;
	return indent + piece_length(text + indent);
}

size_t wrap__take_line(const char **text, size_t width)
{
	const char *start = *text;
	size_t length = strcspn(start, "\n");
	size_t fitting = wrap__clip(start, width);
	if (fitting < length)
		length = MIN(length, find_break(start, fitting));

	*text = start + length;
	*text += strspn(*text, " ");
	*text += **text == '\n';
	while (length && start[length - 1] == ' ')
		length--;
	return length;
}

void wrap__print(FILE *out, size_t indent, size_t width, const char *label, const char *text)
{
	size_t margin = indent + wrap__width(label, strlen(label));
	size_t room = width > margin ? width - margin : 1;
	fprintf(out, "%*s%s", (int)indent, "", label);
	do {
		const char *line = text;
		fwrite(line, 1, wrap__take_line(&text, room), out);
		fprintf(out, "\n%*s", *text && *text != '\n' ? (int)margin : 0, "");
	} while (*text);
}
