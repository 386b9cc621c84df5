/* `c2c mem report --header`: where and how a recording was made. */
#pragma once

#include <stdio.h>

#include "common/event/evlist.h"

/* As comment lines with perf's labels. What the recording lacks is left out. */
void header__print(const struct evlist *evlist, FILE *out);
