#include "c2c/analysis/conclusion.h"

#include <math.h>

#include "c2c/analysis/findings/caveats.h"
#include "c2c/analysis/findings/conflicts.h"
#include "c2c/analysis/findings/estimate.h"
#include "c2c/analysis/findings/findings.h"
#include "c2c/analysis/findings/waits.h"
#include "c2c/analysis/lookup/program.h"
#include "common/base/clock.h"
#include "common/base/text.h"

/* Hardware samples come at no fixed times. Two this close together count as simultaneous. */
#define HARDWARE_PERIOD_NS NS_PER_MS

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
	conclusion->lookup.machine = collector->machine;
	*report = (struct report){
		.evlist = collector->evlist,
		.env = &collector->evlist->env,
		.lookup = &conclusion->lookup,
		.engine = guess_engine(collector),
		.sampler = collector->hardware ? NULL : collector__info(collector, INFO_SAMPLER),
		.hardware = collector->hardware,
		.line_size = collector->line_size,
	};
	tally__summarise(&collector->tally, &conclusion->arena, report);
	report->target = describe_target(collector, report);
	report->program = program__describe(report, &conclusion->arena);
	report->ending.how = collector__info(collector, INFO_ENDING);
	report->ending.has_code =
		collector__number(collector, INFO_ENDING_CODE, &report->ending.code);
	report->totals.lost = counts->lost;
	report->totals.throttled = counts->throttled;
}

static struct scale scale_of(const struct collector *collector)
{
	return (struct scale){
		.line_size = collector->line_size,
		.probe_size = MIN(env__line_size(&collector->evlist->env), PROBE_MAX_BYTES),
	};
}

static struct scale measure_transfers(const struct collector *collector, struct report *report)
{
	struct scale scale = scale_of(collector);
	scale.hardware = true;
	scale.period_ns = HARDWARE_PERIOD_NS;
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

static struct scale measure_ticks(const struct builder *builder)
{
	const struct activity *activity = builder->activity;
	struct report *report = builder->report;
	struct scale scale = scale_of(builder->collector);
	double period_ns =
		activity->ticks.len ? activity->total_ns / activity->ticks.len : NS_PER_MS;
	scale.period_ns = activity->ticks.len ? round(activity->mean_clock_ns) : NS_PER_MS;
	scale.total_cost = activity->total_ns - builder->serial_ticks * period_ns;
	if (report->hardware)
		return scale;
	vec__for_each(each, &activity->ticks)
		report->timeline[report__timeline_bucket(report, each->tick.time_ns)] +=
			activity__weight_of(activity, each->tick.period_ns);
	report->metric = METRIC_CPU_TIME;
	report->tick_hz = activity->ticks.len ? NS_PER_SECOND / period_ns : 0;
	return scale;
}

static void add_findings(struct builder builder, const struct line_set *lines,
			 const struct scale *scale)
{
	if (scale->total_cost <= 0)
		return;
	builder.scale = scale;
	advisor__set_lines(builder.advisor, lines->lines.items, lines->lines.len);
	struct recording_facts facts = { scale, builder.activity, lines->probes };
	CLEANUP(judged_lines__exit)
	struct judged_lines judged = judge__lines(lines, builder.collector->objects, &facts);
	CLEANUP(groups__exit) struct groups groups = groups__gather(&judged, &facts);
	findings__build(&builder, &groups);
}

void conclusion__draw(struct conclusion *conclusion, struct collector *collector,
		      const struct session_counts *counts)
{
	struct report *report = &conclusion->report;
	describe_recording(conclusion, collector, counts);
	CLEANUP(activity__exit)
	struct activity activity = activity__measure(collector->ticks.items, collector->ticks.len);
	conclusion->namer = namer__new(collector->machine, collector->objects, report->env,
				       report->line_size, &conclusion->arena);
	AUTO(advisor) *advisor = advisor__new(conclusion->namer);
	struct builder builder = {
		.report = report,
		.arena = &conclusion->arena,
		.collector = collector,
		.activity = &activity,
		.namer = conclusion->namer,
		.advisor = advisor,
		.serial_ticks = estimate__serial_ticks(collector, &activity),
	};
	struct scale of_ticks = measure_ticks(&builder);
	builder.scale = &of_ticks;

	/* What hardware measured comes first. Ticks add what it cannot report, such as stores. */
	if (collector->hardware) {
		struct scale of_transfers = measure_transfers(collector, report);
		line_set__init(&conclusion->moved_lines, &collector->store,
			       !collector->options->keep_all_lines);
		report->lines.items = conclusion->moved_lines.lines.items;
		report->lines.len = conclusion->moved_lines.lines.len;
		add_findings(builder, &conclusion->moved_lines, &of_transfers);
	}
	if (collector->timer) {
		line_set__init(&conclusion->lines, &collector->store, false);
		add_findings(builder, &conclusion->lines, &of_ticks);
	}
	conflicts__sum_by_thread(&builder);
	waits__attach(&builder);
	caveats__explain(&builder);
}

void conclusion__exit(struct conclusion *conclusion)
{
	namer__free(conclusion->namer);
	line_set__exit(&conclusion->moved_lines);
	line_set__exit(&conclusion->lines);
	arena__exit(&conclusion->arena);
	*conclusion = (struct conclusion){ 0 };
}
