#include "common/data/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>

#include "common/base/file.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "common/data/write_signal.h"

static struct error *open_stream(struct destination *dest, const char *path)
{
	bool is_stdout = text__equals(path, "-");
	dest->is_stream = true;
	dest->path = xstrdup(is_stdout ? "standard output" : path);
	dest->fd = is_stdout ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1)
			     : open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
	if (dest->fd < 0)
		return error__system(errno, "cannot write to %s", dest->path);
	if (isatty(dest->fd))
		return error__new("%s is a terminal; redirect it, or name a file with -o",
				  dest->path);
	write_signal__disarm(SIGPIPE);
	return NULL;
}

/* Another recorder may have moved it first. */
static struct error *keep_previous(struct destination *dest)
{
	AUTO_FREE char *old_path = xasprintf("%s.old", dest->path);
	if (rename(dest->path, old_path) == 0)
		dest->old_path = TAKE(old_path);
	else if (errno != ENOENT)
		return error__system(errno, "cannot keep %s as %s", dest->path, old_path);
	return NULL;
}

/* The file gets its name by a rename, which cannot fail because another recorder has just begun. */
static struct error *create_file(struct destination *dest, const char *path, off_t previous_size)
{
	dest->path = xstrdup(path);
	const char *slash = strrchr(path, '/');
	AUTO_FREE char *draft =
		xasprintf("%.*s.c2c-XXXXXX", slash ? (int)(slash + 1 - path) : 0, path);
	dest->fd = mkostemp(draft, O_CLOEXEC);
	if (dest->fd < 0)
		return error__system(errno, "cannot create %s", path);
	/* An empty file is not worth an earlier recording that is kept as .old. */
	struct error *err = previous_size ? keep_previous(dest) : NULL;
	if (!err && rename(draft, path) != 0)
		err = error__system(errno, "cannot create %s", path);
	if (err && dest->old_path)
		rename(dest->old_path, path);
	if (err)
		unlink(draft);
	return err;
}

/* Any other link to a file is replaced and never followed, but these must stay. */
static bool names_open_file(const char *path)
{
	return text__starts_with(path, "/dev/std") || text__starts_with(path, "/dev/fd/") ||
	       text__starts_with(path, "/proc/");
}

bool destination__names_file(const char *path)
{
	struct stat status;
	if (text__equals(path, "-"))
		return false;
	return stat(path, &status) != 0 || (S_ISREG(status.st_mode) && !names_open_file(path));
}

struct error *destination__init(struct destination *dest, const char *path)
{
	*dest = (struct destination){ .fd = -1 };
	write_signal__disarm(SIGXFSZ);
	struct stat status;
	bool exists = stat(path, &status) == 0;
	if (exists && S_ISDIR(status.st_mode))
		return error__new("%s is a directory; choose another file with -o", path);
	if (!destination__names_file(path))
		return open_stream(dest, path);
	return error__advise(create_file(dest, path, exists ? status.st_size : 0),
			     "choose another file with -o");
}

void destination__exit(struct destination *dest)
{
	if (dest->fd >= 0)
		close(dest->fd);
	free(dest->path);
	free(dest->old_path);
}

static bool is_at(const struct destination *dest, const char *path)
{
	struct stat own;
	struct stat named;
	return fstat(dest->fd, &own) == 0 && stat(path, &named) == 0 &&
	       own.st_dev == named.st_dev && own.st_ino == named.st_ino;
}

void destination__discard(struct destination *dest)
{
	if (dest->is_stream || !is_at(dest, dest->path))
		return;
	if (dest->old_path)
		rename(dest->old_path, dest->path);
	else
		unlink(dest->path);
}

/* Completes `pattern` as mkstemp() does. A file without a name cannot be linked, only copied. */
static struct error *save_copy(const struct destination *dest, char *pattern)
{
	AUTO_CLOSE int copy = mkostemp(pattern, O_CLOEXEC);
	if (copy < 0)
		return error__system(errno, "cannot create another");
	off_t offset = 0;
	for (ssize_t sent; (sent = sendfile(copy, dest->fd, &offset, INT32_MAX));) {
		if (sent < 0) {
			struct error *err = error__system(errno, "cannot write %s", pattern);
			unlink(pattern);
			return err;
		}
	}
	return NULL;
}

struct error *destination__keep(struct destination *dest)
{
	if (dest->is_stream || is_at(dest, dest->path))
		return NULL;
	AUTO_FREE char *path = xasprintf("%s.old", dest->path);
	if (!is_at(dest, path)) {
		free(path);
		path = xasprintf("%s.XXXXXX", dest->path);
		struct error *err = save_copy(dest, path);
		if (err)
			return error__advise(
				error__wrap(err, "%s was removed during the recording", dest->path),
				"record again, with another -o");
	}
	log__warn("%s was replaced or removed during the recording; give each recorder its own -o",
		  dest->path);
	free(dest->path);
	dest->path = TAKE(path);
	return NULL;
}

static const char *advice_for(int code)
{
	switch (code) {
	case EFBIG:
		return "raise `ulimit -f`, or compress with -z";
	case EPIPE:
		return "the program that read the recording has ended";
	default:
		return "free some space, compress with -z, or choose another file with -o";
	}
}

struct error *destination__write(const struct destination *dest, uint64_t offset, const void *bytes,
				 size_t size)
{
	if (!dest->is_stream && lseek(dest->fd, offset, SEEK_SET) < 0)
		return error__system(errno, "cannot seek in %s", dest->path);
	struct error *err = file__write_all(dest->fd, bytes, size);
	if (!err)
		return NULL;
	return error__advise(error__wrap(err, "%s", dest->path), "%s", advice_for(err->code));
}
