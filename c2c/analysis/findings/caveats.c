#include "c2c/analysis/findings/caveats.h"

#include <inttypes.h>
#include <math.h>

#include "c2c/analysis/findings/coverage.h"
#include "c2c/analysis/judge/model.h"
#include "common/base/text.h"

/* A recording that could have missed a finding of this share is thin. */
#define THIN_SHARE 0.05
/* So is one that lost the addresses of this share, over however many instructions. */
#define MOSTLY_BLIND_SHARE 0.3
/* Less, since the recorder cannot read what an unsampled process did in its last stretch. */
#define UNSAMPLED_SHARE (THIN_SHARE / 2)

enum {
	/* Contention that is due this many probes, or close pairs, is found 19 times in 20. */
	PROBES_TO_FIND = 8,
	PAIRS_TO_FIND = 30,
	/* With fewer, nothing can be said even of the threads. */
	MIN_SAMPLES = 100,
	MIN_PARALLEL_TICKS = 25,
};

/* Pairs grow scarce with the square of a line's share. */
static double limit_without_probes(const struct builder *builder)
{
	double close_ticks = builder->activity->nr_effective *
			     fmin(SHORT_TURN_NS / builder->scale->period_ns, 1);
	return fmin(MIN_TIME_SHARE + sqrt(PAIRS_TO_FIND / fmax(close_ticks, 1)), 1);
}

/* Of the busiest instruction that has too few probes to stand for its other ticks. */
static double unprobed_share(const struct builder *builder)
{
	struct hashmap excess = { 0 };
	vec__for_each(access, &builder->lines->accesses)
		if (access->period_ns)
			hashmap__findnew(&excess, access->site->ip, 0)->number +=
				access->probe ? (1 - TICKS_PER_PROBE) * (int64_t)access->period_ns
					      : access->period_ns;
	int64_t most_ns = 0;
	hashmap__for_each(entry, &excess)
		most_ns = MAX(most_ns, (int64_t)entry->value.number);
	hashmap__exit(&excess);
	return most_ns / builder->activity->total_ns;
}

/* Where a pause changes what rivals do, probes clear no line, and only more ticks can. */
static double unsettled_share(const struct builder *builder)
{
	double largest = 0;
	vec__for_each(suspect, &builder->report->suspects)
		largest = fmax(largest, suspect->needs_ticks ? suspect->share : 0);
	return largest;
}

/* The smallest share of all CPU time that would have been found on a line that ticks can see. */
static double sampling_limit(const struct builder *builder)
{
	const struct activity *activity = builder->activity;
	double without_probes = limit_without_probes(builder);
	if (!activity__is_probed(activity))
		return without_probes;
	double probes = activity->nr_effective * activity->nr_probed / activity->nr_with_address;
	return fmax(fmin(MIN_TIME_SHARE + PROBES_TO_FIND / probes, 1),
		    fmin(fmax(unprobed_share(builder), unsettled_share(builder)), without_probes));
}

static bool has_failed(const struct ending *ending)
{
	return ending->has_code && ending->code;
}

/* What kept the recorder from seeing the run, however many samples it took. Causes come first. */
static enum silence find_mishap(const struct builder *builder, const struct coverage *coverage)
{
	if (builder->collector->damage)
		return SILENCE_CUT_SHORT;
	if (has_failed(&builder->report->ending))
		return SILENCE_PROGRAM_FAILED;
	if (coverage->confined > THIN_SHARE)
		return SILENCE_ONE_CPU;
	if (coverage->samples_lost > THIN_SHARE)
		return SILENCE_SAMPLES_LOST;
	if (coverage->unsampled > UNSAMPLED_SHARE ||
	    collector__info(builder->collector, INFO_REFUSED))
		return SILENCE_UNSAMPLED;
	return coverage->in_32_bit > THIN_SHARE ? SILENCE_ADDRESSES_LOST : SILENCE_NONE;
}

