#include "common/record/kernel/descriptors.h"

#include <fcntl.h>
#include <sys/eventfd.h>
#include <sys/resource.h>

#include "tests/support/unit.h"

enum {
	LIMIT = 64,
	MANY = 1000,
};

static struct descriptors *new_with_low_limit(void)
{
	struct rlimit limit;
	getrlimit(RLIMIT_NOFILE, &limit);
	limit.rlim_cur = LIMIT;
	require(setrlimit(RLIMIT_NOFILE, &limit) == 0);
	return descriptors__new();
}

/* Each is a counter that holds its own `pid`. */
static void add_counters(struct descriptors *descriptors, int32_t first, int32_t count)
{
	for (int32_t pid = first; pid < first + count; pid++) {
		assert_ok(descriptors__make_room(descriptors, 1));
		int fd = eventfd(pid, EFD_NONBLOCK);
		require(fd >= 0);
		descriptors__add(descriptors, (struct descriptor){ .fd = fd, .pid = pid });
	}
}

static void count_if_intact(void *count, const struct descriptor *descriptor)
{
	eventfd_t value;
	*(size_t *)count +=
		eventfd_read(descriptor->fd, &value) == 0 && value == (eventfd_t)descriptor->pid;
}

static size_t count_intact(struct descriptors *descriptors)
{
	size_t count = 0;
	descriptors__visit(descriptors, count_if_intact, &count);
	return count;
}

TEST(far_more_than_the_limit_stay_open_and_leave_half_of_it_free)
{
	AUTO(descriptors) *descriptors = new_with_low_limit();
	add_counters(descriptors, 1, MANY);
	assert_ok(descriptors__leave_room(descriptors));
	assert_int_equal(descriptors__count(descriptors), MANY);
	assert_int_equal(count_intact(descriptors), MANY);
	for (int fd = LIMIT / 2; fd < LIMIT; fd++)
		assert_int_equal(fcntl(fd, F_GETFD), -1);
}

static bool is_odd(const void *ctx UNUSED, const struct descriptor *descriptor)
{
	return descriptor->pid % 2;
}

TEST(some_can_be_closed_wherever_they_are_kept)
{
	AUTO(descriptors) *descriptors = new_with_low_limit();
	add_counters(descriptors, 1, MANY);
	descriptors__close_if(descriptors, is_odd, NULL);
	add_counters(descriptors, MANY, MANY);
	assert_int_equal(count_intact(descriptors), MANY / 2 + MANY);
}

TEST(a_pinned_one_stays_with_the_recorder)
{
	AUTO(descriptors) *descriptors = new_with_low_limit();
	int fd = eventfd(MANY + 1, EFD_NONBLOCK);
	descriptors__add(descriptors, (struct descriptor){ .fd = fd, .pinned = true });
	add_counters(descriptors, 1, MANY);
	eventfd_t value = 0;
	eventfd_read(fd, &value);
	assert_int_equal(value, MANY + 1);
}

TEST(keepers_hold_no_pipe_open_and_see_one_hang_up)
{
	AUTO(descriptors) *descriptors = new_with_low_limit();
	int ends[2];
	require(pipe(ends) == 0);
	for (int i = 0; i < MANY; i++) {
		assert_ok(descriptors__make_room(descriptors, 1));
		descriptors__add(descriptors, (struct descriptor){ .fd = dup(ends[0]) });
	}
	assert_false(descriptors__have_hung_up(descriptors));
	close(ends[1]);
	assert_true(descriptors__have_hung_up(descriptors));
	close(ends[0]);
}

RUN_TESTS(cmocka_unit_test(far_more_than_the_limit_stay_open_and_leave_half_of_it_free),
	  cmocka_unit_test(some_can_be_closed_wherever_they_are_kept),
	  cmocka_unit_test(a_pinned_one_stays_with_the_recorder),
	  cmocka_unit_test(keepers_hold_no_pipe_open_and_see_one_hang_up))
