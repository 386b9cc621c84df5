#include "c2c/analysis/tables/matrix.h"

#include "common/base/hashmap.h"

struct flow {
	int32_t row;
	int32_t column;
	double value;
};

struct flows {
	struct flow *items;
	size_t len;
	size_t capacity;
};

struct party {
	int32_t id;
	uint64_t total;
};

static int compare_parties(const void *a, const void *b)
{
	const struct party *left = a;
	const struct party *right = b;
	return COMPARE(right->total, left->total) ?: COMPARE(left->id, right->id);
}

static void choose_busiest(struct matrix *matrix, const struct flows *flows, size_t max_side)
{
	CLEANUP(hashmap__exit) struct hashmap totals = { 0 };
	vec__for_each(flow, flows) {
		uint64_t millionths = flow->value * 1e6;
		hashmap__findnew(&totals, flow->row, 0)->number += millionths;
		hashmap__findnew(&totals, flow->column, 0)->number += millionths;
	}
	AUTO_VEC(struct party) parties = { 0 };
	hashmap__for_each(entry, &totals)
		vec__push(&parties, (struct party){ entry->key[0], entry->value.number });
	vec__sort(&parties, compare_parties);

	AUTO_IDSET chosen = { 0 };
	vec__for_each(party, &parties)
		if (chosen.len < MIN(max_side, MATRIX_MAX_SIDE))
			idset__add(&chosen, party->id);
	vec__for_each(id, &chosen)
		matrix->ids[matrix->side++] = *id;
	matrix->nr_left_out = parties.len - chosen.len;
}

/* `side` for one that was left out. */
static size_t position_of(const struct matrix *matrix, int32_t id)
{
	size_t at = 0;
	while (at < matrix->side && matrix->ids[at] != id)
		at++;
	return at;
}

static struct matrix *new_matrix(bool of_threads, const struct flows *flows, size_t max_side)
{
	struct matrix *matrix = xcalloc(1, sizeof(*matrix));
	matrix->of_threads = of_threads;
	choose_busiest(matrix, flows, max_side);
	vec__for_each(flow, flows) {
		size_t row = position_of(matrix, flow->row);
		size_t column = position_of(matrix, flow->column);
		if (row == matrix->side || column == matrix->side)
			continue;
		matrix->values[row][column] += flow->value;
		matrix->largest = MAX(matrix->largest, matrix->values[row][column]);
	}
	return matrix;
}

struct matrix *matrix__of_nodes(const struct report *report, size_t max_side)
{
	CLEANUP(vec__cleanup) struct flows flows = { 0 };
	vec__for_each(traffic, &report->node_traffic)
		if (traffic->cpu_node != NODE_UNKNOWN && traffic->memory_node != NODE_UNKNOWN)
			vec__push(&flows, (struct flow){ traffic->cpu_node, traffic->memory_node,
							 traffic->samples });
	return new_matrix(false, &flows, max_side);
}

struct matrix *matrix__of_threads(const struct report *report, size_t max_side)
{
	CLEANUP(vec__cleanup) struct flows flows = { 0 };
	vec__for_each(traffic, &report->thread_traffic)
		vec__push(&flows, (struct flow){ traffic->writer_tid, traffic->victim_tid,
						 traffic->share });
	return new_matrix(true, &flows, max_side);
}

void matrix__free(struct matrix *matrix)
{
	free(matrix);
}
