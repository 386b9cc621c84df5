#include "c2c/analysis/conclusion.h"

#include "c2c/analysis/findings/caveats.h"
#include "c2c/analysis/findings/estimate.h"
#include "c2c/analysis/findings/findings.h"
#include "c2c/analysis/findings/waits.h"
#include "common/base/clock.h"
#include "common/base/text.h"

/* Hardware samples come at no fixed times. Two this close together count as simultaneous. */
#define HARDWARE_PERIOD_NS NS_PER_MS
#define MIN_PERIOD_NS (10 * NS_PER_US)

/* For a file that perf wrote. */
static const char *guess_engine(const struct collector *collector)
{
	const struct env *env = &collector->evlist->env;
	if (!collector->hardware)
		return "timer";
	vec__for_each(event, &collector->evlist->events) {
		const char *pmu = env__find_pmu_name(env, (*event)->attr.type);
		if (text__starts_with(pmu ? pmu : (*event)->name, "ibs_"))
			return "ibs";
	}
	if (env->arch == ARCH_ARM64)
		return "spe";
	return env->arch == ARCH_POWER ? "power" : "pebs";
}

static const char *describe_target(struct collector *collector, const struct report *report)
{
	const char *target = collector__info(collector, INFO_TARGET);
	if (target)
		return target;
	const struct thread_summary *busiest = NULL;
	vec__for_each(thread, &report->threads)
		if (!busiest || thread->samples > busiest->samples)
			busiest = thread;
	return busiest ? busiest->name : "no program";
}

static void describe_recording(struct conclusion *conclusion, struct collector *collector,
			       const struct session_counts *counts)
{
	struct report *report = &conclusion->report;
	*report = (struct report){
		.evlist = collector->evlist,
		.env = &collector->evlist->env,
		.machine = collector->machine,
		.engine = guess_engine(collector),
		.sampler = collector->hardware ? NULL : collector__info(collector, INFO_SAMPLER),
		.hardware = collector->hardware,
		.line_size = collector->line_size,
	};
	tally__summarise(&collector->tally, &conclusion->arena, report);
	report->target = describe_target(collector, report);
	report->totals.lost = counts->lost;
	report->totals.throttled = counts->throttled;
}

static struct scale measure_hardware(const struct collector *collector, struct report *report)
{
	struct scale scale = {
		.line_size = collector->line_size,
		.hardware = true,
		.period_ns = HARDWARE_PERIOD_NS,
	};
	vec__for_each(access, &collector->store.accesses)
		scale.by_latency |= access->transfer && access->latency;
	vec__for_each(access, &collector->store.accesses) {
		if (!access->transfer)
			continue;
		scale.total_cost += access__cost(access, &scale);
		report->timeline[report__timeline_bucket(report, access->time_ns)]++;
	}
	report->metric = scale.by_latency ? METRIC_TRANSFER_CYCLES : METRIC_TRANSFERS;
	return scale;
}

static struct scale measure_timer(const struct collector *collector, struct report *report)
{
	struct scale scale = {
		.line_size = collector->line_size,
		.period_ns = collector->tick_periods_ns / MAX(report->totals.samples, 1),
		.total_cost = collector->ticks.len,
	};
	scale.period_ns = MIN(MAX(scale.period_ns, MIN_PERIOD_NS), NS_PER_SECOND);
	vec__for_each(tick, &collector->ticks)
		report->timeline[report__timeline_bucket(report, tick->time_ns)]++;
	report->metric = METRIC_CPU_TIME;
	report->tick_hz = collector->ticks.len ? NS_PER_SECOND / scale.period_ns : 0;
	return scale;
}

void conclusion__draw(struct conclusion *conclusion, struct collector *collector,
		      const struct session_counts *counts)
{
	struct report *report = &conclusion->report;
	describe_recording(conclusion, collector, counts);
	struct scale scale = collector->hardware ? measure_hardware(collector, report)
						 : measure_timer(collector, report);

	bool moved_only = collector->hardware && !collector->options->keep_all_lines;
	line_set__init(&conclusion->lines, &collector->store, moved_only);
	if (collector->hardware) {
		report->lines.items = conclusion->lines.lines.items;
		report->lines.len = conclusion->lines.lines.len;
	}

	CLEANUP(activity__exit) struct activity activity = { 0 };
	activity__init(&activity, collector, scale.period_ns);
	conclusion->namer = namer__new(collector->machine, collector->objects, report->env,
				       report->line_size, &conclusion->arena);
	struct builder builder = {
		.report = report,
		.arena = &conclusion->arena,
		.collector = collector,
		.activity = &activity,
		.scale = &scale,
		.namer = conclusion->namer,
		.serial_ticks = estimate__serial_ticks(collector, &activity),
	};
	scale.total_cost -= builder.serial_ticks;

	struct judged_lines judged = { 0 };
	judge__lines(&conclusion->lines, &activity, collector->objects, &scale, &judged);
	findings__build(&builder, &judged);
	vec__exit(&judged);
	waits__attach(&builder);
	caveats__explain(&builder);
}

void conclusion__exit(struct conclusion *conclusion)
{
	namer__free(conclusion->namer);
	line_set__exit(&conclusion->lines);
	arena__exit(&conclusion->arena);
	*conclusion = (struct conclusion){ 0 };
}
