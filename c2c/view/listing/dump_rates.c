#include "c2c/view/listing/dump_rates.h"

#include <math.h>

#include "common/base/text.h"

/* The first three are also the configs of the `msr` PMU's events. */
enum counter {
	COUNTER_TSC,
	COUNTER_APERF,
	COUNTER_MPERF,
	COUNTER_CYCLES,
	COUNTER_REF_CYCLES,
	COUNTER_OTHER,
};

static enum counter classify(const struct event *event)
{
	const struct perf_event_attr *attr = &event->attr;
	/* On a hybrid CPU the upper half of a generic event's config selects the PMU. */
	if (attr->type == PERF_TYPE_HARDWARE && (uint32_t)attr->config == PERF_COUNT_HW_CPU_CYCLES)
		return COUNTER_CYCLES;
	if (attr->type == PERF_TYPE_HARDWARE &&
	    (uint32_t)attr->config == PERF_COUNT_HW_REF_CPU_CYCLES)
		return COUNTER_REF_CYCLES;
	const char *pmu = env__find_pmu_name(&event->evlist->env, attr->type);
	if (pmu && text__equals(pmu, "msr") && attr->config <= COUNTER_MPERF)
		return (enum counter)attr->config;
	return COUNTER_OTHER;
}

/* As in "Intel(R) Xeon(R) CPU E5-2699 v3 @ 2.30GHz". */
static double nominal_mhz(const struct env *env)
{
	const char *at = env->cpu_description ? strrchr(env->cpu_description, '@') : NULL;
	if (!at)
		return NAN;
	char *unit;
	double number = strtod(at + 1, &unit);
	return text__starts_with(unit, "GHz") ? number * 1000 : NAN;
}

static double ratio(double part, double whole)
{
	return whole > 0 ? part / whole : NAN;
}

static double first_known(double preferred, double other)
{
	return isnan(preferred) ? other : preferred;
}

struct rates rates__measure(struct hashmap *previous, const struct event *event,
			    const struct sample *sample)
{
	double counts[COUNTER_OTHER + 1] = { NAN, NAN, NAN, NAN, NAN };
	for (size_t i = 0; i < sample->nr_counters; i++) {
		const struct counter_value *counter = &sample->counters[i];
		const struct event *member = evlist__find_by_id(event->evlist, counter->id);
		if (!member)
			continue;
		/* Threads that inherit a counter share its ID, but each counts for itself. */
		int32_t tid = event->attr.inherit ? sample->tid : 0;
		union hash_value *last = hashmap__findnew(previous, counter->id, tid);
		if (counter->value >= last->number)
			counts[classify(member)] = counter->value - last->number;
		last->number = counter->value;
	}

	double boost = ratio(counts[COUNTER_APERF], counts[COUNTER_MPERF]);
	double speed = ratio(counts[COUNTER_CYCLES], counts[COUNTER_REF_CYCLES]);
	double unhalted = first_known(counts[COUNTER_REF_CYCLES], counts[COUNTER_MPERF]);
	return (struct rates){
		.frequency_mhz = nominal_mhz(&event->evlist->env) * first_known(speed, boost),
		.cpu_percent = 100 * ratio(unhalted, counts[COUNTER_TSC]),
		.core_busy_percent = 100 * boost,
	};
}
