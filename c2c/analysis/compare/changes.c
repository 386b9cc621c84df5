/*
 * The same contention can be one finding in one run and two in the next, or have another verdict,
 * or be only a suspect. So the findings and suspects of both reports that are about the same data
 * form a cluster, and it is the cluster's sums that are compared.
 */
#include "c2c/analysis/compare/changes.h"

#include <math.h>

#include "c2c/analysis/compare/likeness.h"

/* The part of a cost that may be judged true sharing in one run and false in the next. */
#define WAVERING_PART 0.25

#define NO_COMMON_UNIT "The recordings have no measure in common. Make both with the same engine."

enum side {
	BEFORE,
	AFTER,
	NR_SIDES,
};

struct entry {
	const struct finding *finding;
	enum side side;
	size_t cluster;
	bool shown; /* in a change, beside a finding that continues it */
};

struct comparison {
	const struct report *reports[NR_SIDES];
	struct common_identities common;
	VEC(struct entry) entries;
	enum likeness *likenesses; /* of each entry to each */
	struct run runs[NR_UNITS][NR_SIDES];
};

/* One side of a cluster. */
struct sums {
	const struct run *run;
	struct amount total;
	struct amount false_part;
	struct amount true_part;
};

/* Two entries on the same data, and the sums of their cluster. */
struct pair {
	const struct comparison *comparison;
	const struct finding *earlier;
	const struct finding *later;
	struct sums before;
	struct sums after;
};

static enum likeness *likeness_of(const struct comparison *comparison, const struct entry *a,
				  const struct entry *b)
{
	const struct entry *first = comparison->entries.items;
	return &comparison->likenesses[(a - first) * comparison->entries.len + (b - first)];
}

static void join_clusters(struct comparison *comparison, size_t kept, size_t dropped)
{
	vec__for_each(entry, &comparison->entries)
		if (entry->cluster == dropped)
			entry->cluster = kept;
}

static void form_clusters(struct comparison *comparison)
{
	size_t count = comparison->entries.len;
	comparison->likenesses = xcalloc(count * count, sizeof(*comparison->likenesses));
	vec__for_each(a, &comparison->entries) {
		vec__for_each(b, &comparison->entries) {
			if (a->side != BEFORE || b->side != AFTER)
				continue;
			enum likeness likeness =
				finding__likeness(a->finding, b->finding, &comparison->common);
			*likeness_of(comparison, a, b) = *likeness_of(comparison, b, a) = likeness;
			if (likeness != LIKENESS_NONE)
				join_clusters(comparison, a->cluster, b->cluster);
		}
	}
}

static void comparison__init(struct comparison *comparison, const struct diff *diff)
{
	*comparison = (struct comparison){
		.reports = { diff->before, diff->after },
		.common = common_identities__find(diff->before, diff->after),
	};
	for (enum side side = BEFORE; side < NR_SIDES; side++) {
		const struct report *report = comparison->reports[side];
		for (size_t i = 0; i < report__nr_listed(report); i++)
			vec__push(&comparison->entries,
				  (struct entry){ .finding = report__listed(report, i),
						  .side = side,
						  .cluster = comparison->entries.len });
		for (enum unit unit = UNIT_NONE + 1; unit < NR_UNITS; unit++)
			comparison->runs[unit][side] = run__measure(report, unit);
	}
	form_clusters(comparison);
}

static void comparison__exit(struct comparison *comparison)
{
	common_identities__exit(&comparison->common);
	vec__exit(&comparison->entries);
	free(comparison->likenesses);
}

static bool is_timed(const struct finding *finding)
{
	return finding->metric == METRIC_CPU_TIME;
}

static enum unit unit_of_finding(const struct comparison *comparison, const struct finding *finding)
{
	return unit__choose(comparison->reports[BEFORE], comparison->reports[AFTER],
			    is_timed(finding), !is_timed(finding));
}

static enum unit unit_of_cluster(const struct comparison *comparison, size_t cluster)
{
	bool cpu_time = false;
	bool transfers = false;
	vec__for_each(entry, &comparison->entries) {
		cpu_time |= entry->cluster == cluster && is_timed(entry->finding);
		transfers |= entry->cluster == cluster && !is_timed(entry->finding);
	}
	return unit__choose(comparison->reports[BEFORE], comparison->reports[AFTER], cpu_time,
			    transfers);
}

