#include "c2c/analysis/judge/crowding.h"

#include "c2c/analysis/judge/model.h"

struct usage {
	double on_line_ns; /* summed over the threads */
	double passed_ns;  /* meanwhile, without the long gaps */
	size_t nr_ticks;
};

/* Readers may well overlap each other, so just one of them counts beside the writers. */
static struct usage measure_usage(const struct line *line, const struct activity *activity)
{
	const struct thread *reader = line__main_user(line, ACCESS_WRITE, 0);
	const struct timed_tick *last = NULL;
	struct usage usage = { 0 };
	vec__for_each(access, &line->accesses) {
		if (!(access->flags & ACCESS_WRITE) && access->thread != reader)
			continue;
		const struct timed_tick *each = activity__find(activity, access);
		if (!each || each == last)
			continue;
		double clock_ns = each->tick.clock_ns;
		usage.nr_ticks++;
		usage.on_line_ns += clock_ns;
		usage.passed_ns += last ? fmin(each->tick.time_ns - last->tick.time_ns,
					       HORIZON_PERIODS * clock_ns)
					: HORIZON_PERIODS * clock_ns;
		last = each;
	}
	return usage;
}

double crowding__log_odds(const struct line *line, const struct recording_facts *facts)
{
	struct usage usage = measure_usage(line, facts->activity);
	double room = FULLEST_TURNS * usage.passed_ns / fmax(usage.on_line_ns, 1);
	if (!usage.nr_ticks || room >= 1)
		return 0;
	return log_odds_of_excess(usage.nr_ticks, room * usage.nr_ticks);
}
