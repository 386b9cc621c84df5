#include "c2c/analysis/collect/lines.h"

#include "tests/support/unit.h"

enum {
	LINE = 0x1000,
	VAGUE_HIT = ACCESS_WRITE | ACCESS_WATCHED | ACCESS_ADDRESS_LOST,
};

static void add(struct line_store *store, uint64_t offset, uint8_t size, uint8_t flags)
{
	struct access access = {
		.time_ns = store->accesses.len, .vaddr = LINE + offset, .size = size, .flags = flags
	};
	line_store__add(store, (struct memory_key){ .offset = LINE }, &(struct place){ 0 },
			&access);
}

TEST(a_hit_without_an_address_counts_only_in_a_word_that_is_used_whole)
{
	CLEANUP(line_store__exit) struct line_store store = { 0 };
	add(&store, 0, 8, VAGUE_HIT);
	add(&store, 4, 4, ACCESS_READ);
	add(&store, 8, 8, VAGUE_HIT);
	add(&store, 8, 8, ACCESS_READ);
	CLEANUP(line_set__exit) struct line_set set;
	line_set__init(&set, &store);

	const struct line *line = set.lines.items;
	assert_int_equal(line->accesses.len, 3);
	assert_int_equal(line->accesses.items[0].vaddr, LINE + 4);
	assert_int_equal(line->accesses.items[1].flags, VAGUE_HIT);
}

RUN_TESTS(cmocka_unit_test(a_hit_without_an_address_counts_only_in_a_word_that_is_used_whole))
