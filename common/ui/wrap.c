#include "common/ui/wrap.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>
#include <sys/ioctl.h>
#include <wchar.h>

#include "common/base/alloc.h"
#include "common/base/text.h"

#define ELLIPSIS "..."

enum {
	/* What follows a dot stays with it if it is this short, as in "server.cpp". */
	MAX_EXTENSION = 3,
	MIN_PAGE_WIDTH = 80,
};

size_t wrap__page_width(FILE *out)
{
	struct winsize size;
	if (ioctl(fileno(out), TIOCGWINSZ, &size) != 0 || !size.ws_col)
		return PAGE_WIDTH;
	return MIN(MAX(size.ws_col, MIN_PAGE_WIDTH), PAGE_WIDTH);
}

/* Steps over one character and returns its width. */
static size_t take_character(const char **text)
{
	wchar_t code;
	size_t length = text__decode(*text, &code);
	*text += MAX(length, 1);
	int width = length > 1 ? wcwidth(code) : 1;
	return width < 0 ? 1 : width;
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

char *wrap__shorten(const char *text, size_t width)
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

/* Whether a word may be split before `at`, which is not its first byte. */
static bool follows_punctuation(const char *at)
{
	if (at[-1] == '.')
		return strcspn(at, ".:+,) \n") > MAX_EXTENSION && !isdigit((unsigned char)*at);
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

size_t wrap__min_width(const char *text)
{
	size_t widest = 0;
	while (*(text += strspn(text, " \n"))) {
		size_t length = piece_length(text);
		widest = MAX(widest, wrap__width(text, length));
		text += length;
	}
	return widest;
}

/* The best place at or before `fitting` to end a line, or else the first one after it. */
static size_t find_break(const char *text, size_t fitting)
{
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
