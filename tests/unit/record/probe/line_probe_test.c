#include "common/record/probe/line_probe.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tests/support/unit.h"

enum {
	LINE = 64,
	BATCH_NS = 2000,
	DELAY_NS = 400,
};

static _Alignas(4096) uint8_t page[4096];

/* The clock stands in for the rival too: it acts whenever the probe asks for the time. */
static struct {
	uint64_t now_ns;
	int written_at; /* or -1 */
	unsigned int nr_slow_rounds;
	unsigned int nr_rounds;
	bool next_is_slow;
	bool in_batch;
} world;
static struct line_probe probe;

static uint64_t tell_time(void)
{
	if (world.written_at >= 0)
		page[world.written_at]++;
	/* The probe asks before and after each batch. */
	const uint8_t *source = probe.sources[PROBE_READS - 1].iov_base;
	bool ends_batch = source && world.in_batch;
	world.in_batch = source && !world.in_batch;
	if (ends_batch) {
		probe.sources[PROBE_READS - 1].iov_base = NULL;
		bool slow = source == page ? world.nr_rounds++ < world.nr_slow_rounds
					   : source == page + LINE && world.next_is_slow;
		world.now_ns += slow ? DELAY_NS : 0;
	}
	return world.now_ns += BATCH_NS;
}

static struct probe_payload probe_page(bool reads_ahead)
{
	probe = (struct line_probe){ tell_time, LINE, .reads_ahead = reads_ahead };
	struct probed_access access = { .tid = gettid(), .size = 4, .vaddr = (uintptr_t)&page[8] };
	struct probe_payload result;
	require(line_probe__run(&probe, access, &result));
	return result;
}

static struct probe_payload run(int written_at, unsigned int nr_slow_rounds)
{
	world = (typeof(world)){ .written_at = written_at, .nr_slow_rounds = nr_slow_rounds };
	return probe_page(true);
}

static struct probe_payload run_beside_slow_line(bool reads_ahead)
{
	world = (typeof(world)){ .written_at = -1, .nr_slow_rounds = 3, .next_is_slow = true };
	return probe_page(reads_ahead);
}

TEST(a_quiet_line_does_not_move)
{
	struct probe_payload result = run(LINE, 0);
	assert_false(probe_payload__moved(&result));
	assert_int_equal(result.nr_reads, PROBE_READS);
	assert_int_equal(world.nr_rounds, 1);
}

TEST(a_change_gives_its_byte_and_whether_the_access_covers_it)
{
	struct probe_payload beside = run(12, 0);
	assert_true(beside.changed == byte_mask__range(12, 1));
	assert_int_equal(beside.nr_changes, 1);
	assert_int_equal(beside.nr_own_changes, 0);
	assert_int_equal(run(11, 0).nr_own_changes, 1);
}

TEST(a_delay_counts_only_if_it_lasts)
{
	assert_int_equal(run(-1, 3).nr_slow, 4);
	assert_int_equal(run(-1, 2).nr_slow, 0);
}

TEST(a_delay_that_may_be_the_next_lines_does_not_count)
{
	assert_int_equal(run_beside_slow_line(true).nr_slow, 0);
	assert_int_equal(run_beside_slow_line(false).nr_slow, 4);
}

TEST(a_line_that_cannot_be_read_is_an_error_and_no_fault)
{
	void *closed = mmap(NULL, sizeof(page), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	probe = (struct line_probe){ .now_ns = tell_time, .line_size = LINE };
	struct probed_access access = { .tid = gettid(), .size = 4, .vaddr = (uintptr_t)closed };
	assert_false(line_probe__run(&probe, access, &(struct probe_payload){ 0 }));
	assert_int_equal(errno, EFAULT);
	munmap(closed, sizeof(page));
}

RUN_TESTS(cmocka_unit_test(a_quiet_line_does_not_move),
	  cmocka_unit_test(a_change_gives_its_byte_and_whether_the_access_covers_it),
	  cmocka_unit_test(a_delay_counts_only_if_it_lasts),
	  cmocka_unit_test(a_delay_that_may_be_the_next_lines_does_not_count),
	  cmocka_unit_test(a_line_that_cannot_be_read_is_an_error_and_no_fault))
