/* Contention by call stack, as a gzipped profile that pprof reads. */
#pragma once

#include "c2c/analysis/report.h"

MUST_CHECK struct error *pprof_view__write(const struct report *report, const char *path);
