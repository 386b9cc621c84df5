/*
 * A shortfall that is spread evenly only thins the samples out, and the detection limit allows for
 * that. The same shortfall in one phase hides whatever happens there. So each stretch of the run
 * is judged by itself, and the blind ones are added up.
 *
 * Take two busy threads on two CPUs, over 50 ms. Alone, they run for 100 ms and hardly wait. Eight
 * such threads also run for 100 ms and wait for 300, but only for each other, and every tick still
 * has company. Beside three other busy programs, the two run for 40 ms and wait for 60, and most of
 * their ticks are alone. Only that stretch is starved.
 */
#include "c2c/analysis/findings/coverage.h"

#include <math.h>

#include "common/base/clock.h"

/* A starved stretch waits for this much of the time that it runs, */
#define STARVED_WAITING 0.5
/* holds fewer CPUs than this, */
#define STARVED_CPUS 1.4
/* and has company at less than this share of its ticks. */
#define STARVED_COMPANY (2.0 / 3)
/*
 * Ticks fall this far short of the user time in a run that was sampled throughout. The kernel's
 * timer follows every child, but at its slow pace gives few ticks to brief ones.
 */
#define SIGNAL_SHORTFALL 0.2
#define TIMER_SHORTFALL 0.7
/* Each thread also ends partway through a period. */
#define THREAD_SHORTFALL_NS (10 * NS_PER_MS)
#define MOSTLY_LOST 0.6

enum {
	/* Fewer arise by chance where one process hands over to the next. */
	TICKS_TO_PROVE_FREEDOM = 25,
	/* Enough that a phase does not lose most of its addresses by chance. */
	PHASE_TICKS = 64,
};

/* What the ticks of one stretch add up to, in CPU time. */
struct tick_sums {
	double all_ns;
	double accompanied_ns;
	double free_ns; /* in processes that are not confined */
};

static uint64_t count(struct hashmap *counts, uint64_t key0, uint64_t key1)
{
	return ++hashmap__findnew(counts, key0, key1)->number;
}

static uint32_t process_of(const struct builder *builder, const struct timed_tick *each)
{
	return builder->collector->of_ticks.threads.items[each->tick.thread_id].thread->process->id;
}

/*
 * A program that pins each thread does its serial work on one CPU, and yet is not confined. It
 * shows that by running, at any time, beside a rival or on a second CPU.
 */
static void find_free_processes(const struct builder *builder, struct idset *processes)
{
	struct hashmap on_cpu = { 0 };
	struct hashmap nr_cpus = { 0 };
	struct hashmap accompanied = { 0 };
	vec__for_each(each, &builder->activity->ticks) {
		uint32_t process = process_of(builder, each);
		if (each->accompanied && count(&accompanied, process, 0) == TICKS_TO_PROVE_FREEDOM)
			idset__add(processes, process);
		if (count(&on_cpu, process, each->tick.cpu) == TICKS_TO_PROVE_FREEDOM &&
		    count(&nr_cpus, process, 0) > 1)
			idset__add(processes, process);
	}
	hashmap__exit(&on_cpu);
	hashmap__exit(&nr_cpus);
	hashmap__exit(&accompanied);
}

/* Takes the ticks from `*next` on that come before the stretch's end. */
static struct tick_sums sum_ticks(const struct builder *builder, const struct stretch *stretch,
				  const struct idset *free_processes, size_t *next)
{
	const struct activity *activity = builder->activity;
	struct tick_sums sums = { 0 };
	for (; *next < activity->ticks.len; ++*next) {
		const struct timed_tick *each = &activity->ticks.items[*next];
		if (each->tick.time_ns >= stretch->until_ns)
			break;
		sums.all_ns += each->tick.period_ns;
		if (each->accompanied)
			sums.accompanied_ns += each->tick.period_ns;
		if (idset__contains(free_processes, process_of(builder, each)))
			sums.free_ns += each->tick.period_ns;
	}
	return sums;
}

static bool is_starved(const struct stretch *stretch, const struct tick_sums *ticks)
{
	double length_ns = stretch->until_ns - stretch->from_ns;
	return stretch->waiting_ns > STARVED_WAITING * stretch->running_ns &&
	       stretch->running_ns < STARVED_CPUS * length_ns &&
	       ticks->accompanied_ns <= STARVED_COMPANY * ticks->all_ns;
}

/* The ticks that did have company could still see, so a moment of other load costs little. */
static double lonely_share(const struct tick_sums *ticks)
{
	return ticks->all_ns ? 1 - ticks->accompanied_ns / ticks->all_ns : 1;
}

/* A stretch without ticks, as between two bursts, is taken to be like the whole run. */
static bool is_confined(const struct builder *builder, const struct stretch *stretch,
			const struct tick_sums *ticks)
{
	if (stretch->nr_cpus != 1)
		return false;
	return ticks->all_ns ? ticks->free_ns < ticks->all_ns / 2 : builder->report->nr_cpus < 2;
}

