#include "c2c/analysis/findings/caveats.h"

#include "common/base/text.h"

enum {
	/* With fewer, even heavy contention may go unseen. */
	MIN_TICKS = 100,
	MIN_PARALLEL_TICKS = 25,
	/* With fewer, contention that is mild or spread over many lines may. */
	AMPLE_TICKS = 500,
	MIN_HARDWARE_SAMPLES = 100,
};

static enum silence silence_of_timer(const struct builder *builder)
{
	const struct report *report = builder->report;
	if (report->threads.len == 1)
		return SILENCE_ONE_THREAD;
	size_t parallel = activity__count_parallel(builder->activity, builder->scale->period_ns);
	if (parallel < MIN_PARALLEL_TICKS)
		return SILENCE_NEVER_CONCURRENT;
	if (report->totals.addresses_lost > report->totals.loads + report->totals.stores)
		return SILENCE_ADDRESSES_LOST;
	return SILENCE_NO_CONTENTION;
}

/* What would explain a report without findings. */
static enum silence silence_of(const struct builder *builder)
{
	const struct report *report = builder->report;
	if (report->totals.samples < (report->hardware ? MIN_HARDWARE_SAMPLES : MIN_TICKS))
		return SILENCE_TOO_FEW_SAMPLES;
	if (!report->hardware)
		return silence_of_timer(builder);
	return report->threads.len == 1 ? SILENCE_ONE_THREAD : SILENCE_NO_CONTENTION;
}

static bool is_by_signal(const struct report *report)
{
	return report->sampler && text__equals(report->sampler, "signal");
}

static const char *explain_silence(const struct builder *builder)
{
	static const char *const texts[] = {
		[SILENCE_NONE] = NULL,
		[SILENCE_NO_CONTENTION] = "No contention was seen: no line that threads write at "
					  "the same time takes 1% of "
					  "the CPU time. If the program still does not scale, look "
					  "at waiting, serial work "
					  "and memory bandwidth.",
		[SILENCE_TOO_FEW_SAMPLES] = "There are too few samples to judge. Record a longer "
					    "run, or raise the rate with "
					    "-F 4000.",
		[SILENCE_ONE_THREAD] =
			"Only one thread was sampled, and contention takes two. Record "
			"the program with several busy threads.",
		[SILENCE_NEVER_CONCURRENT] = "The threads never ran at the same time, or too "
					     "seldom to judge. Give the program "
					     "at least two free CPUs (check taskset, cpusets and "
					     "other load), and check whether "
					     "a lock makes its threads sleep.",
		[SILENCE_ADDRESSES_LOST] = "Most addresses could not be recovered from the "
					   "registers, so contention may have "
					   "been missed. Pointer-chasing code does this; a "
					   "hardware engine does not suffer "
					   "from it (see `c2c doctor`).",
	};
	const struct report *report = builder->report;
	if (report->silence == SILENCE_TOO_FEW_SAMPLES && builder->collector->filtering)
		return "Too few samples pass the filters to judge. Widen them: `c2c script` shows "
		       "each "
		       "sample's process, thread, CPU and time.";
	if (report->silence == SILENCE_TOO_FEW_SAMPLES && is_by_signal(report))
		return "There are too few samples to judge. Record a longer run, or see `c2c "
		       "doctor` for how "
		       "to permit a faster sampler.";
	if (report->silence != SILENCE_NO_CONTENTION || !report->hardware)
		return texts[report->silence];
	if (builder->scale->total_cost > 0)
		return "No contention was seen: the transfers between caches are scattered, and no "
		       "object or code site has 0.1% of them.";
	return "No contention was seen: no sampled access found its line in another core's cache. "
	       "Some "
	       "CPUs, such as AMD Zen 3, never report that; there, record with --engine timer.";
}

static void note_what_is_missing(const struct builder *builder)
{
	struct report *report = builder->report;
	if (report->silence == SILENCE_NO_CONTENTION && !report->hardware &&
	    report->totals.samples < AMPLE_TICKS)
		notes__add(builder->arena, &report->notes,
			   "So few samples show only heavy contention on a few lines. Record a "
			   "longer run to "
			   "rule out the rest.");
	const char *no_heap = collector__info(builder->collector, INFO_NO_HEAP);
	if (no_heap && report->findings.len)
		notes__add(
			builder->arena, &report->notes,
			"Heap blocks were not tracked (%s), so heap data is named by type alone.",
			no_heap);
	const char *no_watch = collector__info(builder->collector, INFO_NO_WATCH);
	if (no_watch)
		notes__add(
			builder->arena, &report->notes,
			"Watchpoints were not used (%s), so a writer that is seldom sampled may be "
			"missing.",
			no_watch);
	if (collector__info(builder->collector, INFO_TRACEPOINTS_STOPPED))
		notes__add(builder->arena, &report->notes,
			   "Tracing of futex calls and migrations was stopped early to bound its "
			   "cost, so "
			   "their figures cover only the start of the run.");
	if (report->hardware && builder->collector->serial_windows.len)
		notes__add(builder->arena, &report->notes,
			   "A speed-up is estimated from CPU time, which only the timer engine "
			   "samples. "
			   "Record with --engine timer --estimate.");
}

void caveats__explain(const struct builder *builder)
{
	struct report *report = builder->report;
	enum silence silence = silence_of(builder);
	report->thin = silence != SILENCE_NO_CONTENTION && silence != SILENCE_ONE_THREAD;
	report->silence = report->findings.len ? SILENCE_NONE : silence;
	report->silence_text = explain_silence(builder);
	note_what_is_missing(builder);
}
