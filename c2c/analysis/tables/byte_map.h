/* Which bytes of a line each thread uses, for the views that draw it. */
#pragma once

#include "c2c/analysis/report.h"

enum {
	BYTE_MAP_MAX_SIZE = 512,
	/* Longer lines are drawn in several bands. */
	BYTE_MAP_BAND = 64,

	MARK_UNUSED = '.',
	MARK_READ = 'R',
	MARK_WRITTEN = 'W',
};

/* Threads that use the same bytes in the same way. */
struct byte_row {
	struct idset threads;
	char marks[BYTE_MAP_MAX_SIZE];
};

struct byte_map {
	size_t size;
	bool has_names;		      /* without any, the keys would add nothing to the rows */
	char keys[BYTE_MAP_MAX_SIZE]; /* for each byte, its piece's letter or MARK_UNUSED */
	VEC(struct byte_row) rows;    /* by their first byte */
};

struct byte_map *byte_map__new(const struct report *report, const struct contended_line *line);
void byte_map__free(struct byte_map *map);
DEFINE_AUTO(byte_map)

/* Whether a piece has a name or a user, and so a letter. */
bool line_piece__is_notable(const struct line_piece *piece);

static inline struct ids byte_row__threads(const struct byte_row *row)
{
	return (struct ids){ row->threads.items, row->threads.len };
}
