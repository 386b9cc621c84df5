#include "common/record/engines/timer.h"

#include "common/base/clock.h"
#include "common/decode/regs.h"
#include "common/record/engines/call_chains.h"

enum {
	/* Enough for the locals and return addresses of a few frames, even at -O0. */
	STACK_COPY_BYTES = 1024,
	/* Periods lie up to SKEW_STEPS * SKEW_PPM millionths above the nominal one. */
	SKEW_STEPS = 61,
	SKEW_PPM = 760,
	/* Coprime to SKEW_STEPS; it puts neighbouring CPUs at least 1.37% apart. */
	SKEW_STRIDE = 18,
};

uint64_t timer__period_ns(const struct sampling_options *options)
{
	if (options->period)
		return options->period;
	return NS_PER_SECOND / (options->frequency_hz ?: TIMER_DEFAULT_HZ);
}

struct error *timer__check(const struct sampling_options *options, const struct env *env)
{
	if (env->arch != ARCH_X86_64 && env->arch != ARCH_ARM64)
		return error__new("the timer engine decodes only x86-64 and arm64 code");
	if (options->kernel_only)
		return error__new("the timer engine samples only user code; leave out -k");
	return NULL;
}

struct error *timer__plan(const struct sampling_options *options, const struct env *env,
			  struct planned_event *event)
{
	struct error *err = timer__check(options, env);
	if (err)
		return err;
	uint64_t period_ns = timer__period_ns(options);
	if (period_ns < NS_PER_SECOND / TIMER_MAX_HZ)
		return error__new("the timer engine ticks at most %d times a second; "
				  "lower -F, or raise -c, which counts nanoseconds",
				  TIMER_MAX_HZ);

	event->name = xstrdup(TIMER_CLOCK_NAME);
	event->attr = (struct perf_event_attr){
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(event->attr),
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.sample_period = period_ns,
		.sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID |
			       PERF_SAMPLE_TIME | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD |
			       PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
		.exclude_kernel = 1,
		.exclude_hv = 1,
		.wakeup_events = 1, /* for the CPU's prober */
		.sample_regs_user = regs__perf_mask(env->arch),
		.sample_stack_user = STACK_COPY_BYTES,
	};
	call_chains__request(options, env->arch, &event->attr);
	return NULL;
}

bool timer__is_clock(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_SOFTWARE && attr->config == PERF_COUNT_SW_CPU_CLOCK &&
	       (attr->sample_type & PERF_SAMPLE_REGS_USER);
}

uint64_t timer__period_on_cpu(uint64_t period_ns, int32_t cpu)
{
	uint64_t step = (uint64_t)cpu * SKEW_STRIDE % SKEW_STEPS;
	return period_ns + period_ns * step * SKEW_PPM / 1000000;
}
