#include "c2c/fix/scratch.h"

#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "common/base/paths.h"
#include "common/base/text.h"

#define PREFIX "c2c-fix-"
/* Only a folder that has this file is one of ours. */
#define LOCK_NAME ".c2c-fix-lock"

static void remove_tree(char *path)
{
	FTS *walk = fts_open((char *[]){ path, NULL }, FTS_PHYSICAL | FTS_NOCHDIR | FTS_XDEV, NULL);
	for (FTSENT *entry; walk && (entry = fts_read(walk));) {
		/* Go's module cache, for one, is read-only. */
		if (entry->fts_info == FTS_D)
			chmod(entry->fts_path, S_IRWXU);
		else
			remove(entry->fts_path);
	}
	if (walk)
		fts_close(walk);
}

static int open_lock(const char *folder, int flags)
{
	AUTO_FREE char *path = xasprintf("%s/" LOCK_NAME, folder);
	return open(path, O_RDWR | O_CLOEXEC | O_NOFOLLOW | flags, 0600);
}

/* The file gets its byte once it is locked, so a folder that is just being made is left alone. */
static void remove_abandoned(const char *parent)
{
	AUTO_PATHS entries = { 0 };
	paths__add_entries(&entries, parent);
	vec__for_each(path, &entries) {
		struct stat status;
		if (!text__starts_with(basename(*path), PREFIX) || lstat(*path, &status) != 0 ||
		    !S_ISDIR(status.st_mode) || status.st_uid != geteuid())
			continue;
		AUTO_CLOSE int lock = open_lock(*path, 0);
		if (lock >= 0 && lseek(lock, 0, SEEK_END) > 0 &&
		    flock(lock, LOCK_EX | LOCK_NB) == 0)
			remove_tree(*path);
	}
}

struct error *scratch__init(struct scratch *scratch)
{
	const char *parent = getenv("TMPDIR");
	parent = parent && *parent ? parent : "/tmp";
	if (strpbrk(parent, " :"))
		return error__new("TMPDIR holds a space or a colon, which builds and LD_PRELOAD "
				  "take to end a path; set it to another folder");
	remove_abandoned(parent);
	AUTO_FREE char *path = xasprintf("%s/" PREFIX "XXXXXX", parent);
	*scratch =
		(struct scratch){ .path = mkdtemp(path) ? realpath(path, NULL) : NULL, .lock = -1 };
	if (scratch->path)
		scratch->lock = open_lock(scratch->path, O_CREAT);
	if (scratch->lock < 0 || flock(scratch->lock, LOCK_EX) != 0 ||
	    write(scratch->lock, "\n", 1) < 0)
		return error__advise(error__system(errno, "cannot make a folder in %s", parent),
				     "set TMPDIR to one that you can write");
	return NULL;
}

void scratch__exit(struct scratch *scratch)
{
	if (!scratch->path)
		return;
	remove_tree(scratch->path);
	close(scratch->lock);
	free(TAKE(scratch->path));
}
