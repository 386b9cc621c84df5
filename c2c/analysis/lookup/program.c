/*
 * No word of the command is safe, or even the program: think of `env KEY=secret sh -c "app key"`.
 * So the names are those of the files that the sampled processes ran.
 */
#include "c2c/analysis/lookup/program.h"

#include "c2c/analysis/lookup/lookup.h"
#include "common/base/text.h"

static const char *program_of(const struct report *report, const struct thread_summary *summary)
{
	const struct thread *thread = machine__find_thread(report->lookup->machine, summary->tid);
	return thread && thread->process->executable ? dso__name(thread->process->executable)
						     : NULL;
}

const char *program__describe(const struct report *report, struct arena *arena)
{
	CLEANUP(hashmap__exit) struct hashmap samples_by_name = { 0 };
	const char *busiest = NULL;
	uint64_t most = 0;
	vec__for_each(thread, &report->threads) {
		const char *name = program_of(report, thread);
		if (!name)
			continue;
		uint64_t key = hash__bytes(name, strlen(name));
		uint64_t *samples = &hashmap__findnew(&samples_by_name, key, 0)->number;
		*samples += thread->samples;
		if (*samples >= most) {
			most = *samples;
			busiest = name;
		}
	}
	if (!busiest)
		return "unknown program";
	size_t others = samples_by_name.len - 1;
	if (!others)
		return arena__strdup(arena, busiest);
	return arena__printf(arena, "%s and %zu other program%s", busiest, others,
			     text__plural(others));
}
