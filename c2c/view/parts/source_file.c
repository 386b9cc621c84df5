#include "c2c/view/parts/source_file.h"

#include <sys/stat.h>

#include "common/base/file.h"
#include "common/base/text.h"
#include "common/base/vec.h"

enum {
	MAX_FILE_SIZE = 16 << 20,
	MAX_LINE_LENGTH = 400,
	TAB_WIDTH = 4,
};

struct source_file {
	struct buffer contents;
	VEC(size_t) line_starts;
	struct buffer line;
};

struct source_file *source_file__new(const char *path)
{
	AUTO_CLOSE int fd = path ? file__open_regular(path) : -1;
	struct stat status;
	/* Files in /proc claim to be empty, and reading one may block. */
	if (fd < 0 || fstat(fd, &status) != 0 || !status.st_size || status.st_size > MAX_FILE_SIZE)
		return NULL;

	AUTO(source_file) *file = xcalloc(1, sizeof(*file));
	AUTO(error) *err = file__read_all(fd, &file->contents);
	if (err)
		return NULL;
	for (size_t at = 0; at < file->contents.len; at++)
		if (!at || file->contents.bytes[at - 1] == '\n')
			vec__push(&file->line_starts, at);
	return TAKE(file);
}

void source_file__free(struct source_file *file)
{
	if (!file)
		return;
	buffer__exit(&file->contents);
	vec__exit(&file->line_starts);
	buffer__exit(&file->line);
	free(file);
}

const char *source_file__line(struct source_file *file, uint32_t number)
{
	if (!number || number > file->line_starts.len)
		return NULL;
	const char *text = buffer__text(&file->contents) + file->line_starts.items[number - 1];
	size_t length = MIN(strcspn(text, "\r\n"), MAX_LINE_LENGTH);

	struct buffer *line = &file->line;
	line->len = 0;
	for (size_t i = 0; i < length; i++) {
		if (text[i] == '\t')
			buffer__printf(line, "%*s", (int)(TAB_WIDTH - line->len % TAB_WIDTH), "");
		else
			buffer__put(line, &text[i], 1);
	}
	buffer__put_zeroes(line, 1);
	text__sanitize((char *)line->bytes);
	return (const char *)line->bytes;
}
