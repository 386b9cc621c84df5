#include "common/record/channel/library_file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include "common/base/embed.h"
#include "common/base/file.h"
#include "common/base/hashmap.h"
#include "common/base/paths.h"
#include "common/base/text.h"
#include "common/record/preload/channel.h"

#define FILE_NAME "c2c-preload"

EMBED(library_image, BUILD_DIR "/libc2c-preload.so");

#define LIBRARY_SIZE ((size_t)(library_image_end - library_image))

/* Root's children may become other users, to whom its home is closed. */
static char *cache_folder(void)
{
	if (geteuid() == 0)
		return xstrdup("/var/cache/c2c");
	const char *home = getenv("HOME");
	return home && *home == '/' ? xasprintf("%s/.cache/c2c", home) : NULL;
}

/* A small container may lack even /var. Other users must get through, whatever the umask. */
static void make_parents(const char *path)
{
	mode_t old_mask = umask(S_IWGRP | S_IWOTH);
	error__free(path__make_parents(path));
	umask(old_mask);
}

/* Whoever can write to it runs code in the command. LD_PRELOAD cannot quote a name. */
static bool is_fit_for_code(const char *folder)
{
	struct stat status;
	struct statvfs mount;
	return !strpbrk(folder, " :$") && lstat(folder, &status) == 0 && S_ISDIR(status.st_mode) &&
	       status.st_uid == geteuid() && !(status.st_mode & (S_IWGRP | S_IWOTH)) &&
	       statvfs(folder, &mount) == 0 && !(mount.f_flag & ST_NOEXEC);
}

static bool holds_library(const char *path)
{
	AUTO_CLOSE int fd = file__open_regular(path);
	AUTO_BUFFER contents = { 0 };
	struct error *err = file__read_all(fd, &contents);
	error__free(err);
	return contents.len == LIBRARY_SIZE && !memcmp(contents.bytes, library_image, LIBRARY_SIZE);
}

/* No loader ever sees half a file. */
static void write_library(const char *path)
{
	AUTO_FREE char *temporary = xasprintf("%s.XXXXXX", path);
	AUTO_CLOSE int fd = mkostemp(temporary, O_CLOEXEC);
	if (fd < 0)
		return;
	struct error *err = file__write_all(fd, library_image, LIBRARY_SIZE);
	if (err || fchmod(fd, 0644) || rename(temporary, path))
		unlink(temporary);
	error__free(err);
}

/* Returns NULL if it cannot. */
static char *keep_in_cache(void)
{
	AUTO_FREE char *folder = cache_folder();
	if (!folder)
		return NULL;
	AUTO_FREE char *path = xasprintf("%s/" FILE_NAME "-%016" PRIx64 ".so", folder,
					 hash__bytes(library_image, LIBRARY_SIZE));
	make_parents(path);
	if (!is_fit_for_code(folder))
		return NULL;
	if (holds_library(path))
		return TAKE(path);
	write_library(path);
	return holds_library(path) ? TAKE(path) : NULL;
}

static struct error *keep_in_memory(struct library_file *file)
{
	if (prctl(PR_GET_DUMPABLE) != 1)
		return error__new("c2c runs with file capabilities or a set ID, so the command "
				  "cannot open its files; give it a home folder");
	file->memory_fd = memfd_create(FILE_NAME ".so", MFD_CLOEXEC);
	if (file->memory_fd < 0)
		return error__system(errno, "creating a file in memory");
	file->path = xasprintf("/proc/%d/fd/%d", getpid(), file->memory_fd);
	return file__write_all(file->memory_fd, library_image, LIBRARY_SIZE);
}

struct error *library_file__init(struct library_file *file)
{
	*file = (struct library_file){ .path = keep_in_cache(), .memory_fd = -1 };
	return file->path ? NULL : keep_in_memory(file);
}

void library_file__exit(struct library_file *file)
{
	cleanup__close(&file->memory_fd);
	free(file->path);
}

static void prepend_to_variable(const char *name, const char *item)
{
	const char *old = getenv(name);
	AUTO_FREE char *value = old && *old ? xasprintf("%s:%s", item, old) : xstrdup(item);
	setenv(name, value, true);
}

/* Two copies of the library in one process would both report, and take each other's signals. */
static void drop_outer_recorders_library(void)
{
	const char *list = getenv("LD_PRELOAD") ?: "";
	size_t length = strcspn(list, ":");
	AUTO_FREE char *first = xstrndup(list, length);
	char target[NAME_MAX] = "";
	bool is_link = readlink(first, target, sizeof(target) - 1) > 0;
	if (library_file__is_own_path(is_link ? target : first))
		setenv("LD_PRELOAD", list + length + (list[length] == ':'), true);
}

void library_file__export(const struct library_file *file)
{
	drop_outer_recorders_library();
	/* First, so that it forwards to an allocator that is itself preloaded. */
	prepend_to_variable("LD_PRELOAD", file->path);
	/* AddressSanitizer otherwise insists on being first. */
	prepend_to_variable("ASAN_OPTIONS", "verify_asan_link_order=0");
}

bool library_file__is_own_path(const char *path)
{
	return text__starts_with(path, "/memfd:" FILE_NAME ".so") ||
	       strstr(path, "/c2c/" FILE_NAME "-");
}

bool library_file__is_channel(const char *path)
{
	return text__starts_with(path, "/memfd:" CHANNEL_FILE_NAME);
}
