#include "c2c/fix/copy.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include "c2c/source/suffixes.h"
#include "common/base/clock.h"
#include "common/base/file.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "common/ui/format.h"

#define MAX_BYTES (UINT64_C(16) * 1000 * 1000 * 1000)

enum {
	MAX_FILES = 500000,
	MAX_REDIRECTED_SIZE = 32 << 20,
	SNIFFED_BYTES = 512,
};

static bool is_in_name(char c)
{
	return isalnum((unsigned char)c) || (c && strchr("._-+~", c));
}

/* /app is not in ./app or /app2, but it is in -I/app. */
static bool starts_path(const char *text, const char *at, const char *folder)
{
	if (!text__starts_with(at, folder) || is_in_name(at[strlen(folder)]))
		return false;
	const char *word = at;
	while (word > text && isalpha((unsigned char)word[-1]))
		word--;
	if (word < at)
		return word > text && word[-1] == '-' &&
		       (word - 1 == text || !is_in_name(word[-2]));
	return at == text || !(is_in_name(at[-1]) || strchr(")}", at[-1]));
}

static char *redirect(const struct path_map *map, const char *text)
{
	AUTO_BUFFER moved = { 0 };
	const char *copied = text;
	for (const char *at = text; (at = strchr(at, '/'));) {
		const char *folder = starts_path(text, at, map->from) ? map->from : map->alias;
		if (!folder || !starts_path(text, at, folder)) {
			at++;
			continue;
		}
		buffer__printf(&moved, "%.*s%s", (int)(at - copied), copied, map->to);
		copied = at += strlen(folder);
	}
	return xasprintf("%s%s", buffer__text(&moved), copied);
}

static char *escape_spaces(const char *path, const char *escape)
{
	AUTO_BUFFER text = { 0 };
	for (const char *c = path; *c; c++)
		buffer__printf(&text, "%s%c", *c == ' ' ? escape : "", *c);
	return xstrdup(buffer__text(&text));
}

char *path_map__redirect(const struct path_map *map, const char *text)
{
	/* As Ninja writes a space, and as make and the shell do. */
	static const char *const escapes[] = { "$", "\\" };
	char *moved = redirect(map, text);
	for (size_t i = 0; strchr(map->from, ' ') && i < ARRAY_SIZE(escapes); i++) {
		AUTO_FREE char *from = escape_spaces(map->from, escapes[i]);
		AUTO_FREE char *to = escape_spaces(map->to, escapes[i]);
		AUTO_FREE char *before = moved;
		moved = redirect(&(struct path_map){ from, NULL, to }, before);
	}
	return moved;
}

