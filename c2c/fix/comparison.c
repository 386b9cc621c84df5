#include "c2c/fix/comparison.h"

#include <ctype.h>
#include <math.h>

#include "c2c/fix/copy.h"
#include "c2c/fix/outputs.h"
#include "common/base/clock.h"
#include "common/base/log.h"
#include "common/base/text.h"

/* Moving code and data about changes a program's speed by this much, for no reason that lasts. */
#define NOISE 1.02
/* An interval is narrow if its ends are within this factor, or within this part of a clear gain. */
#define NARROW 1.06
#define NARROW_PART 0.25
#define LEAST_BUDGET_NS (35 * NS_PER_SECOND)

enum {
	RUNS_IN_BUDGET = 35,
	MOST_PAIRS = 40,
	MOST_PAIRS_FOR_DIRECTION = 12,
	/* A variant that takes this many times as long as the original, and more, has hung. */
	TIMEOUT_FACTOR = 20,
};

/* What one variant did in each pair. */
struct runs {
	double figures[MOST_PAIRS];
	double wall[MOST_PAIRS];
	double cpu[MOST_PAIRS];
};

struct paired_runs {
	const struct comparison *comparison;
	struct arena *arena;
	struct measurement *measurement;
	struct runs before;
	struct runs after;
	struct outputs outputs;
};

struct budget budget__start(const struct fix_options *options, uint64_t run_ns)
{
	uint64_t total_ns = options->budget_ns ?: MAX(LEAST_BUDGET_NS, RUNS_IN_BUDGET * run_ns);
	return (struct budget){ (int64_t)total_ns - (int64_t)run_ns, run_ns };
}

bool budget__allows(const struct budget *budget, size_t nr_comparisons)
{
	return budget->left_ns >= (int64_t)(nr_comparisons * 2 * FEWEST_PAIRS * budget->run_ns);
}

uint64_t budget__timeout_ns(const struct budget *budget)
{
	return budget->run_ns ? TIMEOUT_FACTOR * (budget->run_ns + NS_PER_SECOND / 2) : 0;
}

enum fix_outcome interval__outcome(struct interval speedup)
{
	if (!speedup.is_known)
		return OUTCOME_UNMEASURED;
	if (speedup.low > 1 && speedup.median > NOISE)
		return OUTCOME_FASTER;
	return speedup.high < 1 && speedup.median < 1 / NOISE ? OUTCOME_SLOWER : OUTCOME_NO_CHANGE;
}

/* Commas before three digits group them, as in 1,234,567. */
static double parse_figure(const char *text, size_t length)
{
	AUTO_BUFFER digits = { 0 };
	for (size_t i = strcspn(text, "0123456789."); i < length; i++) {
		if (text[i] == ',' && strspn(text + i + 1, "0123456789") != 3 &&
		    isdigit((unsigned char)text[i + 1]))
			return 0;
		if (text[i] != ',')
			buffer__put(&digits, text + i, 1);
	}
	return strtod(buffer__text(&digits), NULL);
}

/* The last match, since a benchmark's summary follows its progress. 0 if there is none. */
static double find_figure(const regex_t *metric, const char *text)
{
	double figure = 0;
	regmatch_t match[2];
	for (int flags = 0; *text && regexec(metric, text, ARRAY_SIZE(match), match, flags) == 0;
	     flags = REG_NOTBOL) {
		const regmatch_t *number = &match[match[1].rm_so >= 0];
		figure = parse_figure(text + number->rm_so, number->rm_eo - number->rm_so);
		text += MAX(match[0].rm_eo, 1);
	}
	return isfinite(figure) ? figure : 0;
}

static void compare_output(struct paired_runs *pairs, const struct variant *variant,
			   struct buffer *output)
{
	bool is_changed = variant == &pairs->comparison->after;
	const char *text = buffer__text(output);
	bool is_text = variant->folder && strlen(text) == output->len;
	AUTO_FREE char *moved =
		is_text ? path_map__redirect(
				  &(struct path_map){ .from = variant->folder, .to = "" }, text)
			: NULL;
	outputs__add(&pairs->outputs, moved ?: text, moved ? strlen(moved) : output->len,
		     is_changed);
}

/* Why the run gives no figure, as a clause; or NULL. */
static const char *find_failure(struct paired_runs *pairs, const struct job_result *ran,
				double figure)
{
	int expected = pairs->comparison->status;
	if (ran->timed_out)
		return "did not end, and was killed";
	if (ran->status != expected)
		return arena__printf(pairs->arena,
				     "ended with status %d, where the recorded run ended with %d",
				     ran->status, expected);
	return figure > 0 ? NULL : "printed no number above zero that --metric matches";
}

