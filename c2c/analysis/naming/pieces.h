/* Lays out each contended line byte by byte, with the fields that nobody used among the rest. */
#pragma once

#include "c2c/analysis/naming/attribution.h"
#include "c2c/analysis/naming/namer.h"

void attribution__draw_lines(struct namer *namer, struct attribution *attribution);