static FTS *start_walk(const char *folder)
{
	return fts_open((char *[]){ (char *)folder, NULL }, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
}

static void end_walk(FTS **walk)
{
	if (*walk)
		fts_close(*walk);
}

/* Git's store is large, and git only ever adds to it. */
static bool is_shared(const FTSENT *entry)
{
	return text__matches(entry->fts_path, "*/.git/@(objects|lfs)");
}

static FTSENT *next_entry(FTS *walk, const char *scratch)
{
	FTSENT *entry = walk ? fts_read(walk) : NULL;
	if (entry && entry->fts_info == FTS_D &&
	    (is_shared(entry) || text__equals(entry->fts_path, scratch)))
		fts_set(walk, entry, FTS_SKIP);
	return entry;
}

struct error *copy__check_size(const char *folder, const char *scratch, int nr_copies)
{
	struct statvfs room;
	if (statvfs(scratch, &room) != 0)
		return error__system(errno, "%s", scratch);
	uint64_t bytes = 0;
	size_t nr_files = 0;
	CLEANUP(end_walk) FTS *walk = start_walk(folder);
	for (FTSENT *entry; (entry = next_entry(walk, scratch));) {
		bytes += entry->fts_info == FTS_F ? entry->fts_statp->st_size : 0;
		if (++nr_files > MAX_FILES || bytes > MAX_BYTES)
			return error__new("%s is too large to copy, at more than %s files or %s; "
					  "name a smaller folder with --root",
					  folder, format__count(MAX_FILES).text,
					  format__bytes(MAX_BYTES).text);
	}
	if (bytes * nr_copies > (uint64_t)room.f_bavail * room.f_frsize)
		return error__new("%d copies of %s, of %s each, do not fit in %s; set TMPDIR to a "
				  "folder with more room",
				  nr_copies, folder, format__bytes(bytes).text, scratch);
	return NULL;
}

/* Source files stay as they are, since the patch is made against them. */
static bool may_hold_paths(int fd, const FTSENT *entry)
{
	char start[SNIFFED_BYTES];
	ssize_t size = pread(fd, start, sizeof(start), 0);
	return size > 0 && !memchr(start, '\0', size) &&
	       entry->fts_statp->st_size <= MAX_REDIRECTED_SIZE &&
	       !path__is_unit(entry->fts_name) && !path__is_header(entry->fts_name);
}

static struct error *copy_contents(const struct path_map *map, const FTSENT *entry, int from,
				   int to)
{
	if (!may_hold_paths(from, entry)) {
		ssize_t sent;
		while ((sent = sendfile(to, from, NULL, INT32_MAX)) > 0)
			continue;
		return sent ? error__system(errno, "cannot write its copy") : NULL;
	}
	AUTO_BUFFER text = { 0 };
	struct error *err = file__read_all(from, &text);
	if (err || strlen(buffer__text(&text)) != text.len)
		return err ?: file__write_all(to, text.bytes, text.len);
	AUTO_FREE char *moved = path_map__redirect(map, buffer__text(&text));
	return file__write_all(to, moved, strlen(moved));
}

static struct error *copy_file(const struct path_map *map, const FTSENT *entry, const char *path)
{
	AUTO_CLOSE int from = file__open_regular(entry->fts_path);
	if (from < 0) {
		log__debug("%s cannot be read, and is left out of the copy", entry->fts_path);
		return NULL;
	}
	mode_t mode = (entry->fts_statp->st_mode & ACCESSPERMS) | S_IWUSR;
	AUTO_CLOSE int to = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
	if (to < 0)
		return error__system(errno, "cannot make its copy");
	struct error *err = copy_contents(map, entry, from, to);
	/* A time in the future would hide the edit from the build. */
	struct timespec times[2] = { { .tv_nsec = UTIME_OMIT }, entry->fts_statp->st_mtim };
	if (times[1].tv_sec <= time(NULL))
		futimens(to, times);
	return err;
}

/* A relative link that leaves the project must still lead where it did. */
static struct error *copy_link(const struct path_map *map, const FTSENT *entry, const char *path)
{
	char target[PATH_MAX] = "";
	if (readlink(entry->fts_path, target, sizeof(target) - 1) < 0)
		return error__system(errno, "cannot read the link");
	AUTO_FREE char *real = realpath(entry->fts_path, NULL);
	bool stays = real && path__below(real, map->from);
	AUTO_FREE char *moved =
		path_map__redirect(map, real && (!stays || *target == '/') ? real : target);
	return symlink(moved, path) ? error__system(errno, "cannot make its copy") : NULL;
}

static struct error *copy_entry(const struct path_map *map, const FTSENT *entry)
{
	AUTO_FREE char *path = xasprintf("%s%s", map->to, entry->fts_path + strlen(map->from));
	if (entry->fts_info == FTS_F)
		return copy_file(map, entry, path);
	if (entry->fts_info == FTS_SL || entry->fts_info == FTS_SLNONE)
		return copy_link(map, entry, path);
	if (entry->fts_info == FTS_D &&
	    (is_shared(entry) ? symlink(entry->fts_path, path) : mkdir(path, ACCESSPERMS)))
		return error__system(errno, "cannot make its copy");
	return NULL;
}

struct error *copy__make(const struct path_map *map, const char *scratch)
{
	struct error *err = path__make_parents(map->to);
	CLEANUP(end_walk) FTS *walk = start_walk(map->from);
	for (FTSENT *entry; !err && (entry = next_entry(walk, scratch));)
		err = interruption__check()
			      ?: error__wrap(copy_entry(map, entry), "%s", entry->fts_path);
	return err;
}

void copy__touch_sources(const char *folder)
{
	CLEANUP(end_walk) FTS *walk = start_walk(folder);
	for (FTSENT *entry; (entry = next_entry(walk, ""));) {
		if (entry->fts_info == FTS_F && path__is_unit(entry->fts_name))
			utimensat(AT_FDCWD, entry->fts_path, NULL, 0);
	}
}
