/*
 * Nothing in a recording says how much work the program did. So there are two measures of growth:
 * that of the cost, which is right if both runs did the same work, and that of its ratio to the
 * rest of the run, which is right if one run is only longer. The more cautious one counts.
 *
 * Take 0.6 s of contention beside 0.6 s of other work. Against it, 2.4 s beside 0.6 s has grown 4
 * times by both measures. 2.4 s beside 2.4 s is a longer run, and 0.6 s beside 0.1 s is what
 * remains after something else was made faster. Neither has grown.
 *
 * Errors are taken as normal in the logarithm. Those within each recording are measured. That
 * between runs cannot be measured from two, so it is a constant that adds in quadrature.
 */
#include "c2c/analysis/compare/growth.h"

#include "c2c/analysis/findings/findings.h"
#include "c2c/analysis/judge/model.h"

#define STANDARD_ERRORS 2.0

/* Where the threads run sets the cost of a transfer. Measured on a virtual machine: up to 1.8. */
#define RUN_TO_RUN_FACTOR 2.5
/* A limit is an upper bound already. */
#define RUN_TO_LIMIT_FACTOR 2.0

/* A smaller rest is mostly start-up, and says nothing of the length of the run. */
#define MIN_REST 0.05

/* Smaller findings of hardware come and go with the lines that happen to be sampled. */
#define STEADY_TRANSFER_SHARE 0.01

enum {
	MAX_STRETCHES = 12
};

enum unit unit__choose(const struct report *a, const struct report *b, bool cpu_time,
		       bool transfers)
{
	if (!cpu_time && a->engine == b->engine && a->engine->measures_transfers)
		return UNIT_TRANSFERS;
	if (a->cpu_ns <= 0 || b->cpu_ns <= 0)
		return UNIT_NONE;
	return transfers ? UNIT_TIME_ON_LINES : UNIT_CPU_TIME;
}

static double time_on_line(const struct contended_line *line)
{
	double time_ns = 0;
	vec__for_each(access, &line->line->accesses)
		time_ns += access->period_ns;
	return time_ns;
}

/* Hardware and ticks may each have made a finding of one line. */
static double time_on_all_lines(const struct report *report)
{
	struct hashmap seen = { 0 };
	double time_ns = 0;
	vec__for_each(finding, &report->findings) {
		vec__for_each(line, &finding->lines) {
			const struct memory_key *key = &line->line->key;
			if (!hashmap__findnew(&seen, key->offset, key->backing)->number++)
				time_ns += time_on_line(line);
		}
	}
	hashmap__exit(&seen);
	return time_ns;
}

static double count_transfers(const struct report *report)
{
	double transfers = 0;
	for (size_t i = 0; i < TIMELINE_BUCKETS; i++)
		transfers += report->timeline[i];
	return transfers;
}

struct run_totals run_totals__measure(const struct report *report, enum unit unit)
{
	struct run_totals run = { .report = report, .unit = unit };
	if (unit == UNIT_TRANSFERS) {
		/* Each sample stands for its part of the run, whatever the rate. */
		run.total = MAX(report->duration_ns, 1);
		run.per_sample = run.total / MAX(report->totals.samples, 1);
		run.rest = run.total - count_transfers(report) * run.per_sample;
	} else {
		run.total = report->cpu_ns;
		run.per_sample = run.total / MAX(report->totals.ticks, 1);
		run.rest = run.total - time_on_all_lines(report);
	}
	run.rest = fmax(run.rest, run.per_sample);
	return run;
}

/*
 * From the differences between neighbouring stretches of the time in which it is active, as in von
 * Neumann's estimator. So a phase that starts or ends is not taken for noise.
 */
static double relative_variance_over_time(const struct finding *finding)
{
	size_t first = 0;
	size_t end = TIMELINE_BUCKETS;
	while (first < end && !finding->timeline[first])
		first++;
	while (first < end && !finding->timeline[end - 1])
		end--;
	size_t width = ROUND_UP(end - first, MAX_STRETCHES) / MAX_STRETCHES;
	double total = 0;
	double squares = 0;
	double previous = 0;
	for (size_t start = first; width && start + width <= end; start += width) {
		double stretch = 0;
		for (size_t i = start; i < start + width; i++)
			stretch += finding->timeline[i];
		if (previous > 0 && stretch > 0)
			squares += (stretch - previous) * (stretch - previous);
		total += stretch;
		previous = stretch;
	}
	return total > 0 ? squares / 2 / (total * total) : 0;
}

/* The variation over time includes the sampling error, but from few stretches may come out less. */
double finding__relative_error(const struct finding *finding)
{
	return sqrt(fmax(1 / fmax(finding->events, 1), relative_variance_over_time(finding)));
}

