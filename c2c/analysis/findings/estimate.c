/*
 * On one CPU nothing is contended, so the share of time that a finding's lines take there, g, is
 * what the accesses cost by themselves. With f their share in parallel, the rest of the program is
 * the yardstick, and a fix makes it (1 - g) / (1 - f) times as fast.
 */
#include "c2c/analysis/findings/estimate.h"

#include <math.h>

#define MIN_TICKS 30

/* The model ignores stores that stall a later instruction, among other things. */
#define MODEL_ERROR 1.5

static int compare_with_window(const void *key, const void *item)
{
	uint64_t time_ns = *(const uint64_t *)key;
	const struct time_payload *window = item;
	return time_ns < window->start_ns ? -1 : time_ns >= window->end_ns;
}

static bool is_serial(const struct collector *collector, uint64_t time_ns)
{
	return bsearch(&time_ns, collector->serial_windows.items, collector->serial_windows.len,
		       sizeof(struct time_payload), compare_with_window);
}

uint64_t estimate__serial_ticks(const struct collector *collector, const struct activity *activity)
{
	uint64_t ticks = 0;
	if (collector->serial_windows.len)
		vec__for_each(each, &activity->ticks)
			ticks += is_serial(collector, each->tick.time_ns);
	return ticks;
}

/* The fraction of ticks off the lines, kept above zero, and the variance of its logarithm. */
static double rest_of(double on_lines, double ticks, double *log_variance)
{
	double rest = (ticks - on_lines + 1) / (ticks + 2);
	*log_variance += (1 - rest) / (rest * ticks);
	return rest;
}

struct estimate estimate__speedup(const struct builder *builder, const struct finding *finding)
{
	double serial_ticks = builder->serial_ticks;
	double parallel_ticks = builder->activity->ticks.len - serial_ticks;
	if (builder->scale->hardware || serial_ticks < MIN_TICKS || parallel_ticks < MIN_TICKS)
		return (struct estimate){ 0 };

	double serial = 0;
	double parallel = 0;
	vec__for_each(line, &finding->lines)
		vec__for_each(access, &line->line->accesses)
			*(is_serial(builder->collector, access->time_ns) ? &serial : &parallel) +=
				access->period_ns != 0;

	double log_variance = 0;
	double speedup = rest_of(MIN(serial, serial_ticks), serial_ticks, &log_variance);
	speedup /= rest_of(MIN(parallel, parallel_ticks), parallel_ticks, &log_variance);
	double spread = exp(hypot(log(MODEL_ERROR), 2 * sqrt(log_variance)));
	return (struct estimate){
		.measured = true,
		.serial_share = serial / serial_ticks,
		.speedup_low = fmax(speedup / spread, 1),
		.speedup_high = fmax(speedup * spread, 1),
	};
}
