#include "c2c/source/file.h"

#include <string.h>
#include <sys/stat.h>

#include "common/base/alloc.h"
#include "common/base/file.h"

enum {
	MAX_FILE_SIZE = 16 << 20
};

char *source_file__read(const char *path, struct timespec *modified)
{
	AUTO_CLOSE int fd = file__open_regular(path);
	struct stat status;
	/* Files in /proc claim to be empty, and reading one may block. */
	if (fd < 0 || fstat(fd, &status) != 0 || !status.st_size || status.st_size > MAX_FILE_SIZE)
		return NULL;
	AUTO_BUFFER text = { 0 };
	AUTO(error) *err = file__read_all(fd, &text);
	if (err || strlen(buffer__text(&text)) != text.len)
		return NULL;
	if (modified)
		*modified = status.st_mtim;
	return xstrdup(buffer__text(&text));
}

const char *source__next_line(const char *at)
{
	at = strchrnul(at, '\n');
	return *at ? at + 1 : at;
}
