#include "common/base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <sys/stat.h>

int file__open_regular(const char *path)
{
	/* Merely opening a device can act on it, so look first, and again in case it changed. */
	struct stat status;
	if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
		return -1;
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	if (fd >= 0 && (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode))) {
		close(fd);
		return -1;
	}
	return fd;
}

struct error *file__read_all(int fd, struct buffer *contents)
{
	for (;;) {
		char chunk[16 * 1024];
		ssize_t got = TEMP_FAILURE_RETRY(read(fd, chunk, sizeof(chunk)));
		if (got < 0)
			return error__system(errno, "cannot read");
		if (got == 0)
			return NULL;
		buffer__put(contents, chunk, got);
	}
}

char *file__read_text(const char *path_format, ...)
{
	va_list args;
	va_start(args, path_format);
	AUTO_FREE char *path = xvasprintf(path_format, args);
	va_end(args);

	AUTO_CLOSE int fd = file__open_regular(path);
	if (fd < 0)
		return NULL;
	AUTO_BUFFER contents = { 0 };
	AUTO(error) *err = file__read_all(fd, &contents);
	if (err)
		return NULL;
	while (contents.len && contents.bytes[contents.len - 1] == '\n')
		contents.len--;
	return xstrdup(buffer__text(&contents));
}

struct error *file__write_all(int fd, const void *bytes, size_t size)
{
	for (const char *next = bytes; size;) {
		ssize_t put = TEMP_FAILURE_RETRY(write(fd, next, size));
		if (put < 0)
			return error__system(errno, "cannot write");
		next += put;
		size -= put;
	}
	return NULL;
}
