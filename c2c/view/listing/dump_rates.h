/* Clock frequency and utilisation, from samples that carry a group of counters. */
#pragma once

#include "common/event/evlist.h"
#include "common/event/sample.h"

/* Since the previous sample of the same counters. Each is NAN if the recording cannot tell. */
struct rates {
	double frequency_mhz;
	double cpu_percent;	  /* the time not halted */
	double core_busy_percent; /* the actual clock against the nominal one */
};

/* `previous` holds the counters' last values between calls, and starts empty. */
struct rates rates__measure(struct hashmap *previous, const struct event *event,
			    const struct sample *sample);
