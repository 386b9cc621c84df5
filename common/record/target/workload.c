#include "common/record/target/workload.h"

#include <errno.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "common/base/clock.h"

/* The gate carries one byte to the child, and back an errno value if the exec fails. */
__attribute__((noreturn)) static void run_child(char **argv, int gate_fd,
						const struct preload *preload, bool spare_stdout)
{
	char go;
	if (TEMP_FAILURE_RETRY(read(gate_fd, &go, 1)) != 1)
		_exit(EXIT_FAILURE);
	if (spare_stdout)
		dup2(STDERR_FILENO, STDOUT_FILENO);
	if (preload)
		preload__enter_child(preload);
	execvp(argv[0], argv);
	int code = errno;
	send(gate_fd, &code, sizeof(code), MSG_NOSIGNAL);
	_exit(STATUS_CANNOT_RUN);
}

struct error *workload__fork(struct workload *workload, char **argv, const struct preload *preload,
			     bool spare_stdout)
{
	int gate[2];
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, gate) != 0)
		return error__system(errno, "cannot start %s", argv[0]);
	pid_t pid = fork();
	if (pid == 0) {
		close(gate[0]);
		run_child(argv, gate[1], preload, spare_stdout);
	}
	int code = errno;
	close(gate[1]);
	if (pid < 0) {
		close(gate[0]);
		return error__system(code, "cannot start %s", argv[0]);
	}
	/* Were it inherited as ignored, the kernel would discard the exit status. */
	signal(SIGCHLD, SIG_DFL);
	*workload = (struct workload){ .argv = argv, .pid = pid, .gate_fd = gate[0], .held = true };
	return NULL;
}

void workload__exit(struct workload *workload)
{
	if (!workload->held)
		return;
	shutdown(workload->gate_fd, SHUT_RDWR);
	close(workload->gate_fd);
	TEMP_FAILURE_RETRY(waitpid(workload->pid, NULL, 0));
	workload->held = false;
	workload->exited = true;
}

static struct error *fail_to_run(struct workload *workload, int code)
{
	workload__exit(workload);
	workload->status = code == ENOENT || code == ENOTDIR ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN;
	const char *name = workload->argv[0];
	struct error *err = error__system(code, "cannot run %s", name);
	if (code == ENOENT && !strchr(name, '/') && access(name, X_OK) == 0)
		return error__advise(err, "write ./%s for the program in this folder", name);
	return err;
}

/* 0, or the errno value that an exec would give. */
static int check_file(const char *path)
{
	struct stat status;
	if (stat(path, &status) != 0 || access(path, X_OK) != 0)
		return errno;
	return S_ISDIR(status.st_mode) ? EISDIR : 0;
}

static int search_path(const char *name, const char *folders)
{
	AUTO_FREE char *copy = xstrdup(folders);
	char *rest = copy;
	int result = ENOENT;
	for (const char *folder; result && (folder = strsep(&rest, ":"));) {
		AUTO_FREE char *path = xasprintf("%s/%s", *folder ? folder : ".", name);
		int code = check_file(path);
		if (!code || (code == EACCES && access(path, F_OK) == 0))
			result = code;
	}
	return result;
}

struct error *workload__check(struct workload *workload)
{
	const char *name = workload->argv[0];
	const char *folders = getenv("PATH");
	int code = 0;
	if (strchr(name, '/'))
		code = check_file(name);
	else if (folders)
		code = search_path(name, folders);
	return code ? fail_to_run(workload, code) : NULL;
}

struct error *workload__release(struct workload *workload)
{
	int code;
	send(workload->gate_fd, "", 1, MSG_NOSIGNAL);
	if (TEMP_FAILURE_RETRY(read(workload->gate_fd, &code, sizeof(code))) == sizeof(code))
		return fail_to_run(workload, code);
	close(workload->gate_fd);
	workload->held = false;
	return NULL;
}

bool workload__is_running(struct workload *workload)
{
	if (!workload->pid || workload->held || workload->exited)
		return false;
	int status = 0;
	struct rusage usage = { 0 };
	if (wait4(workload->pid, &status, WNOHANG, &usage) == 0)
		return true;
	workload->user_ns = timeval__to_ns(usage.ru_utime);
	workload->exited = true;
	workload->fatal_signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
	workload->status = workload->fatal_signal ? STATUS_SIGNAL_BASE + workload->fatal_signal
						  : WEXITSTATUS(status);
	return false;
}

void workload__signal(struct workload *workload, int signal)
{
	if (workload__is_running(workload))
		kill(workload->pid, signal);
}
