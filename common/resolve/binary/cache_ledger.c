/*
 * Each fact is a symbolic link, which appears whole or not at all however many recorders race:
 *
 *	.c2c/copies/ID	   holds the copy's size and time, so a file that perf puts there later
 *differs .c2c/folders/HASH  names a folder of recordings
 */
#include "common/resolve/binary/cache_ledger.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <sys/file.h>

#include "common/base/hashmap.h"
#include "common/base/text.h"

struct error *cache_ledger__lock(const char *cache, int operation, int *fd)
{
	AUTO_FREE char *path = xasprintf("%s/.c2c/lock", cache);
	struct error *err = path__make_parents(path);
	if (err)
		return err;
	*fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0644);
	if (*fd < 0 || flock(*fd, operation) != 0)
		return error__system(errno, "cannot lock %s", path);
	return NULL;
}

static struct error *write_fact(const char *link, const char *text)
{
	struct error *err = path__make_parents(link);
	if (!err && symlink(text, link) != 0 && errno != EEXIST)
		return error__system(errno, "cannot create %s", link);
	return err;
}

static char *read_fact(const char *link)
{
	char text[PATH_MAX];
	ssize_t length = readlink(link, text, sizeof(text));
	return length > 0 ? xstrndup(text, length) : NULL;
}

static char *claim_path(const char *cache, const char *hex)
{
	return xasprintf("%s/.c2c/copies/%s", cache, hex);
}

static char *stamp_of(const struct stat *copy)
{
	return xasprintf("%jd-%jd.%09ld", (intmax_t)copy->st_size, (intmax_t)copy->st_mtim.tv_sec,
			 copy->st_mtim.tv_nsec);
}

struct error *cache_ledger__claim(const char *cache, const char *hex, const struct stat *copy)
{
	AUTO_FREE char *path = claim_path(cache, hex);
	AUTO_FREE char *stamp = stamp_of(copy);
	unlink(path);
	return write_fact(path, stamp);
}

bool cache_ledger__owns(const char *cache, const char *hex, const struct stat *copy)
{
	AUTO_FREE char *path = claim_path(cache, hex);
	AUTO_FREE char *claimed = read_fact(path);
	AUTO_FREE char *stamp = stamp_of(copy);
	return claimed && text__equals(claimed, stamp);
}

void cache_ledger__disown(const char *cache, const char *hex)
{
	AUTO_FREE char *path = claim_path(cache, hex);
	unlink(path);
}

struct error *cache_ledger__add_folder(const char *cache, const char *folder)
{
	AUTO_FREE char *path = xasprintf("%s/.c2c/folders/%016" PRIx64, cache, hash__text(folder));
	/* As plain text, or whatever follows links would take the folder for part of the cache. */
	AUTO_FREE char *text = xasprintf("folder:%s", folder);
	return write_fact(path, text);
}

void cache_ledger__list_folders(const char *cache, struct paths *folders)
{
	AUTO_FREE char *path = xasprintf("%s/.c2c/folders", cache);
	AUTO_PATHS links = { 0 };
	paths__add_entries(&links, path);
	vec__for_each(link, &links) {
		AUTO_FREE char *text = read_fact(*link);
		if (text && text__starts_with(text, "folder:"))
			paths__take(folders, xstrdup(text + strlen("folder:")));
	}
}
