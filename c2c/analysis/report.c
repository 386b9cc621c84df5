#include "c2c/analysis/report.h"

#include "common/base/text.h"

static const struct {
	const char *key;
	const char *text;
} verdicts[] = {
	[VERDICT_FALSE_SHARING] = { "false-sharing", "false sharing" },
	[VERDICT_TRUE_SHARING] = { "true-sharing", "true sharing" },
	[VERDICT_MIXED] = { "mixed", "mixed" },
	[VERDICT_UNCLEAR] = { "unclear", "unclear" },
};

const char *verdict__key(enum verdict verdict)
{
	return verdicts[verdict].key;
}

const char *verdict__text(enum verdict verdict)
{
	return verdicts[verdict].text;
}

const char *confidence__key(enum confidence confidence)
{
	static const char *const keys[] = {
		[CONFIDENCE_LOW] = "low",
		[CONFIDENCE_MEDIUM] = "medium",
		[CONFIDENCE_HIGH] = "high",
	};
	return keys[confidence];
}

const char *silence__key(enum silence silence)
{
	static const char *const keys[] = {
		[SILENCE_NONE] = NULL,
		[SILENCE_NO_CONTENTION] = "no-contention",
		[SILENCE_TOO_FEW_SAMPLES] = "too-few-samples",
		[SILENCE_ONE_THREAD] = "one-thread",
		[SILENCE_NEVER_CONCURRENT] = "never-concurrent",
		[SILENCE_ADDRESSES_LOST] = "addresses-lost",
		[SILENCE_CUT_SHORT] = "cut-short",
		[SILENCE_PROGRAM_FAILED] = "program-failed",
		[SILENCE_ONE_CPU] = "one-cpu",
		[SILENCE_CPUS_TAKEN] = "cpus-taken",
		[SILENCE_SAMPLES_LOST] = "samples-lost",
		[SILENCE_UNSAMPLED] = "unsampled",
		[SILENCE_NO_DATA_SOURCES] = "no-data-sources",
	};
	return keys[silence];
}

bool report__is_by_signal(const struct report *report)
{
	return report->sampler && text__equals(report->sampler, "signal");
}

static int compare_tid(const void *key, const void *item)
{
	const struct thread_summary *thread = item;
	return COMPARE(*(const int32_t *)key, thread->tid);
}

const struct thread_summary *report__find_thread(const struct report *report, int32_t tid)
{
	if (!report->threads.len)
		return NULL;
	return bsearch(&tid, report->threads.items, report->threads.len,
		       sizeof(*report->threads.items), compare_tid);
}

size_t report__timeline_bucket(const struct report *report, uint64_t time_ns)
{
	if (time_ns <= report->start_ns)
		return 0;
	uint64_t bucket_ns = report->duration_ns / TIMELINE_BUCKETS + 1;
	return MIN((time_ns - report->start_ns) / bucket_ns, TIMELINE_BUCKETS - 1);
}
