#include "c2c/analysis/judge/neighbours.h"

static int compare_places(const void *a, const void *b)
{
	const struct memory_key *left = &(*(const struct line *const *)a)->key;
	const struct memory_key *right = &(*(const struct line *const *)b)->key;
	return COMPARE(left->backing, right->backing) ?: COMPARE(left->offset, right->offset);
}

void neighbours__init(struct neighbours *neighbours, const struct line *const *lines,
		      size_t nr_lines)
{
	*neighbours = (struct neighbours){ 0 };
	for (size_t i = 0; i < nr_lines; i++)
		vec__push(neighbours, lines[i]);
	vec__sort(neighbours, compare_places);
}

void neighbours__exit(struct neighbours *neighbours)
{
	vec__exit(neighbours);
}

bool lines__are_neighbours(const struct line *a, const struct line *b, size_t group_lines,
			   const struct scale *scale)
{
	uint64_t group_size = group_lines * scale->line_size;
	return a->key.backing == b->key.backing &&
	       a->key.offset / group_size == b->key.offset / group_size;
}
