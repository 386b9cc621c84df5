#include "common/ui/progress.h"

#include <stdio.h>
#include <unistd.h>

#include "common/base/clock.h"

#define QUIET_NS NS_PER_SECOND
#define REDRAW_NS (100 * NS_PER_MS)
#define ERASE_LINE "\033[K"

struct progress progress__start(const char *label)
{
	return (struct progress){
		.label = label,
		.next_draw_ns = isatty(STDERR_FILENO) ? clock__now_ns() + QUIET_NS : UINT64_MAX,
	};
}

void progress__update(void *ctx, double fraction)
{
	struct progress *progress = ctx;
	uint64_t now_ns = clock__now_ns();
	if (now_ns < progress->next_draw_ns)
		return;
	/* The cursor is left at the start, so that a warning overwrites the line. */
	fprintf(stderr, ERASE_LINE "%s: %.0f%%\r", progress->label, fraction * 100);
	progress->next_draw_ns = now_ns + REDRAW_NS;
	progress->drawn = true;
}

void progress__finish(struct progress *progress)
{
	if (progress->drawn)
		fputs(ERASE_LINE, stderr);
	progress->drawn = false;
}
