#include "c2c/analysis/findings/groups.h"

#include "c2c/analysis/judge/model.h"

#define FAIR_PART 0.15

/* Disjoint sets of lines, and the first line that claimed each key. */
struct partition {
	const struct judged_lines *judged;
	size_t *parents;
	struct hashmap owners;
};

enum key_kind {
	KEY_ORIGIN,
	KEY_CODE,
};

static size_t root_of(struct partition *partition, size_t line)
{
	while (partition->parents[line] != line) {
		partition->parents[line] = partition->parents[partition->parents[line]];
		line = partition->parents[line];
	}
	return line;
}

/* Doubtful lines stay apart, so that they neither weaken a finding nor ride on it. */
static uint64_t tag(const struct judged_line *judged, enum key_kind kind, enum verdict verdict)
{
	return (uint64_t)(judged->probability < FINDING_PROBABILITY) << 16 | kind << 8 | verdict;
}

static void claim(struct partition *partition, size_t line, enum key_kind kind, uint64_t key)
{
	if (!key)
		return;
	const struct judged_line *judged = &partition->judged->items[line];
	union hash_value *owner =
		hashmap__findnew(&partition->owners, key, tag(judged, kind, judged->verdict));
	if (!owner->number)
		owner->number = line + 1;
	partition->parents[root_of(partition, line)] = root_of(partition, owner->number - 1);
}

/*
 * Where no allocation was seen, only the code tells that lines belong to one table. Which of its
 * instructions is a line's costliest is chance, so each that bears a fair part of the cost counts.
 * Its caller goes with it, since one function may lock every table.
 */
static void claim_other_code(struct partition *partition, size_t line)
{
	const struct judged_line *judged = &partition->judged->items[line];
	CLEANUP(hashmap__exit) struct hashmap costs = { 0 };
	for (size_t i = 0; i < judged->line->accesses.len; i++) {
		const struct site *site = judged->line->accesses.items[i].site;
		uint64_t caller = site->callers.len ? site->callers.items[0] : 0;
		if (judged->accesses[i].cost > 0)
			hashmap__findnew(&costs, site->code_key, caller)->number +=
				(uint64_t)judged->accesses[i].cost;
	}
	hashmap__for_each(site, &costs) {
		if ((double)site->value.number >= FAIR_PART * judged->support.cost)
			claim(partition, line, KEY_CODE, hash__pair(site->key[0], site->key[1]));
	}
}

/* A line with too few samples takes the verdict of the clearer lines of its object or its code. */
static bool join_clear_lines(struct partition *partition, size_t line)
{
	const struct judged_line *judged = &partition->judged->items[line];
	enum key_kind kind = judged->origin ? KEY_ORIGIN : KEY_CODE;
	uint64_t key = judged->origin ? judged->origin : judged->code_key;
	for (enum verdict verdict = 0; verdict < VERDICT_UNCLEAR; verdict++) {
		const union hash_value *owner =
			hashmap__find(&partition->owners, key, tag(judged, kind, verdict));
		if (owner) {
			partition->parents[line] = root_of(partition, owner->number - 1);
			return true;
		}
	}
	return false;
}

static void join_lines(struct partition *partition, bool unclear)
{
	for (size_t i = 0; i < partition->judged->len; i++) {
		const struct judged_line *judged = &partition->judged->items[i];
		if ((judged->verdict == VERDICT_UNCLEAR) != unclear)
			continue;
		if (unclear && join_clear_lines(partition, i))
			continue;
		claim(partition, i, KEY_ORIGIN, judged->origin);
		claim(partition, i, KEY_CODE, judged->code_key);
		if (!judged->origin)
			claim_other_code(partition, i);
	}
}

static int compare_lines(const void *a, const void *b)
{
	const struct judged_line *x = *(const struct judged_line *const *)a;
	const struct judged_line *y = *(const struct judged_line *const *)b;
	if (x->support.cost != y->support.cost)
		return COMPARE(y->support.cost, x->support.cost);
	if (x->line->key.offset != y->line->key.offset)
		return COMPARE(x->line->key.offset, y->line->key.offset);
	return COMPARE(x->line->key.backing, y->line->key.backing);
}

static int compare_groups(const void *a, const void *b)
{
	const struct group *x = a;
	const struct group *y = b;
	if (x->support.cost != y->support.cost)
		return COMPARE(y->support.cost, x->support.cost);
	return compare_lines(x->lines.items, y->lines.items);
}

static struct groups partition_lines(const struct judged_lines *judged)
{
	AUTO_FREE size_t *parents = xcalloc(judged->len, sizeof(*parents));
	for (size_t i = 0; i < judged->len; i++)
		parents[i] = i;
	struct partition partition = { .judged = judged, .parents = parents };
	join_lines(&partition, false);
	join_lines(&partition, true);
	hashmap__exit(&partition.owners);

	struct groups groups = { 0 };
	AUTO_FREE size_t *numbers = xcalloc(judged->len, sizeof(*numbers));
	for (size_t i = 0; i < judged->len; i++) {
		size_t root = root_of(&partition, i);
		if (!numbers[root]) {
			vec__append(&groups)->verdict = judged->items[root].verdict;
			numbers[root] = groups.len;
		}
		struct group *group = vec__at(&groups, numbers[root] - 1);
		vec__push(&group->lines, &judged->items[i]);
	}
	return groups;
}

/* At least a busy CPU's, or a thread that ran for a moment would make anything look large. */
static double time_of_users(const struct group *group, const struct activity *activity)
{
	struct hashmap users = { 0 };
	vec__for_each(judged, &group->lines)
		vec__for_each(access, &(*judged)->line->accesses)
			hashmap__findnew(&users, access->thread->id, 0);
	double time_ns = 0;
	hashmap__for_each(user, &users)
		time_ns += user->key[0] < activity->thread_ns.len
				   ? activity->thread_ns.items[user->key[0]]
				   : 0;
	hashmap__exit(&users);
	return fmax(time_ns, activity->busiest_cpu_ns);
}

