/* Names what was recorded without its command line, whose words may be secret. */
#pragma once

#include "c2c/analysis/report.h"

/* "app", or "app and 2 other programs". Needs the report's threads. */
const char *program__describe(const struct report *report, struct arena *arena);
