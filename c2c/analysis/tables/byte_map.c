#include "c2c/analysis/tables/byte_map.h"

#include "common/base/hashmap.h"

bool line_piece__is_notable(const struct line_piece *piece)
{
	return piece->label || piece->readers.len || piece->writers.len;
}

static void letter_pieces(struct byte_map *map, const struct contended_line *line)
{
	static const char letters[] = "abcdefghijklmnopqrstuvwxyz";
	size_t nr_lettered = 0;
	memset(map->keys, MARK_UNUSED, map->size);
	vec__for_each(piece, &line->pieces) {
		if (!line_piece__is_notable(piece) || piece->offset >= map->size)
			continue;
		map->has_names |= piece->label != NULL;
		memset(map->keys + piece->offset, letters[nr_lettered++ % strlen(letters)],
		       MIN(piece->size, map->size - piece->offset));
	}
}

static void mark_use(struct byte_row *row, const struct use *use, size_t size)
{
	for (size_t at = use->offset; at < MIN(size, (size_t)use->offset + use->size); at++) {
		if (use->flags & ACCESS_WRITE)
			row->marks[at] = MARK_WRITTEN;
		else if (row->marks[at] == MARK_UNUSED)
			row->marks[at] = MARK_READ;
	}
}

static void add_row_per_thread(struct byte_map *map, const struct contended_line *line)
{
	CLEANUP(hashmap__exit) struct hashmap row_numbers = { 0 };
	vec__for_each(use, &line->uses) {
		uint64_t *number = &hashmap__findnew(&row_numbers, use->thread->tid, 0)->number;
		if (!*number) {
			struct byte_row *row = vec__append(&map->rows);
			idset__add(&row->threads, use->thread->tid);
			memset(row->marks, MARK_UNUSED, map->size);
			*number = map->rows.len;
		}
		mark_use(&map->rows.items[*number - 1], use, map->size);
	}
}

static void merge_equal_rows(struct byte_map *map)
{
	struct byte_row *rows = map->rows.items;
	size_t nr_kept = 0;
	vec__for_each(row, &map->rows) {
		size_t equal = 0;
		while (equal < nr_kept && memcmp(rows[equal].marks, row->marks, map->size) != 0)
			equal++;
		if (equal == nr_kept) {
			rows[nr_kept++] = *row;
			continue;
		}
		idset__add(&rows[equal].threads, row->threads.items[0]);
		idset__exit(&row->threads);
	}
	map->rows.len = nr_kept;
}

struct byte_map *byte_map__new(const struct report *report, const struct contended_line *line)
{
	struct byte_map *map = xcalloc(1, sizeof(*map));
	map->size = MIN(report->line_size, BYTE_MAP_MAX_SIZE);
	letter_pieces(map, line);
	add_row_per_thread(map, line);
	merge_equal_rows(map);
	return map;
}

void byte_map__free(struct byte_map *map)
{
	if (!map)
		return;
	vec__for_each(row, &map->rows)
		idset__exit(&row->threads);
	vec__exit(&map->rows);
	free(map);
}
