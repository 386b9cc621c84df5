/* Arm's statistical profiling extension, which writes packets to an AUX area; see aux.h. */
#include "common/base/buffer.h"
#include "common/base/file.h"
#include "common/base/log.h"
#include "common/data/spe/source.h"
#include "common/record/engines/engine.h"

enum {
	/* The period counts operations, and has no frequency mode. */
	DEFAULT_PERIOD = 32768,
	PERIOD_UNIT = 256,
	NOMINAL_OPERATIONS_PER_SECOND = 1 << 30,
};

/* Packets rarely name their thread, so the reader follows the context switches. */
static struct error *add_switches(struct planner *planner)
{
	vec__for_each(event, &planner->plan->events)
		if (event->attr.context_switch)
			return NULL;
	AUTO_DRAFT draft = { .event.name = xstrdup("dummy:u") };
	draft.event.attr = (struct perf_event_attr){
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(draft.event.attr),
		.config = PERF_COUNT_SW_DUMMY,
		.sample_period = 1,
		.sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
			       PERF_SAMPLE_CPU,
		.exclude_kernel = 1,
		.exclude_hv = 1,
		.context_switch = 1,
	};
	return planner__admit(planner, &draft);
}

static void set_period(const struct pmu *pmu, struct perf_event_attr *attr)
{
	uint64_t period = attr->sample_period;
	if (attr->freq)
		period = NOMINAL_OPERATIONS_PER_SECOND / attr->sample_freq;
	uint64_t shortest = pmu__capability(pmu, "min_interval", PERIOD_UNIT);
	attr->freq = 0;
	attr->sample_period = MAX(ROUND_DOWN(period, PERIOD_UNIT), shortest);
}

static struct error *add_event(struct planner *planner, const struct event_spec *spec)
{
	struct sampling_options *options = &planner->options;
	if (options->call_chains)
		log__warn("SPE records no call chains");
	options->call_chains = false;
	if (!options->frequency_hz && !options->period)
		options->period = DEFAULT_PERIOD;

	AUTO_DRAFT draft = { 0 };
	struct error *err = planner__draft(planner, spec, &draft);
	if (err)
		return err;
	struct perf_event_attr *attr = &draft.event.attr;
	set_period(spec->pmu, attr);
	attr->sample_type ^= PERF_SAMPLE_WEIGHT_STRUCT | PERF_SAMPLE_WEIGHT;
	draft.event.uses_aux = true;
	/* Without times, packets could be matched to neither threads nor mappings. */
	err = pmu__apply(spec->pmu, "ts_enable", attr);
	if (!err)
		err = planner__admit(planner, &draft);
	return err ? err : add_switches(planner);
}

static struct error *add_defaults(struct planner *planner, const struct pmu *pmu)
{
	AUTO_BUFFER terms = { 0 };
	buffer__printf(&terms, "ts_enable=1");
	/* Linux 6.1 wants the capability for this, whatever the paranoid level. */
	if (planner->privileges.perfmon)
		buffer__printf(&terms, ",pa_enable=1");
	if (planner__wants_loads(planner))
		buffer__printf(&terms, ",load_filter=1");
	if (planner__wants_stores(planner))
		buffer__printf(&terms, ",store_filter=1");
	/* Or else a short loop whose length divides the period is always sampled at one place. */
	if (pmu__has(pmu, "format/jitter"))
		buffer__printf(&terms, ",jitter=1");
	/* No threshold by default: it would drop the quick stores that show who writes a line. */
	if (planner->options.load_latency > 0)
		buffer__printf(&terms, ",min_latency=%d", planner->options.load_latency);
	return add_event(planner, &(struct event_spec){ pmu, buffer__text(&terms), "" });
}

/* Older kernels do not say which events the CPU has. The mask may not fit a signed number. */
static bool reports_snoops(const struct pmu *pmu)
{
	AUTO_FREE char *events = file__read_text("%s/caps/event_filter", pmu->folder);
	return events && strtoull(events, NULL, 16) & SPE_SNOOPED;
}

static const char *blind_spot(const struct env *env, const struct pmu *pmu)
{
	if (source_table__of_env(env) || reports_snoops(pmu))
		return NULL;
	return "c2c cannot decode this CPU's data sources, so transfers would go unseen";
}

const struct engine engine__spe = {
	.name = "spe",
	.hardware = "Arm SPE",
	.arch = ARCH_ARM64,
	.pmu_pattern = "arm_spe_*",
	.absence = "there is no arm_spe PMU, as in most virtual machines; on Arm hardware that has "
		   "it, run `sudo modprobe arm_spe_pmu` and boot with kpti=off",
	.uses_aux = true,
	.add_defaults = add_defaults,
	.add_event = add_event,
	.blind_spot = blind_spot,
};
