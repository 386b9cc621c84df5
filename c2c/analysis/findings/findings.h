/* Turns contended lines into a report's ranked, named findings. */
#pragma once

#include "c2c/analysis/findings/builder.h"
#include "c2c/analysis/judge/judge.h"

void findings__build(const struct builder *builder, const struct judged_lines *judged);
