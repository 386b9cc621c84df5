#include "c2c/analysis/lookup/excerpt.h"

#include "c2c/analysis/lookup/lookup.h"
#include "c2c/source/file.h"
#include "common/base/text.h"

enum {
	MAX_LINE_LENGTH = 400,
	TAB_WIDTH = 4,
};

static char *make_showable(const char *line)
{
	size_t length = MIN(strcspn(line, "\r\n"), MAX_LINE_LENGTH);
	AUTO_BUFFER expanded = { 0 };
	for (size_t i = 0; i < length; i++) {
		if (line[i] == '\t')
			buffer__printf(&expanded, "%*s",
				       (int)(TAB_WIDTH - expanded.len % TAB_WIDTH), "");
		else
			buffer__put(&expanded, &line[i], 1);
	}
	char *text = xstrdup(buffer__text(&expanded));
	text__sanitize(text);
	return text;
}

struct excerpt excerpt__read(const struct report *report, const struct source_frame *frame,
			     uint32_t context)
{
	if (!frame->file)
		return (struct excerpt){ .state = EXCERPT_NO_FILE };
	if (machine__is_source_newer(report->lookup->machine, frame->file))
		return (struct excerpt){ .state = EXCERPT_CHANGED };

	struct excerpt excerpt = { .state = EXCERPT_UNREADABLE };
	AUTO_FREE char *text = source_file__read(frame->file, NULL);
	const char *line = text ?: "";
	for (uint64_t number = 1; *line && number <= (uint64_t)frame->line + context; number++) {
		if (number + context >= frame->line)
			vec__push(&excerpt.lines,
				  (struct excerpt_line){ number, make_showable(line) });
		if (number == frame->line)
			excerpt.state = EXCERPT_QUOTED;
		line = source__next_line(line);
	}
	if (excerpt.state != EXCERPT_QUOTED)
		excerpt__exit(&excerpt);
	return excerpt;
}

void excerpt__exit(struct excerpt *excerpt)
{
	vec__for_each(line, &excerpt->lines)
		free(line->text);
	vec__exit(&excerpt->lines);
}
