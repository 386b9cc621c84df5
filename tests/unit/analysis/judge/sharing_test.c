#include "c2c/analysis/judge/sharing.h"

#include "c2c/analysis/judge/model.h"
#include "tests/unit/analysis/judge/ticking.h"

/* Repeats the steps, and returns whether the first one's access is truly shared. */
static bool is_truly_shared(const struct step *steps, size_t nr_steps)
{
	AUTO_TICKING ticking = { 0 };
	for (uint64_t i = 0; i < 400; i++) {
		struct step step = steps[i % nr_steps];
		step.us = 500 * i;
		ticking__add(&ticking, step);
	}
	ticking__finish(&ticking);
	AUTO_FREE struct sharing *sharing = sharing__judge(&ticking.pool, &ticking.facts);
	assert_true(sharing[0].certainty >= FINDING_PROBABILITY);
	return sharing[0].same_bytes;
}

#define IS_TRULY_SHARED(...)                            \
	is_truly_shared((struct step[]){ __VA_ARGS__ }, \
			sizeof((struct step[]){ __VA_ARGS__ }) / sizeof(struct step))

static struct step write_of(int thread, int word, int changed_word)
{
	return (struct step){ .thread = thread,
			      .word = word,
			      .writes = true,
			      .nr_changes = 8,
			      .changed_word = changed_word };
}

TEST(a_word_is_truly_shared_if_rivals_change_it)
{
	assert_true(IS_TRULY_SHARED(write_of(0, 1, 1), write_of(1, 1, 1)));
	assert_false(IS_TRULY_SHARED(write_of(0, 1, 2), write_of(1, 2, 1)));
}

TEST(tasks_that_swap_threads_keep_their_own_words)
{
	assert_false(IS_TRULY_SHARED(write_of(0, 1, 2), write_of(1, 2, 1), write_of(0, 2, 1),
				     write_of(1, 1, 2)));
}

TEST(a_constant_beside_a_shared_word_is_a_victim_unless_they_are_used_together)
{
	struct step read = { .word = 3, .nr_changes = 8, .changed_word = 1 };
	assert_false(
		IS_TRULY_SHARED(read, write_of(1, 1, 1), write_of(0, 1, 1), write_of(1, 1, 1)));
	read.next_word = 1;
	assert_true(IS_TRULY_SHARED(read, write_of(1, 1, 1), write_of(0, 1, 1), write_of(1, 1, 1)));
}

/* Thread 0 reads a constant 20 times, in code next to both threads' updates of a shared word. */
static struct sharing judge_nearby_read(unsigned int nr_probes, int next_word)
{
	AUTO_TICKING ticking = { 0 };
	for (uint64_t i = 0; i < 60; i++) {
		struct step read = { .word = 3, .nr_changes = 8, .changed_word = 1 };
		read.unprobed = i / 3 >= nr_probes;
		read.next_word = next_word;
		struct step step = i % 3 ? write_of(i % 3 - 1, 1, 1) : read;
		step.us = 500 * i;
		ticking__add(&ticking, step);
	}
	ticking.sites[3][0].ip = ticking.sites[1][1].ip + 16;
	ticking__finish(&ticking);
	AUTO_FREE struct sharing *sharing = sharing__judge(&ticking.pool, &ticking.facts);
	return sharing[0];
}

TEST(nearby_code_is_only_a_guess_that_a_constant_goes_with_a_shared_word)
{
	struct sharing guessed = judge_nearby_read(0, 0);
	assert_true(guessed.same_bytes);
	assert_true(guessed.certainty >= MIN_CERTAINTY && guessed.certainty < FINDING_PROBABILITY);
	struct sharing probed = judge_nearby_read(5, 1);
	assert_true(probed.same_bytes && probed.certainty > 0.99);
	assert_false(judge_nearby_read(1, 0).same_bytes);
}

TEST(a_few_samples_do_not_prove_that_a_read_is_in_passing)
{
	AUTO_TICKING ticking = { 0 };
	ticking__add(&ticking, (struct step){ .word = 3, .nr_changes = 8, .changed_word = 1 });
	for (uint64_t i = 1; i < 40; i++) {
		struct step step = write_of(i != 10 && i != 20, 1, 1);
		step.us = 500 * i;
		ticking__add(&ticking, step);
	}
	ticking__finish(&ticking);
	AUTO_FREE struct sharing *sharing = sharing__judge(&ticking.pool, &ticking.facts);
	assert_true(sharing[0].same_bytes && sharing[0].certainty < FINDING_PROBABILITY);
}

TEST(one_threads_reads_in_passing_do_not_speak_for_anothers)
{
	struct step passing = { .word = 3, .nr_changes = 8, .changed_word = 1 };
	struct step victim = { .thread = 1, .word = 3, .nr_changes = 8, .changed_word = 1 };
	struct step update = write_of(0, 1, 1);
	assert_true(IS_TRULY_SHARED(passing, update, update, write_of(1, 1, 1)));
	assert_false(IS_TRULY_SHARED(passing, update, update, update, update, write_of(1, 1, 1),
				     victim, victim));
}

TEST(a_thread_that_seldom_updates_is_a_victim_though_others_read_more_in_passing)
{
	struct step passing = { .word = 3, .nr_changes = 8, .changed_word = 1 };
	struct step victim = { .thread = 1, .word = 3, .nr_changes = 8, .changed_word = 1 };
	struct step update = write_of(0, 1, 1);
	struct step steps[] = { victim,	 victim,  victim,  victim,  write_of(1, 1, 1),
				passing, passing, passing, passing, passing,
				update,	 update,  update,  update,  update,
				update,	 update,  update,  update,  update };
	assert_false(is_truly_shared(steps, ARRAY_SIZE(steps)));
	steps[0] = passing;
	steps[5] = victim;
	assert_true(is_truly_shared(steps, ARRAY_SIZE(steps)));
}

