#include "common/data/draft.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>

#include "common/base/paths.h"
#include "common/data/input.h"
#include "common/data/write_signal.h"

#define CHOOSE_ANOTHER "choose another file with -o"

static struct error *create_unnamed(struct draft *draft)
{
	AUTO_FREE char *parent = path__folder(draft->path);
	const char *folder = *parent ? parent : "/";
	write_signal__disarm(SIGXFSZ);
	draft->fd = open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
	if (draft->fd >= 0)
		return NULL;
	if (errno != EOPNOTSUPP)
		return error__advise(error__system(errno, "cannot create %s", draft->path),
				     CHOOSE_ANOTHER);
	/* NFS has no files without names, so this one is copied there at the end. */
	struct input_file elsewhere = { .fd = -1 };
	struct error *err = input_file__create_temporary(&elsewhere);
	draft->fd = elsewhere.fd;
	return err;
}

struct error *draft__init(struct draft *draft, const char *path)
{
	*draft = (struct draft){ .fd = -1, .path = path, .stream.fd = -1 };
	if (destination__names_file(path))
		return create_unnamed(draft);
	struct error *err = destination__init(&draft->stream, path);
	draft->fd = draft->stream.fd;
	return err;
}

void draft__exit(struct draft *draft)
{
	if (!draft->stream.is_stream)
		cleanup__close(&draft->fd);
	destination__exit(&draft->stream);
}

static struct error *settle(int fd, struct timespec modified)
{
	futimens(fd, (struct timespec[]){ { .tv_nsec = UTIME_OMIT }, modified });
	return fsync(fd) == 0 || errno == EINVAL ? NULL : error__system(errno, "cannot write");
}

static struct error *copy_to(const struct draft *draft, const char *path, struct timespec modified)
{
	AUTO_CLOSE int copy = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (copy < 0)
		return error__system(errno, "cannot create");
	struct input_file file = { .fd = draft->fd, .size = lseek(draft->fd, 0, SEEK_END) };
	return input_file__copy(&file, (struct section){ .size = file.size }, copy)
		       ?: settle(copy, modified);
}

/* A link cannot replace a file, so the draft has another name for a moment. */
static struct error *replace(const struct draft *draft, struct timespec modified)
{
	AUTO_FREE char *folder = path__folder(draft->path);
	AUTO_FREE char *passing = xasprintf("%s/.c2c-%d-%lx", folder, getpid(), (long)time(NULL));
	AUTO_FREE char *own = xasprintf("/proc/self/fd/%d", draft->fd);
	struct error *err = NULL;
	if (linkat(AT_FDCWD, own, AT_FDCWD, passing, AT_SYMLINK_FOLLOW) != 0)
		err = copy_to(draft, passing, modified);
	if (!err && rename(passing, draft->path) != 0)
		err = error__system(errno, "cannot create");
	if (err && err->code != EEXIST)
		unlink(passing);
	return err;
}

struct error *draft__publish(const struct draft *draft, struct timespec modified)
{
	if (draft->stream.is_stream)
		return NULL;
	struct error *err = settle(draft->fd, modified);
	sigset_t all, before;
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	if (!err)
		err = replace(draft, modified);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return error__advise(error__wrap(err, "%s", draft->path), CHOOSE_ANOTHER);
}
