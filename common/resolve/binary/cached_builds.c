#include "common/resolve/binary/cached_builds.h"

#include <errno.h>

#include "common/base/text.h"
#include "common/resolve/binary/cache_ledger.h"
#include "common/resolve/binary/elf_file.h"

static bool parse_id(const char *hex, struct build_id *id)
{
	size_t length = strlen(hex);
	if (length % 2 || length / 2 > BUILD_ID_MAX_SIZE ||
	    strspn(hex, "0123456789abcdef") != length)
		return false;
	for (; *hex; hex += 2)
		id->bytes[id->size++] = strtoul((char[]){ hex[0], hex[1], 0 }, NULL, 16);
	return true;
}

/* Whenever perf records a cached build, it leaves a file named "probes" beside the copy. */
static void measure(struct cached_build *build, const char *cache, const char *hex)
{
	AUTO_PATHS files = { 0 };
	paths__add_entries(&files, build->folder);
	vec__for_each(file, &files) {
		struct stat status;
		if (lstat(*file, &status) != 0 || !S_ISREG(status.st_mode))
			continue;
		build->size += status.st_nlink == 1 ? status.st_size : 0;
		build->added = MAX(build->added, status.st_mtime);
		build->removable = files.len == 1 && cache_ledger__owns(cache, hex, &status);
	}
}

/* `root` is the cache's real path. A link that leads out of it is none of the cache's. */
static void add_build(struct cached_builds *builds, const char *root, const char *link)
{
	AUTO_FREE char *group = path__folder(link);
	AUTO_FREE char *hex = xasprintf("%s%s", basename(group), basename(link));
	AUTO_FREE char *folder = realpath(link, NULL);
	struct cached_build build = { 0 };
	if (!folder || !text__starts_with(folder, root) || folder[strlen(root)] != '/' ||
	    !parse_id(hex, &build.id))
		return;
	build.link = xstrdup(link);
	build.binary = path__folder(folder + strlen(root));
	build.folder = TAKE(folder);
	measure(&build, root, hex);
	builds->size += build.size;
	vec__push(builds, build);
}

static int compare_ages(const void *left, const void *right)
{
	const struct cached_build *a = left;
	const struct cached_build *b = right;
	return COMPARE(a->added, b->added) ?: strcmp(a->folder, b->folder);
}

void cached_builds__init(struct cached_builds *builds, const char *cache)
{
	*builds = (struct cached_builds){ 0 };
	AUTO_FREE char *root = realpath(cache, NULL);
	if (!root)
		return;
	AUTO_FREE char *index = xasprintf("%s/.build-id", root);
	AUTO_PATHS groups = { 0 };
	AUTO_PATHS links = { 0 };
	paths__add_entries(&groups, index);
	vec__for_each(group, &groups)
		paths__add_entries(&links, *group);
	vec__for_each(link, &links)
		add_build(builds, root, *link);
	vec__sort(builds, compare_ages);
}

void cached_builds__exit(struct cached_builds *builds)
{
	vec__for_each(build, builds) {
		free(build->link);
		free(build->folder);
		free(build->binary);
	}
	vec__exit(builds);
}

/* Ends at the cache's own folder at the latest, since the ledger lies in that. */
static void remove_empty_folders(const char *innermost)
{
	AUTO_FREE char *folder = xstrdup(innermost);
	while (rmdir(folder) == 0)
		*strrchr(folder, '/') = '\0';
}

struct error *cached_build__remove(const struct cached_build *build, const char *cache)
{
	struct cached_build now = { .folder = build->folder };
	char hex[BUILD_ID_TEXT_SIZE];
	build_id__to_hex(&build->id, hex);
	measure(&now, cache, hex);
	if (!now.removable)
		return error__new("%s has changed meanwhile; try again", build->folder);

	AUTO_PATHS files = { 0 };
	paths__add_entries(&files, build->folder);
	if (files.len == 1 && unlink(files.items[0]) != 0)
		return error__system(errno, "cannot remove %s", files.items[0]);
	unlink(build->link);
	cache_ledger__disown(cache, hex);
	AUTO_FREE char *group = path__folder(build->link);
	rmdir(group);
	remove_empty_folders(build->folder);
	return NULL;
}
