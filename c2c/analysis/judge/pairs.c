#include "c2c/analysis/judge/pairs.h"

#include "c2c/analysis/judge/neighbours.h"

/* These bound the work. */
#define MAX_LINES 4096
#define MAX_TOUCHES_PER_LINE 256
#define MAX_PAIRS 60000

struct gathering {
	struct pair_pool *pool;
	struct touches of_line;
	VEC(size_t) group_ends;
	size_t most_pairs;
};

static void gathering__exit(struct gathering *gathering)
{
	vec__exit(&gathering->of_line);
	vec__exit(&gathering->group_ends);
}

static void add_line(struct gathering *gathering, const struct line *line,
		     const struct scale *scale)
{
	struct touches *touches = &gathering->pool->touches;
	struct line part = *line;
	part.accesses.len = MIN(part.accesses.len, 4 * MAX_TOUCHES_PER_LINE);
	touches__load(&gathering->of_line, &part, scale);
	size_t limit = touches->len + MAX_TOUCHES_PER_LINE;
	vec__for_each(touch, &gathering->of_line)
		if ((!touch->watched || scale->hardware) && touches->len < limit)
			vec__push(touches, *touch);
}

static void end_group(struct gathering *gathering)
{
	struct pair_pool *pool = gathering->pool;
	size_t start = gathering->group_ends.len ? *vec__last(&gathering->group_ends) : 0;
	size_t len = pool->touches.len - start;
	vec__push(&gathering->group_ends, pool->touches.len);
	if (!len)
		return;
	struct touch *group = &pool->touches.items[start];
	qsort(group, len, sizeof(*group), touch__compare_times);
	gathering->most_pairs += len * len / 2;
	pool->longest_ns = MAX(pool->longest_ns, group[len - 1].time_ns - group[0].time_ns);
}

static void pair_up(struct pair_pool *pool, size_t first, size_t end, uint64_t horizon_ns)
{
	const struct touch *touches = pool->touches.items;
	for (size_t i = first; i < end; i++) {
		for (size_t j = i + 1; j < end; j++) {
			uint64_t lag_ns = touches[j].time_ns - touches[i].time_ns;
			if (lag_ns > horizon_ns)
				break;
			if (!touch__rivals(&touches[i], &touches[j]))
				continue;
			const struct touch *random = &touches[hash__pair(i, j) % pool->touches.len];
			struct pair pair = {
				.lag_ns = lag_ns,
				.overlaps = touch__overlap(&touches[i], &touches[j]) != 0,
				.chance = touch__overlap(&touches[i], random) != 0,
			};
			vec__push(&pool->pairs, pair);
			pool->overlaps += pair.overlaps;
			pool->chance += pair.chance;
			pool->write_pairs += touches[i].written && touches[j].written;
		}
	}
}

void pair_pool__init(struct pair_pool *pool, const struct line *const *lines, size_t nr_lines,
		     size_t group_lines, const struct scale *scale)
{
	*pool = (struct pair_pool){ 0 };
	CLEANUP(gathering__exit) struct gathering gathering = { .pool = pool };
	size_t stride = nr_lines / MAX_LINES + 1;
	for (size_t i = 0; i < nr_lines && gathering.most_pairs < MAX_PAIRS; i += stride) {
		add_line(&gathering, lines[i], scale);
		if (i + stride >= nr_lines ||
		    !lines__are_neighbours(lines[i], lines[i + stride], group_lines, scale))
			end_group(&gathering);
	}

	pool->nr_groups = gathering.group_ends.len;
	size_t first = 0;
	vec__for_each(end, &gathering.group_ends) {
		pair_up(pool, first, *end, scale->hardware ? UINT64_MAX : PAIR_HORIZON_NS);
		first = *end;
	}
}

void pair_pool__exit(struct pair_pool *pool)
{
	vec__exit(&pool->touches);
	vec__exit(&pool->pairs);
}
