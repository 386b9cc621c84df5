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

/* In CPU time. Ticks in an array that one thread has to itself are left out: they have no rival. */
struct blind_spots {
	double all_ns;
	double largest_ns; /* of one instruction */
};

struct blind_spots blind_spots__measure(const struct lost_ticks *ticks);
