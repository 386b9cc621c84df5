/* The report as text: the answer first, in at most 100 columns. */
#pragma once

#include <stdio.h>

#include "c2c/analysis/report.h"

void text_view__print(const struct report *report, FILE *out);

/* Only the header and the table of findings, or why there are none. */
void text_view__print_summary(const struct report *report, FILE *out);
