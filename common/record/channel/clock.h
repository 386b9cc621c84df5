/* Converts between the stamps of heap reports and the nanoseconds of samples. */
#pragma once

#include "common/base/vec.h"
#include "common/record/preload/channel.h"

struct clock_reading {
	uint64_t stamp;
	uint64_t time_ns;
};

/* Interpolates between readings of both clocks, so their drift does not add up. */
struct stamp_clock {
	struct channel_settings settings;
	VEC(struct clock_reading) readings;
};

/* Also fills in the settings that say how to make a stamp. */
void stamp_clock__init(struct stamp_clock *clock, struct channel_settings *settings);
void stamp_clock__exit(struct stamp_clock *clock);

struct clock_reading stamp_clock__read(struct stamp_clock *clock);

uint64_t stamp_clock__to_ns(const struct stamp_clock *clock, uint64_t stamp);
uint64_t stamp_clock__to_stamp(const struct stamp_clock *clock, uint64_t time_ns);
