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

struct line_reader {
	const char *at;
	const char *end;
	size_t number;
};

/* A benchmark that prints its figure as it goes has more or fewer such lines, by its speed. */
static struct output_line next_line(const struct outputs *outputs, struct line_reader *reader)
{
	struct output_line line;
	do {
		line = (struct output_line){ .text = reader->at,
					     .size = line_size(reader->at, reader->end),
					     .number = ++reader->number };
		reader->at += line.size;
	} while (line.size && holds_metric(outputs, line.text, line.size));
	return line;
}

static void keep_first(struct outputs *outputs, const char *text, size_t size)
{
	outputs->first = memcpy(xmalloc(size + 1), text, size);
	struct line_reader reader = { .at = outputs->first, .end = outputs->first + size };
	do
		vec__push(&outputs->lines, next_line(outputs, &reader));
	while (vec__last(&outputs->lines)->size);
}

void outputs__add(struct outputs *outputs, const char *text, size_t size, bool is_changed)
{
	struct line_reader reader = { .at = text, .end = text + size };
	if (!outputs->first)
		keep_first(outputs, text, size);
	vec__for_each(line, &outputs->lines) {
		struct output_line now = next_line(outputs, &reader);
		bool is_other =
			now.size != line->size || memcmp(now.text, line->text, now.size) != 0;
		line->varies |= is_other && !is_changed;
		line->differs |= is_other && is_changed;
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

const char *outputs__find_difference(const struct outputs *outputs, struct arena *arena)
{
	vec__for_each(line, &outputs->lines) {
		if (line->varies || !line->differs)
			continue;
		if (!line->size)
			return "The changed program prints more than the original ever does.";
		int length = MIN(line->size - (line->text[line->size - 1] == '\n'), MAX_QUOTED);
		return arena__printf(arena,
				     "The changed program prints something else where the original "
				     "always prints \"%.*s\", on line %zu.",
				     length, line->text, line->number);
	}
	return NULL;
}
