/* The timer engine's kernel event: a cpu-clock that samples the user registers and stack. */
#pragma once

#include "common/record/engines/plan.h"

#define TIMER_CLOCK_NAME "cpu-clock:u"

enum {
	TIMER_SLOW_HZ = 200,
	TIMER_DEFAULT_HZ = 1000,
	TIMER_BRIEF_HZ = 10000,
	TIMER_MAX_HZ = 100000, /* the kernel never fires a software clock faster */
};

/* Fails for code that it cannot sample: the kernel's, or that of an architecture without a decoder.
 */
MUST_CHECK struct error *timer__check(const struct sampling_options *options,
				      const struct env *env);

/*
 * Fills in the event, which the caller has zeroed, without opening it. Its sample_period is the
 * length of a tick in nanoseconds.
 */
MUST_CHECK struct error *timer__plan(const struct sampling_options *options, const struct env *env,
				     struct planned_event *event);

/* The length of a tick that the options ask for. */
uint64_t timer__period_ns(const struct sampling_options *options);

/* Whether the samples of this event are ticks, from which accesses are to be inferred. */
bool timer__is_clock(const struct perf_event_attr *attr);

/*
 * The period for one CPU. Each differs a little from its neighbours', so that the offset between
 * two CPUs' ticks sweeps through every value.
 */
uint64_t timer__period_on_cpu(uint64_t period_ns, int32_t cpu);
