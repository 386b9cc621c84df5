/* How much of a run its recording could not see. Each figure is a share of the run. */
#pragma once

#include "c2c/analysis/findings/builder.h"

struct coverage {
	double confined; /* to one CPU, in processes that never had a rival on another */
	double starved;	 /* of CPUs, so that threads took turns which would have run at once */
	double unsampled;
	double samples_lost;
	double in_32_bit;	 /* code, which gives no addresses */
	struct blind_spots lost; /* addresses */
	double mostly_lost;	 /* in phases in which most addresses were */
};

struct coverage coverage__measure(const struct builder *builder);
