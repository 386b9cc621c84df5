#include "common/base/arena.h"
#include "common/base/binheap.h"
#include "common/base/hashmap.h"
#include "common/base/idset.h"
#include "common/base/search.h"
#include "common/base/strpool.h"
#include "common/base/vec.h"
#include "tests/support/unit.h"

TEST(hashmap_agrees_with_an_array)
{
	enum {
		KEYS = 500
	};
	uint64_t model[KEYS] = { 0 };
	struct hashmap map = { 0 };
	for (uint64_t step = 1; step < 100000; step++) {
		uint64_t random = hash__pair(step, 7);
		uint64_t key = random % KEYS;
		if (random >> 60 < 6) {
			assert_int_equal(hashmap__remove(&map, key * 64, key % 3), model[key] != 0);
			model[key] = 0;
			continue;
		}
		union hash_value *value = hashmap__findnew(&map, key * 64, key % 3);
		assert_int_equal(value->number, model[key]);
		value->number = model[key] = step;
	}
	size_t seen = 0;
	hashmap__for_each(entry, &map) {
		assert_int_equal(entry->value.number, model[entry->key[0] / 64]);
		seen++;
	}
	assert_int_equal(seen, map.len);
	hashmap__exit(&map);
}

TEST(vector_keeps_its_items_as_it_grows)
{
	AUTO_VEC(int) squares = { 0 };
	for (int i = 0; i < 1000; i++)
		vec__push(&squares, i * i);
	assert_int_equal(*vec__append(&squares), 0);
	assert_int_equal(squares.len, 1001);
	assert_int_equal(squares.items[999], 999 * 999);
}

TEST(a_constant_span_can_be_walked)
{
	const SPAN(int) span = { .items = (int[]){ 1, 2, 4 }, .len = 3 };
	int sum = 0;
	vec__for_each(item, &span)
		sum += *item;
	assert_int_equal(sum, 7);
}

TEST(arena_gives_zeroed_memory_of_any_size)
{
	struct arena arena = { 0 };
	const char *text = arena__printf(&arena, "%d lines", 3);
	for (size_t size = 1; size < 1000000; size *= 3) {
		char *bytes = arena__alloc(&arena, size);
		assert_int_equal(bytes[size - 1], 0);
		memset(bytes, 0xff, size);
	}
	assert_string_equal(text, "3 lines");
	arena__exit(&arena);
}

TEST(equal_strings_share_one_pointer)
{
	struct strpool pool = { 0 };
	const char *plain = strpool__intern(&pool, "a?b");
	assert_ptr_equal(strpool__intern_name(&pool, "a\033b"), plain);
	assert_ptr_not_equal(strpool__intern(&pool, "a?c"), plain);
	strpool__exit(&pool);
}

TEST(id_lists_are_parsed_and_printed)
{
	AUTO_IDSET set = { 0 };
	assert_ok(idset__parse(&set, "8, 0-2,1,3\n", 100));
	AUTO_FREE char *text = idset__format(set.items, set.len);
	assert_string_equal(text, "0-3,8");
	assert_false(idset__contains(&set, 4));
	assert_fails(idset__parse(&set, "3-1", 100), "not a list");
	assert_fails(idset__parse(&set, "0-4000000000", 100), "limit of 100");
}

TEST(search_finds_every_partition_point)
{
	for (size_t count = 0; count < MAX_BRANCHLESS_SEARCH + 40; count++) {
		for (size_t point = 0; point <= count; point++)
			assert_int_equal(PARTITION_POINT(i, count, i < point), point);
		assert_int_equal(PARTITION_POINT(i, count, i + 1), count);
	}
}

static bool is_less(const uint64_t *a, const uint64_t *b)
{
	return *a < *b;
}

TEST(binary_heap_gives_the_least_item_first)
{
	enum {
		ITEMS = 101
	};
	AUTO_VEC(uint64_t) heap = { 0 };
	for (uint64_t i = 0; i < ITEMS; i++)
		binheap__push(&heap, i * 37 % ITEMS, is_less);
	for (uint64_t i = 0; i < ITEMS; i++) {
		assert_int_equal(heap.items[0], i);
		binheap__replace_first(&heap, ITEMS + i * 59 % ITEMS, is_less);
	}
	for (uint64_t i = 0; i < ITEMS; i++) {
		assert_int_equal(heap.items[0], ITEMS + i);
		binheap__remove_first(&heap, is_less);
	}
	assert_int_equal(heap.len, 0);
}

RUN_TESTS(cmocka_unit_test(hashmap_agrees_with_an_array),
	  cmocka_unit_test(vector_keeps_its_items_as_it_grows),
	  cmocka_unit_test(a_constant_span_can_be_walked),
	  cmocka_unit_test(arena_gives_zeroed_memory_of_any_size),
	  cmocka_unit_test(equal_strings_share_one_pointer),
	  cmocka_unit_test(id_lists_are_parsed_and_printed),
	  cmocka_unit_test(search_finds_every_partition_point),
	  cmocka_unit_test(binary_heap_gives_the_least_item_first))