static struct error *run_once(struct paired_runs *pairs, bool is_changed)
{
	const struct comparison *comparison = pairs->comparison;
	const struct variant *variant = is_changed ? &comparison->after : &comparison->before;
	struct runs *runs = is_changed ? &pairs->after : &pairs->before;
	size_t pair = pairs->measurement->nr_pairs;
	struct job job = *variant->job;
	job.limit_ns = budget__timeout_ns(comparison->budget);
	CLEANUP(job_result__exit) struct job_result ran = { 0 };
	struct error *err = job__run(&job, &ran);
	if (err)
		return err;
	comparison->budget->left_ns -= (int64_t)ran.wall_ns;
	runs->wall[pair] = runs->figures[pair] = (double)ran.wall_ns / NS_PER_SECOND;
	runs->cpu[pair] = (double)MAX(ran.cpu_ns, 1);
	const regex_t *metric = comparison->options->metric;
	if (metric)
		runs->figures[pair] = find_figure(metric, buffer__text(&ran.output))
					      ?: find_figure(metric, buffer__text(&ran.errors));
	compare_output(pairs, variant, &ran.output);
	const char *failure = find_failure(pairs, &ran, runs->figures[pair]);
	if (!failure)
		return NULL;
	job_result__print_failure(&ran);
	if (!is_changed && ran.status == comparison->status)
		return error__new("the command %s", failure);
	*pairs->measurement = (struct measurement){
		.behaves_differently = is_changed,
		.problem = arena__printf(
			pairs->arena, "Nothing was measured, because the %s %s.%s",
			is_changed ? "changed program" : "command", failure,
			is_changed ? "" : " It must work when it is run again and again."),
	};
	return NULL;
}

static struct interval ratio_of(const double *above, const double *below, size_t nr_pairs)
{
	double ratios[MOST_PAIRS];
	for (size_t i = 0; i < nr_pairs; i++)
		ratios[i] = above[i] / below[i];
	return interval__of_median(ratios, nr_pairs);
}

static void summarise(const struct comparison *comparison, const struct runs *before,
		      const struct runs *after, struct measurement *measurement)
{
	size_t count = measurement->nr_pairs;
	bool more = comparison->options->more_is_better;
	measurement->speedup =
		ratio_of((more ? after : before)->figures, (more ? before : after)->figures, count);
	measurement->wall = ratio_of(before->wall, after->wall, count);
	measurement->cpu = ratio_of(before->cpu, after->cpu, count);
	measurement->before = interval__of_median(before->figures, count).median;
	measurement->after = interval__of_median(after->figures, count).median;
}

static bool is_enough(const struct comparison *comparison, const struct measurement *measurement)
{
	struct interval speedup = measurement->speedup;
	if (!speedup.is_known)
		return false;
	bool is_clear = interval__outcome(speedup) != OUTCOME_NO_CHANGE;
	double width = log(speedup.high / speedup.low);
	if (width <= log(NARROW) || (is_clear && width <= NARROW_PART * fabs(log(speedup.median))))
		return true;
	if (comparison->precision == PRECISION_DIRECTION)
		return is_clear || measurement->nr_pairs == MOST_PAIRS_FOR_DIRECTION ||
		       !budget__allows(comparison->budget, 1);
	return measurement->nr_pairs == MOST_PAIRS || comparison->budget->left_ns <= 0;
}

static struct error *run_pair(struct paired_runs *pairs)
{
	struct measurement *measurement = pairs->measurement;
	size_t pair = measurement->nr_pairs;
	struct error *err = run_once(pairs, pair % 2 == 1);
	if (!err && !measurement->problem)
		err = run_once(pairs, pair % 2 == 0);
	if (err || measurement->problem)
		return err;
	measurement->nr_pairs++;
	summarise(pairs->comparison, &pairs->before, &pairs->after, measurement);
	log__note("  pair %zu: %.4g, then %.4g%s", pair + 1, pairs->before.figures[pair],
		  pairs->after.figures[pair], pairs->outputs.metric ? "" : " seconds");
	return NULL;
}

struct error *comparison__run(const struct comparison *comparison, struct arena *arena,
			      struct measurement *measurement)
{
	struct paired_runs pairs = { .comparison = comparison,
				     .arena = arena,
				     .measurement = measurement,
				     .outputs.metric = comparison->options->metric };
	struct error *err = NULL;
	*measurement = (struct measurement){ 0 };
	while (!err && !measurement->problem && !is_enough(comparison, measurement))
		err = run_pair(&pairs);
	if (!err && !measurement->problem) {
		measurement->output_compared = outputs__are_comparable(&pairs.outputs);
		measurement->problem = outputs__find_difference(&pairs.outputs, arena);
		measurement->behaves_differently = measurement->problem;
	}
	outputs__exit(&pairs.outputs);
	return err;
}
