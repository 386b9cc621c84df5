/*
 * The same contention can be one finding in one run and two in the next, or have another verdict,
 * or be only a suspect. So the findings and suspects of both reports that are about the same data
 * form a cluster, and it is the cluster's sums that are compared.
 */
#include "c2c/analysis/compare/changes.h"

#include <math.h>

#include "c2c/analysis/compare/similarity.h"

/* The part of a cost that may be judged true sharing in one run and false in the next. */
#define UNSTABLE_PART 0.25

#define NO_COMMON_UNIT "The recordings have no measure in common. Make both with the same engine."

enum report_side {
	BEFORE,
	AFTER,
	NR_SIDES,
};

struct listed_finding {
	const struct finding *finding;
	enum report_side side;
	size_t cluster;
	bool shown; /* in a change, beside a finding that continues it */
};

struct matching {
	const struct report *reports[NR_SIDES];
	struct common_identities common;
	VEC(struct listed_finding) entries;
	enum similarity *similarities; /* of each entry to each */
	struct run_totals runs[NR_UNITS][NR_SIDES];
};

/* One side of a cluster. */
struct cluster_sums {
	const struct run_totals *run;
	struct cost total;
	struct cost false_part;
	struct cost true_part;
};

/* Two entries on the same data, and the sums of their cluster. */
struct pair {
	const struct matching *matching;
	const struct finding *earlier;
	const struct finding *later;
	struct cluster_sums before;
	struct cluster_sums after;
};

static enum similarity *similarity_of(const struct matching *matching,
				      const struct listed_finding *a,
				      const struct listed_finding *b)
{
	const struct listed_finding *first = matching->entries.items;
	return &matching->similarities[(a - first) * matching->entries.len + (b - first)];
}

static void join_clusters(struct matching *matching, size_t kept, size_t dropped)
{
	vec__for_each(entry, &matching->entries)
		if (entry->cluster == dropped)
			entry->cluster = kept;
}

static void form_clusters(struct matching *matching)
{
	size_t count = matching->entries.len;
	matching->similarities = xcalloc(count * count, sizeof(*matching->similarities));
	vec__for_each(a, &matching->entries) {
		vec__for_each(b, &matching->entries) {
			if (a->side != BEFORE || b->side != AFTER)
				continue;
			enum similarity similarity =
				finding__similarity(a->finding, b->finding, &matching->common);
			*similarity_of(matching, a, b) = *similarity_of(matching, b, a) =
				similarity;
			if (similarity != SIMILARITY_NONE)
				join_clusters(matching, a->cluster, b->cluster);
		}
	}
}

static void matching__init(struct matching *matching, const struct diff *diff)
{
	*matching = (struct matching){
		.reports = { diff->before, diff->after },
		.common = common_identities__find(diff->before, diff->after),
	};
	for (enum report_side side = BEFORE; side < NR_SIDES; side++) {
		const struct report *report = matching->reports[side];
		for (size_t i = 0; i < report__nr_listed(report); i++)
			vec__push(&matching->entries,
				  (struct listed_finding){ .finding = report__listed(report, i),
							   .side = side,
							   .cluster = matching->entries.len });
		for (enum unit unit = UNIT_NONE + 1; unit < NR_UNITS; unit++)
			matching->runs[unit][side] = run_totals__measure(report, unit);
	}
	form_clusters(matching);
}

static void matching__exit(struct matching *matching)
{
	common_identities__exit(&matching->common);
	vec__exit(&matching->entries);
	free(matching->similarities);
}

static bool is_timed(const struct finding *finding)
{
	return finding->metric == METRIC_CPU_TIME;
}

static enum unit unit_of_finding(const struct matching *matching, const struct finding *finding)
{
	return unit__choose(matching->reports[BEFORE], matching->reports[AFTER], is_timed(finding),
			    !is_timed(finding));
}