static double false_part_of(const struct finding *finding)
{
	return finding->verdict == VERDICT_MIXED ? finding->false_part
						 : finding->verdict == VERDICT_FALSE_SHARING;
}

static struct sums add_up(const struct comparison *comparison, size_t cluster, enum side side,
			  enum unit unit)
{
	struct sums sums = { .run = &comparison->runs[unit][side] };
	vec__for_each(entry, &comparison->entries) {
		if (entry->cluster != cluster || entry->side != side)
			continue;
		struct amount amount = run__amount_of(sums.run, entry->finding);
		double false_part = false_part_of(entry->finding);
		amount__add(&sums.total, amount);
		amount__add(&sums.false_part, amount__scale(amount, false_part));
		if (entry->finding->verdict != VERDICT_UNCLEAR)
			amount__add(&sums.true_part, amount__scale(amount, 1 - false_part));
	}
	return sums;
}

/* What a part went from, not counting what the other parts lost or gained in its place. */
static struct amount without_shift(struct amount from, struct amount to, double total_growth)
{
	double unexplained = to.value - total_growth;
	from.value =
		fmin(fmax(unexplained, fmin(from.value, to.value)), fmax(from.value, to.value));
	return from;
}

static struct growth growth_of(const struct pair *pair)
{
	const struct sums *before = &pair->before;
	const struct sums *after = &pair->after;
	double total_growth = after->total.value - before->total.value;
	struct growth of_total =
		growth__between(before->run, before->total, after->run, after->total);
	enum verdict verdict = pair->later->verdict;
	if (verdict == VERDICT_UNCLEAR ||
	    (verdict != VERDICT_MIXED && verdict != pair->earlier->verdict))
		return of_total;

	bool is_true = verdict == VERDICT_TRUE_SHARING;
	struct amount to = is_true ? after->true_part : after->false_part;
	struct amount from =
		without_shift(is_true ? before->true_part : before->false_part, to, total_growth);
	if (verdict != VERDICT_MIXED)
		return growth__between(before->run, from, after->run, to);
	from.value = fmax(from.value, WAVERING_PART * before->total.value);
	struct growth of_false = growth__between(before->run, from, after->run, to);
	return of_false.low > fmax(of_total.low, 1) ? of_false : of_total;
}

/* Whether that fraction of a finding is clearly more than the other run could have missed. */
static bool stands_out(const struct run *lacking, const struct run *seen,
		       const struct finding *finding, double fraction)
{
	struct amount amount = amount__scale(run__amount_of(seen, finding), fraction);
	return excess__over(lacking, run__limit(lacking, seen, finding, 1), seen, amount) ==
	       EXCESS_CLEAR;
}

static bool has_spread(const struct pair *pair)
{
	const struct comparison *comparison = pair->comparison;
	double fraction = finding__largest_new_object(pair->later, comparison->reports[BEFORE],
						      &comparison->common);
	return finding__is_located(pair->earlier) &&
	       stands_out(pair->before.run, pair->after.run, pair->later, fraction);
}

/* Near the border of "mixed" the verdict is noise, unless the false part is in other fields. */
static bool gained_false_sharing(const struct pair *pair)
{
	const struct comparison *comparison = pair->comparison;
	if (pair->before.false_part.value >= WAVERING_PART * pair->before.true_part.value ||
	    false_part_of(pair->later) < WAVERING_PART)
		return false;
	bool flipped = pair->later->verdict == VERDICT_FALSE_SHARING &&
		       pair->earlier->verdict == VERDICT_TRUE_SHARING &&
		       !finding__is_suspect(pair->earlier);
	double fraction =
		flipped ? 1
			: finding__new_false_fields(pair->later, comparison->reports[BEFORE],
						    &comparison->common);
	return stands_out(pair->before.run, pair->after.run, pair->later, fraction);
}

static bool lost_false_sharing(const struct pair *pair)
{
	double fraction = false_part_of(pair->earlier);
	return pair->earlier->verdict == VERDICT_MIXED && fraction > WAVERING_PART &&
	       pair->later->verdict == VERDICT_TRUE_SHARING && pair->after.false_part.value == 0 &&
	       stands_out(pair->after.run, pair->before.run, pair->earlier, fraction);
}

