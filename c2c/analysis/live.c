/*
 * The past fades by being thinned out: time is cut into short slices, and each is dropped whole at
 * an age of its own, so that half of them go in every half-life. Whole slices keep simultaneous
 * samples together, and so the analysis of a file works unchanged on what is left.
 */
#include "c2c/analysis/live.h"

#include <math.h>

#include "c2c/analysis/conclusion.h"
#include "common/base/clock.h"

#define SLICE_NS (50 * NS_PER_MS)
#define FRESH_NS NS_PER_SECOND /* nothing younger is dropped */
#define HALF_LIFE_NS NS_PER_SECOND
#define MAX_AGE_NS (6 * NS_PER_SECOND)

struct live {
	struct analysis_options options;
	struct machine *machine;
	struct collector collector;
	struct session *session;
	struct conclusion conclusions[2];
	size_t nr_reports;
	uint64_t now_ns;
};

struct error *live__new(const struct evlist *evlist, struct live **result)
{
	AUTO(live) *live = xcalloc(1, sizeof(*live));
	live->options.machine.live = true;
	live->machine = machine__new(&evlist->env, &live->options.machine);
	struct error *err = collector__init(&live->collector, evlist, live->machine, &live->options)
				    ?: collector__start_session(&live->collector, &live->session);
	if (err)
		return err;
	*result = TAKE(live);
	return NULL;
}

void live__free(struct live *live)
{
	if (!live)
		return;
	for (size_t i = 0; i < ARRAY_SIZE(live->conclusions); i++)
		conclusion__exit(&live->conclusions[i]);
	session__free(live->session);
	collector__exit(&live->collector);
	machine__free(live->machine);
	free(live);
}

struct record_sink live__sink(struct live *live)
{
	return session__sink(live->session);
}

static bool is_remembered(void *ctx, uint64_t time_ns)
{
	const struct live *live = ctx;
	uint64_t slice = time_ns / SLICE_NS;
	double luck = ldexp(hash__pair(slice, 0) | 1, -64);
	double life_ns = fmin(FRESH_NS - log2(luck) * HALF_LIFE_NS, MAX_AGE_NS);
	return slice * SLICE_NS + life_ns >= live->now_ns;
}

void live__forget(struct live *live)
{
	struct collector *collector = &live->collector;
	live->now_ns = clock__now_ns();
	line_store__prune(&collector->store, is_remembered, live);

	size_t kept = 0;
	vec__for_each(tick, &collector->ticks)
		if (is_remembered(live, tick->time_ns))
			collector->ticks.items[kept++] = *tick;
	collector->ticks.len = kept;

	kept = 0;
	vec__for_each(tick, &collector->lost_ticks)
		if (is_remembered(live, tick->time_ns))
			collector->lost_ticks.items[kept++] = *tick;
	collector->lost_ticks.len = kept;
}

const struct report *live__report(struct live *live)
{
	live__forget(live);
	struct conclusion *conclusion =
		&live->conclusions[live->nr_reports++ % ARRAY_SIZE(live->conclusions)];
	conclusion__exit(conclusion);
	struct line_store store = line_store__copy(&live->collector.store);
	conclusion__draw(conclusion, &live->collector, live->session);
	live->collector.store = store;
	return &conclusion->report;
}