static enum unit unit_of_cluster(const struct matching *matching, size_t cluster)
{
	bool cpu_time = false;
	bool transfers = false;
	vec__for_each(entry, &matching->entries) {
		cpu_time |= entry->cluster == cluster && is_timed(entry->finding);
		transfers |= entry->cluster == cluster && !is_timed(entry->finding);
	}
	return unit__choose(matching->reports[BEFORE], matching->reports[AFTER], cpu_time,
			    transfers);
}

static double false_part_of(const struct finding *finding)
{
	return finding->verdict == VERDICT_MIXED ? finding->false_part
						 : finding->verdict == VERDICT_FALSE_SHARING;
}

static struct cluster_sums add_up(const struct matching *matching, size_t cluster,
				  enum report_side side, enum unit unit)
{
	struct cluster_sums sums = { .run = &matching->runs[unit][side] };
	vec__for_each(entry, &matching->entries) {
		if (entry->cluster != cluster || entry->side != side)
			continue;
		struct cost cost = run_totals__cost_of(sums.run, entry->finding);
		double false_part = false_part_of(entry->finding);
		cost__add(&sums.total, cost);
		cost__add(&sums.false_part, cost__scale(cost, false_part));
		if (entry->finding->verdict != VERDICT_UNCLEAR)
			cost__add(&sums.true_part, cost__scale(cost, 1 - false_part));
	}
	return sums;
}

/* What a part went from, not counting what the other parts lost or gained in its place. */
static struct cost without_shift(struct cost from, struct cost to, double total_growth)
{
	double unexplained = to.value - total_growth;
	from.value =
		fmin(fmax(unexplained, fmin(from.value, to.value)), fmax(from.value, to.value));
	return from;
}

static struct growth growth_of(const struct pair *pair)
{
	const struct cluster_sums *before = &pair->before;
	const struct cluster_sums *after = &pair->after;
	double total_growth = after->total.value - before->total.value;
	struct growth of_total =
		growth__between(before->run, before->total, after->run, after->total);
	enum verdict verdict = pair->later->verdict;
	if (verdict == VERDICT_UNCLEAR ||
	    (verdict != VERDICT_MIXED && verdict != pair->earlier->verdict))
		return of_total;

	bool is_true = verdict == VERDICT_TRUE_SHARING;
	struct cost to = is_true ? after->true_part : after->false_part;
	struct cost from =
		without_shift(is_true ? before->true_part : before->false_part, to, total_growth);
	if (verdict != VERDICT_MIXED)
		return growth__between(before->run, from, after->run, to);
	from.value = fmax(from.value, UNSTABLE_PART * before->total.value);
	struct growth of_false = growth__between(before->run, from, after->run, to);
	return of_false.low > fmax(of_total.low, 1) ? of_false : of_total;
}

/* Whether that fraction of a finding is clearly more than the other run could have missed. */
static bool stands_out(const struct run_totals *lacking, const struct run_totals *seen,
		       const struct finding *finding, double fraction)
{
	struct cost cost = cost__scale(run_totals__cost_of(seen, finding), fraction);
	return excess__over(lacking, run_totals__limit(lacking, seen, finding, 1), seen, cost) ==
	       EXCESS_CLEAR;
}

static bool has_spread(const struct pair *pair)
{
	const struct matching *matching = pair->matching;
	double fraction = finding__largest_new_object(pair->later, matching->reports[BEFORE],
						      &matching->common);
	return finding__is_located(pair->earlier) &&
	       stands_out(pair->before.run, pair->after.run, pair->later, fraction);
}

/* Near the border of "mixed" the verdict is noise, unless the false part is in other fields. */
static bool gained_false_sharing(const struct pair *pair)
{
	const struct matching *matching = pair->matching;
	if (pair->before.false_part.value >= UNSTABLE_PART * pair->before.true_part.value ||
	    false_part_of(pair->later) < UNSTABLE_PART)
		return false;
	bool flipped = pair->later->verdict == VERDICT_FALSE_SHARING &&
		       pair->earlier->verdict == VERDICT_TRUE_SHARING &&
		       !finding__is_suspect(pair->earlier);
	double fraction =
		flipped ? 1
			: finding__new_false_fields(pair->later, matching->reports[BEFORE],
						    &matching->common);
	return stands_out(pair->before.run, pair->after.run, pair->later, fraction);
}

