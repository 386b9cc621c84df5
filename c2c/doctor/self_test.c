#include "c2c/doctor/self_test.h"

#include <errno.h>
#include <inttypes.h>
#include <pthread.h>

#include "c2c/analysis/analysis.h"
#include "common/base/clock.h"
#include "common/record/engines/contention.h"
#include "common/record/kernel/own_cpus.h"
#include "common/record/recorder.h"

enum {
	NR_THREADS = 2,
	LOOP_MS = 1500,
	STEPS_PER_CLOCK_READ = 100000,
	WIDEST_LINE = 256,
};

static struct {
	_Alignas(WIDEST_LINE) uint64_t counts[NR_THREADS];
} self_test_counters;

static struct error *choose_cpus(const struct env *env, int32_t cpus[NR_THREADS])
{
	AUTO_IDSET allowed = own_cpus__read();
	cpus[0] = allowed.len ? allowed.items[0] : 0;
	AUTO_IDSET rivals = contention__choose_rivals(env, &allowed, cpus[0]);
	if (!rivals.len)
		return error__new("contention needs two cores, and c2c may run on only one");
	cpus[1] = *vec__last(&rivals);
	return NULL;
}

struct error *self_test__check_cores(const struct env *env)
{
	int32_t cpus[NR_THREADS];
	return choose_cpus(env, cpus);
}

struct contender {
	pthread_t thread;
	int32_t cpu;
	uint64_t *count;
};

static void *contend(void *argument)
{
	const struct contender *self = argument;
	own_cpus__pin(self->cpu);

	uint64_t *count = self->count;
	for (uint64_t end_ns = clock__now_ns() + LOOP_MS * NS_PER_MS; clock__now_ns() < end_ns;)
		for (int step = 0; step < STEPS_PER_CLOCK_READ; step++)
			__atomic_fetch_add(count, 1, __ATOMIC_RELAXED);
	return NULL;
}

struct error *self_test__contend(const struct env *env)
{
	int32_t cpus[NR_THREADS] = { 0 };
	struct error *err = choose_cpus(env, cpus);
	if (err)
		return err;
	struct contender first = { .cpu = cpus[0], .count = &self_test_counters.counts[0] };
	struct contender second = { .cpu = cpus[1], .count = &self_test_counters.counts[1] };
	int code = pthread_create(&second.thread, NULL, contend, &second);
	if (code)
		return error__system(code, "cannot start a thread");
	contend(&first);
	pthread_join(second.thread, NULL);
	return NULL;
}

static struct error *record_loop(const char *engine, const char *path)
{
	char *command[] = { "/proc/self/exe", "doctor", "--" SELF_TEST_LOOP_OPTION, NULL };
	CLEANUP(record_options__exit) struct record_options options;
	record_options__init(&options);
	options.sampling.engine = engine;
	options.sampling.tracepoints = false;
	options.target.command = command;
	options.output = path;
	options.no_cache = true;

	AUTO(recorder) *recorder = NULL;
	struct error *err = recorder__new(&options, &recorder);
	if (!err)
		err = recorder__run(recorder, NULL);
	if (!err && recorder__command_status(recorder))
		err = error__new("the loop exited with status %d",
				 recorder__command_status(recorder));
	return err;
}

static struct error *judge(const char *path, char **summary)
{
	AUTO(analysis) *analysis = NULL;
	struct error *err = analysis__from_file(path, &(struct analysis_options){ 0 }, &analysis);
	if (err)
		return err;
	const struct report *report = analysis__report(analysis);
	if (!report->findings.len)
		return error__new("no finding in %" PRIu64 " samples: %s", report->totals.samples,
				  report->silence_text);
	const struct finding *finding = &report->findings.items[0];
	/* Address randomisation keeps a variable's offset in its page. */
	uint64_t offset = (uintptr_t)&self_test_counters % SMALLEST_PAGE;
	if (finding->verdict != VERDICT_FALSE_SHARING ||
	    finding->lines.items[0].vaddr % SMALLEST_PAGE != offset)
		return error__new("found %s in %s, not false sharing in self_test_counters",
				  verdict__text(finding->verdict), finding->title);
	*summary = xasprintf("found the false sharing, with %s confidence, in %" PRIu64 " samples",
			     confidence__key(finding->confidence), report->totals.samples);
	return NULL;
}

struct error *self_test__run(const char *engine, char **summary)
{
	const char *parent = getenv("TMPDIR");
	AUTO_FREE char *folder = xasprintf("%s/c2c-XXXXXX", parent && *parent ? parent : P_tmpdir);
	if (!mkdtemp(folder))
		return error__advise(error__system(errno, "cannot create %s", folder),
				     "set TMPDIR");
	AUTO_FREE char *path = xasprintf("%s/perf.data", folder);
	struct error *err = record_loop(engine, path);
	if (!err)
		err = judge(path, summary);
	unlink(path);
	rmdir(folder);
	return err;
}
