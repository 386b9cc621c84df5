#include "common/record/kernel/own_cpus.h"

#include <sched.h>

#include "common/env/env.h"

enum {
	NR_SETS = ENV_MAX_CPUS / CPU_SETSIZE
};

struct idset own_cpus__read(void)
{
	struct idset cpus = { 0 };
	cpu_set_t mask[NR_SETS] = { 0 };
	sched_getaffinity(0, sizeof(mask), mask);
	for (int32_t cpu = 0; cpu < ENV_MAX_CPUS; cpu++)
		if (CPU_ISSET_S(cpu, sizeof(mask), mask))
			idset__add(&cpus, cpu);
	return cpus;
}

bool own_cpus__set(const struct idset *cpus)
{
	cpu_set_t mask[NR_SETS] = { 0 };
	vec__for_each(cpu, cpus)
		CPU_SET_S(*cpu, sizeof(mask), mask);
	return sched_setaffinity(0, sizeof(mask), mask) == 0;
}

bool own_cpus__pin(int32_t cpu)
{
	return own_cpus__set(&(struct idset){ .items = &cpu, .len = 1 });
}
