/*
 * AMD's instruction-based sampling. It tags micro-ops of every kind, so one event gives loads and
 * stores, among many samples that are neither.
 */
#include <errno.h>

#include "common/record/engines/engine.h"

enum {
	/* Only a part of the samples access memory, so take more than other engines do. */
	DEFAULT_HZ = 10000,
	MIN_PERIOD = 0x90,
	PERIOD_UNIT = 16,
	MIN_LATENCY = 128,
	MAX_LATENCY = 2048,
};

static struct error *advise_on_invalid(const struct planner *planner, const struct pmu *pmu,
				       const struct perf_event_attr *attr, struct error *err)
{
	if (!err || err->code != EINVAL)
		return err;
	if ((attr->exclude_kernel || attr->exclude_user) && !pmu__has(pmu, "format/swfilt"))
		return error__advise(err,
				     "before Linux 6.14 IBS cannot sample user or kernel code "
				     "alone, so leave out -u and -k, and use sudo or run "
				     "`sudo sysctl kernel.perf_event_paranoid=%d`",
				     PARANOID_KERNEL);
	if (!planner->options.cpu_wide)
		return error__advise(err,
				     "before Linux 6.2 IBS samples only whole CPUs, so try -a");
	return err;
}

static struct error *add_event(struct planner *planner, const struct event_spec *spec)
{
	AUTO_DRAFT draft = { 0 };
	struct error *err = planner__draft(planner, spec, &draft);
	if (err)
		return err;
	struct perf_event_attr *attr = &draft.event.attr;
	/* The width of the access is only in the raw registers. */
	attr->sample_type |= PERF_SAMPLE_RAW;
	if (!attr->freq)
		attr->sample_period = MAX(ROUND_DOWN(attr->sample_period, PERIOD_UNIT), MIN_PERIOD);
	/* No x86 sample comes from a hypervisor, and without swfilt the bit is refused. */
	attr->exclude_hv = 0;
	if ((attr->exclude_kernel || attr->exclude_user) && pmu__has(spec->pmu, "format/swfilt"))
		err = pmu__apply(spec->pmu, "swfilt", attr);
	return err ? err
		   : advise_on_invalid(planner, spec->pmu, attr, planner__admit(planner, &draft));
}

static struct error *add_defaults(struct planner *planner, const struct pmu *pmu)
{
	int32_t latency = planner->options.load_latency;
	if (latency > 0 && pmu__capability(pmu, "ldlat", 0) != 1)
		return error__new("IBS filters by latency only from Zen 5 on; leave out -l");
	if (latency > 0 && (latency < MIN_LATENCY || latency > MAX_LATENCY))
		return error__new("for IBS, -l must be 0 or from %d to %d", MIN_LATENCY,
				  MAX_LATENCY);
	if (!planner->options.frequency_hz)
		planner->options.frequency_hz = DEFAULT_HZ;
	AUTO_FREE char *terms = latency > 0 ? xasprintf("ldlat=%d", latency) : xstrdup("");
	return add_event(planner, &(struct event_spec){ pmu, terms, "" });
}

const struct engine engine__ibs = {
	.name = "ibs",
	.hardware = "AMD IBS",
	.arch = ARCH_X86_64,
	.pmu_pattern = "ibs_op",
	.absence = "there is no ibs_op PMU, which needs an AMD CPU outside a virtual machine",
	.add_defaults = add_defaults,
	.add_event = add_event,
};
