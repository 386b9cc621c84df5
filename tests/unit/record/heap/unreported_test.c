#include "common/record/heap/unreported.h"

#include <sys/mman.h>

#include "tests/support/unit.h"

#define BLOCK UINT64_C(0x7f1234567008)
#define CALLER UINT64_C(0x401000)

enum {
	SITE = 77,
	EPOCH = NR_EPOCHS + 5,
	EPOCH_END = 1000,
	SIZE = 5000,
};

static struct shadow *shadow;
static struct heap_ledger ledger;
static struct heap *heap;

static int set_up(void **state UNUSED)
{
	shadow = mmap(NULL, sizeof(*shadow), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
		      -1, 0);
	require(shadow != MAP_FAILED);
	shadow->is_used = true;
	shadow->epoch = EPOCH + 1;
	shadow->epoch_ends[EPOCH % NR_EPOCHS] = EPOCH_END;
	shadow->sites[SITE].word = SITE << SHADOW_SITE_SHIFT | SHADOW_WRITTEN | SHADOW_LIVE;
	shadow->sites[SITE].rests_until = EPOCH + 4;
	shadow->site_facts[SITE].frames[0] = CALLER;
	*shadow__word_at(shadow, BLOCK) =
		shadow_word__new(BLOCK, SIZE, &shadow->sites[SITE], EPOCH);
	ledger = (struct heap_ledger){ .max_blocks = SIZE_MAX };
	heap = heap__new(&ledger, 1);
	return 0;
}

static int tear_down(void **state UNUSED)
{
	heap__free(heap);
	return munmap(shadow, sizeof(*shadow));
}

static const struct heap_block *adopt(uint64_t address, uint64_t stamp)
{
	unreported__adopt(shadow, heap, address, stamp);
	return heap__find(heap, address, stamp);
}

TEST(a_block_is_adopted_by_any_of_its_bytes_and_by_no_other)
{
	assert_null(adopt(BLOCK - 1, EPOCH_END));
	assert_null(adopt(BLOCK + SIZE, EPOCH_END));
	assert_int_equal(ledger.nr_blocks, 0);
	const struct heap_block *block = adopt(BLOCK + SIZE - 1, EPOCH_END);
	require(block);
	assert_int_equal(block->address, BLOCK);
	assert_int_equal(block->size, SIZE);
	assert_int_equal(heap__stack_of(heap, block)->frames[0], CALLER);
	assert_true(*shadow__word_at(shadow, BLOCK) & SHADOW_REPORTED);
}

TEST(a_block_that_may_be_younger_than_the_sample_or_has_ended_gives_no_name)
{
	assert_null(adopt(BLOCK, EPOCH_END - 1));
	*shadow__word_at(shadow, BLOCK) &= ~(uint64_t)SHADOW_LIVE;
	assert_null(adopt(BLOCK, EPOCH_END));
}

TEST(the_word_of_another_window_gives_no_name)
{
	uint64_t alias = BLOCK + (UINT64_C(1) << 30);
	*shadow__word_at(shadow, alias) = *shadow__word_at(shadow, BLOCK);
	assert_null(adopt(alias, EPOCH_END));
}

TEST(a_forks_child_does_not_inherit_an_adopted_block)
{
	assert_non_null(adopt(BLOCK, EPOCH_END));
	struct heap *child = heap__new(&ledger, 2);
	heap__inherit(child, heap, EPOCH_END + 1);
	assert_null(heap__find(child, BLOCK, EPOCH_END + 2));
	heap__free(child);
}

TEST(only_brief_blocks_wake_their_site)
{
	unreported__want(shadow, BLOCK, EPOCH_END);
	assert_int_equal(shadow->sites[SITE].wanted_until, 0);
	*shadow__word_at(shadow, BLOCK) &= ~(uint64_t)SHADOW_LIVE;
	unreported__want(shadow, BLOCK, EPOCH_END);
	assert_true(shadow->sites[SITE].wanted_until > shadow->epoch);
	assert_int_equal(shadow->sites[SITE].rests_until, 0);
}

#define IN_SHADOW(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

RUN_TESTS(IN_SHADOW(a_block_is_adopted_by_any_of_its_bytes_and_by_no_other),
	  IN_SHADOW(a_block_that_may_be_younger_than_the_sample_or_has_ended_gives_no_name),
	  IN_SHADOW(the_word_of_another_window_gives_no_name),
	  IN_SHADOW(a_forks_child_does_not_inherit_an_adopted_block),
	  IN_SHADOW(only_brief_blocks_wake_their_site))
