/* Go tests a pointer for nil by reading one byte through it, and has no use for that byte. */
#pragma once

#include "common/decode/decoder.h"

/* Whether the instruction at `vaddr`, in a Go program's code, is such a test. */
bool code__is_nil_check(const struct code *code, enum arch arch, uint64_t vaddr);
