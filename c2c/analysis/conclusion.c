#include "c2c/analysis/conclusion.h"

#include <math.h>

#include "c2c/analysis/findings/caveats.h"
#include "c2c/analysis/findings/conflicts.h"
#include "c2c/analysis/findings/estimate.h"
#include "c2c/analysis/findings/findings.h"
#include "c2c/analysis/findings/waits.h"
#include "c2c/analysis/lookup/program.h"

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

/* Beside a hardware engine, the counts are those of its own samples. */
static void summarise_samples(struct conclusion *conclusion, struct collector *collector)
{
	const struct totals *of_ticks = &collector->of_ticks.totals;
	struct tally *tally = &collector->of_ticks;
	if (collector->engine->measures_transfers) {
		tally = &collector->of_hardware;
		tally__widen(tally, &collector->of_ticks);
	}
	tally__summarise(tally, &conclusion->arena, &conclusion->report);
	struct totals *totals = &conclusion->report.totals;
	totals->ticks = of_ticks->samples;
	totals->probes = of_ticks->probes;
	totals->probes_changed = of_ticks->probes_changed;
	totals->addresses_lost = of_ticks->addresses_lost;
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
		.engine = collector->engine,
		.sampler = collector->engine->measures_transfers
				   ? NULL
				   : collector__info(collector, INFO_SAMPLER),
		.line_size = collector->line_size,
	};
	summarise_samples(conclusion, collector);
	report->target = describe_target(collector, report);
	report->program = program__describe(report, &conclusion->arena);
	report->ending.how = collector__info(collector, INFO_ENDING);
	report->ending.has_code =
		collector__number(collector, INFO_ENDING_CODE, &report->ending.code);
	report->totals.lost = counts->lost;
	report->totals.throttled = counts->throttled;
	report->totals.unmatched = counts->unmatched;
}

static bool has_transfer(const struct line *line)
{
	vec__for_each(access, &line->accesses)
		if (access->transfer)
			return true;
	return false;
}

static void list_moved_lines(struct conclusion *conclusion, bool all_lines)
{
	AUTO_VEC(struct line) moved = { 0 };
	vec__for_each(line, &conclusion->lines.lines)
		if (all_lines || has_transfer(line))
			vec__push(&moved, *line);
	arena__keep(&conclusion->arena, &conclusion->report.lines, &moved);
}

static struct scale scale_of(const struct collector *collector, enum metric metric)
{
	return (struct scale){
		.metric = metric,
		.line_size = collector->line_size,
		.probe_size = MIN(env__line_size(&collector->evlist->env), PROBE_MAX_BYTES),
		.period_ns = HARDWARE_PERIOD_NS,
	};
}

static struct scale measure_transfers(const struct builder *builder)
{
	struct report *report = builder->report;
	struct scale scale = scale_of(builder->collector, METRIC_TRANSFER_CYCLES);
	bool has_latencies = false;
	vec__for_each(access, &builder->lines->accesses) {
		if (!access->transfer)
			continue;
		has_latencies |= access->latency;
		scale.total_cost += access__cost(access, &scale);
		report->timeline[report__timeline_bucket(report, access->time_ns)]++;
	}
	/* Without latencies each transfer has cost 1 in either metric. */
	report->metric = scale.metric = has_latencies ? METRIC_TRANSFER_CYCLES : METRIC_TRANSFERS;
	return scale;
}

static struct scale measure_stores(const struct builder *builder)
{
	struct scale scale = scale_of(builder->collector, METRIC_STORES);
	scale.total_cost = builder->report->totals.stores;
	return scale;
}

static struct scale measure_ticks(const struct builder *builder)
{
	const struct activity *activity = builder->activity;
	struct scale scale = scale_of(builder->collector, METRIC_CPU_TIME);
	if (!activity->ticks.len)
		return scale;
	scale.period_ns = round(activity->mean_clock_ns);
	scale.total_cost =
		activity->total_ns * (1 - (double)builder->serial_ticks / activity->ticks.len);
	return scale;
}

static void describe_ticks(struct report *report, const struct activity *activity)
{
	vec__for_each(each, &activity->ticks)
		report->timeline[report__timeline_bucket(report, each->tick.time_ns)] +=
			activity__weight_of(activity, each->tick.period_ns);
	report->metric = METRIC_CPU_TIME;
	report->tick_hz = activity->ticks.len
				  ? NS_PER_SECOND / (activity->total_ns / activity->ticks.len)
				  : 0;
}

static void add_findings(struct builder builder, struct scale scale)
{
	if (scale.total_cost <= 0)
		return;
	builder.scale = &scale;
	struct recording_facts facts = { &scale, builder.activity, &builder.lines->probes };
	CLEANUP(judged_lines__exit)
	struct judged_lines judged =
		judge__lines(builder.lines, builder.collector->objects, &facts);
	CLEANUP(groups__exit) struct groups groups = groups__gather(&judged, &facts);
	findings__build(&builder, &groups);
}

static void note_unmatched(struct conclusion *conclusion, const struct session *session)
{
	AUTO_FREE char *unmatched = session__list_unmatched(session);
	if (unmatched)
		notes__add(
			&conclusion->arena, &conclusion->report.notes,
			"Samples that show no load or store are left out: %s. `c2c script` lists "
			"them.",
			unmatched);
}

void conclusion__draw(struct conclusion *conclusion, struct collector *collector,
		      const struct session *session)
{
	struct report *report = &conclusion->report;
	describe_recording(conclusion, collector, session__counts(session));
	line_set__init(&conclusion->lines, &collector->store);
	CLEANUP(activity__exit)
	struct activity activity = activity__measure(collector->ticks.items, collector->ticks.len);
	conclusion->namer = namer__new(collector->machine, collector->objects, report->env,
				       report->line_size, &conclusion->arena);
	AUTO(advisor) *advisor = advisor__new(conclusion->namer);
	advisor__set_lines(advisor, conclusion->lines.lines.items, conclusion->lines.lines.len);
	struct builder builder = {
		.report = report,
		.arena = &conclusion->arena,
		.collector = collector,
		.lines = &conclusion->lines,
		.activity = &activity,
		.namer = conclusion->namer,
		.advisor = advisor,
		.serial_ticks = estimate__serial_ticks(collector, &activity),
	};
	struct scale of_ticks = measure_ticks(&builder);
	builder.scale = &of_ticks;
	report->cpu_ns = fmax(of_ticks.total_cost, 0);

	/* What hardware measured comes first. Then comes what it cannot report, such as stores. */
	if (collector->engine->measures_transfers) {
		list_moved_lines(conclusion, collector->options->keep_all_lines);
		add_findings(builder, measure_transfers(&builder));
	} else {
		describe_ticks(report, &activity);
	}
	add_findings(builder, activity.ticks.len ? of_ticks : measure_stores(&builder));
	conflicts__sum_by_thread(&builder);
	waits__attach(&builder);
	caveats__explain(&builder);
	note_unmatched(conclusion, session);
}

void conclusion__exit(struct conclusion *conclusion)
{
	namer__free(conclusion->namer);
	line_set__exit(&conclusion->lines);
	arena__exit(&conclusion->arena);
	*conclusion = (struct conclusion){ 0 };
}
