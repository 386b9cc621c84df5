/* How to make a runtime write the perf map that names its generated code. */
#pragma once

#include "common/resolve/machine.h"

/*
 * A sentence for a process whose JIT code has no name, with its runtime's own flag if that is
 * known. NULL if the process has a perf map already. The caller leaves out a process whose names
 * the recorder read from its runtime.
 */
const char *jit_hint__for(const struct process *process);
