/*
 * One line seldom has enough close pairs to show the shape of their lags, so those of a whole
 * family are added up: first those on the same line, then those on neighbouring ones.
 */
#include "c2c/analysis/judge/turns.h"

#include "c2c/analysis/judge/lags.h"
#include "c2c/analysis/judge/neighbours.h"

#define MISS_NS 100
#define MAX_MISS_SHARE 0.1 /* of the time on the lines */

struct family {
	VEC(const struct line *) lines;
	double cost;
	bool judged;
	bool in_turns;
};

void turns__exit(struct turns *turns)
{
	vec__for_each(family, &turns->families)
		vec__exit(&family->lines);
	vec__exit(&turns->families);
	hashmap__exit(&turns->index);
}

void turns__add(struct turns *turns, struct family_key key, const struct line *line, double cost)
{
	union hash_value *number = hashmap__findnew(&turns->index, key.object, key.function);
	if (!number->number) {
		vec__append(&turns->families);
		number->number = turns->families.len;
	}
	struct family *family = &turns->families.items[number->number - 1];
	vec__push(&family->lines, line);
	family->cost += cost;
}

/*
 * Threads that chase each other over a large array take turns on each line as well, yet miss all
 * the time. Turns are harmless only if a miss on every line is a small part of one.
 */
static double shortest_harmless_turn_ns(const struct family *family, const struct scale *scale)
{
	double share = MAX(family->cost, 1) / scale->total_cost;
	return (double)family->lines.len * MISS_NS / (MAX_MISS_SHARE * share);
}

static bool is_charged(const struct touch *touch)
{
	for (size_t i = 0; i < touch->nr_accesses; i++)
		if (touch->accesses[i].flags & ACCESS_CHARGED)
			return true;
	return false;
}

/* A tick can show several lines. Counted on each, one pair of ticks would pass for many. */
static void add_charged_touches(struct touches *group, const struct line *line,
				const struct scale *scale)
{
	struct touches all = { 0 };
	touches__load(&all, line, scale);
	vec__for_each(touch, &all)
		if (is_charged(touch))
			vec__push(group, *touch);
	vec__exit(&all);
}

static struct lags count_lags(struct presence *presence, const struct neighbours *lines,
			      size_t group_lines)
{
	const struct scale *scale = presence->scale;
	struct lags lags = { 0 };
	struct touches group = { 0 };
	for (size_t i = 0; i < lines->len; i++) {
		const struct line *line = lines->items[i];
		add_charged_touches(&group, line, scale);
		if (i + 1 < lines->len &&
		    lines__are_neighbours(line, lines->items[i + 1], group_lines, scale))
			continue;
		vec__sort(&group, touch__compare_times);
		presence__clear(presence);
		presence__add(presence, &group);
		lags__add(&lags, presence, &group);
		group.len = 0;
	}
	vec__exit(&group);
	return lags;
}

static bool is_used_in_turns(const struct family *family, struct presence *presence)
{
	double min_turn_ns = shortest_harmless_turn_ns(family, presence->scale);
	if (min_turn_ns > presence->scale->period_ns / 2.0)
		return false;

	CLEANUP(neighbours__exit) struct neighbours by_place;
	neighbours__init(&by_place, family->lines.items, family->lines.len);
	for (size_t group = 1; group <= MOST_NEIGHBOURS; group *= 2) {
		struct lags lags = count_lags(presence, &by_place, group);
		if (lags__show_turns(&lags, min_turn_ns))
			return true;
		if (lags__rule_out_turns(&lags))
			break;
	}
	return false;
}

bool turns__explain(struct turns *turns, struct family_key key, struct presence *presence)
{
	const union hash_value *number = hashmap__find(&turns->index, key.object, key.function);
	if (!number)
		return false;
	struct family *family = &turns->families.items[number->number - 1];
	if (!family->judged)
		family->in_turns = is_used_in_turns(family, presence);
	family->judged = true;
	return family->in_turns;
}
