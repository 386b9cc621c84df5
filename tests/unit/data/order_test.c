#include "common/data/order.h"
#include "tests/support/random.h"
#include "tests/support/unit.h"

enum {
	NR_RECORDS = 20000,
	NR_TIMES = 300,
};

struct seen {
	uint64_t count;
	uint64_t time_ns;
	uint64_t serial;
};

static void add(struct order *order, uint64_t time_ns, uint64_t serial)
{
	order__add_decoded(order, &(struct record){ .time_ns = time_ns, .nr_lost = serial });
}

static struct error *check_record(void *ctx, const struct record *record)
{
	struct seen *seen = ctx;
	assert_true(record->time_ns > seen->time_ns ||
		    (record->time_ns == seen->time_ns && record->nr_lost > seen->serial));
	*seen = (struct seen){ seen->count + 1, record->time_ns, record->nr_lost };
	return NULL;
}

TEST(records_come_out_by_time_and_then_as_they_went_in)
{
	AUTO(order) *order = order__new(NULL);
	struct rng rng = { .seed = 1 };
	for (uint64_t serial = 1; serial <= NR_RECORDS; serial++)
		add(order, rng__below(&rng, NR_TIMES), serial);

	struct seen seen = { 0 };
	for (uint64_t limit_ns = 0; limit_ns < NR_TIMES; limit_ns++) {
		assert_int_equal(order__oldest_ns(order), limit_ns);
		assert_ok(order__release(order, limit_ns,
					 &(struct record_sink){ check_record, &seen }));
		assert_int_equal(seen.time_ns, limit_ns);
	}
	assert_int_equal(seen.count, NR_RECORDS);
	assert_int_equal(order__size(order), 0);
}

TEST(a_late_record_comes_out_with_the_next_release)
{
	AUTO(order) *order = order__new(NULL);
	struct seen seen = { 0 };
	const struct record_sink sink = { check_record, &seen };
	add(order, 10, 1);
	add(order, 30, 2);
	assert_ok(order__release(order, 20, &sink));
	add(order, 5, 3);
	seen = (struct seen){ 0 };
	assert_ok(order__release(order, 20, &sink));
	assert_int_equal(seen.count, 1);
	assert_int_equal(seen.serial, 3);
}

RUN_TESTS(cmocka_unit_test(records_come_out_by_time_and_then_as_they_went_in),
	  cmocka_unit_test(a_late_record_comes_out_with_the_next_release))
