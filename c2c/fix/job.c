#include "c2c/fix/job.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "c2c/source/patch.h"
#include "common/base/clock.h"
#include "common/base/file.h"
#include "common/record/target/workload.h"

enum {
	MAX_KEPT = 16 << 20,
	LAST_LINES = 40,
};

static volatile sig_atomic_t caught_signal;
static volatile sig_atomic_t running_group;
static volatile sig_atomic_t has_timed_out;

static void on_signal(int number)
{
	if (number == SIGALRM)
		has_timed_out = true;
	else
		caught_signal = number;
	if (running_group)
		kill(-running_group, SIGKILL);
}

void interruption__catch(void)
{
	static const int numbers[] = { SIGINT, SIGTERM, SIGHUP, SIGALRM };
	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++) {
		/* As under nohup. */
		if (signal(numbers[i], on_signal) == SIG_IGN && numbers[i] != SIGALRM)
			signal(numbers[i], SIG_IGN);
	}
}

struct error *interruption__check(void)
{
	return caught_signal ? error__new("interrupted; your files are unchanged") : NULL;
}

void interruption__deliver(void)
{
	if (!caught_signal)
		return;
	signal(caught_signal, SIG_DFL);
	raise(caught_signal);
}

void job__exit(struct job *job)
{
	paths__exit(&job->words);
	paths__exit(&job->environment);
	free(job->folder);
}

void job_result__exit(struct job_result *result)
{
	buffer__exit(&result->output);
	buffer__exit(&result->errors);
}

static int open_input(void)
{
	struct stat status;
	bool is_file = fstat(STDIN_FILENO, &status) == 0 && S_ISREG(status.st_mode);
	return open(is_file ? "/proc/self/fd/0" : "/dev/null", O_RDONLY | O_CLOEXEC);
}

bool job__would_lose_input(void)
{
	struct stat status;
	int nr_waiting = 0;
	return fstat(STDIN_FILENO, &status) == 0 && S_ISFIFO(status.st_mode) &&
	       ioctl(STDIN_FILENO, FIONREAD, &nr_waiting) == 0 && nr_waiting;
}

/* The leader of a job's process group. It ends the group when c2c lets go, even by SIGKILL. */
struct group_leader {
	pid_t pid;
	int pipe_fd;
};

static bool group_leader__init(struct group_leader *leader)
{
	int ends[2];
	if (pipe2(ends, O_CLOEXEC) != 0)
		return false;
	*leader = (struct group_leader){ fork(), ends[1] };
	if (leader->pid == 0) {
		dup2(ends[0], STDIN_FILENO);
		closefrom(STDOUT_FILENO);
		if (setpgid(0, 0) == 0 && TEMP_FAILURE_RETRY(read(STDIN_FILENO, ends, 1)) == 0)
			kill(0, SIGKILL);
		_exit(1);
	}
	close(ends[0]);
	return leader->pid > 0 && setpgid(leader->pid, leader->pid) == 0;
}

/* A server that one run leaves behind would otherwise answer the next. */
static void group_leader__exit(struct group_leader *leader)
{
	if (leader->pipe_fd >= 0)
		close(leader->pipe_fd);
	if (leader->pid > 0)
		TEMP_FAILURE_RETRY(waitpid(leader->pid, NULL, 0));
}

/* A prompt would stop the job where nobody sees it. */
static void leave_terminal(void)
{
	AUTO_CLOSE int terminal = open("/dev/tty", O_RDWR | O_CLOEXEC);
	if (terminal >= 0)
		ioctl(terminal, TIOCNOTTY);
}

static void become_job(const struct job *job, pid_t group, int output, int errors)
{
	setpgid(0, group);
	leave_terminal();
	dup2(open_input(), STDIN_FILENO);
	dup2(output, STDOUT_FILENO);
	dup2(errors, STDERR_FILENO);
	vec__for_each(setting, &job->environment)
		putenv(*setting);
	char **words = xcalloc(job->words.len + 1, sizeof(*words));
	memcpy(words, job->words.items, job->words.len * sizeof(*words));
	if (!job->folder || chdir(job->folder) == 0)
		execvp(words[0], words);
}

static struct error *read_tail(int fd, struct buffer *text)
{
	lseek(fd, MAX(lseek(fd, 0, SEEK_END) - MAX_KEPT, 0), SEEK_SET);
	return file__read_all(fd, text);
}

static void await(const struct job *job, pid_t pid, pid_t group, struct job_result *result)
{
	setpgid(pid, group);
	has_timed_out = false;
	running_group = group;
	if (caught_signal)
		kill(-group, SIGKILL);
	alarm(job->limit_ns ? job->limit_ns / NS_PER_SECOND + 1 : 0);
	int status = 0;
	struct rusage usage = { 0 };
	TEMP_FAILURE_RETRY(wait4(pid, &status, 0, &usage));
	running_group = 0;
	alarm(0);
	result->status =
		WIFSIGNALED(status) ? STATUS_SIGNAL_BASE + WTERMSIG(status) : WEXITSTATUS(status);
	result->timed_out = has_timed_out;
	result->cpu_ns = timeval__to_ns(usage.ru_utime) + timeval__to_ns(usage.ru_stime);
}

struct error *job__run(const struct job *job, struct job_result *result)
{
	*result = (struct job_result){ 0 };
	AUTO_FCLOSE FILE *output = tmpfile();
	AUTO_FCLOSE FILE *errors = tmpfile();
	int ends[2];
	CLEANUP(group_leader__exit) struct group_leader leader = { .pipe_fd = -1 };
	if (!output || !errors || !group_leader__init(&leader) || pipe2(ends, O_CLOEXEC) != 0)
		return error__system(errno, "cannot prepare to run %s", job->words.items[0]);
	AUTO_CLOSE int failure = ends[0];
	uint64_t start_ns = clock__now_ns();
	pid_t pid = fork();
	int code = errno;
	if (pid == 0) {
		become_job(job, leader.pid, fileno(output), fileno(errors));
		code = errno;
		_exit(write(ends[1], &code, sizeof(code)) < 0);
	}
	close(ends[1]);
	if (pid > 0)
		await(job, pid, leader.pid, result);
	result->wall_ns = clock__now_ns() - start_ns;
	if (pid < 0 || read(failure, &code, sizeof(code)) > 0)
		return error__system(code, "cannot run %s", job->words.items[0]);
	struct error *err = interruption__check() ?: read_tail(fileno(output), &result->output);
	return err ?: read_tail(fileno(errors), &result->errors);
}

void job_result__print_failure(struct job_result *result)
{
	/* Ninja prints the compiler's messages to its standard output. */
	AUTO_FREE char *all =
		xasprintf("%s%s", buffer__text(&result->output), buffer__text(&result->errors));
	/* A C++ error can run on for pages, and its first lines say the most. */
	const char *error = strstr(all, "error:") ?: strstr(all, "error[");
	const char *start = error ?: all + strlen(all);
	for (int lines = error ? 2 : LAST_LINES; start > all && (start[-1] != '\n' || --lines);)
		start--;
	const char *end = start;
	for (int lines = 0; *end && lines <= LAST_LINES; end++)
		lines += *end == '\n';
	AUTO_FREE char *part = xstrndup(start, end - start);
	AUTO_FREE char *shown = patch__make_showable(part, "\t");
	if (*shown)
		fprintf(stderr, "%s\n", shown);
}
