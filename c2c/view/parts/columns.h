/* The tables of a report, for every view. Each function returns one without rows. */
#pragma once

#include "c2c/analysis/tables/site_list.h"
#include "common/ui/table.h"

/* Rows are `struct finding`s in the report's own array. */
struct table *columns__findings(const struct report *report);

/* Rows are `struct contended_line`s. */
struct table *columns__lines(const struct report *report);

/* Rows are `struct access_row`s of one object. */
struct table *columns__accesses(const struct report *report);
/*
 * Rows are `struct access_row`s of any findings, each with an access. `brief` leaves out library
 * functions and long lists of threads. The rank is that of the row's finding.
 */
struct table *columns__sites(const struct report *report, bool brief, bool with_rank);

struct piece_row {
	const struct line_piece *piece;
	char key;
};

/* Rows are `struct piece_row`s. */
struct table *columns__pieces(const struct report *report);

/* Rows are `struct conflict`s. */
struct table *columns__conflicts(const struct report *report);

/* Rows are `struct lock_wait`s. */
struct table *columns__lock_waits(const struct report *report);
