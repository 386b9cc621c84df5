/*
 * The function view: each function that loads from the listed lines, by its share of their load
 * cycles; below it the functions that store to those lines; and below each of them the lines.
 */
#include <inttypes.h>

#include "c2c/view/perf/model.h"
#include "c2c/view/perf/sections.h"

/* What one function does to one line. */
struct touch {
	const char *function; /* interned */
	const struct perf_line *line;
	uint64_t cycles;
	uint64_t loads;
	uint64_t stores;
};

struct touches {
	struct touch *items;
	size_t len;
	size_t capacity;
};

/* A function, and the touches that stand below it. */
struct entry {
	const char *function;
	uint64_t weight;
	struct touches touches;
};

struct ranking {
	VEC(struct entry) entries;
	struct hashmap index;
};

static void ranking__exit(struct ranking *ranking)
{
	vec__for_each(entry, &ranking->entries)
		vec__exit(&entry->touches);
	vec__exit(&ranking->entries);
	hashmap__exit(&ranking->index);
}

static void ranking__add(struct ranking *ranking, const struct touch *touch, uint64_t weight)
{
	union hash_value *slot = hashmap__findnew(&ranking->index, (uintptr_t)touch->function, 0);
	if (!slot->number) {
		vec__push(&ranking->entries, (struct entry){ .function = touch->function });
		slot->number = ranking->entries.len;
	}
	struct entry *entry = &ranking->entries.items[slot->number - 1];
	entry->weight += weight;
	vec__push(&entry->touches, *touch);
}

static int compare_entries(const void *left, const void *right)
{
	const struct entry *a = left, *b = right;
	return a->weight != b->weight ? COMPARE(b->weight, a->weight)
				      : strcmp(a->function, b->function);
}

static int compare_stores(const void *left, const void *right)
{
	const struct touch *a = left, *b = right;
	return a->stores != b->stores ? COMPARE(b->stores, a->stores)
				      : COMPARE(a->line->index, b->line->index);
}

static void collect_touches(const struct perf_model *model, const struct perf_line *line,
			    struct strpool *names, struct touches *touches)
{
	struct hashmap index = { 0 };
	vec__for_each(row, &line->rows) {
		const struct perf_code *code = perf_model__find_code(model, row);
		AUTO_FREE char *name = xasprintf("%s (%s)", code->symbol, code->object);
		const char *function = strpool__intern(names, name);
		union hash_value *slot = hashmap__findnew(&index, (uintptr_t)function, 0);
		if (!slot->number) {
			vec__push(touches, (struct touch){ .function = function, .line = line });
			slot->number = touches->len;
		}
		struct touch *touch = &touches->items[slot->number - 1];
		touch->cycles += row->load_cycles;
		touch->loads += row->accesses.len - row->stores;
		touch->stores += row->stores;
	}
	hashmap__exit(&index);
}

static void put_writers(const struct entry *reader, const struct touches *by_line,
			struct buffer *out)
{
	struct ranking writers = { 0 };
	vec__for_each(read, &reader->touches)
		vec__for_each(touch, &by_line[read->line->index])
			if (touch->stores)
				ranking__add(&writers, touch, touch->stores);
	vec__sort(&writers.entries, compare_entries);
	vec__for_each(writer, &writers.entries) {
		buffer__printf(out, "  %8s  %8" PRIu64 "      %s\n", "", writer->weight,
			       writer->function);
		vec__sort(&writer->touches, compare_stores);
		vec__for_each(touch, &writer->touches)
			buffer__printf(out, "  %8s  %8" PRIu64 "          0x%" PRIx64 "\n", "",
				       touch->stores, touch->line->vaddr);
	}
	ranking__exit(&writers);
}

void perf_model__put_functions(const struct perf_model *model, struct buffer *out)
{
	struct strpool names = { 0 };
	struct ranking readers = { 0 };
	struct touches *by_line = xcalloc(model->lines.len + 1, sizeof(*by_line));
	uint64_t all_cycles = 0;
	vec__for_each(line, &model->lines) {
		collect_touches(model, line, &names, &by_line[line->index]);
		vec__for_each(touch, &by_line[line->index]) {
			all_cycles += touch->cycles;
			if (touch->loads)
				ranking__add(&readers, touch, touch->cycles);
		}
	}
	vec__sort(&readers.entries, compare_entries);

	buffer__printf(
		out, "#\n#     Load     Store\n"
		     "#   cycles   samples  Reading function / writing function / cacheline\n"
		     "# ........  ........  ...............................................\n#\n");
	vec__for_each(reader, &readers.entries) {
		buffer__printf(out, "  %7.2f%%  %8s  %s\n",
			       perf__percent(reader->weight, all_cycles), "", reader->function);
		put_writers(reader, by_line, out);
	}

	ranking__exit(&readers);
	for (size_t i = 0; i < model->lines.len; i++)
		vec__exit(&by_line[i]);
	free(by_line);
	strpool__exit(&names);
}
