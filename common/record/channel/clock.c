#include "common/record/channel/clock.h"

#include "common/base/cleanup.h"
#include "common/base/file.h"
#include "common/base/search.h"
#include "common/base/text.h"

enum {
	READING_ATTEMPTS = 3,
	CALIBRATION_US = 200,
	MIN_INTERVAL_NS = 40 * 1000 * 1000,
	/* The intervals grow, so that even a year needs only a few thousand readings. */
	INTERVALS_PER_AGE = 256,
};

/* The kernel keeps time by the counter only if it runs evenly and agrees between CPUs. */
static bool counter_is_trusted(void)
{
	AUTO_FREE char *source =
		file__read_text("/sys/devices/system/clocksource/clocksource0/current_clocksource");
	return source && (text__equals(source, "tsc") || text__equals(source, "arch_sys_counter"));
}

/* Takes the attempt that was interrupted least. */
static struct clock_reading read_both(const struct channel_settings *settings)
{
	struct clock_reading best = { 0 };
	uint64_t best_width = UINT64_MAX;
	for (int i = 0; i < READING_ATTEMPTS; i++) {
		uint64_t before = channel__stamp(settings);
		uint64_t time_ns = clock__now_ns();
		uint64_t width = channel__stamp(settings) - before;
		if (width < best_width) {
			best = (struct clock_reading){ before + width / 2, time_ns };
			best_width = width;
		}
	}
	return best;
}

void stamp_clock__init(struct stamp_clock *clock, struct channel_settings *settings)
{
	settings->stamp_by_counter = counter_is_trusted();
	*clock = (struct stamp_clock){ .settings = *settings };
	struct clock_reading first = read_both(settings);
	vec__push(&clock->readings, first);
	usleep(CALIBRATION_US);
	vec__push(&clock->readings, read_both(settings));
	settings->stamps_per_ms =
		stamp_clock__to_stamp(clock, first.time_ns + NS_PER_MS) - first.stamp;
}

void stamp_clock__exit(struct stamp_clock *clock)
{
	vec__exit(&clock->readings);
}

struct clock_reading stamp_clock__read(struct stamp_clock *clock)
{
	struct clock_reading now = read_both(&clock->settings);
	/* The last reading is always the latest, and the ones before it are spaced out. */
	const struct clock_reading *last = vec__last(&clock->readings);
	uint64_t age_ns = last->time_ns - clock->readings.items[0].time_ns;
	if (last->time_ns - last[-1].time_ns < MAX(age_ns / INTERVALS_PER_AGE, MIN_INTERVAL_NS))
		clock->readings.len--;
	vec__push(&clock->readings, now);
	return now;
}

static uint64_t value_of(const struct clock_reading *reading, bool as_stamp)
{
	return as_stamp ? reading->stamp : reading->time_ns;
}

static uint64_t convert(const struct stamp_clock *clock, uint64_t value, bool from_stamp)
{
	const struct clock_reading *readings = clock->readings.items;
	size_t last = clock->readings.len - 1;
	size_t next = PARTITION_POINT(i, last, value_of(&readings[i], from_stamp) <= value);
	const struct clock_reading *low = &readings[MAX(next, 1) - 1];
	const struct clock_reading *high = MIN(low + 1, &readings[last]);
	uint64_t from_start = value_of(low, from_stamp);
	uint64_t to_start = value_of(low, !from_stamp);
	uint64_t from_span = MAX(value_of(high, from_stamp) - from_start, 1);
	uint64_t to_span = value_of(high, !from_stamp) - to_start;
	/* Nothing was reported before the first reading. */
	unsigned __int128 elapsed = value > from_start ? value - from_start : 0;
	return to_start + (uint64_t)(elapsed * to_span / from_span);
}

uint64_t stamp_clock__to_ns(const struct stamp_clock *clock, uint64_t stamp)
{
	return convert(clock, stamp, true);
}

uint64_t stamp_clock__to_stamp(const struct stamp_clock *clock, uint64_t time_ns)
{
	return convert(clock, time_ns, false);
}
