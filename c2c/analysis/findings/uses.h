/* Sums a line's accesses by thread, instruction and bytes. */
#pragma once

#include "c2c/analysis/findings/builder.h"
#include "c2c/analysis/judge/judge.h"

void uses__gather(const struct builder *builder, const struct judged_line *judged,
		  struct contended_line *line);
