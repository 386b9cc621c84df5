#include "common/base/parallel.h"

#include "tests/support/unit.h"

enum {
	NR_PIECES = 20000,
	MUCH_WORK = 1 << 30,
};

struct pieces {
	int nr_prepared[NR_PIECES];
	size_t nr_finished;
	size_t nr_wrong;
};

static void prepare(void *ctx, size_t index)
{
	struct pieces *pieces = ctx;
	pieces->nr_prepared[index]++;
}

static void finish(void *ctx, size_t index)
{
	struct pieces *pieces = ctx;
	pieces->nr_wrong += index != pieces->nr_finished++ || pieces->nr_prepared[index] != 1;
}

TEST(a_pipeline_finishes_each_prepared_piece_once_and_in_order)
{
	static const size_t counts[] = { 0, 1, 3, NR_PIECES };
	for (size_t i = 0; i < ARRAY_SIZE(counts); i++) {
		AUTO_FREE struct pieces *pieces = xcalloc(1, sizeof(*pieces));
		parallel__pipeline(counts[i], MUCH_WORK, prepare, finish, pieces);
		assert_int_equal(pieces->nr_finished, counts[i]);
		assert_int_equal(pieces->nr_wrong, 0);
	}
}

RUN_TESTS(cmocka_unit_test(a_pipeline_finishes_each_prepared_piece_once_and_in_order))
