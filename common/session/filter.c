#include "common/session/filter.h"

bool sample_filter__is_set(const struct sample_filter *filter)
{
	return filter->pids.len || filter->tids.len || filter->cpus.len || filter->start_ns ||
	       filter->end_ns;
}

static bool is_among(const struct idset *set, bool is_known, int32_t id)
{
	return !set->len || (is_known && idset__contains(set, id));
}

bool sample_filter__passes(const struct sample_filter *filter, const struct sample *sample)
{
	bool has_tid = sample__has(sample, SAMPLE_TID);
	return is_among(&filter->pids, has_tid, sample->pid) &&
	       is_among(&filter->tids, has_tid, sample->tid) &&
	       is_among(&filter->cpus, sample__has(sample, SAMPLE_CPU), sample->cpu) &&
	       sample->time_ns >= filter->start_ns &&
	       (!filter->end_ns || sample->time_ns <= filter->end_ns);
}
