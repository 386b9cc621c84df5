/*
 * Addresses change from build to build, so findings are matched by their objects, fields and code.
 *
 * Sampling error is the lesser noise. Where the scheduler puts the threads changes a contended
 * line's cost by half or more between runs, so a change must also be large to count.
 */
#include "c2c/analysis/diff.h"

#include <math.h>

#include "common/base/text.h"

#define MIN_RATIO 2.0
#define MIN_RATIO_TO_REST 5.0
#define MIN_REST 0.1 /* a smaller rest of the run is mostly start-up and misattribution */
#define MIN_DEVIATIONS 3.0
#define MIN_NOTABLE_SHARE 0.03 /* smaller findings come and go with the report's threshold */
#define MIN_NOTABLE_SAMPLES 10
#define MIN_FALSE_PART_SHIFT 0.4 /* near the border of "mixed", the verdict is noise */

enum likeness {
	LIKENESS_NONE,
	LIKENESS_CODE,
	LIKENESS_OBJECT,
	LIKENESS_FIELD,
	LIKENESS_IDENTITY,
};

const char *change_kind__key(enum change_kind kind)
{
	static const char *const keys[] = {
		[CHANGE_NEW] = "new",
		[CHANGE_WORSE] = "worse",
		[CHANGE_GONE] = "gone",
		[CHANGE_BETTER] = "better",
		[CHANGE_UNCHANGED] = "unchanged",
	};
	return keys[kind];
}

/* Whether the two have a named field in common, or either has no named field at all. */
static bool may_share_field(const struct object *a, const struct object *b, bool *shared)
{
	bool comparable = false;
	vec__for_each(x, &a->fields) {
		vec__for_each(y, &b->fields) {
			if (!x->path || !y->path)
				continue;
			/* Which elements of an array are sampled is a matter of luck. */
			comparable |= !strchr(x->path, '[') && !strchr(y->path, '[');
			*shared |= text__equals(x->path, y->path);
		}
	}
	return *shared || !comparable;
}

static bool share_code(const struct finding *a, const struct finding *b)
{
	vec__for_each(x, &a->conflicts)
		vec__for_each(y, &b->conflicts)
			if (text__equals(x->victim->code->own->function,
					 y->victim->code->own->function))
				return true;
	return false;
}

static bool has_name(const struct finding *finding)
{
	const struct object *object = finding->objects.items;
	return finding->objects.len && (object->name || object->allocated_by.len);
}

static enum likeness likeness_of(const struct finding *a, const struct finding *b)
{
	bool opposite =
		(a->verdict == VERDICT_FALSE_SHARING && b->verdict == VERDICT_TRUE_SHARING) ||
		(a->verdict == VERDICT_TRUE_SHARING && b->verdict == VERDICT_FALSE_SHARING);
	if (opposite)
		return LIKENESS_NONE;

	enum likeness likeness = LIKENESS_NONE;
	vec__for_each(x, &a->objects) {
		vec__for_each(y, &b->objects) {
			bool field = false;
			if (text__equals(x->identity, y->identity) && may_share_field(x, y, &field))
				likeness = MAX(likeness, field ? LIKENESS_FIELD : LIKENESS_OBJECT);
		}
	}
	if (likeness != LIKENESS_NONE)
		return text__equals(a->identity, b->identity) ? LIKENESS_IDENTITY : likeness;
	/* Data with two different names is different data, whatever code uses it. */
	return !(has_name(a) && has_name(b)) && share_code(a, b) ? LIKENESS_CODE : LIKENESS_NONE;
}

/* A finding's samples, or the part of them that padding would remove. */
struct measure {
	double samples;
	double per_sample; /* as a fraction of all samples taken */
	double absolute;   /* in a unit that does not depend on the rate */
};

static struct measure measure_of(const struct report *report, const struct finding *finding,
				 double part)
{
	double samples = finding->samples * part;
	bool timed = finding->metric == METRIC_CPU_TIME;
	return (struct measure){
		.samples = samples,
		.per_sample =
			timed ? finding->share * part : samples / MAX(report->totals.samples, 1),
		.absolute = timed ? finding->cpu_ns * part : samples,
	};
}

static double false_part(const struct finding *finding)
{
	if (finding->verdict != VERDICT_MIXED)
		return finding->verdict == VERDICT_FALSE_SHARING;
	double share = 0;
	double false_share = 0;
	vec__for_each(line, &finding->lines) {
		vec__for_each(use, &line->uses) {
			share += use->share;
			false_share += use->same_bytes ? 0 : use->share;
		}
	}
	return share > 0 ? false_share / share : 0;
}

static double ratio_to_rest(struct measure measure)
{
	return measure.per_sample / fmax(1 - measure.per_sample, MIN_REST);
}

/*
 * Both the share and the amount must grow. Fixing one finding raises the share of every other, and
 * a longer run raises every amount. A share above a half cannot double, so it may instead grow
 * against the rest of the run.
 */
static bool exceeds(struct measure high, struct measure low)
{
	double deviation = hypot(high.per_sample / sqrt(fmax(high.samples, 1)),
				 low.per_sample / sqrt(fmax(low.samples, 1)));
	bool doubled = high.per_sample > MIN_RATIO * low.per_sample &&
		       high.absolute > sqrt(MIN_RATIO) * low.absolute;
	bool took_over = ratio_to_rest(high) > MIN_RATIO_TO_REST * ratio_to_rest(low) &&
			 high.absolute > MIN_RATIO_TO_REST * low.absolute;
	return (doubled || took_over) &&
	       high.per_sample - low.per_sample > MIN_DEVIATIONS * deviation;
}

