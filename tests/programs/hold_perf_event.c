// build: cc -O2 -g
/* Leaves a process behind that holds one idle perf event open. */
#include <err.h>
#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(void)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.disabled = 1,
	};
	if (syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0UL) < 0)
		err(1, "perf_event_open");
	if (daemon(0, 0))
		err(1, "daemon");
	pause();
}
