/* Adds what tracepoints measured, sleeps on locks and migrations, to a report and its findings. */
#pragma once

#include "c2c/analysis/findings/builder.h"

void waits__attach(const struct builder *builder);
