#include "c2c/analysis/findings/evidence.h"

#include <assert.h>
#include <inttypes.h>

#include "common/base/text.h"

enum {
	SURE_PAIRS = 20,
	SURE_TRANSFERS = 20,
	FEW_TRANSFERS = 5,
};

/* The basis on which most of the group's cost was judged, and its costliest line of that kind. */
static const struct judged_line *main_line(const struct group *group)
{
	double costs[BASIS_SPREAD + 1] = { 0 };
	vec__for_each(judged, &group->lines)
		costs[(*judged)->basis] +=
			(*judged)->verdict == group->verdict ? (*judged)->cost : 0;

	const struct judged_line *best = NULL;
	vec__for_each(judged, &group->lines)
		if ((*judged)->verdict == group->verdict &&
		    (!best || costs[(*judged)->basis] > costs[best->basis]))
			best = *judged;
	return best;
}

static uint32_t pairs_of(const struct group *group, enum basis basis)
{
	uint32_t pairs = 0;
	vec__for_each(judged, &group->lines)
		pairs += (*judged)->basis == basis ? (*judged)->concurrency.pairs : 0;
	return pairs;
}

static const char *bytes_clause(enum verdict verdict)
{
	static const char *const clauses[] = {
		[VERDICT_FALSE_SHARING] = "the threads keep to different bytes",
		[VERDICT_TRUE_SHARING] = "the threads use the same bytes",
		[VERDICT_MIXED] = "the threads share some bytes and have others to themselves",
		[VERDICT_UNCLEAR] = "too few samples show which threads use which bytes",
	};
	return clauses[verdict];
}

static void weigh_transfers(const struct builder *builder, struct finding *finding)
{
	finding->confidence =
		finding->samples >= SURE_TRANSFERS ? CONFIDENCE_HIGH : CONFIDENCE_MEDIUM;
	if (finding->samples < FEW_TRANSFERS || finding->verdict == VERDICT_UNCLEAR)
		finding->confidence = CONFIDENCE_LOW;
	finding->evidence = arena__printf(
		builder->arena,
		"Hardware sampled %" PRIu64 " transfer%s from another core's cache; %s.",
		finding->samples, text__plural(finding->samples), bytes_clause(finding->verdict));
}

static void weigh_pairs(const struct builder *builder, const struct group *group,
			const struct judged_line *lead, struct finding *finding)
{
	uint32_t pairs = pairs_of(group, BASIS_PAIRS);
	bool sure = pairs >= SURE_PAIRS && !lead->concurrency.may_alternate;
	finding->confidence = sure ? CONFIDENCE_HIGH : CONFIDENCE_MEDIUM;
	finding->evidence = arena__printf(builder->arena,
					  "At least %u pairs of samples caught two CPUs on one "
					  "line at once, one writing; %s.",
					  pairs, bytes_clause(finding->verdict));
	if (lead->concurrency.may_alternate)
		notes__add(builder->arena, &finding->notes,
			   "The closest pairs of samples are missing. Mild contention looks like "
			   "that, and so do threads that take turns of under 200 microseconds.");
}

static void weigh_watchpoint(const struct builder *builder, const struct group *group,
			     struct finding *finding)
{
	finding->confidence = CONFIDENCE_MEDIUM;
	finding->evidence =
		arena__printf(builder->arena,
			      "Watchpoints caught at least %u writes while another thread was "
			      "using the line; %s.",
			      pairs_of(group, BASIS_WATCHPOINT), bytes_clause(finding->verdict));
}

static void weigh_spread(const struct builder *builder, const struct judged_line *lead,
			 struct finding *finding)
{
	const struct spread *spread = &lead->spread;
	finding->spread = true;
	finding->confidence = spread->confidence;
	finding->evidence = arena__printf(
		builder->arena,
		"The cost is spread over %zu line%s. Of %u pairs of samples that two "
		"threads left on one line%s, %u were on the same bytes, where chance "
		"gives %u.",
		finding->lines.len, text__plural(finding->lines.len), spread->pairs,
		spread->tasks_move ? " closest in time" : "", spread->overlaps, spread->chance);
	if (spread->confidence == CONFIDENCE_LOW)
		notes__add(
			builder->arena, &finding->notes,
			"This is suspected from the layout: there are too few samples to show that "
			"the threads use these lines at the same time. Record a longer run.");
}

void evidence__weigh(const struct builder *builder, const struct group *group,
		     struct finding *finding)
{
	const struct judged_line *lead = main_line(group);
	assert(lead);
	switch (lead->basis) {
	case BASIS_TRANSFERS:
		weigh_transfers(builder, finding);
		break;
	case BASIS_PAIRS:
		weigh_pairs(builder, group, lead, finding);
		break;
	case BASIS_WATCHPOINT:
		weigh_watchpoint(builder, group, finding);
		break;
	case BASIS_SPREAD:
		weigh_spread(builder, lead, finding);
		break;
	}
	if (lead->tasks_move)
		notes__add(
			builder->arena, &finding->notes,
			"Several threads appear on one field because work moves between them. They "
			"were not seen on it at the same time.");
}
