#include "common/record/kernel/ring.h"

#include <sys/mman.h>

#include "tests/support/unit.h"

/* A file stands in for the event, and the test for the kernel. */
static struct ring map_ring(off_t pages)
{
	struct ring ring;
	AUTO_CLOSE int fd = memfd_create("ring", MFD_CLOEXEC);
	require(ftruncate(fd, (1 + pages) * getpagesize()) == 0 && ring__map(&ring, fd, pages));
	return ring;
}

static void produce(struct ring *ring, const void *bytes, size_t size)
{
	size_t at = ring->control->data_head % ring->size;
	size_t before_end = MIN(size, ring->size - at);
	memcpy(ring->data + at, bytes, before_end);
	memcpy(ring->data, (const uint8_t *)bytes + before_end, size - before_end);
	ring->control->data_head += size;
}

static struct error *collect(void *seen, const struct perf_event_header *header)
{
	buffer__put(seen, header, header->size);
	return NULL;
}

TEST(records_arrive_whole_across_the_end_of_the_ring)
{
	struct ring ring = map_ring(1);
	AUTO_BUFFER sent = { 0 };
	AUTO_BUFFER seen = { 0 };
	for (uint64_t i = 0; sent.len < 3 * ring.size; i++) {
		struct {
			struct perf_event_header header;
			uint64_t words[4];
		} record = { { .size = sizeof(record) }, { i, i + 1, i + 2, i + 3 } };
		produce(&ring, &record, sizeof(record));
		buffer__put(&sent, &record, sizeof(record));
		if (i % 7 == 0)
			assert_ok(ring__drain(&ring, collect, &seen));
	}
	assert_ok(ring__drain(&ring, collect, &seen));
	assert_int_equal(seen.len, sent.len);
	assert_memory_equal(seen.bytes, sent.bytes, sent.len);
	assert_int_equal(ring.control->data_tail, ring.control->data_head);
	ring__unmap(&ring);
}

TEST(an_impossible_size_is_an_error_and_no_endless_loop)
{
	static const uint16_t sizes[] = { 0, 4, 16, UINT16_MAX };
	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		struct ring ring = map_ring(1);
		struct perf_event_header header = { .size = sizes[i] };
		produce(&ring, &header, sizeof(header));
		assert_fails(ring__drain(&ring, collect, NULL), "impossible size");
		ring__unmap(&ring);
	}
}

static bool is_full_after(struct ring *ring, size_t nr_bytes)
{
	AUTO_BUFFER seen = { 0 };
	struct perf_event_header header = { .size = sizeof(header) };
	for (size_t i = 0; i < nr_bytes / sizeof(header); i++)
		produce(ring, &header, sizeof(header));
	assert_ok(ring__drain(ring, collect, &seen));
	return ring->was_full;
}

TEST(a_ring_counts_as_full_until_the_next_record_arrives)
{
	struct ring ring = map_ring(16);
	assert_false(is_full_after(&ring, ring.size / 2));
	assert_true(is_full_after(&ring, ring.size - 1000));
	assert_true(is_full_after(&ring, 0));
	assert_false(is_full_after(&ring, 1000));
	ring__unmap(&ring);
}

static void count_record(void *count, const struct perf_event_header *header UNUSED)
{
	++*(size_t *)count;
}

TEST(peeking_leaves_the_records_and_distrusts_those_that_may_be_overwritten)
{
	struct ring ring = map_ring(1);
	struct perf_event_header record = { .size = sizeof(record) };
	uint64_t position = 0;
	size_t count = 0;
	produce(&ring, &record, sizeof(record));
	assert_true(ring__peek(&ring, &position, count_record, &count));
	assert_true(ring__peek(&ring, &position, count_record, &count));
	assert_int_equal(count, 1);
	assert_int_equal(ring.control->data_tail, 0);

	while (ring.control->data_head < ring.size)
		produce(&ring, &record, sizeof(record));
	assert_false(ring__peek(&ring, &position, count_record, &count));
	assert_int_equal(position, ring.control->data_head);
	ring__unmap(&ring);
}

RUN_TESTS(cmocka_unit_test(peeking_leaves_the_records_and_distrusts_those_that_may_be_overwritten),
	  cmocka_unit_test(a_ring_counts_as_full_until_the_next_record_arrives),
	  cmocka_unit_test(records_arrive_whole_across_the_end_of_the_ring),
	  cmocka_unit_test(an_impossible_size_is_an_error_and_no_endless_loop))
