/* The result of `c2c fix`, as text that `git apply` and `patch` take as it is, or as JSON. */
#pragma once

#include "c2c/fix/result.h"

void fix_view__print_text(const struct fix_result *result, const struct fix_options *options,
			  FILE *out);
void fix_view__print_json(const struct fix_result *result, FILE *out);
