/* The flags of the CI gate, and what it prints, for `report`, `run` and `diff`. */
#pragma once

#include <argp.h>

#include "c2c/analysis/gate.h"
#include "common/base/status.h"

/* A child parser whose input is a `struct gate`. */
extern const struct argp gate_options__argp;

/* Like gate__rejects(), and says on standard error why, and how to accept the finding. */
bool gate__announce(const struct gate *gate, const struct finding *finding);

/* The exit status, given whether a finding was rejected and whether the evidence is thin. */
enum status gate__status(const struct gate *gate, bool rejected, bool thin);
