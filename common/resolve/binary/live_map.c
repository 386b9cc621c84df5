#include "common/resolve/binary/live_map.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "common/base/file.h"
#include "common/base/paths.h"

/* Files are stamped by a clock that advances only at the kernel's ticks, and can miss a few. */
#define STAMP_LAG_SECONDS 0.05

enum {
	/* Their numbers in proc_pid_stat(5). */
	FIELD_AFTER_NAME = 3,
	FIELD_START_TIME = 22,
};

static double read_clock(clockid_t clock)
{
	struct timespec now;
	clock_gettime(clock, &now);
	return timespec__to_seconds(now);
}

double wall_clock__now(void)
{
	return read_clock(CLOCK_REALTIME);
}

double wall_clock__at(clockid_t clock, double seconds)
{
	/* In this order, a pause between the two readings can only make the result earlier. */
	double now = wall_clock__now();
	return now - (read_clock(clock) - seconds);
}

static double find_start(int32_t pid)
{
	AUTO_FREE char *stat = file__read_text("/proc/%d/stat", pid);
	const char *space = stat ? strrchr(stat, ')') : NULL;
	for (int field = FIELD_AFTER_NAME; space && field <= FIELD_START_TIME; field++)
		space = strchr(space + 1, ' ');
	if (!space)
		return 0;
	double ticks = (double)strtoull(space, NULL, 10);
	return wall_clock__at(CLOCK_BOOTTIME, ticks / (double)sysconf(_SC_CLK_TCK));
}

/* The last number on the line that starts with `key`. */
static long last_number(const char *text, const char *key, int base, long otherwise)
{
	const char *line = text ? strstr(text, key) : NULL;
	const char *tab = line ? memrchr(line, '\t', strchrnul(line + 1, '\n') - line) : NULL;
	return tab ? strtol(tab, NULL, base) : otherwise;
}

void live_map__init(struct live_map *map, int32_t pid)
{
	AUTO_FREE char *status = file__read_text("/proc/%d/status", pid);
	AUTO_FREE char *folder = xasprintf("/proc/%d/root/tmp", pid);
	*map = (struct live_map){
		.pid = pid,
		.inner_pid = last_number(status, "\nNSpid:", 10, pid),
		.owner = last_number(status, "\nUid:", 10, geteuid()),
		.started = find_start(pid),
		.folder = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC),
		.fd = -1,
	};
	if (map->folder >= 0)
		return;
	map->inner_pid = pid;
	map->folder = open("/tmp", O_PATH | O_DIRECTORY | O_CLOEXEC);
}

void live_map__close_folder(struct live_map *map)
{
	cleanup__close(&map->folder);
	map->folder = -1;
}

void live_map__exit(struct live_map *map)
{
	live_map__close_folder(map);
	cleanup__close(&map->fd);
	map->fd = -1;
}

static bool is_same_file(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* Most runtimes empty a map that they find. Python appends to it, and the old lines stay. */
static bool is_being_rewritten(int32_t pid, const struct stat *file)
{
	AUTO_FREE char *folder = xasprintf("/proc/%d/fd", pid);
	AUTO_PATHS links = { 0 };
	paths__add_entries(&links, folder);
	vec__for_each(link, &links) {
		struct stat status;
		if (stat(*link, &status) != 0 || !is_same_file(&status, file))
			continue;
		AUTO_FREE char *info = file__read_text("/proc/%d/fdinfo/%s", pid, basename(*link));
		long flags = last_number(info, "\nflags:", 8, O_RDONLY);
		return (flags & O_ACCMODE) != O_RDONLY && !(flags & O_APPEND);
	}
	return false;
}

/* Not every file system knows. */
static bool was_created_before(int fd, double moment)
{
	struct statx status;
	return statx(fd, "", AT_EMPTY_PATH, STATX_BTIME, &status) == 0 &&
	       status.stx_mask & STATX_BTIME && status.stx_btime.tv_sec &&
	       (double)status.stx_btime.tv_sec + status.stx_btime.tv_nsec / 1e9 < moment;
}

static const char *why_not(const struct live_map *map, int fd, const struct stat *file)
{
	if (!S_ISREG(file->st_mode) || file->st_nlink > 1)
		return "is a link or a special file";
	if (file->st_uid != map->owner && file->st_uid != 0 && file->st_uid != geteuid())
		return PERF_MAP_OF_ANOTHER_USER;
	double started = map->started - STAMP_LAG_SECONDS;
	if (timespec__to_seconds(file->st_mtim) < started)
		return PERF_MAP_TOO_OLD;
	if (was_created_before(fd, started) && !is_being_rewritten(map->pid, file))
		return "may hold the names of an earlier process";
	return NULL;
}

void live_map__look(struct live_map *map)
{
	char name[32];
	snprintf(name, sizeof(name), "perf-%d.map", map->inner_pid);
	AUTO_CLOSE int found = openat(map->folder, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	struct stat file, held;
	if (found < 0 || fstat(found, &file) != 0 ||
	    (map->fd >= 0 && fstat(map->fd, &held) == 0 && is_same_file(&file, &held)))
		return;
	map->refusal = why_not(map, found, &file);
	if (map->refusal)
		return;
	/* By its descriptor, since the name may lead elsewhere by now. */
	AUTO_FREE char *path = xasprintf("/proc/self/fd/%d", found);
	int fd = file__open_regular(path);
	if (fd < 0) {
		map->refusal = "cannot be read";
		return;
	}
	cleanup__close(&map->fd);
	map->fd = fd;
}
