// build: cc -O2 -g -static -D_GNU_SOURCE
// launcher COMMAND...: a static daemon, which runs the command as another user, if it can become
// one, once its parent's parent has gone.
#include <signal.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	pid_t recorder = getppid();
	if (argc < 2 || fork())
		return 0;
	while (kill(recorder, 0) == 0)
		usleep(1000);
	if (getuid() == 0 && setuid(65534))
		return 1;
	return execv(argv[1], argv + 1);
}
