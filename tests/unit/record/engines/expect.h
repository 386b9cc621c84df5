/* What the tests of the engines share. */
#pragma once

#include <errno.h>

#include "common/record/kernel/own_cpus.h"
#include "tests/support/fake_host.h"
#include "tests/support/unit.h"

#define INTEL_CPUINFO "vendor_id\t: GenuineIntel\ncpu family\t: 6\nmodel\t\t: 85\nstepping\t: 4"
#define INTEL_FORMATS "format/event config:0-7;format/umask config:8-15;format/ldlat config1:0-15"
#define SKYLAKE_PMU                                                                \
	"type 4;caps/max_precise 3;events/mem-loads event=0xcd,umask=0x1,ldlat=3;" \
	"events/mem-stores event=0xd0,umask=0x82;" INTEL_FORMATS

#define BASIC_FIELDS                                                                    \
	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | \
	 PERF_SAMPLE_ADDR | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD | PERF_SAMPLE_DATA_SRC)
#define USER_FIELDS (BASIC_FIELDS | PERF_SAMPLE_WEIGHT_STRUCT)
#define ALL_FIELDS (USER_FIELDS | PERF_SAMPLE_PHYS_ADDR)
#define L3_HIT_LOAD (PERF_MEM_S(OP, LOAD) | PERF_MEM_S(LVL, L3) | PERF_MEM_S(LVL, HIT))
#define AT_4000_HZ .freq = 1, .sample_freq = 4000
#define USER_ONLY .exclude_kernel = 1, .exclude_hv = 1

/* Checks a planned event's name, and every bit of its attr. */
#define expect_event(host, at, expected_name, ...)                                   \
	do {                                                                         \
		require((at) < (host)->plan.events.len);                             \
		const struct planned_event *event_ = &(host)->plan.events.items[at]; \
		static const struct perf_event_attr attr_ = { .size = sizeof(attr_), \
							      __VA_ARGS__ };         \
		assert_string_equal(event_->name, expected_name);                    \
		assert_memory_equal(&event_->attr, &attr_, sizeof(attr_));           \
	} while (0)

static inline void expect_plan(struct fake_host *host, const char *engine, size_t nr_events)
{
	assert_ok(fake_host__plan(host));
	assert_string_equal(host->plan.engine, engine);
	assert_int_equal(host->plan.events.len, nr_events);
}

/* The trial's rivals are real threads, even on a made-up machine. */
static inline void skip_without_two_cpus(void)
{
	struct idset cpus = own_cpus__read();
	size_t nr_cpus = cpus.len;
	idset__exit(&cpus);
	if (nr_cpus < 2)
		skip();
}

/* As expect_plan(), for a recorder that may use only one CPU. */
static inline void expect_plan_on_one_cpu(struct fake_host *host, const char *engine,
					  size_t nr_events)
{
	AUTO_IDSET cpus = own_cpus__read();
	require(own_cpus__pin(cpus.items[0]));
	expect_plan(host, engine, nr_events);
	require(own_cpus__set(&cpus));
}

static inline void expect_cpus(const struct fake_host *host, size_t at, const char *expected)
{
	const struct idset *cpus = &host->plan.events.items[at].cpus;
	AUTO_FREE char *list = idset__format(cpus->items, cpus->len);
	assert_string_equal(list, expected);
}

static inline struct fake_host *new_intel(const char *pmu)
{
	struct fake_host *host = fake_host__new("x86_64", INTEL_CPUINFO);
	if (pmu)
		fake_host__add_pmu(host, "cpu", pmu);
	return host;
}
