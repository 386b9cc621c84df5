/* The names that a JIT compiler writes to /tmp/perf-PID.map. */
#pragma once

#include "common/resolve/binary/dsos.h"

/* Adds the lines that have been written since the last call to `dso->symbols`. */
void jit_map__load(struct dso *dso);
