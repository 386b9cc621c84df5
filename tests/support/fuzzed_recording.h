/* Turns any bytes into a valid recording of a specimen, which most often has findings. */
#pragma once

#include "common/base/cursor.h"
#include "tests/support/specimen.h"

/* Uses up `input`. */
struct recording *fuzzed_recording__new(const struct specimen *specimen, struct cursor *input);
