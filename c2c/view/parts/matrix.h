/* Traffic between nodes or between threads, as a table. */
#pragma once

#include "c2c/analysis/tables/matrix.h"
#include "common/ui/table.h"

/* Its first column has the labels of the rows. */
struct table *matrix__table(const struct matrix *matrix, const struct report *report);
