#include "common/record/heap/heap.h"

#include "tests/support/unit.h"

#define BASE UINT64_C(0x7f0000000000)
#define UNIT UINT64_C(0x10000) /* a whole number of pages on any machine */
#define LATER UINT64_MAX

static struct heap_ledger ledger = { .max_blocks = 1000 };

static void apply(struct heap *heap, enum report_kind kind, uint64_t stamp, uint64_t address,
		  uint64_t size)
{
	struct heap_report report = { .stamp = stamp, .kind = kind, .block = { address, size } };
	heap__apply(heap, &report, 1);
}

static void allocate(struct heap *heap, uint64_t stamp, uint64_t address, uint64_t size)
{
	apply(heap, REPORT_ALLOCATED, stamp, address, size);
}

static void release(struct heap *heap, uint64_t stamp, uint64_t address)
{
	apply(heap, REPORT_FREED, stamp, address, stamp);
}

/* When the block at `address` was allocated, or 0 if there is none. */
static uint64_t birth(const struct heap *heap, uint64_t address)
{
	const struct heap_block *block = heap__find(heap, address, LATER);
	return block ? block->stamp : 0;
}

static struct heap *forked(struct heap *parent, uint64_t stamp)
{
	struct heap *child = heap__new(&ledger, 2);
	heap__inherit(child, parent, stamp);
	return child;
}

TEST(finds_a_block_of_any_size_by_its_first_and_last_byte)
{
	struct heap *heap = heap__new(&ledger, 1);
	for (unsigned shift = 0; shift < 44; shift++) {
		for (uint64_t size = UINT64_C(1) << shift; size <= (UINT64_C(1) << shift) + 1;
		     size++) {
			uint64_t start = BASE - 8;
			allocate(heap, 5, start, size);
			assert_int_equal(birth(heap, start - 1), 0);
			assert_int_equal(birth(heap, start), 5);
			assert_int_equal(birth(heap, start + size - 1), 5);
			assert_int_equal(birth(heap, start + size), 0);
			assert_null(heap__find(heap, start, 4));
			release(heap, 6, start);
			assert_int_equal(birth(heap, start), 0);
		}
	}
	assert_int_equal(ledger.nr_blocks, 0);
	heap__free(heap);
}

TEST(only_the_ends_of_marked_blocks_are_told)
{
	struct heap *heap = heap__new(&ledger, 7);
	allocate(heap, 1, BASE, 32);
	allocate(heap, 2, BASE + 32, 32);
	assert_true(heap__mark(heap, heap__find(heap, BASE, LATER), 1234));
	assert_false(heap__mark(heap, heap__find(heap, BASE, LATER), 1233));
	release(heap, 3, BASE + 32);
	release(heap, 4, BASE);
	require(ledger.releases.len == 1);
	assert_int_equal(ledger.releases.items[0].pid, 7);
	assert_int_equal(ledger.releases.items[0].address, BASE);
	assert_int_equal(ledger.releases.items[0].allocated_ns, 1234);
	assert_int_equal(ledger.releases.items[0].stamp, 4);
	vec__exit(&ledger.releases);
	heap__free(heap);
}

TEST(a_process_that_reports_no_more_has_no_blocks)
{
	struct heap *heap = heap__new(&ledger, 1);
	allocate(heap, 1, BASE, 32);
	struct heap *child = forked(heap, 2);
	heap__mark(heap, heap__find(heap, BASE, LATER), 1234);
	apply(heap, REPORT_WITHDRAWN, 3, 0, 0);
	assert_int_equal(birth(heap, BASE), 0);
	assert_int_equal(birth(child, BASE), 1);
	require(ledger.releases.len == 1);
	assert_int_equal(ledger.releases.items[0].stamp, 3);
	vec__exit(&ledger.releases);
	heap__free(child);
	heap__free(heap);
}

TEST(forks_part_ways)
{
	struct heap *parent = heap__new(&ledger, 1);
	for (uint64_t i = 0; i < 3; i++)
		allocate(parent, 1 + i, BASE + 64 * i, 32);
	struct heap *child = forked(parent, 10);
	struct heap *grandchild = forked(child, 11);
	release(parent, 12, BASE);
	allocate(parent, 13, BASE, 32);
	release(child, 14, BASE + 64);
	assert_int_equal(birth(parent, BASE + 64), 2);
	release(parent, 15, BASE + 64);
	allocate(parent, 16, BASE + 256, 32);
	assert_int_equal(birth(parent, BASE), 13);
	heap__free(parent);

	assert_int_equal(birth(child, BASE), 1);
	assert_int_equal(birth(child, BASE + 64), 0);
	assert_int_equal(birth(child, BASE + 256), 0);
	heap__free(child);
	for (uint64_t i = 0; i < 3; i++)
		assert_int_equal(birth(grandchild, BASE + 64 * i), 1 + i);
	heap__free(grandchild);
	assert_int_equal(ledger.nr_blocks, 0);
}

TEST(mappings_are_split_and_yield_to_the_blocks_inside_them)
{
	struct heap *heap = heap__new(&ledger, 1);
	apply(heap, REPORT_MAPPED, 1, BASE, 8 * UNIT);
	apply(heap, REPORT_UNMAPPED, 2, BASE + UNIT, UNIT - 1);
	apply(heap, REPORT_MAPPED, 3, BASE + 4 * UNIT, UNIT);
	allocate(heap, 4, BASE + 64, 32);
	const uint64_t sizes[] = { 1, 0, 2, 2, 1, 3, 3, 3, 0 };
	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		const struct heap_block *block =
			heap__find(heap, BASE + i * UNIT + UNIT - 1, LATER);
		assert_int_equal(block ? block->size : 0, sizes[i] * UNIT);
	}
	assert_int_equal(birth(heap, BASE + 64), 4);
	heap__free(heap);
}

TEST(blocks_past_the_limit_have_no_name)
{
	struct heap_ledger small = { .max_blocks = 1 };
	struct heap *heap = heap__new(&small, 1);
	allocate(heap, 1, BASE, 32);
	assert_false(small.overflowed);
	allocate(heap, 2, BASE + 32, 32);
	assert_true(small.overflowed);
	assert_int_equal(birth(heap, BASE + 32), 0);
	heap__free(heap);
}

RUN_TESTS(cmocka_unit_test(finds_a_block_of_any_size_by_its_first_and_last_byte),
	  cmocka_unit_test(only_the_ends_of_marked_blocks_are_told),
	  cmocka_unit_test(a_process_that_reports_no_more_has_no_blocks),
	  cmocka_unit_test(forks_part_ways),
	  cmocka_unit_test(mappings_are_split_and_yield_to_the_blocks_inside_them),
	  cmocka_unit_test(blocks_past_the_limit_have_no_name))