/* Each probe that saw a move is evidence for the whole group, wherever in it the line lies. */
static double probability_of_moving(const struct group *group)
{
	double by_probes = probability_of(PRIOR_PROBED + MOVE_LOG_ODDS * group->support.moved);
	double expected = 0;
	vec__for_each(judged, &group->lines)
		expected += (*judged)->support.cost * (*judged)->probability *
			    ((*judged)->basis == BASIS_PROBES ? by_probes : 1);
	return expected / group->support.cost;
}

/* Returns the probability that the verdict is right. */
static double settle_verdict(struct group *group, double floor)
{
	const struct support *support = &group->support;
	double known = support->true_cost + support->false_cost;
	if (known == 0 || group->verdict == VERDICT_UNCLEAR)
		return 0.5;
	double certainty = (support->certain_cost + support->unclear_cost / 2) /
			   (known + support->unclear_cost);
	double false_part = support__false_part(support);
	if (group->verdict != VERDICT_MIXED || false_part >= 1.0 / 3)
		return certainty;

	/* Nobody should be sent after a false part that would not be a finding by itself. */
	double matters =
		probability_above(floor, support->cost * false_part, support->events * false_part);
	if (matters >= FINDING_PROBABILITY)
		return certainty;
	group->verdict = VERDICT_TRUE_SHARING;
	return certainty * (1 - matters);
}

static void assess(struct group *group, const struct recording_facts *facts)
{
	struct support *support = &group->support;
	double costs[NR_BASES] = { 0 };
	*support = (struct support){ 0 };
	vec__for_each(judged, &group->lines) {
		support__add(support, &(*judged)->support);
		costs[(*judged)->basis] += (*judged)->support.cost;
		if (costs[(*judged)->basis] >= costs[group->basis])
			group->basis = (*judged)->basis;
	}
	const struct metric_rules *rules = scale__rules(facts->scale);
	double whole = rules->from_ticks ? time_of_users(group, facts->activity)
					 : facts->scale->total_cost;
	double floor = whole * rules->min_share;
	group->thread_share = fmin(support->cost / whole, 1);
	group->contention_probability = probability_of_moving(group) *
					probability_above(floor, support->cost, support->events);
	group->probability = group->contention_probability * settle_verdict(group, floor);
}

static void add_up_small_groups(struct groups *groups, const struct recording_facts *facts)
{
	for (enum verdict verdict = 0; verdict < VERDICT_UNCLEAR; verdict++) {
		struct group sum = { .verdict = verdict, .scattered = true };
		AUTO_VEC(struct group *) parts = { 0 };
		vec__for_each(group, groups) {
			if (group->verdict != verdict ||
			    group->contention_probability >= FINDING_PROBABILITY ||
			    group->lines.items[0]->probability < FINDING_PROBABILITY)
				continue;
			vec__push(&parts, group);
			vec__for_each(judged, &group->lines)
				vec__push(&sum.lines, *judged);
		}
		if (parts.len > 1)
			assess(&sum, facts);
		if (sum.contention_probability < FINDING_PROBABILITY) {
			vec__exit(&sum.lines);
			continue;
		}
		vec__for_each(part, &parts)
			(*part)->contention_probability = 0;
		vec__push(groups, sum);
	}
}

static void drop_unlikely_groups(struct groups *groups)
{
	size_t kept = 0;
	vec__for_each(group, groups) {
		if (group->contention_probability < SUSPECT_PROBABILITY) {
			vec__exit(&group->lines);
			continue;
		}
		vec__sort(&group->lines, compare_lines);
		groups->items[kept++] = *group;
	}
	groups->len = kept;
	vec__sort(groups, compare_groups);
}

/* What does not fit in the list is added up by verdict, so that a gate still counts it. */
static void add_up_last_groups(struct groups *groups, const struct recording_facts *facts)
{
	size_t nr_findings = 0;
	vec__for_each(group, groups)
		nr_findings += group->contention_probability >= FINDING_PROBABILITY;
	if (nr_findings <= MAX_FINDINGS)
		return;
	struct group sums[VERDICT_UNCLEAR + 1] = { 0 };
	size_t rank = 0;
	vec__for_each(group, groups) {
		if (group->contention_probability < FINDING_PROBABILITY ||
		    rank++ < MAX_FINDINGS - ARRAY_SIZE(sums))
			continue;
		vec__for_each(judged, &group->lines)
			vec__push(&sums[group->verdict].lines, *judged);
		group->contention_probability = 0;
	}
	for (enum verdict verdict = 0; verdict < ARRAY_SIZE(sums); verdict++) {
		struct group *sum = &sums[verdict];
		if (!sum->lines.len)
			continue;
		sum->verdict = verdict;
		sum->scattered = true;
		assess(sum, facts);
		/* Each part was a finding among its own threads. */
		sum->contention_probability =
			fmax(sum->contention_probability, FINDING_PROBABILITY);
		vec__push(groups, *sum);
	}
	drop_unlikely_groups(groups);
}

struct groups groups__gather(const struct judged_lines *judged, const struct recording_facts *facts)
{
	struct groups groups = partition_lines(judged);
	vec__for_each(group, &groups)
		assess(group, facts);
	if (scale__rules(facts->scale)->from_ticks)
		add_up_small_groups(&groups, facts);
	drop_unlikely_groups(&groups);
	add_up_last_groups(&groups, facts);
	return groups;
}

void groups__exit(struct groups *groups)
{
	vec__for_each(group, groups)
		vec__exit(&group->lines);
	vec__exit(groups);
}
