#include "c2c/analysis/editing/layout.h"

#include "tests/support/unit.h"

enum {
	NR_MEMBERS = 4,
	SPACING = 128,
};

/* Plans a struct of four longs, which two threads write in turn. */
static struct planned_layout plan(enum layout_method method, struct arena *arena)
{
	static const struct type word = { .kind = TYPE_SCALAR, .size = 8, .align = 8 };
	static struct member members[NR_MEMBERS];
	static const struct type type = { .kind = TYPE_STRUCT,
					  .size = sizeof(uint64_t[NR_MEMBERS]),
					  .align = 8,
					  .members = { members, NR_MEMBERS } };
	struct member_span spans[NR_MEMBERS];
	struct layout_problem problem = { .type = &type, .spans = spans, .spacing = SPACING };
	for (size_t i = 0; i < NR_MEMBERS; i++) {
		members[i] =
			(struct member){ .type = &word, .offset = 8 * i, .size = 8, .align = 8 };
		spans[i] = (struct member_span){ 0, 8 };
		vec__push(&problem.interferences,
			  (struct interference){ i, (i + 1) % NR_MEMBERS, SPACING });
	}
	struct planned_layout layout;
	require(layout__plan(&problem, method, arena, &layout));
	vec__exit(&problem.interferences);
	return layout;
}

TEST(grouping_by_writer_takes_half_the_room_of_aligning)
{
	struct arena arena = { 0 };
	struct planned_layout grouped = plan(LAYOUT_GROUPED, &arena);
	static const uint64_t offsets[][2] = { { 0, 0 }, { 16, 8 }, { 8, 128 }, { 24, 136 } };
	for (size_t i = 0; i < NR_MEMBERS; i++) {
		assert_int_equal(grouped.members.items[i].member->offset, offsets[i][0]);
		assert_int_equal(grouped.members.items[i].offset, offsets[i][1]);
	}
	assert_int_equal(grouped.size, 2 * SPACING);
	assert_int_equal(plan(LAYOUT_ALIGNED, &arena).size, 4 * SPACING);
	arena__exit(&arena);
}

TEST(gaps_hold_wherever_the_old_alignment_puts_the_struct)
{
	struct arena arena = { 0 };
	struct planned_layout padded = plan(LAYOUT_PADDED, &arena);
	assert_int_equal(padded.align, 8);
	for (size_t i = 1; i < NR_MEMBERS; i++)
		assert_true(padded.members.items[i].offset - padded.members.items[i - 1].offset >=
			    SPACING);
	arena__exit(&arena);
}

TEST(only_one_side_of_each_interference_is_wrapped)
{
	struct arena arena = { 0 };
	struct planned_layout wrapped = plan(LAYOUT_WRAPPED, &arena);
	for (size_t i = 0; i < NR_MEMBERS; i++)
		assert_int_equal(wrapped.members.items[i].apart, i % 2 == 0);
	arena__exit(&arena);
}

RUN_TESTS(cmocka_unit_test(grouping_by_writer_takes_half_the_room_of_aligning),
	  cmocka_unit_test(gaps_hold_wherever_the_old_alignment_puts_the_struct),
	  cmocka_unit_test(only_one_side_of_each_interference_is_wrapped))
