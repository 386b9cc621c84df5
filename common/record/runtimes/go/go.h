/* The runtime of a Go program: its goroutines, and the slots of its heap. */
#pragma once

#include "common/record/runtimes/runtime.h"

extern const struct runtime_ops go_ops;
