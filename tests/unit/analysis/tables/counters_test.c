#include "c2c/analysis/tables/counters.h"

#include "tests/support/unit.h"

/* The words that perf counts twice or loses, and their neighbours that it gets right. */
TEST(each_source_has_one_counter)
{
	static const struct {
		const char *source;
		uint64_t data_src;
		uint64_t counters;
	} cases[] = {
		{ "Skylake remote HITM", 0x3600800042, COUNTER(REMOTE_HITM) },
		{ "Sandy Bridge remote HITM", 0x2600808042, COUNTER(REMOTE_HITM) },
		{ "Skylake remote cache, forwarded", 0x7600000042, COUNTER(REMOTE_HIT) },
		{ "Diamond Rapids remote HITM", 0x2600808842, COUNTER(REMOTE_HITM) },
		{ "Zen 2 local HITM", 0x81600808842, COUNTER(LOCAL_HITM) },
		{ "Zen 4 near complex HITM", 0x83600808042, COUNTER(LOCAL_HITM) },
		{ "Lion Cove L3 miss with HITM", 0x600800882, COUNTER(LOCAL_HITM) },
		{ "store with HITM", 0x600800844,
		  COUNTER(STORE_L1_MISS) | COUNTER(STORE_TRANSFERS) },
		{ "HITM with only a level number", 0x600800002, COUNTER(LOCAL_HITM) },
		{ "Neoverse other socket", 0xbe00000022,
		  COUNTER(REMOTE_HIT) | COUNTER(REMOTE_PEER) },
		{ "POWER other core's L2", 0x82400800442, COUNTER(LOCAL_HITM) },
		{ "Neoverse other core", 0x8400000442, COUNTER(L2) | COUNTER(LOCAL_PEER) },
		{ "AMD CXL", 0x1200000002, COUNTER(LOCAL_DRAM) | COUNTER(DRAM_EXCLUSIVE) },
		{ "Skylake remote DRAM", 0x3a00000042,
		  COUNTER(REMOTE_DRAM) | COUNTER(DRAM_EXCLUSIVE) },
		{ "nothing known", 0x1e05080021, COUNTER(UNPARSED) },
	};
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		uint64_t selected = perf_counters__select(cases[i].data_src, true, true);
		if ((selected & ~(COUNTER(RECORDS) | COUNTER(LOADS) | COUNTER(STORES))) !=
		    cases[i].counters)
			fail_msg("%s raises %#llx", cases[i].source, (unsigned long long)selected);
	}
}

TEST(a_sample_without_an_address_has_no_source)
{
	assert_int_equal(perf_counters__select(0x3600800042, false, false),
			 COUNTER(RECORDS) | COUNTER(LOADS) | COUNTER(LOAD_NO_ADDRESS));
	assert_true(perf_counters__select(0x3600800042, true, false) & COUNTER(UNMAPPED));
}

RUN_TESTS(cmocka_unit_test(each_source_has_one_counter),
	  cmocka_unit_test(a_sample_without_an_address_has_no_source))
