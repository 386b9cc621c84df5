/* The recording loop: start, a round every few milliseconds, and the end. */
#include <poll.h>
#include <sys/resource.h>

#include "common/base/clock.h"
#include "common/base/log.h"
#include "common/record/recording.h"
#include "common/record/target/procfs.h"

/* Rounds start short, so that even a brief program is still there to be looked at. */
#define SHORTEST_ROUND_NS (5 * NS_PER_MS)
#define LONGEST_ROUND_NS (50 * NS_PER_MS)
#define ROUND_FRACTION 4
#define PATIENCE_MS 1000

static bool samples_kernel_code(const struct recorder *recorder)
{
	vec__for_each(event, &recorder->kernel_events->events)
		if (!(*event)->attr.exclude_kernel)
			return true;
	return false;
}

static struct error *describe_running_tasks(struct recorder *recorder)
{
	struct pipeline *pipeline = &recorder->pipeline;
	if (!recorder->sampler)
		return NULL;
	AUTO_IDSET everything = { 0 };
	const struct idset *pids = &sampler__attachment(recorder->sampler)->processes;
	if (target__is_cpus(&recorder->options->target)) {
		procfs__list_processes(&everything);
		pids = &everything;
	}
	struct error *err = samples_kernel_code(recorder) ? pipeline__add_kernel(pipeline) : NULL;
	vec__for_each(pid, pids)
		if (!err)
			err = pipeline__add_process(pipeline, *pid);
	return err;
}

/* Signals still act as usual here, since opening a FIFO waits for its reader. */
static struct error *open_file(struct recorder *recorder)
{
	const struct record_options *options = recorder->options;
	struct error *err = recorder->workload.held ? workload__check(&recorder->workload) : NULL;
	if (err || !options->output)
		return err;
	struct writer_options file = { options->output, options->compression_level };
	return writer__open(&file, recorder->output.evlist, &recorder->output.writer);
}

static struct error *begin_file(struct recorder *recorder)
{
	struct error *err = NULL;
	if (recorder->sampler)
		err = aux__drain(sampler__aux(recorder->sampler), recorder->output.writer, true);
	if (!err)
		err = binaries__start(&recorder->pipeline.stages.context.binaries,
				      recorder->options->output, !recorder->options->no_cache);
	return err;
}

static struct error *begin(struct recorder *recorder)
{
	struct output *output = &recorder->output;
	output->now_ns = clock__now_ns();
	struct error *err = output->writer ? begin_file(recorder) : NULL;
	if (!err) {
		recorder__write_preamble(recorder);
		err = describe_running_tasks(recorder) ?: output__flush(output);
	}
	if (!err && recorder->probers)
		probers__start(recorder->probers);
	if (!err && recorder->workload.held)
		err = workload__release(&recorder->workload);
	return err;
}

static void bound_tracepoints(struct recorder *recorder, uint64_t now_ns)
{
	uint64_t nr_samples = 0;
	uint32_t max_rate_hz = 0;
	for (size_t i = 0; recorder->sampler && i < recorder->plan.events.len; i++) {
		uint32_t limit = recorder->plan.events.items[i].max_rate_hz;
		nr_samples += limit ? recorder->pipeline.stages.nr_by_event.items[i] : 0;
		max_rate_hz = MAX(max_rate_hz, limit);
	}
	uint64_t seconds = (now_ns - recorder->start_ns) / NS_PER_SECOND + 1;
	if (recorder->bounded_stopped || nr_samples <= max_rate_hz * seconds)
		return;
	recorder->bounded_stopped = true;
	sampler__stop_bounded(recorder->sampler);
	AUTO_FREE char *why = xasprintf("they fired more than %u times a second", max_rate_hz);
	output__send_info(&recorder->output, INFO_TRACEPOINTS_STOPPED, why);
	log__note("stopped the default tracepoints because %s; name them with -e to keep them",
		  why);
}

static void wait_until(const struct recorder *recorder, uint64_t deadline_ns)
{
	struct pollfd sources[] = {
		{ .fd = recorder->signals.fd, .events = POLLIN },
		{ .fd = recorder->probers ? probers__wakeup_fd(recorder->probers) : -1,
		  .events = POLLIN },
		{ .fd = recorder->preload ? preload__wakeup_fd(recorder->preload) : -1,
		  .events = POLLIN },
	};
	uint64_t wait_ns = deadline_ns - MIN(deadline_ns, clock__now_ns());
	poll(sources, ARRAY_SIZE(sources), (int)(ROUND_UP(wait_ns, NS_PER_MS) / NS_PER_MS));
	if (sources[1].revents)
		probers__acknowledge(recorder->probers);
}

static void follow_hotplug(struct recorder *recorder)
{
	if (!recorder->sampler || !sampler__sees_hotplug(recorder->sampler))
		return;
	probers__stop(recorder->probers);
	sampler__follow_hotplug(recorder->sampler);
	probers__start(recorder->probers);
}

static bool target_has_ended(struct recorder *recorder)
{
	return (recorder->workload.pid && !workload__is_running(&recorder->workload)) ||
	       (recorder->sampler && sampler__target_is_gone(recorder->sampler));
}

static void start_sampling(struct recorder *recorder, uint64_t now_ns)
{
	recorder->start_ns = now_ns;
	if (recorder->sampler)
		sampler__start(recorder->sampler);
	const struct record_options *options = recorder->options;
	if (options->output && !target__is_cpus(&options->target))
		recorder->ledger =
			ledger__new(options, &recorder->workload, &recorder->pipeline.stages);
}

