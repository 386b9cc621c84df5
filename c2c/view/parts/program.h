/* Names what was recorded without its command line, whose words may be secret. */
#pragma once

#include "c2c/analysis/report.h"

/* "app", or "app and 2 other programs". The caller frees it. */
char *program__describe(const struct report *report);
