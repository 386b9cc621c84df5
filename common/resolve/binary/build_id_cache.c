/*
 * The layout is perf's: the copy is ~/.debug/PATH/ID/elf, and ~/.debug/.build-id/xx/REST links to
 * its folder. perf makes hard links where it can; these are always copies, because a rebuild may
 * write into the old file.
 */
#include "common/resolve/binary/build_id_cache.h"

#include <errno.h>
#include <fcntl.h>

#include "common/base/file.h"
#include "common/resolve/binary/locate.h"

static char *cache_folder(void)
{
	const char *home = getenv("HOME");
	return home && *home ? xasprintf("%s/.debug", home) : NULL;
}

static char *link_path(const struct build_id *id)
{
	AUTO_FREE char *cache = cache_folder();
	char hex[BUILD_ID_TEXT_SIZE];
	build_id__to_hex(id, hex);
	return cache && id->size ? xasprintf("%s/.build-id/%.2s/%s", cache, hex, hex + 2) : NULL;
}

char *build_id_cache__path(const struct build_id *id, const char *member)
{
	AUTO_FREE char *link = link_path(id);
	return link ? xasprintf("%s/%s", link, member) : NULL;
}

static struct error *make_parents(const char *path)
{
	AUTO_FREE char *copy = xstrdup(path);
	for (char *slash = strchr(copy + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
		*slash = '\0';
		if (mkdir(copy, 0755) != 0 && errno != EEXIST)
			return error__system(errno, "cannot create %s", copy);
		*slash = '/';
	}
	return NULL;
}

/* Nobody ever sees half a copy, whether the disk fills or two recorders race. */
static struct error *write_copy(const struct elf_file *file, const char *path)
{
	struct error *err = make_parents(path);
	if (err)
		return err;
	AUTO_FREE char *temporary = xasprintf("%s.XXXXXX", path);
	AUTO_CLOSE int fd = mkostemp(temporary, O_CLOEXEC);
	if (fd < 0)
		return error__system(errno, "cannot create %s", path);
	err = error__wrap(file__write_all(fd, file->bytes, file->size), "%s", path);
	if (!err && rename(temporary, path) != 0)
		err = error__system(errno, "cannot create %s", path);
	if (err)
		unlink(temporary);
	return err;
}

static struct error *write_link(const char *link, const char *folder)
{
	struct error *err = make_parents(link);
	if (err)
		return err;
	AUTO_FREE char *target = xasprintf("../..%s", folder);
	unlink(link);
	if (symlink(target, link) != 0 && errno != EEXIST)
		return error__system(errno, "cannot create %s", link);
	return NULL;
}

/* A smaller file of the same build is stripped or cut short, and perf's hard link may go stale. */
static bool is_cached(const struct elf_file *file, const char *member)
{
	AUTO_FREE char *path = build_id_cache__path(&file->build_id, member);
	struct stat status;
	return stat(path, &status) == 0 && (size_t)status.st_size >= file->size &&
	       status.st_nlink == 1;
}

struct error *build_id_cache__add(struct dso *dso)
{
	const struct elf_file *file = dso__binary(dso);
	if (!file || !file->build_id.size || dso->kind == DSO_KERNEL ||
	    strstr(dso->file_path, "/../"))
		return NULL;
	AUTO_FREE char *cache = cache_folder();
	if (!cache)
		return error__new("cannot cache %s: HOME is not set", dso->path);
	const char *member = dso->kind == DSO_VDSO ? "vdso" : "elf";
	if (is_cached(file, member))
		return NULL;

	char hex[BUILD_ID_TEXT_SIZE];
	build_id__to_hex(&file->build_id, hex);
	AUTO_FREE char *folder =
		xasprintf("%s%s/%s", *dso->file_path == '/' ? "" : "/", dso->file_path, hex);
	AUTO_FREE char *path = xasprintf("%s%s/%s", cache, folder, member);
	AUTO_FREE char *link = link_path(&file->build_id);
	struct error *err = write_copy(file, path);
	return error__wrap(err ? err : write_link(link, folder), "cannot cache %s", dso->path);
}