static uint64_t round_length_ns(const struct recorder *recorder, uint64_t now_ns)
{
	if (!recorder->start_ns)
		return LONGEST_ROUND_NS;
	/* An AUX area wakes nobody, and an ordinary user's fills within the longest round. */
	if (recorder->plan.undecoded)
		return SHORTEST_ROUND_NS;
	uint64_t length_ns = (now_ns - recorder->start_ns) / ROUND_FRACTION;
	return MIN(MAX(length_ns, SHORTEST_ROUND_NS), LONGEST_ROUND_NS);
}

static struct error *run_rounds(struct recorder *recorder, const struct recorder_client *client)
{
	const struct record_options *options = recorder->options;
	uint64_t from_ns = clock__now_ns() + options->delay_ns;
	uint64_t until_ns = options->duration_ns ? from_ns + options->duration_ns : UINT64_MAX;
	if (options->delay_ns || recorder->plan.lean)
		recorder->pipeline.stages.sampling_from_ns = from_ns;

	for (bool stop = false;;) {
		uint64_t now_ns = clock__now_ns();
		signals__handle(&recorder->signals, &recorder->workload);
		if (recorder->signals.nr_stops || target_has_ended(recorder))
			return NULL;
		recorder->timed_out = now_ns >= until_ns;
		if (recorder->timed_out)
			return NULL;
		if (!recorder->start_ns && now_ns >= from_ns)
			start_sampling(recorder, now_ns);
		follow_hotplug(recorder);
		bound_tracepoints(recorder, now_ns);

		uint64_t deadline_ns;
		struct error *err = pipeline__run_round(&recorder->pipeline, &deadline_ns);
		if (!err && client->after_round)
			err = client->after_round(client->ctx, &stop);
		if (err || stop)
			return err;
		/* During a hold, the threads' CPUs are not their own. */
		if (recorder->ledger && !recorder->pipeline.serial.holding)
			ledger__advance(recorder->ledger);

		deadline_ns = MIN(deadline_ns, recorder->start_ns ? until_ns : from_ns);
		wait_until(recorder, MIN(deadline_ns, now_ns + round_length_ns(recorder, now_ns)));
	}
}

static struct error *finish_file(struct recorder *recorder)
{
	struct output *output = &recorder->output;
	struct error *err = pipeline__finish(&recorder->pipeline);
	if (!err) {
		recorder__sum_up(recorder);
		err = output__flush(output);
	}
	return err || !output->writer ? err : writer__finish(output->writer);
}

/* A command may take its time over a signal, or ignore it. Each further one is more insistent. */
static void wait_for_command(struct recorder *recorder, const struct error *failure)
{
	static const int escalation[] = { SIGTERM, SIGKILL };
	struct workload *workload = &recorder->workload;
	struct signals *signals = &recorder->signals;
	unsigned int nr_answered = MAX(signals->nr_stops, 1U);
	size_t step = 0;
	bool told = false;
	while (workload__is_running(workload)) {
		struct pollfd pending = { .fd = signals->fd, .events = POLLIN };
		if (poll(&pending, 1, told ? -1 : PATIENCE_MS) == 0) {
			log__note("%s; waiting for %s to exit",
				  failure ? failure->message : "the recording has ended",
				  workload->argv[0]);
			told = true;
		}
		signals__handle(signals, workload);
		/* One that follows at once is the same request, sent to a process and its group. */
		if (told && signals->nr_stops > nr_answered && step < ARRAY_SIZE(escalation))
			workload__signal(workload, escalation[step++]);
		nr_answered = MAX(nr_answered, signals->nr_stops);
	}
}

static struct error *record(struct recorder *recorder, const struct recorder_client *client)
{
	struct error *err = run_rounds(recorder, client);
	recorder->stop_ns = clock__now_ns();
	/* A key at the terminal may have ended the command just before it reached the recorder. */
	signals__handle(&recorder->signals, &recorder->workload);
	if (recorder->sampler) {
		sampler__stop(recorder->sampler);
		probers__stop(recorder->probers);
	}
	if (client->after_last_round)
		client->after_last_round(client->ctx);
	if (!err && !recorder->signals.nr_stops && workload__is_running(&recorder->workload))
		recorder->ended_command = true;
	if (!err)
		err = finish_file(recorder);
	pipeline__end_experiments(&recorder->pipeline);
	if (recorder->preload)
		preload__close(recorder->preload);
	if (recorder->ended_command)
		workload__signal(&recorder->workload, SIGTERM);
	wait_for_command(recorder, err);
	return err;
}

/* Whatever can fail does so before the command runs, and leaves the previous recording in place. */
static struct error *abandon(struct recorder *recorder, struct error *err)
{
	if (recorder->output.writer)
		writer__discard(recorder->output.writer);
	return err;
}

struct error *recorder__run(struct recorder *recorder, const struct recorder_client *client)
{
	static const struct recorder_client nobody;
	if (!client)
		client = &nobody;
	recorder->output.client = client->sink;
	struct error *err = open_file(recorder) ?: signals__init(&recorder->signals);
	if (err)
		return abandon(recorder, err);
	/*
	 * Among hundreds of busy threads, an equal share of the CPUs is less than the recorder
	 * needs. Without the privilege to take more, it is left to the rings to bridge its waits.
	 */
	int niceness = getpriority(PRIO_PROCESS, 0);
	setpriority(PRIO_PROCESS, 0, PRIO_MIN);
	err = begin(recorder);
	err = err ? abandon(recorder, err) : record(recorder, client);
	setpriority(PRIO_PROCESS, 0, niceness);
	signals__exit(&recorder->signals, &recorder->workload);
	return err;
}
