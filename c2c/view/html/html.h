/* The report as one page that needs no other file and no network. */
#pragma once

#include "c2c/analysis/report.h"

MUST_CHECK struct error *html_view__write(const struct report *report, const char *path);
