/* The instructions whose ticks lost their addresses. Contention there is missed, however heavy. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct lost_tick {
	uint64_t time_ns;
	uint64_t ip;
	uint64_t table; /* the array that the instruction indexed, or 0 if even that is unknown */
	uint32_t thread_id;
	uint32_t period_ns;
};

struct lost_ticks {
	struct lost_tick *items;
	size_t len;
	size_t capacity;
};

/* Ticks in an array that one thread has to itself are left out, since they have no rival. */
struct blind_spots {
	double all;
	double largest; /* of one instruction */
};

/* In nanoseconds of CPU time. */
struct blind_spots blind_spots__measure(const struct lost_ticks *ticks);