static enum silence silence_of_timer(const struct builder *builder, const struct coverage *coverage)
{
	if (builder->activity->nr_parallel < MIN_PARALLEL_TICKS)
		return SILENCE_NEVER_CONCURRENT;
	if (coverage->lost.all > MOSTLY_BLIND_SHARE || coverage->lost.largest > THIN_SHARE ||
	    coverage->mostly_lost > THIN_SHARE)
		return SILENCE_ADDRESSES_LOST;
	return builder->report->detection_limit > THIN_SHARE ? SILENCE_TOO_FEW_SAMPLES
							     : SILENCE_NO_CONTENTION;
}

/* Stores, and loads that give only an address, look the same whether or not their line moved. */
static bool could_see_transfers(const struct report *report)
{
	vec__for_each(source, &report->sources) {
		struct data_class class = data_src__classify(source->data_src);
		bool has_level = data_src__level(source->data_src).level != LEVEL_UNKNOWN;
		if (source->has_address &&
		    (class.transfer || (class.op == MEMORY_OP_LOAD && has_level)))
			return true;
	}
	return false;
}

/* Why the hardware could not have reported a transfer, or NULL. */
static const char *find_blind_spot(const struct builder *builder)
{
	const struct report *report = builder->report;
	if (builder->collector->hides_near_transfers)
		return "AMD Zen 3 does not tell another core's cache from the L3, so it reports no "
		       "transfer within a node. Record with `c2c record`, whose probes see them.";
	if (builder->collector->lacks_sources && !report->lines.len)
		return "The SPE data sources of this CPU model are not known, so no transfer "
		       "between "
		       "caches could be seen. Record with `c2c record`, whose probes see them.";
	if (report->has_blind_stores)
		return "Several CPUs store to one line, and this CPU does not report whether that "
		       "moves the line. Record with `c2c record`, whose probes see stores too.";
	if (!could_see_transfers(report))
		return "No sampled load says where its line came from, so no transfer between "
		       "caches could be seen. Record with `c2c record`, which chooses events that "
		       "do.";
	return NULL;
}

static enum silence silence_of_hardware(const struct builder *builder)
{
	const struct report *report = builder->report;
	if (find_blind_spot(builder))
		return SILENCE_NO_DATA_SOURCES;
	/* A transfer proves a rival on a CPU that was not sampled. */
	return report->nr_cpus == 1 && !report->lines.len ? SILENCE_NEVER_CONCURRENT
							  : SILENCE_NO_CONTENTION;
}

/* What would explain a report without findings. Every gate's status rests on this. */
static enum silence silence_of(const struct builder *builder, const struct coverage *coverage)
{
	const struct report *report = builder->report;
	enum silence mishap = find_mishap(builder, coverage);
	if (mishap != SILENCE_NONE)
		return mishap;
	if (MAX(report->totals.samples, report->totals.ticks) < MIN_SAMPLES)
		return SILENCE_TOO_FEW_SAMPLES;
	if (coverage->starved > THIN_SHARE)
		return SILENCE_CPUS_TAKEN;
	if (report->threads.len == 1)
		return SILENCE_ONE_THREAD;
	bool hardware_suffices = report->engine->measures_transfers && !report->totals.ticks;
	/* Beside ticks, it is they that must have seen what most CPUs do not report. */
	return hardware_suffices ? silence_of_hardware(builder)
				 : silence_of_timer(builder, coverage);
}

static const char *explain_few_samples(const struct builder *builder)
{
	const struct report *report = builder->report;
	if (builder->collector->filtering)
		return "Too few samples pass the filters to judge. Widen them: `c2c script` shows "
		       "each sample's process, thread, CPU and time.";
	if (report->totals.ticks >= MIN_SAMPLES && !activity__is_probed(builder->activity))
		return "There are too few samples to judge without probes, which this recording "
		       "lacks. Record it again where c2c can probe, or record a far longer run.";
	if (report__is_by_signal(report))
		return "There are too few samples to judge. Record a longer run, or see `c2c "
		       "doctor` for how to permit a faster sampler.";
	return "There are too few samples to judge. Record a longer run, or raise the rate with -F "
	       "4000.";
}