/* The CPU time that it would have had on an idle machine, with two CPUs at the least. */
static double wanted_ns(const struct stretch *stretch)
{
	double length_ns = stretch->until_ns - stretch->from_ns;
	double runnable_ns = (double)stretch->running_ns + stretch->waiting_ns;
	return fmin(runnable_ns, fmax(stretch->nr_cpus, 2) * length_ns);
}

static void judge_stretches(const struct builder *builder, struct coverage *coverage)
{
	AUTO_IDSET free_processes = { 0 };
	if (builder->collector->stretches.len)
		find_free_processes(builder, &free_processes);
	double all_ns = 1;
	double confined_ns = 0;
	double starved_ns = 0;
	double unsampled_ns = 0;
	size_t next = 0;
	vec__for_each(stretch, &builder->collector->stretches) {
		struct tick_sums ticks = sum_ticks(builder, stretch, &free_processes, &next);
		/* The kernel's counts lack the processes that ended during the stretch. */
		double weight_ns = fmax(wanted_ns(stretch), stretch->nr_cpus ? 0 : ticks.all_ns);
		all_ns += weight_ns;
		confined_ns += is_confined(builder, stretch, &ticks) ? weight_ns : 0;
		starved_ns += is_starved(stretch, &ticks) ? weight_ns * lonely_share(&ticks) : 0;
		unsampled_ns += stretch->unsampled_ns;
	}
	coverage->confined = confined_ns / all_ns;
	coverage->starved = starved_ns / all_ns;
	coverage->unsampled = fmin(unsampled_ns / all_ns, 1);
}

/* Processes too brief for any stretch to name them still show in the totals. */
static double unticked_share(const struct builder *builder)
{
	uint64_t user_ns;
	uint64_t ticked_ns;
	if (!collector__number(builder->collector, INFO_USER_TIME, &user_ns) ||
	    !collector__number(builder->collector, INFO_TICKED_TIME, &ticked_ns))
		return 0;
	/* Those threads have been judged one by one, and their ticks may lag for other reasons. */
	uint64_t followed_ns;
	if (collector__number(builder->collector, INFO_FOLLOWED_TIME, &followed_ns))
		ticked_ns = MAX(ticked_ns, followed_ns);
	const struct report *report = builder->report;
	double shortfall = report__is_by_signal(report) ? SIGNAL_SHORTFALL : TIMER_SHORTFALL;
	double usual_ns =
		shortfall * user_ns + (double)THREAD_SHORTFALL_NS * (report->threads.len + 1);
	double missing_ns = (double)user_ns - ticked_ns;
	return missing_ns > usual_ns ? missing_ns / user_ns : 0;
}

/* The lost time of these ticks, if it is most of theirs and they had rivals. Else 0. */
static double mostly_lost_ns(const struct timed_tick *ticks, size_t nr_ticks,
			     const struct lost_ticks *lost)
{
	double all_ns = 0;
	double parallel_ns = 0;
	for (size_t i = 0; i < nr_ticks; i++) {
		all_ns += ticks[i].tick.period_ns;
		parallel_ns += ticks[i].parallel ? ticks[i].tick.period_ns : 0;
	}
	double lost_ns = blind_spots__measure(lost).all;
	return fmin(lost_ns, parallel_ns) > MOSTLY_LOST * all_ns ? lost_ns : 0;
}

static double mostly_lost_share(const struct builder *builder)
{
	const struct activity *activity = builder->activity;
	const struct lost_ticks *lost = &builder->collector->lost_ticks;
	/* Each thread must come up often, or a shared table would look like its own. */
	size_t nr_ticks = (size_t)PHASE_TICKS * MAX(builder->report->nr_cpus / 2, 1);
	double sum_ns = 0;
	size_t next = 0;
	for (size_t first = 0; first + nr_ticks <= activity->ticks.len && next < lost->len;
	     first += nr_ticks) {
		const struct timed_tick *ticks = &activity->ticks.items[first];
		struct lost_ticks phase = { .items = &lost->items[next] };
		for (; next < lost->len &&
		       lost->items[next].time_ns <= ticks[nr_ticks - 1].tick.time_ns;
		     next++)
			phase.len++;
		sum_ns += mostly_lost_ns(ticks, nr_ticks, &phase);
	}
	return sum_ns / fmax(activity->total_ns, 1);
}

struct coverage coverage__measure(const struct builder *builder)
{
	struct collector *collector = builder->collector;
	const struct totals *totals = &builder->report->totals;
	double total_ns = fmax(builder->activity->total_ns, 1);
	double taken = (double)collector->of_hardware.totals.samples + totals->ticks;
	struct blind_spots lost = blind_spots__measure(&collector->lost_ticks);
	struct coverage coverage = {
		.samples_lost = totals->lost / fmax(totals->lost + taken, 1),
		.in_32_bit = collector->in_32_bit_ns / total_ns,
		.lost = { lost.all / total_ns, lost.largest / total_ns },
		.mostly_lost = mostly_lost_share(builder),
	};
	judge_stretches(builder, &coverage);
	coverage.unsampled = fmax(coverage.unsampled, unticked_share(builder));
	if (collector->evlist->env.nr_cpus_online == 1)
		coverage.confined = 1;
	return coverage;
}
