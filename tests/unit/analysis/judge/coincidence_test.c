#include "c2c/analysis/judge/coincidence.h"

#include "c2c/analysis/judge/model.h"
#include "tests/unit/analysis/judge/ticking.h"

/* Both threads write the line, in turns of that length or else all the time. */
static double log_odds(uint64_t turn_us, uint64_t nr_ticks, bool probed)
{
	AUTO_TICKING ticking = { 0 };
	uint64_t next_us[] = { 0, 500 };
	for (uint64_t i = 0; i < nr_ticks; i++) {
		int thread = next_us[1] < next_us[0];
		uint64_t us = next_us[thread];
		next_us[thread] += 1000 + 14 * thread;
		/* They wait for each other between turns. */
		bool uses = !turn_us || ((int)(us / turn_us % 2) == thread && us % turn_us > 35);
		ticking__add(&ticking, (struct step){ .us = us,
						      .thread = thread,
						      .word = uses ? thread : -1,
						      .writes = true,
						      .unprobed = !probed });
	}
	ticking__finish(&ticking);
	AUTO_FREE struct coincidence *result =
		coincidence__judge(&ticking.pool, coincidence__contrast(&ticking.facts),
				   &ticking.site_probes, &ticking.facts);
	return result->log_odds;
}

TEST(simultaneous_use_is_found_even_where_probes_are_quiet)
{
	assert_true(log_odds(0, 2000, false) > DECISIVE);
	assert_true(log_odds(0, 2000, true) > DECISIVE);
}

TEST(turns_of_any_length_speak_against_it)
{
	static const uint64_t turns_us[] = { 230, 570, 3100, 50000 };
	for (size_t i = 0; i < ARRAY_SIZE(turns_us); i++) {
		assert_true(probability_of(log_odds(turns_us[i], 4000, false)) <
			    SUSPECT_PROBABILITY);
		assert_true(probability_of(log_odds(turns_us[i], 4000, true)) <
			    SUSPECT_PROBABILITY);
	}
}

TEST(a_few_ticks_prove_nothing)
{
	assert_true(probability_of(log_odds(0, 10, false)) < FINDING_PROBABILITY);
}

RUN_TESTS(cmocka_unit_test(simultaneous_use_is_found_even_where_probes_are_quiet),
	  cmocka_unit_test(turns_of_any_length_speak_against_it),
	  cmocka_unit_test(a_few_ticks_prove_nothing))
