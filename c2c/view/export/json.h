/* The report as one JSON document, which docs/report.schema.json describes. */
#pragma once

#include <stdio.h>

#include "c2c/analysis/report.h"

void json_view__print(const struct report *report, FILE *out);
