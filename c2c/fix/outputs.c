#include "c2c/fix/outputs.h"

#include <string.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"

enum {
	MAX_QUOTED = 60
};

void outputs__exit(struct outputs *outputs)
{
	free(outputs->first);
	vec__exit(&outputs->lines);
}

static size_t line_size(const char *line, const char *end)
{
	const char *newline = memchr(line, '\n', end - line);
	return (newline ? newline + 1 : end) - line;
}

static bool holds_metric(const struct outputs *outputs, const char *line, size_t size)
{
	AUTO_FREE char *copy = outputs->metric ? xstrndup(line, size) : NULL;
	return copy && regexec(outputs->metric, copy, 0, NULL, 0) == 0;
}

static void keep_first(struct outputs *outputs, const char *text, size_t size)
{
	const char *line = outputs->first = memcpy(xmalloc(size + 1), text, size);
	const char *end = line + size;
	do {
		size = line_size(line, end);
		vec__push(&outputs->lines,
			  (struct output_line){ .text = line,
						.size = size,
						.varies = holds_metric(outputs, line, size) });
		line += size;
	} while (size);
}

void outputs__add(struct outputs *outputs, const char *text, size_t size, bool is_changed)
{
	const char *end = text + size;
	if (!outputs->first)
		keep_first(outputs, text, size);
	vec__for_each(line, &outputs->lines) {
		size = line_size(text, end);
		bool is_other = size != line->size || memcmp(text, line->text, size) != 0;
		line->varies |= is_other && !is_changed;
		line->differs |= is_other && is_changed;
		text += size;
	}
}

bool outputs__are_comparable(const struct outputs *outputs)
{
	vec__for_each(line, &outputs->lines) {
		if (!line->varies && line->size > 1)
			return true;
	}
	return false;
}

/* Where a benchmark prints its figure as it goes, the number of lines depends on its speed. */
static bool has_progress(const struct outputs *outputs, const struct output_line *until)
{
	size_t count = 0;
	for (const struct output_line *line = outputs->lines.items; line < until; line++)
		count += holds_metric(outputs, line->text, line->size);
	return count > 1;
}

const char *outputs__find_difference(const struct outputs *outputs, struct arena *arena)
{
	vec__for_each(line, &outputs->lines) {
		if (line->varies || !line->differs)
			continue;
		if (has_progress(outputs, line))
			return NULL;
		if (!line->size)
			return "The changed program prints more than the original ever does.";
		int length = MIN(line->size - (line->text[line->size - 1] == '\n'), MAX_QUOTED);
		return arena__printf(arena,
				     "The changed program prints something else where the original "
				     "always prints \"%.*s\", on line %td.",
				     length, line->text, line - outputs->lines.items + 1);
	}
	return NULL;
}
