/* The differences between two reports, as text or as JSON. */
#pragma once

#include <stdio.h>

#include "c2c/analysis/diff.h"

void diff_view__print_text(const struct diff *diff, FILE *out);
void diff_view__print_json(const struct diff *diff, FILE *out);
