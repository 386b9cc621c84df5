/* The flags of the CI gate, and what it prints, for `report`, `run` and `diff`. */
#pragma once

#include <argp.h>

#include "c2c/analysis/gate.h"
#include "common/base/status.h"

/* A child parser whose input is a `struct gate`. */
extern const struct argp gate_options__argp;

/* Like gate__rejects(), and says on standard error why, and how to accept the finding. */
bool gate__announce(const struct gate *gate, const struct finding *finding);

/* The exit status. Says why if a recording is too thin to pass. Only `diff` has a baseline. */
enum status gate__status(const struct gate *gate, bool rejected, const struct report *baseline,
			 const struct report *report);
