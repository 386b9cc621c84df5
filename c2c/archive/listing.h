/* Tells a person what an archive holds, and what it lacks. */
#pragma once

#include "common/data/archive/index.h"

void listing__print(const struct archive_index *index, FILE *out);
