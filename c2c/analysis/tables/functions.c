#include "c2c/analysis/tables/functions.h"

/* What one function does to one line. */
struct function_use {
	const char *function; /* interned */
	const struct perf_line *line;
	uint64_t cycles;
	uint64_t loads;
	uint64_t stores;
};

struct function_uses {
	struct function_use *items;
	size_t len;
	size_t capacity;
};

/* A function, and the uses that stand below it. */
struct entry {
	const char *function;
	uint64_t weight;
	struct function_uses uses;
};

struct ranking {
	VEC(struct entry) entries;
	struct hashmap index;
};

static void ranking__exit(struct ranking *ranking)
{
	vec__for_each(entry, &ranking->entries)
		vec__exit(&entry->uses);
	vec__exit(&ranking->entries);
	hashmap__exit(&ranking->index);
}

static void ranking__add(struct ranking *ranking, const struct function_use *use, uint64_t weight)
{
	union hash_value *slot = hashmap__findnew(&ranking->index, (uintptr_t)use->function, 0);
	if (!slot->number) {
		vec__push(&ranking->entries, (struct entry){ .function = use->function });
		slot->number = ranking->entries.len;
	}
	struct entry *entry = &ranking->entries.items[slot->number - 1];
	entry->weight += weight;
	vec__push(&entry->uses, *use);
}

static int compare_entries(const void *left, const void *right)
{
	const struct entry *a = left, *b = right;
	return a->weight != b->weight ? COMPARE(b->weight, a->weight)
				      : strcmp(a->function, b->function);
}

static int compare_stores(const void *left, const void *right)
{
	const struct written_line *a = left, *b = right;
	return a->stores != b->stores ? COMPARE(b->stores, a->stores)
				      : COMPARE(a->line->index, b->line->index);
}

static void collect_uses(struct perf_namer *namer, const struct perf_line *line,
			 struct strpool *names, struct function_uses *uses)
{
	struct hashmap index = { 0 };
	vec__for_each(row, &line->rows) {
		const struct perf_code *code = perf_namer__code(namer, row->site);
		AUTO_FREE char *name = xasprintf("%s (%s)", code->symbol, code->object);
		const char *function = strpool__intern(names, name);
		union hash_value *slot = hashmap__findnew(&index, (uintptr_t)function, 0);
		if (!slot->number) {
			vec__push(uses,
				  (struct function_use){ .function = function, .line = line });
			slot->number = uses->len;
		}
		struct function_use *use = &uses->items[slot->number - 1];
		use->cycles += row->load_cycles;
		use->loads += row->samples.len - row->stores;
		use->stores += row->stores;
	}
	hashmap__exit(&index);
}

static struct writing_function keep_writer(struct arena *arena, const struct entry *entry)
{
	struct writing_function writer = { .name = entry->function, .stores = entry->weight };
	writer.lines.items = arena__new(arena, struct written_line, entry->uses.len);
	vec__for_each(use, &entry->uses)
		writer.lines.items[writer.lines.len++] =
			(struct written_line){ use->line, use->stores };
	vec__sort(&writer.lines, compare_stores);
	return writer;
}

static struct reading_function keep_reader(struct arena *arena, const struct entry *entry,
					   const struct function_uses *by_line)
{
	CLEANUP(ranking__exit) struct ranking writers = { 0 };
	vec__for_each(read, &entry->uses)
		vec__for_each(use, &by_line[read->line->index])
			if (use->stores)
				ranking__add(&writers, use, use->stores);
	vec__sort(&writers.entries, compare_entries);

	struct reading_function reader = { .name = entry->function, .cycles = entry->weight };
	reader.writers.items = arena__new(arena, struct writing_function, writers.entries.len);
	vec__for_each(writer, &writers.entries)
		reader.writers.items[reader.writers.len++] = keep_writer(arena, writer);
	return reader;
}

struct function_table *function_table__new(const struct perf_tables *tables,
					   struct perf_namer *namer)
{
	struct function_table *table = xcalloc(1, sizeof(*table));
	CLEANUP(ranking__exit) struct ranking readers = { 0 };
	AUTO_FREE struct function_uses *by_line = xcalloc(tables->lines.len, sizeof(*by_line));
	vec__for_each(line, &tables->lines) {
		collect_uses(namer, line, &table->names, &by_line[line->index]);
		vec__for_each(use, &by_line[line->index]) {
			table->cycles += use->cycles;
			if (use->loads)
				ranking__add(&readers, use, use->cycles);
		}
	}
	vec__sort(&readers.entries, compare_entries);

	table->readers.items =
		arena__new(&table->arena, struct reading_function, readers.entries.len);
	vec__for_each(reader, &readers.entries)
		table->readers.items[table->readers.len++] =
			keep_reader(&table->arena, reader, by_line);
	for (size_t i = 0; i < tables->lines.len; i++)
		vec__exit(&by_line[i]);
	return table;
}

void function_table__free(struct function_table *table)
{
	if (!table)
		return;
	strpool__exit(&table->names);
	arena__exit(&table->arena);
	free(table);
}
