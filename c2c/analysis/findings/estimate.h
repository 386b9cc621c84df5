/* What a fix is worth, from the windows in which the recorder held the program to one CPU. */
#pragma once

#include "c2c/analysis/findings/builder.h"

/* The ticks that fell in such windows. */
uint64_t estimate__serial_ticks(const struct collector *collector, const struct activity *activity);

struct estimate estimate__speedup(const struct builder *builder, const struct finding *finding);
