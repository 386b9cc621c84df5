#include "common/event/ibs.h"

#include "common/base/buffer.h"
#include "tests/support/unit.h"

static uint32_t size_for(uint64_t data3, size_t bytes_missing)
{
	AUTO_BUFFER raw = { 0 };
	buffer__put_u32(&raw, 0x7ff);
	buffer__put_zeroes(&raw, 4 * sizeof(uint64_t));
	buffer__put_u64(&raw, data3);
	struct sample sample = { .present = SAMPLE_RAW, .raw = raw.bytes };
	sample.raw_size = raw.len - bytes_missing;
	return ibs__access_size(&sample);
}

TEST(the_width_comes_from_data3_of_a_load_or_store)
{
	assert_int_equal(size_for(1 | 1 << 22, 0), 1);
	assert_int_equal(size_for(2 | 4 << 22, 0), 8);
	assert_int_equal(size_for(1 | 7 << 22, 0), 64);
	assert_int_equal(size_for(1 | 15 << 22, 0), 0);
	assert_int_equal(size_for(1, 0), 0);
	assert_int_equal(size_for(4 << 22, 0), 0);
	assert_int_equal(size_for(2 | 4 << 22, 1), 0);
}

TEST(only_raw_samples_of_ibs_op_hold_registers)
{
	AUTO(evlist) *evlist = evlist__new();
	vec__push(&evlist->env.pmus, (struct pmu_mapping){ 11, "ibs_op" });
	struct perf_event_attr attr = { .type = 11 };
	assert_false(ibs__has_registers(evlist__add(evlist, &attr, NULL)));
	attr.sample_type = PERF_SAMPLE_RAW;
	assert_true(ibs__has_registers(evlist__add(evlist, &attr, NULL)));
	attr.type = 12;
	assert_false(ibs__has_registers(evlist__add(evlist, &attr, NULL)));
}

RUN_TESTS(cmocka_unit_test(the_width_comes_from_data3_of_a_load_or_store),
	  cmocka_unit_test(only_raw_samples_of_ibs_op_hold_registers))