struct cost run_totals__cost_of(const struct run_totals *run, const struct finding *finding)
{
	double value = 0;
	if (run->unit == UNIT_TIME_ON_LINES)
		vec__for_each(line, &finding->lines)
			value += time_on_line(line);
	else if (run->unit == UNIT_CPU_TIME)
		value = finding->cpu_ns;
	else if (finding->metric != METRIC_CPU_TIME)
		value = finding->samples * run->per_sample;
	return (struct cost){ value, pow(value * finding__relative_error(finding), 2) };
}

static double limit_of_ticks(const struct run_totals *run, const struct run_totals *seen,
			     const struct finding *finding)
{
	/* The least finding is a share of its own threads' time, and not of everyone's. */
	double least = MIN_TIME_SHARE;
	if (finding->metric == METRIC_CPU_TIME && finding->thread_share > finding->share)
		least *= finding->share / finding->thread_share;
	double stated = run->report->detection_limit - MIN_TIME_SHARE + least;
	/* On a large array one probe stands for many ticks, and less than that goes unseen. */
	double ticks_per_event = finding->cpu_ns / seen->per_sample / fmax(finding->events, 1);
	return fmax(stated * run->total, ticks_per_event * run->per_sample);
}

double run_totals__limit(const struct run_totals *run, const struct run_totals *seen,
			 const struct finding *finding, size_t count)
{
	const struct report *report = run->report;
	/* Ticks add up what is too small to list, and hardware does not. */
	double limit = run->unit != UNIT_TRANSFERS
			       ? limit_of_ticks(run, seen, finding)
			       : run->per_sample *
					 (FEWEST_PROBES + count_transfers(report) *
								  fmax(STEADY_TRANSFER_SHARE,
								       count * MIN_TRANSFER_SHARE));
	if (report->suspects.len == MAX_SUSPECTS)
		limit = fmax(limit, run_totals__cost_of(run, vec__last(&report->suspects)).value);
	return limit;
}

void cost__add(struct cost *sum, struct cost part)
{
	sum->value += part.value;
	sum->variance += part.variance;
}

struct cost cost__scale(struct cost cost, double factor)
{
	return (struct cost){ cost.value * factor, cost.variance * factor };
}

/* A ratio's logarithm, and how far noise could move that. */
struct log_ratio {
	double value;
	double margin;
};

struct measures {
	struct log_ratio of_cost;
	struct log_ratio to_rest;
};

static double usable_rest(const struct run_totals *run)
{
	return fmax(run->rest, MIN_REST * run->total);
}

static struct log_ratio log_ratio(double ratio, double variance, double run_to_run)
{
	return (struct log_ratio){ log(ratio),
				   hypot(log(run_to_run), STANDARD_ERRORS * sqrt(variance)) };
}

static struct measures measure(const struct run_totals *before, struct cost from,
			       const struct run_totals *after, struct cost to, double run_to_run)
{
	double ratio = to.value / from.value;
	double variance = from.variance / pow(from.value, 2) + to.variance / pow(to.value, 2);
	double of_rests =
		before->per_sample / usable_rest(before) + after->per_sample / usable_rest(after);
	return (struct measures){
		.of_cost = log_ratio(ratio, variance, run_to_run),
		.to_rest = log_ratio(ratio * usable_rest(before) / usable_rest(after),
				     variance + of_rests, run_to_run),
	};
}

static double strength(struct log_ratio ratio)
{
	return ratio.value / ratio.margin;
}

struct growth growth__between(const struct run_totals *before, struct cost from,
			      const struct run_totals *after, struct cost to)
{
	if (from.value <= 0 || to.value <= 0)
		return (struct growth){ 0 };
	struct measures both = measure(before, from, after, to, RUN_TO_RUN_FACTOR);
	struct log_ratio cautious = fabs(strength(both.of_cost)) < fabs(strength(both.to_rest))
					    ? both.of_cost
					    : both.to_rest;
	if (both.of_cost.value * both.to_rest.value < 0)
		cautious.value = 0;
	return (struct growth){ exp(cautious.value), exp(cautious.value - cautious.margin),
				exp(cautious.value + cautious.margin) };
}

enum excess excess__over(const struct run_totals *lacking, double limit,
			 const struct run_totals *seen, struct cost cost)
{
	if (cost.value <= 0 || limit <= 0)
		return EXCESS_NONE;
	struct measures both =
		measure(lacking, (struct cost){ limit, 0 }, seen, cost, RUN_TO_LIMIT_FACTOR);
	if (strength(both.to_rest) > 1 && strength(both.of_cost) > 1)
		return EXCESS_CLEAR;
	if (strength(both.to_rest) > 1 && lacking->rest > RUN_TO_RUN_FACTOR * seen->rest)
		return EXCESS_IF_SHORTER;
	return both.to_rest.value > 0 && both.of_cost.value > 0 ? EXCESS_SLIGHT : EXCESS_NONE;
}
