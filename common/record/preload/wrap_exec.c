/*
 * Takes the library out of LD_PRELOAD for a program whose loader could not load it and would print
 * an error, as after a change of root or for a foreign program; and where it would be of no use, as
 * after the recorder has gone. This may run after vfork(), so the edited environment is on the
 * stack.
 */
#include <errno.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>

#include "common/record/preload/link.h"
#include "common/record/preload/next.h"
#include "common/record/preload/process.h"
#include "common/record/preload/program.h"

#define PRELOAD_PREFIX "LD_PRELOAD="

struct launch;
typedef int launch_function(const struct launch *launch, char *const *envp);

/* The arguments of any of the calls; each uses some. */
struct launch {
	launch_function *run;
	const char *path;
	bool searches_path;
	char *const *argv;
	int fd;
	pid_t *pid;
	const posix_spawn_file_actions_t *actions;
	const posix_spawnattr_t *attributes;
};

static size_t count_entries(char *const *list)
{
	size_t count = 0;
	while (list[count])
		count++;
	return count;
}

/* The position of an LD_PRELOAD that names the library, or -1. */
static ssize_t find_preload(char *const *envp)
{
	for (ssize_t i = 0; envp && envp[i]; i++) {
		if (strncmp(envp[i], PRELOAD_PREFIX, strlen(PRELOAD_PREFIX)) == 0 &&
		    strstr(envp[i], next__own_path()))
			return i;
	}
	return -1;
}

/* `to` may be `entry` itself. */
static void copy_without_library(char *to, const char *entry)
{
	const char *start = strstr(entry, next__own_path());
	const char *rest = start + strlen(next__own_path());
	rest += *rest == ':';
	memmove(to, entry, start - entry);
	memmove(to + (start - entry), rest, strlen(rest) + 1);
}

/* Like a new program, access() goes by the real user and its capabilities. */
static bool can_pass_library_on(void)
{
	return !process.is_confined && access(next__own_path(), R_OK) == 0 &&
	       (process.has_withdrawn || link__is_up(&process.settings));
}

static enum program_kind kind_of(const struct launch *launch)
{
	if (!can_pass_library_on())
		return PROGRAM_FOREIGN;
	if (!launch->path)
		return PROGRAM_ORDINARY;
	return launch->searches_path ? program__kind_of_command(launch->path)
				     : program__kind_at(launch->path);
}

static int run_without_library(const struct launch *launch, char *const *envp, ssize_t position)
{
	char entry[strlen(envp[position]) + 1];
	char *edited[count_entries(envp) + 1];
	copy_without_library(entry, envp[position]);
	memcpy(edited, envp, sizeof(edited));
	edited[position] = entry;
	return launch->run(launch, edited);
}

static int run_launch(const struct launch *launch, char *const *envp)
{
	ssize_t position = find_preload(envp);
	int saved_errno = errno;
	enum program_kind kind = position < 0 ? PROGRAM_STATIC : kind_of(launch);
	errno = saved_errno;
	if (kind != PROGRAM_ORDINARY)
		process__note_trouble(kind == PROGRAM_STATIC_GO ? TROUBLE_GO_LEFT_OUT
								: TROUBLE_PROGRAM_LEFT_OUT);
	/* A static program passes the library on to the programs that it runs. */
	return kind == PROGRAM_FOREIGN ? run_without_library(launch, envp, position)
				       : launch->run(launch, envp);
}

static int run_exec(const struct launch *launch, char *const *envp)
{
	return (launch->searches_path ? NEXT(execvpe) : NEXT(execve))(launch->path, launch->argv,
								      envp);
}

static int run_fexecve(const struct launch *launch, char *const *envp)
{
	return NEXT(fexecve)(launch->fd, launch->argv, envp);
}

static int run_spawn(const struct launch *launch, char *const *envp)
{
	return (launch->searches_path ? NEXT(posix_spawnp) : NEXT(posix_spawn))(
		launch->pid, launch->path, launch->actions, launch->attributes, launch->argv, envp);
}

static int exec_vector(const char *path, bool searches_path, char *const *argv, char *const *envp)
{
	struct launch launch = {
		.run = run_exec, .path = path, .searches_path = searches_path, .argv = argv
	};
	return run_launch(&launch, envp);
}

static int exec_list(const char *path, bool searches_path, bool has_envp, const char *first,
		     va_list args)
{
	va_list counting;
	va_copy(counting, args);
	size_t count = 1;
	for (const char *word = first; word; word = va_arg(counting, const char *))
		count++;
	va_end(counting);

	char *argv[count];
	argv[0] = (char *)first;
	for (size_t i = 1; i < count; i++)
		argv[i] = va_arg(args, char *);
	return exec_vector(path, searches_path, argv, has_envp ? va_arg(args, char **) : environ);
}

#define DEFINE_EXEC_LIST(name, searches_path, has_envp)                             \
	EXPORTED int name(const char *path, const char *first, ...)                 \
	{                                                                           \
		va_list args;                                                       \
		va_start(args, first);                                              \
		int result = exec_list(path, searches_path, has_envp, first, args); \
		va_end(args);                                                       \
		return result;                                                      \
	}

DEFINE_EXEC_LIST(execl, false, false)
DEFINE_EXEC_LIST(execle, false, true)
DEFINE_EXEC_LIST(execlp, true, false)

EXPORTED int execve(const char *path, char *const argv[], char *const envp[])
{
	return exec_vector(path, false, argv, envp);
}

EXPORTED int execv(const char *path, char *const argv[])
{
	return exec_vector(path, false, argv, environ);
}

EXPORTED int execvpe(const char *name, char *const argv[], char *const envp[])
{
	return exec_vector(name, true, argv, envp);
}

EXPORTED int execvp(const char *name, char *const argv[])
{
	return exec_vector(name, true, argv, environ);
}

EXPORTED int fexecve(int fd, char *const argv[], char *const envp[])
{
	return run_launch(&(struct launch){ .run = run_fexecve, .fd = fd, .argv = argv }, envp);
}

#define DEFINE_SPAWN(name, searches)                                                               \
	EXPORTED int name(pid_t *pid, const char *path, const posix_spawn_file_actions_t *actions, \
			  const posix_spawnattr_t *attributes, char *const argv[],                 \
			  char *const envp[])                                                      \
	{                                                                                          \
		struct launch launch = { .run = run_spawn,                                         \
					 .path = path,                                             \
					 .searches_path = searches,                                \
					 .argv = argv,                                             \
					 .pid = pid,                                               \
					 .actions = actions,                                       \
					 .attributes = attributes };                               \
		return run_launch(&launch, envp);                                                  \
	}

/* NOLINTBEGIN(readability-non-const-parameter): POSIX fixes the signatures. */
DEFINE_SPAWN(posix_spawn, false)
DEFINE_SPAWN(posix_spawnp, true)
/* NOLINTEND(readability-non-const-parameter) */

/* system() and popen() pass on the process's own environment, so that one is edited, for good. */
static void prepare_shell(void)
{
	ssize_t position = find_preload(environ);
	if (position >= 0 && !can_pass_library_on())
		copy_without_library(environ[position], environ[position]);
}

EXPORTED int system(const char *command)
{
	prepare_shell();
	return NEXT(system)(command);
}

EXPORTED FILE *popen(const char *command, const char *mode)
{
	prepare_shell();
	return NEXT(popen)(command, mode);
}
