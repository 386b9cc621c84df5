/* Traffic between nodes or between threads, as a square of the busiest ones. */
#pragma once

#include "c2c/analysis/report.h"

enum {
	MATRIX_MAX_SIDE = 16
};

struct matrix {
	bool of_threads; /* values are shares; for nodes they are samples */
	size_t side;
	size_t nr_left_out;
	int32_t ids[MATRIX_MAX_SIDE];
	double values[MATRIX_MAX_SIDE][MATRIX_MAX_SIDE]; /* by row, then column */
	double largest;
};

/* Rows are the nodes of CPUs, and columns the nodes of memory. */
struct matrix *matrix__of_nodes(const struct report *report, size_t max_side);
/* Rows are writers, and columns their victims. */
struct matrix *matrix__of_threads(const struct report *report, size_t max_side);
void matrix__free(struct matrix *matrix);
DEFINE_AUTO(matrix)
