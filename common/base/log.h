/* Messages on standard error, each starting with "c2c: ". Control characters are replaced. */
#pragma once

#include "common/base/compiler.h"

enum log_level {
	LOG_LEVEL_ERROR,
	LOG_LEVEL_WARNING,
	LOG_LEVEL_NOTE, /* the default */
	LOG_LEVEL_DEBUG,
};

void log__set_level(enum log_level level);
void log__print(enum log_level level, const char *format, ...) PRINTF_LIKE(2, 3);

#define log__warn(...) log__print(LOG_LEVEL_WARNING, __VA_ARGS__)
#define log__note(...) log__print(LOG_LEVEL_NOTE, __VA_ARGS__)
#define log__debug(...) log__print(LOG_LEVEL_DEBUG, __VA_ARGS__)