/* The same cost may have moved to other data, or changed its kind. */
static void weigh_contents(const struct pair *pair, struct change *change)
{
	bool unchanged = change->kind == CHANGE_UNCHANGED;
	if (has_spread(pair)) {
		change->kind = CHANGE_WORSE;
		change->reason = "It has spread to an object that was not contended before.";
	} else if (unchanged && gained_false_sharing(pair)) {
		change->kind = CHANGE_WORSE;
		change->reason = "It has gained false sharing.";
	} else if (unchanged && lost_false_sharing(pair)) {
		change->kind = CHANGE_BETTER;
		change->reason = "It has lost its false sharing.";
	}
}

static struct change compare_pair(const struct comparison *comparison, const struct entry *earlier,
				  const struct entry *later)
{
	struct change change = { .kind = CHANGE_UNKNOWN,
				 .before = earlier->finding,
				 .after = later->finding };
	enum unit unit = unit_of_cluster(comparison, later->cluster);
	struct pair pair = { .comparison = comparison,
			     .earlier = earlier->finding,
			     .later = later->finding };
	if (unit != UNIT_NONE) {
		pair.before = add_up(comparison, later->cluster, BEFORE, unit);
		pair.after = add_up(comparison, later->cluster, AFTER, unit);
		change.growth = growth_of(&pair);
	}
	if (change.growth.factor == 0) {
		change.reason = NO_COMMON_UNIT;
		change.may_hide = true;
		return change;
	}
	change.kind = change.growth.low > 1    ? CHANGE_WORSE
		      : change.growth.high < 1 ? CHANGE_BETTER
					       : CHANGE_UNCHANGED;
	if (change.kind != CHANGE_WORSE)
		weigh_contents(&pair, &change);
	if (change.kind == CHANGE_WORSE && finding__is_suspect(change.after)) {
		change.kind = CHANGE_UNKNOWN;
		change.reason = "It is only a suspect in the later recording.";
	}
	return change;
}

static struct change compare_with_nothing(const struct comparison *comparison,
					  const struct entry *entry)
{
	bool later = entry->side == AFTER;
	struct change change = { .kind = CHANGE_UNKNOWN };
	*(later ? &change.after : &change.before) = entry->finding;
	enum unit unit = unit_of_finding(comparison, entry->finding);
	if (unit == UNIT_NONE) {
		change.reason = NO_COMMON_UNIT;
		change.may_hide = later;
		return change;
	}
	const struct run *seen = &comparison->runs[unit][entry->side];
	const struct run *lacking = &comparison->runs[unit][later ? BEFORE : AFTER];
	double limit = run__limit(lacking, seen, entry->finding, 1);
	enum excess excess =
		excess__over(lacking, limit, seen, run__amount_of(seen, entry->finding));
	change.limit = unit == UNIT_TRANSFERS ? 0 : fmin(limit / lacking->total, 1);
	change.may_hide = later && excess == EXCESS_IF_SHORTER;
	if (excess == EXCESS_CLEAR)
		change.kind = later ? CHANGE_NEW : CHANGE_GONE;
	else if (excess == EXCESS_SLIGHT)
		change.kind = CHANGE_UNCHANGED;
	else
		change.reason = later ? "The earlier recording could have missed this much."
				      : "The later recording could have missed this much.";
	return change;
}

static bool are_opposite(const struct finding *a, const struct finding *b)
{
	return (a->verdict == VERDICT_FALSE_SHARING && b->verdict == VERDICT_TRUE_SHARING) ||
	       (a->verdict == VERDICT_TRUE_SHARING && b->verdict == VERDICT_FALSE_SHARING);
}

static int compare_partners(const struct comparison *comparison, const struct entry *entry,
			    const struct entry *a, const struct entry *b)
{
	const struct finding *own = entry->finding;
	if (are_opposite(own, a->finding) != are_opposite(own, b->finding))
		return are_opposite(own, a->finding) ? -1 : 1;
	if ((own->verdict == a->finding->verdict) != (own->verdict == b->finding->verdict))
		return own->verdict == a->finding->verdict ? 1 : -1;
	return COMPARE(*likeness_of(comparison, entry, a), *likeness_of(comparison, entry, b));
}

/* The entry of the other report that is most like it, or NULL. Of equals, the costliest. */
static struct entry *find_partner(const struct comparison *comparison, const struct entry *entry)
{
	struct entry *best = NULL;
	vec__for_each(other, &comparison->entries)
		if (*likeness_of(comparison, entry, other) != LIKENESS_NONE &&
		    (!best || compare_partners(comparison, entry, other, best) > 0))
			best = other;
	return best;
}