static const char *explain_no_contention(const struct builder *builder)
{
	const struct report *report = builder->report;
	if (report->suspects.len)
		return "No contention was proved, but see the suspects below.";
	if (!report->engine->measures_transfers)
		return "No contention was seen. If the program still does not scale, look at "
		       "waiting, serial work and memory bandwidth.";
	if (report->lines.len)
		return "No contention was seen: the transfers between caches are scattered, and no "
		       "object or code site surely has 0.1% of them.";
	if (activity__is_probed(builder->activity))
		return "No contention was seen, by the hardware or by probes.";
	return "No contention was seen: no sampled access found its line in another core's cache.";
}

static const char *explain_failure(const struct builder *builder)
{
	const struct ending *ending = &builder->report->ending;
	bool killed = ending->how && text__equals(ending->how, ENDING_KILLED);
	return arena__printf(builder->arena,
			     "The program %s %" PRIu64 ", so it may not have reached the work that "
			     "matters. Record a run that succeeds, or end the recording with "
			     "--duration.",
			     killed ? "was killed by signal" : "failed with status", ending->code);
}

static const char *explain_unsampled(const struct builder *builder, double share)
{
	const char *refused = collector__info(builder->collector, INFO_REFUSED);
	if (refused)
		return arena__printf(
			builder->arena,
			"c2c was not allowed to sample %s among the target's descendants. "
			"Record with sudo, or attach only to the processes that matter.",
			refused);
	const char *name = collector__info(builder->collector, INFO_UNSAMPLED);
	const char *advice =
		report__is_by_signal(builder->report)
			? "The signal sampler cannot enter static, sandboxed or set-user-ID "
			  "programs, and misses very brief ones. Build a Go program with "
			  "-ldflags=all=-linkmode=external, or see `c2c doctor` for how to permit "
			  "the "
			  "timer."
			: "The kernel stops sampling a set-user-ID program; record that one as "
			  "its own user, or with -a. For very brief processes, raise -F.";
	return arena__printf(builder->arena, "%.0f%% of the CPU time was not sampled%s%s. %s",
			     100 * share, name ? ", above all in " : "", name ?: "", advice);
}

static const char *explain_lost_addresses(const struct coverage *coverage)
{
	if (coverage->in_32_bit > THIN_SHARE)
		return "Much of the code is 32-bit, and its ticks have no address. Record a 64-bit "
		       "build.";
	return "Many addresses could not be recovered from the registers, so contention "
	       "may have been missed. Pointer-chasing code does this; a hardware engine "
	       "does not suffer from it (see `c2c doctor`).";
}

static const char *explain(const struct builder *builder, const struct coverage *coverage,
			   enum silence silence)
{
	switch (silence) {
	case SILENCE_NO_CONTENTION:
		return explain_no_contention(builder);
	case SILENCE_TOO_FEW_SAMPLES:
		return explain_few_samples(builder);
	case SILENCE_ONE_THREAD:
		return "Only one thread was sampled, and contention takes two. Record the program "
		       "with several busy threads.";
	case SILENCE_NEVER_CONCURRENT:
		return "The threads never ran at the same time, or too seldom to judge. Give the "
		       "program at least two free CPUs (check taskset, cpusets and other load), "
		       "and check whether a lock makes its threads sleep.";
	case SILENCE_ADDRESSES_LOST:
		return explain_lost_addresses(coverage);
	case SILENCE_CUT_SHORT:
		return "The file holds only a part of the run. Record again and let c2c finish, or "
		       "fetch a whole copy of the file.";
	case SILENCE_PROGRAM_FAILED:
		return explain_failure(builder);
	case SILENCE_ONE_CPU:
		return "The program was confined to one CPU, where no line is contended and a "
		       "thread pool may start just one thread. Give it at least two (check "
		       "taskset, cpusets and the machine's size).";
	case SILENCE_CPUS_TAKEN:
		return arena__printf(
			builder->arena,
			"For %.0f%% of the run the threads waited for a CPU and seldom "
			"ran at the same time. Stop other load, such as parallel jobs, "
			"or give the program two CPUs of its own.",
			100 * coverage->starved);
	case SILENCE_SAMPLES_LOST:
		return arena__printf(builder->arena,
				     "%.0f%% of the samples were lost. Record with a larger buffer "
				     "(-m) or a lower rate (-F), and leave c2c some CPU time.",
				     100 * coverage->samples_lost);
	case SILENCE_UNSAMPLED:
		return explain_unsampled(builder, coverage->unsampled);
	case SILENCE_NO_DATA_SOURCES:
		return find_blind_spot(builder);
	default:
		return NULL;
	}
}

