/* The target is a real process that forks on request, and the events are only counted. */
#include "common/record/target/attach.h"

#include <errno.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "common/base/hashmap.h"
#include "common/record/target/process_tree.h"
#include "common/record/target/usage.h"
#include "tests/support/unit.h"

struct trial {
	struct target target;
	int32_t root;
	int socket;		/* to the root */
	struct hashmap nr_sets; /* of events, by thread */
	struct idset newcomers;
	size_t forks_left; /* one each time the root is opened */
	int32_t failing;   /* the thread that gives `code` */
	int code;
	struct attachment attachment;
};

/* Every process ends when the test closes its socket. */
__attribute__((noreturn)) static void fork_on_request(int socket)
{
	for (char request; read(socket, &request, 1) == 1;) {
		int32_t child = fork();
		if (child == 0) {
			for (;;)
				pause();
		}
		if (write(socket, &child, sizeof(child)) < 0)
			break;
	}
	kill(-getpid(), SIGKILL);
	_exit(EXIT_FAILURE);
}

static struct trial start_trial(void)
{
	int ends[2];
	require(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
	struct trial trial = { .root = fork(), .socket = ends[0] };
	require(trial.root >= 0);
	if (trial.root == 0) {
		setpgid(0, 0);
		close(ends[0]);
		fork_on_request(ends[1]);
	}
	close(ends[1]);
	idset__add(&trial.target.pids, trial.root);
	return trial;
}

static void trial__exit(struct trial *trial)
{
	close(trial->socket);
	waitpid(trial->root, NULL, 0);
	idset__exit(&trial->target.pids);
	idset__exit(&trial->target.tids);
	idset__exit(&trial->newcomers);
	hashmap__exit(&trial->nr_sets);
	attachment__exit(&trial->attachment);
}

#define AUTO_TRIAL CLEANUP(trial__exit) struct trial

static int32_t add_child(const struct trial *trial)
{
	int32_t child = 0;
	require(write(trial->socket, "", 1) == 1);
	require(read(trial->socket, &child, sizeof(child)) == sizeof(child) && child > 0);
	return child;
}

static uint64_t *sets_of(struct trial *trial, int32_t tid)
{
	return &hashmap__findnew(&trial->nr_sets, tid, 0)->number;
}

static struct error *open_thread(void *ctx, int32_t pid UNUSED, int32_t tid)
{
	struct trial *trial = ctx;
	if (tid == trial->failing)
		return error__system(trial->code, "refused");
	++*sets_of(trial, tid);
	if (tid == trial->root && trial->forks_left) {
		trial->forks_left--;
		int32_t child = add_child(trial);
		idset__add(&trial->newcomers, child);
		*sets_of(trial, child) = 1; /* inherited */
	}
	return NULL;
}

static void close_processes(void *ctx, const struct idset *pids)
{
	struct trial *trial = ctx;
	vec__for_each(pid, pids)
		*sets_of(trial, *pid) = 0;
	vec__for_each(child, &trial->newcomers)
		*sets_of(trial, *child) = 0;
}

static struct error *attach(struct trial *trial)
{
	struct attach_ops ops = { open_thread, close_processes, trial };
	struct error *err = attach__open(&trial->target, &ops, &trial->attachment);
	attach__add_newborn(&trial->target, &trial->attachment);
	return err;
}

static void expect_one_set_each(struct trial *trial, size_t nr_processes)
{
	assert_ok(attach(trial));
	assert_int_equal(trial->attachment.processes.len, nr_processes);
	assert_int_equal(trial->attachment.nr_threads, nr_processes);
	vec__for_each(pid, &trial->attachment.processes)
		assert_int_equal(*sets_of(trial, *pid), 1);
}

TEST(a_task_that_is_named_twice_is_opened_once)
{
	AUTO_TRIAL trial = start_trial();
	idset__add(&trial.target.pids, add_child(&trial));
	idset__add(&trial.target.tids, add_child(&trial));
	expect_one_set_each(&trial, 3);
}

TEST(a_child_that_is_born_meanwhile_has_one_set_of_events)
{
	AUTO_TRIAL trial = start_trial();
	trial.forks_left = 2;
	assert_ok(attach(&trial));
	assert_true(trial.newcomers.len > 0);
	vec__for_each(child, &trial.newcomers) {
		assert_true(idset__contains(&trial.attachment.processes, *child));
		assert_int_equal(*sets_of(&trial, *child), 1);
	}
}

TEST(a_parent_that_never_stops_forking_is_attached_all_the_same)
{
	AUTO_TRIAL trial = start_trial();
	trial.forks_left = SIZE_MAX;
	assert_ok(attach(&trial));
	assert_int_equal(trial.attachment.processes.len, 1 + trial.newcomers.len);
	vec__for_each(pid, &trial.attachment.processes)
		assert_int_equal(*sets_of(&trial, *pid), 1);
}

TEST(a_refused_child_is_listed_and_a_refused_root_is_an_error)
{
	AUTO_TRIAL trial = start_trial();
	add_child(&trial);
	trial.failing = add_child(&trial);
	trial.code = EACCES;
	expect_one_set_each(&trial, 2);
	assert_true(idset__contains(&trial.attachment.refused, trial.failing));
	trial.failing = trial.root;
	assert_fails(attach(&trial), "refused");
}

TEST(a_child_that_has_exited_is_neither_covered_nor_refused)
{
	AUTO_TRIAL trial = start_trial();
	trial.failing = add_child(&trial);
	trial.code = EACCES;
	kill(trial.failing, SIGKILL);
	for (struct thread_usage usage = { 0 }; !usage.exiting;)
		require(usage__read_thread(trial.failing, &usage));
	expect_one_set_each(&trial, 1);
	assert_int_equal(trial.attachment.refused.len, 0);
}

TEST(the_recorder_and_its_children_are_no_descendants)
{
	AUTO_TRIAL trial = start_trial();
	AUTO_IDSET pids = { 0 };
	idset__add(&pids, getppid());
	process_tree__add_descendants(&pids);
	assert_false(idset__contains(&pids, getpid()));
	assert_false(idset__contains(&pids, trial.root));
}

RUN_TESTS(cmocka_unit_test(a_task_that_is_named_twice_is_opened_once),
	  cmocka_unit_test(a_child_that_is_born_meanwhile_has_one_set_of_events),
	  cmocka_unit_test(a_parent_that_never_stops_forking_is_attached_all_the_same),
	  cmocka_unit_test(a_refused_child_is_listed_and_a_refused_root_is_an_error),
	  cmocka_unit_test(a_child_that_has_exited_is_neither_covered_nor_refused),
	  cmocka_unit_test(the_recorder_and_its_children_are_no_descendants))
