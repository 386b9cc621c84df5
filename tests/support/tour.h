/* Presses the browser's keys without a terminal. */
#pragma once

#include <stdio.h>

#include "c2c/analysis/report.h"

/* Prints every screen that the first `nr_entries` of each list lead to. */
void tour__browse(const struct report *report, size_t width, size_t nr_entries, FILE *out);