/* Adds how large a finding would have been caught, where that is all that limits the report. */
static const char *with_limit(const struct builder *builder, const char *text)
{
	const struct report *report = builder->report;
	bool applies = report->silence == SILENCE_NO_CONTENTION ||
		       report->silence == SILENCE_ADDRESSES_LOST ||
		       report->silence == SILENCE_TOO_FEW_SAMPLES;
	if (!applies || report->detection_limit == 0 || report->detection_limit == 1)
		return text;
	return arena__printf(builder->arena,
			     "%s This recording would have caught a contended line that takes "
			     "%.0f%% of the CPU time or more. Contention that is spread over a "
			     "large array takes more to show.",
			     text, ceil(100 * report->detection_limit));
}

static void note_lost_addresses(const struct builder *builder, double lost)
{
	if (lost > THIN_SHARE)
		notes__add(builder->arena, &builder->report->notes,
			   "The addresses behind %.0f%% of the CPU time could not be recovered, so "
			   "that time is in no finding.",
			   100 * lost);
}

static void note_what_is_missing(const struct builder *builder)
{
	struct report *report = builder->report;
	if (builder->collector->damage)
		notes__add(builder->arena, &report->notes, "This report is partial: %s.",
			   builder->collector->damage);
	const char *no_probes = collector__info(builder->collector, INFO_NO_PROBES);
	if (no_probes && report->totals.ticks)
		notes__add(builder->arena, &report->notes,
			   "Probes are missing (%s). Without them, only heavy contention can be "
			   "inferred from the ticks.",
			   no_probes);
	const char *no_heap = collector__info(builder->collector, INFO_NO_HEAP);
	if (no_heap && report->findings.len)
		notes__add(
			builder->arena, &report->notes,
			"Heap blocks were not tracked (%s), so heap data is named by type alone.",
			no_heap);
	const char *library = collector__info(builder->collector, INFO_LIBRARY);
	if (library)
		notes__add(builder->arena, &report->notes, "Some heap blocks%s may be missing: %s.",
			   report__is_by_signal(report) ? " and samples" : "", library);
	const char *no_watch = collector__info(builder->collector, INFO_NO_WATCH);
	if (no_watch)
		notes__add(
			builder->arena, &report->notes,
			"Watchpoints were not used (%s), so a writer that is seldom sampled may be "
			"missing.",
			no_watch);
	const char *lean = collector__info(builder->collector, INFO_LEAN);
	if (lean)
		notes__add(
			builder->arena, &report->notes,
			"The timer kept to one rate, and no tracepoints were added (%s), so very "
			"brief threads and lock waits may be missing.",
			lean);
	if (collector__info(builder->collector, INFO_TRACEPOINTS_STOPPED))
		notes__add(builder->arena, &report->notes,
			   "Tracing of futex calls and migrations was stopped early to bound its "
			   "cost, so their figures cover only the start of the run.");
	if (!report->totals.ticks && builder->collector->serial_windows.len)
		notes__add(builder->arena, &report->notes,
			   "A speed-up is estimated from CPU time, which only the timer engine "
			   "samples. Record with --engine timer --estimate.");
}

void caveats__explain(const struct builder *builder)
{
	struct report *report = builder->report;
	struct coverage coverage = coverage__measure(builder);
	double largest_blind =
		fmax(fmax(coverage.lost.largest, coverage.mostly_lost), coverage.in_32_bit);
	report->detection_limit =
		report->totals.ticks ? fmax(sampling_limit(builder), largest_blind) : 0;
	enum silence silence = silence_of(builder, &coverage);
	const char *text = explain(builder, &coverage, silence);
	report->thin = silence != SILENCE_NO_CONTENTION && silence != SILENCE_ONE_THREAD;
	if (report->thin) {
		report->thin_reason = silence;
		report->thin_text = text;
	}
	if (!report->findings.len) {
		report->silence = silence;
		report->silence_text = with_limit(builder, text);
	}
	note_lost_addresses(builder, coverage.lost.all);
	note_what_is_missing(builder);
}
