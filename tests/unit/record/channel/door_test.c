/* Plays processes that call on the recorder's socket, some of them wrongly. */
#include "common/record/channel/door.h"

#include <fcntl.h>
#include <sys/mman.h>

#include "tests/support/unit.h"

static struct door door;
static struct channel_settings settings;

static int set_up(void **state UNUSED)
{
	struct error *err = door__init(&door, &settings);
	require(!err);
	return 0;
}

static int tear_down(void **state UNUSED)
{
	door__exit(&door);
	return 0;
}

static int call(void)
{
	struct sockaddr_un address;
	socklen_t size = channel__socket_address(&settings, &address);
	int fd = socket(AF_UNIX, SOCK_SEQPACKET, 0);
	require(connect(fd, (struct sockaddr *)&address, size) == 0);
	return fd;
}

static int new_file(size_t size, int seals)
{
	int fd = memfd_create("channel", MFD_ALLOW_SEALING);
	require(ftruncate(fd, (off_t)size) == 0 && fcntl(fd, F_ADD_SEALS, seals) == 0);
	return fd;
}

static struct hello true_hello(void)
{
	return (struct hello){ .secret = { settings.secret[0], settings.secret[1] } };
}

static void say(int caller, struct hello hello, int fd)
{
	union {
		struct cmsghdr header;
		char bytes[CMSG_SPACE(sizeof(fd))];
	} control = { .header = { CMSG_LEN(sizeof(fd)), SOL_SOCKET, SCM_RIGHTS } };
	memcpy(CMSG_DATA(&control.header), &fd, sizeof(fd));
	struct msghdr message = { .msg_iov = &(struct iovec){ &hello, sizeof(hello) },
				  .msg_iovlen = 1,
				  .msg_control = &control,
				  .msg_controllen = sizeof(control) };
	assert_int_equal(sendmsg(caller, &message, 0), sizeof(hello));
	close(caller);
	close(fd);
}

TEST(a_process_speaks_only_for_itself_and_has_only_a_parent_that_joined)
{
	struct hello hello = true_hello();
	hello.image = (struct image_facts){ .pid = 1, .parent_pid = 1, .parent_stamp = 1 };
	say(call(), hello, new_file(sizeof(struct channel), F_SEAL_SHRINK));
	struct member *member = door__admit(&door);
	require(member);
	assert_int_equal(member->image.pid, getpid());
	assert_int_equal(member->image.parent_pid, 0);
	member__put(member);
}

TEST(a_stranger_and_a_file_that_could_fault_are_refused)
{
	say(call(), (struct hello){ 0 }, new_file(sizeof(struct channel), F_SEAL_SHRINK));
	assert_null(door__admit(&door));
	assert_int_equal(door.troubles, 0);

	say(call(), true_hello(), new_file(sizeof(struct channel), F_SEAL_GROW));
	say(call(), true_hello(), new_file(sizeof(struct channel) / 2, F_SEAL_SHRINK));
	assert_null(door__admit(&door));
	assert_int_equal(door.troubles, TROUBLE_NO_CHANNEL);
}

TEST(callers_that_say_nothing_keep_nobody_out)
{
	int silent[100];
	for (size_t i = 0; i < ARRAY_SIZE(silent); i++)
		silent[i] = call();
	int slow = call();
	assert_null(door__admit(&door));
	say(slow, true_hello(), new_file(sizeof(struct channel), F_SEAL_SHRINK));
	struct member *member = door__admit(&door);
	require(member);
	member__put(member);
	assert_in_range(door.callers.len, 1, ARRAY_SIZE(silent) - 1);
	for (size_t i = 0; i < ARRAY_SIZE(silent); i++)
		close(silent[i]);
}

#define AT_DOOR(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

RUN_TESTS(AT_DOOR(a_process_speaks_only_for_itself_and_has_only_a_parent_that_joined),
	  AT_DOOR(a_stranger_and_a_file_that_could_fault_are_refused),
	  AT_DOOR(callers_that_say_nothing_keep_nobody_out))