static bool lost_false_sharing(const struct pair *pair)
{
	double fraction = false_part_of(pair->earlier);
	return pair->earlier->verdict == VERDICT_MIXED && fraction > UNSTABLE_PART &&
	       pair->later->verdict == VERDICT_TRUE_SHARING && pair->after.false_part.value == 0 &&
	       stands_out(pair->after.run, pair->before.run, pair->earlier, fraction);
}

/* The same cost may have moved to other data, or changed its kind. */
static void weigh_contents(const struct pair *pair, struct finding_change *change)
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

static struct finding_change compare_pair(const struct matching *matching,
					  const struct listed_finding *earlier,
					  const struct listed_finding *later)
{
	struct finding_change change = { .kind = CHANGE_UNKNOWN,
					 .before = earlier->finding,
					 .after = later->finding };
	enum unit unit = unit_of_cluster(matching, later->cluster);
	struct pair pair = { .matching = matching,
			     .earlier = earlier->finding,
			     .later = later->finding };
	if (unit != UNIT_NONE) {
		pair.before = add_up(matching, later->cluster, BEFORE, unit);
		pair.after = add_up(matching, later->cluster, AFTER, unit);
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

static struct finding_change compare_with_nothing(const struct matching *matching,
						  const struct listed_finding *entry)
{
	bool later = entry->side == AFTER;
	struct finding_change change = { .kind = CHANGE_UNKNOWN };
	*(later ? &change.after : &change.before) = entry->finding;
	enum unit unit = unit_of_finding(matching, entry->finding);
	if (unit == UNIT_NONE) {
		change.reason = NO_COMMON_UNIT;
		change.may_hide = later;
		return change;
	}
	const struct run_totals *seen = &matching->runs[unit][entry->side];
	const struct run_totals *lacking = &matching->runs[unit][later ? BEFORE : AFTER];
	double limit = run_totals__limit(lacking, seen, entry->finding, 1);
	enum excess excess =
		excess__over(lacking, limit, seen, run_totals__cost_of(seen, entry->finding));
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

static int compare_partners(const struct matching *matching, const struct listed_finding *entry,
			    const struct listed_finding *a, const struct listed_finding *b)
{
	const struct finding *own = entry->finding;
	if (are_opposite(own, a->finding) != are_opposite(own, b->finding))
		return are_opposite(own, a->finding) ? -1 : 1;
	if ((own->verdict == a->finding->verdict) != (own->verdict == b->finding->verdict))
		return own->verdict == a->finding->verdict ? 1 : -1;
	return COMPARE(*similarity_of(matching, entry, a), *similarity_of(matching, entry, b));
}

/* The entry of the other report that is most like it, or NULL. Of equals, the costliest. */
static struct listed_finding *find_partner(const struct matching *matching,
					   const struct listed_finding *entry)
{
	struct listed_finding *best = NULL;
	vec__for_each(other, &matching->entries)
		if (*similarity_of(matching, entry, other) != SIMILARITY_NONE &&
		    (!best || compare_partners(matching, entry, other, best) > 0))
			best = other;
	return best;
}

/* False sharing is gone even if true sharing remains in its place. */
static bool continues(const struct listed_finding *earlier, const struct listed_finding *later)
{
	return earlier->finding->verdict != VERDICT_FALSE_SHARING ||
	       later->finding->verdict != VERDICT_TRUE_SHARING;
}

static struct finding_change trace_back(const struct matching *matching,
					const struct listed_finding *later)
{
	struct listed_finding *earlier = find_partner(matching, later);
	if (!earlier)
		return compare_with_nothing(matching, later);
	earlier->shown |= continues(earlier, later);
	return compare_pair(matching, earlier, later);
}

static struct finding_change trace_forward(const struct matching *matching,
					   const struct listed_finding *earlier)
{
	const struct listed_finding *later = find_partner(matching, earlier);
	return later && continues(earlier, later) ? compare_pair(matching, earlier, later)
						  : compare_with_nothing(matching, earlier);
}

static bool is_slight_newcomer(const struct matching *matching, const struct finding_change *change,
			       enum unit unit)
{
	return !change->before && change->kind != CHANGE_NEW &&
	       unit_of_finding(matching, change->after) == unit;
}

static double total_of(const struct matching *matching, enum report_side side, enum unit unit)
{
	double total = 0;
	vec__for_each(entry, &matching->entries)
		if (entry->side == side)
			total += run_totals__cost_of(&matching->runs[unit][side], entry->finding)
					 .value;
	return total;
}

/* Many findings that are each within noise can be far beyond it together. */
static void add_up_newcomers(const struct matching *matching, struct diff *diff, enum unit unit)
{
	const struct run_totals *runs = matching->runs[unit];
	struct cost sum = { 0 };
	double limit = 0;
	size_t count = 0;
	vec__for_each(change, &diff->changes) {
		if (!is_slight_newcomer(matching, change, unit))
			continue;
		cost__add(&sum, run_totals__cost_of(&runs[AFTER], change->after));
		limit = fmax(limit, run_totals__limit(&runs[BEFORE], &runs[AFTER], change->after,
						      ++count));
	}
	/* They may have taken the place of others, or have been an unnamed part of those. */
	double others = total_of(matching, AFTER, unit) - sum.value;
	limit += fmax(total_of(matching, BEFORE, unit) - others, 0);
	vec__for_each(earlier, &matching->reports[BEFORE]->findings)
		limit += earlier->scattered ? run_totals__cost_of(&runs[BEFORE], earlier).value : 0;
	if (count < 2 || excess__over(&runs[BEFORE], limit, &runs[AFTER], sum) != EXCESS_CLEAR)
		return;
	vec__for_each(change, &diff->changes) {
		if (!is_slight_newcomer(matching, change, unit))
			continue;
		change->kind = CHANGE_NEW;
		change->may_hide = false;
		change->reason = "It is slight, but such findings add up to far more than before.";
	}
}

/* What a thin recording shows is there, but there may be much more. */
static void allow_for_thin(const struct diff *diff, struct finding_change *change)
{
	bool rose = change->kind == CHANGE_NEW || change->kind == CHANGE_WORSE;
	bool fell = change->kind == CHANGE_GONE || change->kind == CHANGE_BETTER;
	bool by_later = diff->after->thin && !rose;
	if (!by_later && (!diff->before->thin || fell))
		return;
	*change = (struct finding_change){
		.kind = CHANGE_UNKNOWN,
		.before = change->before,
		.after = change->after,
		.reason = by_later ? "The later recording is too thin to tell."
				   : "The earlier recording is too thin to tell.",
	};
}

void diff__find_changes(struct diff *diff)
{
	struct matching matching;
	matching__init(&matching, diff);
	vec__for_each(entry, &matching.entries)
		if (entry->side == AFTER && !finding__is_suspect(entry->finding))
			vec__push(&diff->changes, trace_back(&matching, entry));
	vec__for_each(entry, &matching.entries)
		if (entry->side == BEFORE && !finding__is_suspect(entry->finding) && !entry->shown)
			vec__push(&diff->changes, trace_forward(&matching, entry));
	for (enum unit unit = UNIT_NONE + 1; unit < NR_UNITS; unit++)
		add_up_newcomers(&matching, diff, unit);
	vec__for_each(change, &diff->changes)
		allow_for_thin(diff, change);
	matching__exit(&matching);
}
