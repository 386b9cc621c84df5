#include "common/data/write_signal.h"

#include <stddef.h>

#include "common/base/compiler.h"

/* Unlike SIG_IGN, a handler does not outlive an exec. */
static void do_nothing(int signal UNUSED)
{
}

void write_signal__disarm(int signal)
{
	struct sigaction action;
	if (sigaction(signal, NULL, &action) == 0 && action.sa_handler == SIG_DFL)
		sigaction(signal, &(struct sigaction){ .sa_handler = do_nothing }, NULL);
}
