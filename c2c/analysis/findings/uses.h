/* Sums a line's accesses by thread, instruction and bytes. */
#pragma once

#include "c2c/analysis/findings/builder.h"

void uses__gather(const struct builder *builder, struct contended_line *line);
