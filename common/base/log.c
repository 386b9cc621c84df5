#include "common/base/log.h"

#include <stdarg.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/text.h"

static enum log_level shown_level = LOG_LEVEL_NOTE;

void log__set_level(enum log_level level)
{
	shown_level = level;
}

void log__print(enum log_level level, const char *format, ...)
{
	if (level > shown_level)
		return;
	va_list args;
	va_start(args, format);
	AUTO_FREE char *message = xvasprintf(format, args);
	va_end(args);

	text__sanitize(message);
	fprintf(stderr, "c2c: %s%s\n", level == LOG_LEVEL_WARNING ? "warning: " : "", message);
}
