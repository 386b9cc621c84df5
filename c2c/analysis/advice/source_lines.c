#include "c2c/analysis/advice/source_lines.h"

#include <sys/stat.h>

#include "common/base/file.h"
#include "common/base/text.h"

enum {
	MAX_SOURCE_SIZE = 8 << 20,
	MAX_LINE_LENGTH = 400,
};

void source__exit(struct source *source)
{
	buffer__exit(&source->text);
	vec__exit(&source->lines);
}

void source__read(struct source *source, const struct advisor *advisor, const char *path)
{
	if (machine__is_source_newer(advisor->namer->machine, path))
		return;
	AUTO_CLOSE int fd = path ? file__open_regular(path) : -1;
	struct stat status;
	if (fd < 0 || fstat(fd, &status) || !status.st_size || status.st_size > MAX_SOURCE_SIZE)
		return;
	AUTO(error) *err = file__read_all(fd, &source->text);
	char *rest = err ? NULL : (char *)buffer__text(&source->text);
	while (rest) {
		char *line = strsep(&rest, "\n");
		line[strcspn(line, "\r")] = '\0';
		for (char *tab = line; (tab = strchr(tab, '\t'));)
			*tab = ' ';
		text__sanitize(line);
		line += strspn(line, " ");
		vec__push(&source->lines, strlen(line) <= MAX_LINE_LENGTH ? line : "");
	}
}

/* The latest edit that replaces the line, or NULL. */
static const struct edit *find_edit(const struct advisor *advisor, const struct source_frame *where)
{
	for (size_t i = advisor->edits.len; where->file && i-- > 0;) {
		const struct edit *edit = &advisor->edits.items[i];
		if (!edit->note && edit->line == where->line &&
		    text__equals(edit->file, where->file))
			return edit;
	}
	return NULL;
}

const char *advisor__line_at(struct advisor *advisor, const struct source_frame *where)
{
	const struct edit *edit = find_edit(advisor, where);
	if (edit)
		return edit->code;
	AUTO_SOURCE source = { 0 };
	source__read(&source, advisor, where->file);
	if (!where->line || where->line > source.lines.len)
		return "";
	return arena__strdup(&advisor->namer->scratch, source.lines.items[where->line - 1]);
}

bool advisor__replace_line(struct advisor *advisor, const struct source_frame *where,
			   char *rewritten)
{
	if (!rewritten)
		return false;
	advisor__edit(advisor,
		      (struct edit){ where->file, where->line,
				     arena__strdup(advisor->namer->arena, rewritten), NULL });
	free(rewritten);
	return true;
}

void advisor__describe_edit(struct advisor *advisor, const struct source_frame *where,
			    const char *code, const char *note)
{
	advisor__edit(advisor, (struct edit){ where->file, where->line, code, note });
}
