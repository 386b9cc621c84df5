/* What the sections have in common. */
#pragma once

#include "common/base/buffer.h"

static inline void perf__put_heading(struct buffer *out, const char *indented_title)
{
	static const char rule[] = "=================================================";
	buffer__printf(out, "%s\n%-*s\n%s\n", rule, (int)sizeof(rule) - 1, indented_title, rule);
}

static inline double perf__percent(uint64_t part, uint64_t whole)
{
	return whole ? (double)part / whole * 100 : 0;
}
