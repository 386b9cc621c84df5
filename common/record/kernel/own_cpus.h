/* The CPUs on which the calling thread may run. */
#pragma once

#include "common/base/idset.h"

/* Empty if the kernel does not say. */
struct idset own_cpus__read(void);

/* These fail if every CPU given is offline or outside the cpuset. */
bool own_cpus__set(const struct idset *cpus);
bool own_cpus__pin(int32_t cpu);