/* As in a barrier, whose second word is written just after its first and so is hardly sampled. */
TEST(a_word_that_a_probe_saw_a_rival_write_is_not_cleared_by_ticks)
{
	AUTO_TICKING ticking = { 0 };
	for (uint64_t ms = 0; ms < 200; ms++) {
		ticking__add(&ticking, (struct step){ .us = 1000 * ms,
						      .word = 2,
						      .nr_changes = ms == 9,
						      .changed_word = 2 });
		ticking__add(&ticking, (struct step){ .us = 1000 * ms + 500,
						      .thread = 1,
						      .word = ms ? 1 : 2,
						      .writes = true });
	}
	ticking__finish(&ticking);
	AUTO_FREE struct sharing *sharing = sharing__judge(&ticking.pool, &ticking.facts);
	assert_true(sharing[0].same_bytes);
}

/* As when brief threads inherit a counter, and only their CPU is probed. */
TEST(threads_that_follow_each_other_on_one_cpu_are_no_rivals)
{
	AUTO_TICKING ticking = { 0 };
	for (uint64_t ms = 0; ms < 200; ms++) {
		struct step step = write_of(ms % 2, 1, 2);
		step.us = 1000 * ms;
		ticking__add(&ticking, step);
		vec__last(&ticking.accesses)->cpu = vec__last(&ticking.ticks)->cpu = 0;
	}
	ticking__finish(&ticking);
	AUTO_FREE struct sharing *sharing = sharing__judge(&ticking.pool, &ticking.facts);
	assert_false(sharing[0].same_bytes);
}

static bool is_shared_by_swapping_threads(bool names_goroutines)
{
	AUTO_TICKING ticking = { 0 };
	for (uint64_t i = 0; i < 400; i++) {
		int word = 1 + (i + i / 2) % 2;
		ticking__add(&ticking, (struct step){ .us = 500 * i,
						      .thread = i % 2,
						      .word = word,
						      .writes = true });
		vec__last(&ticking.accesses)->goroutine = names_goroutines ? word : 0;
	}
	ticking__finish(&ticking);
	AUTO_FREE struct sharing *sharing = sharing__judge(&ticking.pool, &ticking.facts);
	return sharing[0].same_bytes;
}

TEST(a_goroutine_that_moves_between_threads_is_not_its_own_rival)
{
	assert_true(is_shared_by_swapping_threads(false));
	assert_false(is_shared_by_swapping_threads(true));
}

/* Every probe sees the word change once, and its busy neighbour each time. */
TEST(a_seldom_written_word_is_a_victim_of_its_busy_neighbour)
{
	AUTO_TICKING ticking = { 0 };
	for (uint64_t ms = 0; ms < 200; ms++) {
		ticking__add(&ticking, (struct step){ .us = 1000 * ms,
						      .word = 1,
						      .nr_changes = 8,
						      .changed_word = 2 });
		vec__last(&ticking.probes)->changed |= word_mask(1);
		vec__last(&ticking.probes)->nr_own_changes = 1;
	}
	ticking__finish(&ticking);
	AUTO_FREE struct sharing *sharing = sharing__judge(&ticking.pool, &ticking.facts);
	assert_false(sharing[0].same_bytes);
}

static void add_hits(struct ticking *ticking, struct step hit, uint64_t gap_us)
{
	hit.watched = hit.writes = true;
	for (int i = 0; i < 8; i++, hit.us += gap_us)
		ticking__add(ticking, hit);
}

/* Each thread updates its own word, and watchpoints also catch the second on the first one's. */
static bool is_shared_by_hits(uint64_t gap_us)
{
	AUTO_TICKING ticking = { 0 };
	for (uint64_t i = 0; i < 100; i++) {
		uint64_t us = 1000 * i;
		ticking__add(
			&ticking,
			(struct step){ .us = us, .thread = i % 2, .word = i % 2, .writes = true });
		add_hits(&ticking, (struct step){ .us = us + 100 }, 9);
		add_hits(&ticking, (struct step){ .us = us + 200, .thread = 1 }, gap_us);
	}
	ticking__finish(&ticking);
	AUTO_FREE struct sharing *sharing = sharing__judge(&ticking.pool, &ticking.facts);
	return sharing[0].same_bytes;
}

TEST(a_reduction_between_phases_does_not_make_a_word_truly_shared)
{
	assert_true(is_shared_by_hits(9));
	assert_false(is_shared_by_hits(27));
}

RUN_TESTS(
	cmocka_unit_test(nearby_code_is_only_a_guess_that_a_constant_goes_with_a_shared_word),
	cmocka_unit_test(a_few_samples_do_not_prove_that_a_read_is_in_passing),
	cmocka_unit_test(a_goroutine_that_moves_between_threads_is_not_its_own_rival),
	cmocka_unit_test(a_reduction_between_phases_does_not_make_a_word_truly_shared),
	cmocka_unit_test(threads_that_follow_each_other_on_one_cpu_are_no_rivals),
	cmocka_unit_test(a_word_that_a_probe_saw_a_rival_write_is_not_cleared_by_ticks),
	cmocka_unit_test(one_threads_reads_in_passing_do_not_speak_for_anothers),
	cmocka_unit_test(
		a_thread_that_seldom_updates_is_a_victim_though_others_read_more_in_passing),
	cmocka_unit_test(a_word_is_truly_shared_if_rivals_change_it),
	cmocka_unit_test(tasks_that_swap_threads_keep_their_own_words),
	cmocka_unit_test(a_constant_beside_a_shared_word_is_a_victim_unless_they_are_used_together),
	cmocka_unit_test(a_seldom_written_word_is_a_victim_of_its_busy_neighbour))
