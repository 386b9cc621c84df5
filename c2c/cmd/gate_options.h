/* The flags of the CI gate, and what it prints, for `report`, `run` and `diff`. */
#pragma once

#include <argp.h>

#include "c2c/analysis/gate.h"
#include "common/base/status.h"

/* A child parser whose input is a `struct gate`. */
extern const struct argp gate_options__argp;

/* Like gate__keep_rejected(), and says on standard error why each fails and how to accept it. */
bool gate__announce(const struct gate *gate, struct finding_list *findings);

/* Of accepted findings that match nothing. Only `diff` has a baseline. */
void gate__warn_of_unused(const struct gate *gate, const struct report *baseline,
			  const struct report *report);

/* Both of those, for all of a report's findings. Returns whether any was rejected. */
bool gate__announce_report(const struct gate *gate, const struct report *report);

/* The exit status. Says why if a recording is too thin to pass. Only `diff` has a baseline. */
enum status gate__status(const struct gate *gate, bool rejected, const struct report *baseline,
			 const struct report *report);
