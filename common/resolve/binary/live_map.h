/*
 * The perf map of a process that is running or has just ended. Anybody may write to /tmp, and the
 * files stay when their PID goes to another process, so one is taken only if this process wrote it.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>
#include <time.h>

#define PERF_MAP_OF_ANOTHER_USER "belongs to another user"
#define PERF_MAP_TOO_OLD "is older than its process"
#define PERF_MAP_TOO_NEW "was written after its process had ended"

struct live_map {
	int32_t pid;
	int32_t inner_pid; /* as the process sees it, in a container */
	uid_t owner;
	/* In seconds by the wall clock. 0 if the process has gone: the caller must then set it. */
	double started;
	int folder; /* the process's own /tmp, which outlasts a container while it is open; or -1 */
	int fd;	    /* of the map, or -1 */
	const char *refusal; /* why the file of that name was not taken, or NULL */
};

void live_map__init(struct live_map *map, int32_t pid);
void live_map__exit(struct live_map *map);

/* Opens the file that now has the map's name, if it is the process's. Else keeps the one it has. */
void live_map__look(struct live_map *map);

/* No later look finds anything. */
void live_map__close_folder(struct live_map *map);

static inline double timespec__to_seconds(struct timespec time)
{
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

/* What the wall clock showed when `clock` showed `seconds`. */
double wall_clock__at(clockid_t clock, double seconds);
double wall_clock__now(void);
