#include "c2c/view/tui/terminal.h"

#include <curses.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <termios.h>

#include "common/base/buffer.h"

enum {
	ESCAPE_DELAY_MS = 50,
	NR_STANDARD_STREAMS = 3,
};

static const int fatal_signals[] = { SIGHUP,  SIGINT,  SIGQUIT, SIGILL,	 SIGABRT, SIGBUS,
				     SIGFPE,  SIGSEGV, SIGPIPE, SIGALRM, SIGTERM, SIGTRAP,
				     SIGUSR1, SIGUSR2, SIGXCPU, SIGXFSZ };

/* Global, because the signal handler needs it. */
static struct {
	SCREEN *screen;
	pid_t owner; /* a child that has not yet called exec must leave the terminal alone */
	FILE *keys;
	FILE *display;
	int display_fd;
	struct termios modes;
	struct buffer farewell; /* the control sequences that undo curses' */
	FILE *held;
	int held_fd;
	off_t nr_released;		       /* bytes of it that were printed */
	int real_streams[NR_STANDARD_STREAMS]; /* -1 for one that was left in place */
	struct sigaction old_actions[NSIG];
} terminal;

static FILE *open_copy(int fd, const char *mode)
{
	return fdopen(fcntl(fd, F_DUPFD_CLOEXEC, NR_STANDARD_STREAMS), mode);
}

/* A launched command would otherwise read our keys and print over the screen. */
static void hold_streams(void)
{
	AUTO_CLOSE int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
	fflush(stdout);
	terminal.held = tmpfile();
	terminal.held_fd = terminal.held ? fileno(terminal.held) : -1;
	fcntl(terminal.held_fd, F_SETFD, FD_CLOEXEC);
	for (int fd = 0; fd < NR_STANDARD_STREAMS; fd++) {
		int stand_in = fd == STDIN_FILENO ? nothing : terminal.held_fd;
		terminal.real_streams[fd] = -1;
		if (stand_in >= 0 && isatty(fd)) {
			terminal.real_streams[fd] = fcntl(fd, F_DUPFD_CLOEXEC, NR_STANDARD_STREAMS);
			dup2(stand_in, fd);
		}
	}
}

/* This and the next are safe in a signal handler. */
static bool send_to_display(const void *bytes, size_t size)
{
	return write(terminal.display_fd, bytes, size) == (ssize_t)size;
}

static void release_streams(void)
{
	for (int fd = 0; fd < NR_STANDARD_STREAMS; fd++) {
		if (terminal.real_streams[fd] >= 0) {
			dup2(terminal.real_streams[fd], fd);
			close(terminal.real_streams[fd]);
			terminal.real_streams[fd] = -1;
		}
	}
	char chunk[BUFSIZ];
	ssize_t size;
	while ((size = pread(terminal.held_fd, chunk, sizeof(chunk), terminal.nr_released)) > 0 &&
	       send_to_display(chunk, size))
		terminal.nr_released += size;
}

/* endwin() is not safe here. The signal then takes the course that it would have taken. */
static void on_fatal_signal(int number)
{
	if (getpid() == terminal.owner) {
		send_to_display(terminal.farewell.bytes, terminal.farewell.len);
		tcsetattr(terminal.display_fd, TCSANOW, &terminal.modes);
		release_streams();
	}
	sigaction(number, &terminal.old_actions[number], NULL);
	raise(number);
}

static void catch_fatal_signals(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(fatal_signals); i++) {
		int number = fatal_signals[i];
		sigaction(number, NULL, &terminal.old_actions[number]);
		if (terminal.old_actions[number].sa_handler != SIG_IGN)
			sigaction(number, &(struct sigaction){ .sa_handler = on_fatal_signal },
				  NULL);
	}
}

static void prepare_farewell(void)
{
	static const char *const capabilities[] = { "sgr0", "cnorm", "rmkx", "rmcup" };
	for (size_t i = 0; i < ARRAY_SIZE(capabilities); i++) {
		const char *sequence = tigetstr(capabilities[i]);
		/* "$<" starts a delay, which is meant for tputs() and not for the terminal. */
		if (sequence)
			buffer__put(&terminal.farewell, sequence, strcspn(sequence, "$"));
	}
}

static struct error *start_curses(void)
{
	terminal.keys =
		isatty(STDIN_FILENO) ? open_copy(STDIN_FILENO, "r") : fopen("/dev/tty", "re");
	if (!terminal.keys)
		return error__system(errno, "cannot read keys from the terminal");
	terminal.display = open_copy(STDOUT_FILENO, "w");
	terminal.display_fd = terminal.display ? fileno(terminal.display) : -1;
	if (tcgetattr(terminal.display_fd, &terminal.modes) != 0)
		return error__system(errno, "standard output is not a terminal");

	terminal.screen = newterm(NULL, terminal.display, terminal.keys);
	if (!terminal.screen || !tigetstr("cup"))
		return error__new("cannot draw on a terminal of type '%s'", getenv("TERM") ?: "");
	cbreak();
	noecho();
	keypad(stdscr, true);
	set_escdelay(ESCAPE_DELAY_MS);
	curs_set(0);
	prepare_farewell();
	return NULL;
}

struct error *terminal__open(void)
{
	terminal.owner = getpid();
	terminal.held_fd = -1;
	memset(terminal.real_streams, -1, sizeof(terminal.real_streams));
	/* First, because curses would take those that still have their default action. */
	catch_fatal_signals();
	struct error *err = start_curses();
	if (err) {
		terminal__close();
		return error__advise(err, "try --stdio");
	}
	hold_streams();
	atexit(terminal__close);
	return NULL;
}

void terminal__leave(void)
{
	if (terminal.screen) {
		endwin();
		delscreen(TAKE(terminal.screen));
	}
	terminal.farewell.len = 0;
	fflush(stdout);
	release_streams();
}

void terminal__close(void)
{
	if (getpid() != terminal.owner)
		return;
	terminal__leave();
	for (size_t i = 0; i < ARRAY_SIZE(fatal_signals); i++)
		sigaction(fatal_signals[i], &terminal.old_actions[fatal_signals[i]], NULL);
	cleanup__fclose(&terminal.held);
	cleanup__fclose(&terminal.keys);
	cleanup__fclose(&terminal.display);
	buffer__exit(&terminal.farewell);
	memset(&terminal, 0, sizeof(terminal));
}
