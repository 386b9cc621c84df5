/* One run of the analysis fuzzer, which a test also makes without libFuzzer. */
#pragma once

#include "tests/support/specimen.h"

/*
 * Builds a recording of one of the specimens from the bytes, analyses it and prints a view of it.
 * Aborts on a failure or an impossible figure. Returns whether there was a finding.
 */
bool analysis_trial__run(const struct specimen *specimens, size_t nr_specimens,
			 const uint8_t *bytes, size_t size);