/* False sharing is gone even if true sharing remains in its place. */
static bool continues(const struct entry *earlier, const struct entry *later)
{
	return earlier->finding->verdict != VERDICT_FALSE_SHARING ||
	       later->finding->verdict != VERDICT_TRUE_SHARING;
}

static struct change trace_back(const struct comparison *comparison, const struct entry *later)
{
	struct entry *earlier = find_partner(comparison, later);
	if (!earlier)
		return compare_with_nothing(comparison, later);
	earlier->shown |= continues(earlier, later);
	return compare_pair(comparison, earlier, later);
}

static struct change trace_forward(const struct comparison *comparison, const struct entry *earlier)
{
	const struct entry *later = find_partner(comparison, earlier);
	return later && continues(earlier, later) ? compare_pair(comparison, earlier, later)
						  : compare_with_nothing(comparison, earlier);
}

static bool is_slight_newcomer(const struct comparison *comparison, const struct change *change,
			       enum unit unit)
{
	return !change->before && change->kind != CHANGE_NEW &&
	       unit_of_finding(comparison, change->after) == unit;
}

static double total_of(const struct comparison *comparison, enum side side, enum unit unit)
{
	double total = 0;
	vec__for_each(entry, &comparison->entries)
		if (entry->side == side)
			total +=
				run__amount_of(&comparison->runs[unit][side], entry->finding).value;
	return total;
}

/* Many findings that are each within noise can be far beyond it together. */
static void add_up_newcomers(const struct comparison *comparison, struct diff *diff, enum unit unit)
{
	const struct run *runs = comparison->runs[unit];
	struct amount sum = { 0 };
	double limit = 0;
	size_t count = 0;
	vec__for_each(change, &diff->changes) {
		if (!is_slight_newcomer(comparison, change, unit))
			continue;
		amount__add(&sum, run__amount_of(&runs[AFTER], change->after));
		limit = fmax(limit,
			     run__limit(&runs[BEFORE], &runs[AFTER], change->after, ++count));
	}
	/* They may have taken the place of others, or have been an unnamed part of those. */
	double others = total_of(comparison, AFTER, unit) - sum.value;
	limit += fmax(total_of(comparison, BEFORE, unit) - others, 0);
	vec__for_each(earlier, &comparison->reports[BEFORE]->findings)
		limit += earlier->scattered ? run__amount_of(&runs[BEFORE], earlier).value : 0;
	if (count < 2 || excess__over(&runs[BEFORE], limit, &runs[AFTER], sum) != EXCESS_CLEAR)
		return;
	vec__for_each(change, &diff->changes) {
		if (!is_slight_newcomer(comparison, change, unit))
			continue;
		change->kind = CHANGE_NEW;
		change->may_hide = false;
		change->reason = "It is slight, but such findings add up to far more than before.";
	}
}

/* What a thin recording shows is there, but there may be much more. */
static void allow_for_thin(const struct diff *diff, struct change *change)
{
	bool rose = change->kind == CHANGE_NEW || change->kind == CHANGE_WORSE;
	bool fell = change->kind == CHANGE_GONE || change->kind == CHANGE_BETTER;
	bool by_later = diff->after->thin && !rose;
	if (!by_later && (!diff->before->thin || fell))
		return;
	*change = (struct change){
		.kind = CHANGE_UNKNOWN,
		.before = change->before,
		.after = change->after,
		.reason = by_later ? "The later recording is too thin to tell."
				   : "The earlier recording is too thin to tell.",
	};
}

void diff__find_changes(struct diff *diff)
{
	struct comparison comparison;
	comparison__init(&comparison, diff);
	vec__for_each(entry, &comparison.entries)
		if (entry->side == AFTER && !finding__is_suspect(entry->finding))
			vec__push(&diff->changes, trace_back(&comparison, entry));
	vec__for_each(entry, &comparison.entries)
		if (entry->side == BEFORE && !finding__is_suspect(entry->finding) && !entry->shown)
			vec__push(&diff->changes, trace_forward(&comparison, entry));
	for (enum unit unit = UNIT_NONE + 1; unit < NR_UNITS; unit++)
		add_up_newcomers(&comparison, diff, unit);
	vec__for_each(change, &diff->changes)
		allow_for_thin(diff, change);
	comparison__exit(&comparison);
}
