#include "c2c/analysis/findings/groups.h"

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

static uint64_t tag(enum key_kind kind, enum verdict verdict)
{
	return (uint64_t)kind << 8 | verdict;
}

static void claim(struct partition *partition, size_t line, enum key_kind kind, uint64_t key)
{
	if (!key)
		return;
	enum verdict verdict = partition->judged->items[line].verdict;
	union hash_value *owner = hashmap__findnew(&partition->owners, key, tag(kind, verdict));
	if (!owner->number)
		owner->number = line + 1;
	partition->parents[root_of(partition, line)] = root_of(partition, owner->number - 1);
}

/* A line with too few samples takes the verdict of the clearer lines of its object or its code. */
static bool join_clear_lines(struct partition *partition, size_t line)
{
	const struct judged_line *judged = &partition->judged->items[line];
	enum key_kind kind = judged->origin ? KEY_ORIGIN : KEY_CODE;
	uint64_t key = judged->origin ? judged->origin : judged->code_key;
	for (enum verdict verdict = 0; verdict < VERDICT_UNCLEAR; verdict++) {
		const union hash_value *owner =
			hashmap__find(&partition->owners, key, tag(kind, verdict));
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
	}
}

static int compare_lines(const void *a, const void *b)
{
	const struct judged_line *x = *(const struct judged_line *const *)a;
	const struct judged_line *y = *(const struct judged_line *const *)b;
	if (x->cost != y->cost)
		return COMPARE(y->cost, x->cost);
	if (x->line->key.offset != y->line->key.offset)
		return COMPARE(x->line->key.offset, y->line->key.offset);
	return COMPARE(x->line->key.backing, y->line->key.backing);
}

static int compare_groups(const void *a, const void *b)
{
	const struct group *x = a;
	const struct group *y = b;
	if (x->cost != y->cost)
		return COMPARE(y->cost, x->cost);
	return compare_lines(x->lines.items, y->lines.items);
}

void groups__init(struct groups *groups, const struct judged_lines *judged)
{
	AUTO_FREE size_t *parents = xcalloc(judged->len, sizeof(*parents));
	for (size_t i = 0; i < judged->len; i++)
		parents[i] = i;
	struct partition partition = { .judged = judged, .parents = parents };
	join_lines(&partition, false);
	join_lines(&partition, true);
	hashmap__exit(&partition.owners);

	*groups = (struct groups){ 0 };
	AUTO_FREE size_t *numbers = xcalloc(judged->len, sizeof(*numbers));
	for (size_t i = 0; i < judged->len; i++) {
		size_t root = root_of(&partition, i);
		if (!numbers[root]) {
			vec__append(groups)->verdict = judged->items[root].verdict;
			numbers[root] = groups->len;
		}
		struct group *group = &groups->items[numbers[root] - 1];
		vec__push(&group->lines, &judged->items[i]);
		group->cost += judged->items[i].cost;
	}
	vec__for_each(group, groups)
		vec__sort(&group->lines, compare_lines);
	vec__sort(groups, compare_groups);
}

void groups__exit(struct groups *groups)
{
	vec__for_each(group, groups)
		vec__exit(&group->lines);
	vec__exit(groups);
}