static enum change_kind compare_measures(struct measure before, struct measure after)
{
	if (exceeds(after, before))
		return CHANGE_WORSE;
	return exceeds(before, after) ? CHANGE_BETTER : CHANGE_UNCHANGED;
}

static bool is_notable(const struct finding *finding)
{
	return finding->share >= MIN_NOTABLE_SHARE && finding->samples >= MIN_NOTABLE_SAMPLES;
}

static enum change_kind compare_findings(const struct diff *diff, const struct finding *before,
					 const struct finding *after)
{
	/* Transfers in one run and CPU time in the other cannot be compared. */
	bool alike = (before->metric == METRIC_CPU_TIME) == (after->metric == METRIC_CPU_TIME);
	enum change_kind kind = alike ? compare_measures(measure_of(diff->before, before, 1),
							 measure_of(diff->after, after, 1))
				      : CHANGE_UNCHANGED;
	if (kind != CHANGE_UNCHANGED || !is_notable(after) || before->verdict == VERDICT_UNCLEAR ||
	    after->verdict == VERDICT_UNCLEAR)
		return kind;

	/* The same cost may have changed its kind. */
	double shift = false_part(after) - false_part(before);
	bool to_or_from_true =
		before->verdict == VERDICT_TRUE_SHARING || after->verdict == VERDICT_TRUE_SHARING;
	if (!to_or_from_true || fabs(shift) < MIN_FALSE_PART_SHIFT)
		return CHANGE_UNCHANGED;
	return shift > 0 ? CHANGE_WORSE : CHANGE_BETTER;
}

/* Pairs off the findings that are this alike, costliest first. */
static void match_findings(struct diff *diff, enum likeness wanted, bool *taken)
{
	vec__for_each(change, &diff->changes) {
		for (size_t i = 0; !change->after && i < diff->after->findings.len; i++) {
			const struct finding *after = &diff->after->findings.items[i];
			if (taken[i] || likeness_of(change->before, after) != wanted)
				continue;
			taken[i] = true;
			change->after = after;
			change->kind = compare_findings(diff, change->before, after);
		}
	}
}

static int compare_changes(const void *a, const void *b)
{
	const struct change *x = a;
	const struct change *y = b;
	if (x->kind != y->kind)
		return COMPARE(x->kind, y->kind);
	if (change__latest(x)->share != change__latest(y)->share)
		return COMPARE(change__latest(y)->share, change__latest(x)->share);
	return strcmp(change__latest(x)->identity, change__latest(y)->identity);
}

static void find_changes(struct diff *diff)
{
	vec__for_each(before, &diff->before->findings)
		*vec__append(&diff->changes) = (struct change){
			.kind = is_notable(before) ? CHANGE_GONE : CHANGE_UNCHANGED,
			.before = before,
		};
	AUTO_FREE bool *taken = xcalloc(diff->after->findings.len, sizeof(*taken));
	for (enum likeness wanted = LIKENESS_IDENTITY; wanted > LIKENESS_NONE; wanted--)
		match_findings(diff, wanted, taken);

	for (size_t i = 0; i < diff->after->findings.len; i++) {
		const struct finding *after = &diff->after->findings.items[i];
		if (!taken[i])
			*vec__append(&diff->changes) = (struct change){
				.kind = is_notable(after) ? CHANGE_NEW : CHANGE_UNCHANGED,
				.after = after,
			};
	}
	vec__sort(&diff->changes, compare_changes);
}

static void compare_texts(struct diff *diff, const char *what, const char *before,
			  const char *after)
{
	if (before && after && !text__equals(before, after))
		vec__push(&diff->warnings,
			  xasprintf("the %s differ (%s and %s)", what, before, after));
}

static void compare_counts(struct diff *diff, const char *what, size_t before, size_t after)
{
	if (before != after)
		vec__push(&diff->warnings,
			  xasprintf("the %s differ (%zu and %zu)", what, before, after));
}

/* A thread that got the odd sample does not make one run different from another. */
static size_t count_busy_threads(const struct report *report)
{
	uint64_t most = 0;
	vec__for_each(thread, &report->threads)
		most = MAX(most, thread->samples);
	size_t busy = 0;
	vec__for_each(thread, &report->threads)
		busy += thread->samples * 20 >= most;
	return busy;
}

static void find_warnings(struct diff *diff)
{
	const struct report *before = diff->before;
	const struct report *after = diff->after;
	compare_texts(diff, "commands", before->target, after->target);
	compare_texts(diff, "engines", before->engine, after->engine);
	compare_texts(diff, "samplers", before->sampler, after->sampler);
	compare_texts(diff, "CPU models", before->env->cpu_description,
		      after->env->cpu_description);
	compare_counts(diff, "line sizes", before->line_size, after->line_size);
	compare_counts(diff, "numbers of CPUs used", before->nr_cpus, after->nr_cpus);
	compare_counts(diff, "numbers of busy threads", count_busy_threads(before),
		       count_busy_threads(after));
	if (before->thin)
		vec__push(&diff->warnings, xstrdup("the earlier recording is too thin to judge"));
	if (after->thin)
		vec__push(&diff->warnings, xstrdup("the later recording is too thin to judge"));
}

void diff__init(struct diff *diff, const struct report *before, const struct report *after)
{
	*diff = (struct diff){ .before = before, .after = after };
	find_changes(diff);
	find_warnings(diff);
}

void diff__exit(struct diff *diff)
{
	vec__exit(&diff->changes);
	vec__for_each(warning, &diff->warnings)
		free(*warning);
	vec__exit(&diff->warnings);
}
