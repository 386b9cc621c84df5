/*
 * The layout is perf's: the copy is ~/.debug/PATH/ID/elf, and ~/.debug/.build-id/xx/REST links to
 * its folder. perf makes hard links where it can, but a rebuild may write into the old file. These
 * are reflinks, which share storage only until then, or else plain copies.
 */
#include "common/resolve/binary/build_id_cache.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <sys/ioctl.h>

#include "common/base/file.h"
#include "common/resolve/binary/cache_ledger.h"
#include "common/resolve/binary/locate.h"

char *build_id_cache__folder(void)
{
	const char *home = getenv("HOME");
	return home && *home ? xasprintf("%s/.debug", home) : NULL;
}

static char *link_path(const struct build_id *id)
{
	AUTO_FREE char *cache = build_id_cache__folder();
	char hex[BUILD_ID_TEXT_SIZE];
	build_id__to_hex(id, hex);
	return cache && id->size ? xasprintf("%s/.build-id/%.2s/%s", cache, hex, hex + 2) : NULL;
}

char *build_id_cache__path(const struct build_id *id, const char *member)
{
	AUTO_FREE char *link = link_path(id);
	return link ? xasprintf("%s/%s", link, member) : NULL;
}

bool build_id_cache__is_build(const char *path, const struct build_id *id, uint64_t size)
{
	elf_version(EV_CURRENT);
	CLEANUP(elf_file__exit) struct elf_file file = { 0 };
	if (!elf_file__open(&file, path) || file.size < size)
		return false;
	struct build_id actual = elf_file__identify(&file);
	return build_id__matches(id, &actual);
}

/* The path that the binary was found under may lead through a process that has ended. */
static bool share_storage(const struct dso *dso, const struct build_id *id, int fd)
{
	const struct elf_file *file = &dso->binary;
	const char *paths[] = { dso->file_path, file->path };
	for (size_t i = 0; i < ARRAY_SIZE(paths); i++) {
		if (!build_id_cache__is_build(paths[i], id, file->size))
			continue;
		AUTO_CLOSE int original = file__open_regular(paths[i]);
		return ioctl(fd, FICLONE, original) == 0;
	}
	return false;
}

/* Nobody ever sees half a copy, whether the disk fills or two recorders race. */
static struct error *write_copy(const struct dso *dso, const struct build_id *id, const char *path)
{
	const struct elf_file *file = &dso->binary;
	AUTO_FREE char *temporary = xasprintf("%s.XXXXXX", path);
	AUTO_CLOSE int fd = mkostemp(temporary, O_CLOEXEC);
	if (fd < 0)
		return error__system(errno, "cannot create %s", path);
	struct error *err = NULL;
	if (!share_storage(dso, id, fd))
		err = error__wrap(file__write_all(fd, file->bytes, file->size), "%s", path);
	if (!err && !build_id_cache__is_build(temporary, id, file->size))
		err = error__new("it was overwritten during the recording");
	if (!err && rename(temporary, path) != 0)
		err = error__system(errno, "cannot create %s", path);
	if (err)
		unlink(temporary);
	return err;
}

/* Makes the build's folder, and the link to it. */
static struct error *make_entry(const char *cache, const struct dso *dso, const struct build_id *id)
{
	char hex[BUILD_ID_TEXT_SIZE];
	build_id__to_hex(id, hex);
	AUTO_FREE char *folder =
		xasprintf("%s%s/%s", *dso->file_path == '/' ? "" : "/", dso->file_path, hex);
	AUTO_FREE char *inside = xasprintf("%s%s/", cache, folder);
	AUTO_FREE char *link = link_path(id);
	struct error *err = path__make_parents(inside) ?: path__make_parents(link);
	if (err)
		return err;
	AUTO_FREE char *target = xasprintf("../..%s", folder);
	/* A link that leads somewhere is in use, perhaps by a recorder that was just ahead. */
	if (access(link, F_OK) != 0)
		unlink(link);
	if (symlink(target, link) != 0 && errno != EEXIST)
		return error__system(errno, "cannot create %s", link);
	return NULL;
}

/* What takes the place of perf's own file remains perf's. */
static struct error *store(const char *cache, const struct dso *dso, const struct build_id *id,
			   const char *path)
{
	char hex[BUILD_ID_TEXT_SIZE];
	build_id__to_hex(id, hex);
	AUTO_FREE char *link = link_path(id);
	struct stat status;
	bool ours = stat(path, &status) != 0 || cache_ledger__owns(cache, hex, &status);
	struct error *err = access(link, F_OK) == 0 ? NULL : make_entry(cache, dso, id);
	if (!err)
		err = write_copy(dso, id, path);
	if (!err && ours && stat(path, &status) == 0)
		err = cache_ledger__claim(cache, hex, &status);
	return err;
}

/* perf's hard link may go stale. */
static bool is_cached(const struct elf_file *file, const struct build_id *id, const char *path)
{
	struct stat status;
	return stat(path, &status) == 0 && status.st_nlink == 1 &&
	       build_id_cache__is_build(path, id, file->size);
}

struct error *build_id_cache__add(struct dso *dso, const struct build_id *id, bool *grew)
{
	const struct elf_file *file = dso__binary(dso);
	if (!file || dso->kind == DSO_KERNEL || strstr(dso->file_path, "/../"))
		return NULL;
	AUTO_FREE char *cache = build_id_cache__folder();
	if (!cache)
		return error__new("cannot cache %s: HOME is not set", dso->path);
	AUTO_FREE char *path = build_id_cache__path(id, dso->kind == DSO_VDSO ? "vdso" : "elf");
	if (is_cached(file, id, path))
		return NULL;
	struct error *err = store(cache, dso, id, path);
	*grew |= !err;
	return error__wrap(err, "cannot cache %s", dso->path);
}
