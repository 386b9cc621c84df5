/* What a recording says about itself: as EVENT_INFO in the file, and in words to the user. */
#include <inttypes.h>
#include <sys/wait.h>

#include "common/base/file.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "common/record/recording.h"
#include "common/record/target/procfs.h"

#define FORMAT_VERSION "2"
/* A recorder that waits for this much of the time is not helped by larger buffers. */
#define STARVED_SHARE 0.9

enum {
	LARGER_RING_FACTOR = 4,
	NOTEWORTHY_PERCENT = 10,
	/* Generated code that ran in the last round is always gone with its process. */
	NOTEWORTHY_TICKS = 100,
};

static void print_ids(struct buffer *text, const char *label, const struct idset *ids)
{
	if (!ids->len)
		return;
	AUTO_FREE char *list = idset__format(ids->items, ids->len);
	buffer__printf(text, "%s%s %s", text->len ? ", " : "", label, list);
}

static void describe_target(const struct target *target, struct buffer *text)
{
	print_ids(text, "pid", &target->pids);
	print_ids(text, "tid", &target->tids);
	print_ids(text, "CPU", &target->cpus);
	if (target->all_cpus && !target->cpus.len)
		buffer__printf(text, "all CPUs");
	for (char **word = target->command; target__is_command(target) && *word; word++)
		buffer__printf(text, "%s%s", word == target->command ? "" : " ", *word);
}

static void explain_missing_heap(struct recorder *recorder)
{
	const char *why = recorder->no_preload;
	if (!target__is_command(&recorder->options->target))
		why = "the tracker can be loaded only into a command that c2c launches";
	if (recorder->options->no_heap)
		why = "--no-heap was given";
	else if (why)
		log__note("heap blocks will be named by type only: %s", why);
	if (why)
		output__send_info(&recorder->output, INFO_NO_HEAP, why);
}

/* The `go` command is static itself, but the program that it then builds is not. */
static bool links_go_externally(char **command)
{
	for (; *command; command++)
		if (strstr(*command, "-linkmode=external"))
			return true;
	return false;
}

/* Said before the command runs, which may be for hours. The programs that it starts may differ. */
static void explain_obstacle(const struct recorder *recorder)
{
	const char *obstacle = recorder->preload ? preload__obstacle(recorder->preload) : NULL;
	if (!obstacle || links_go_externally(recorder->workload.argv))
		return;
	if (recorder->plan.by_signal)
		log__warn("%s will not be sampled: %s", recorder->workload.argv[0], obstacle);
	else
		log__note("heap blocks will be named by type only: %s", obstacle);
}

/* NULL if there are watchpoints. */
static const char *why_no_watchpoints(const struct recorder *recorder)
{
	if (recorder->options->no_watch)
		return "--no-watch was given";
	if (recorder->plan.by_signal)
		return "they need perf_event_open";
	if (recorder->plan.undecoded)
		return UNDECODED_REASON;
	return recorder->pipeline.watch ? NULL : "this architecture's are not supported";
}

static void explain_refused(struct output *output, const struct idset *refused)
{
	AUTO_BUFFER text = { 0 };
	AUTO_FREE char *name = file__read_text("/proc/%d/comm", refused->items[0]);
	buffer__printf(&text, "PID %d (%s)", refused->items[0], name ?: "now gone");
	if (refused->len > 1)
		buffer__printf(&text, " and %zu more", refused->len - 1);
	log__warn("may not sample %s, so the recording cannot pass as clean; use sudo to cover "
		  "descendants that belong to another user or forbid tracing",
		  buffer__text(&text));
	output__send_info(output, INFO_REFUSED, buffer__text(&text));
}

static void explain_lean_plan(struct output *output, size_t nr_threads)
{
	AUTO_FREE char *why = xasprintf("%zu threads on %u CPUs need an event for each pair",
					nr_threads, output->evlist->env.nr_cpus_online);
	log__note("keeping to one rate, without the default tracepoints: %s", why);
	output__send_info(output, INFO_LEAN, why);
}

static void describe_attachment(struct recorder *recorder)
{
	const struct attachment *attachment = sampler__attachment(recorder->sampler);
	size_t nr_processes = attachment->processes.len;
	log__note("attached to %zu thread%s in %zu process%s", attachment->nr_threads,
		  text__plural(attachment->nr_threads), nr_processes,
		  nr_processes == 1 ? "" : "es");
	output__send_number(&recorder->output, INFO_PROCESSES, nr_processes);
	if (attachment->refused.len)
		explain_refused(&recorder->output, &attachment->refused);
	if (recorder->plan.lean)
		explain_lean_plan(&recorder->output, attachment->nr_threads);
}

void recorder__write_preamble(struct recorder *recorder)
{
	struct output *output = &recorder->output;
	const struct plan *plan = &recorder->plan;
	AUTO_BUFFER target = { 0 };
	describe_target(&recorder->options->target, &target);
	log__note("%s", plan->reason);

	output__send_info(output, INFO_FORMAT, FORMAT_VERSION);
	output__send_info(output, INFO_ENGINE, plan->engine);
	if (output->own[OWN_TIMER_OTHER])
		output__send_info(output, INFO_SAMPLER, plan->by_signal ? "signal" : "cpu-clock");
	output__send_info(output, INFO_TARGET, buffer__text(&target));
	output__send_number(output, INFO_LINE_SIZE, env__line_size(&output->evlist->env));
	output__send_number(output, INFO_PAGE_SIZE, env__page_size(&output->evlist->env));
	if (target__is_attached(&recorder->options->target))
		describe_attachment(recorder);
	explain_missing_heap(recorder);
	explain_obstacle(recorder);
	const char *no_watch = why_no_watchpoints(recorder);
	if (no_watch)
		output__send_info(output, INFO_NO_WATCH, no_watch);
	if (!recorder->options->sampling.probes)
		output__send_info(output, INFO_NO_PROBES, "they were turned off");
}

/* Returns the whole loss, after adding to the file what the rings had not reported. */
static uint64_t settle_losses(struct recorder *recorder)
{
	uint64_t reported = session__counts(recorder->pipeline.stages.session)->lost;
	uint64_t counted = recorder->sampler ? sampler__count_lost(recorder->sampler) : 0;
	if (counted <= reported)
		return reported;
	struct record record = {
		.kind = RECORD_LOST,
		.time_ns = recorder->output.now_ns,
		.nr_lost = counted - reported,
	};
	output__forward(&recorder->output, &record);
	return counted;
}

static void warn_of_losses(struct recorder *recorder)
{
	const struct sampler *sampler = recorder->sampler;
	uint64_t lost = settle_losses(recorder);
	if (lost && procfs__own_waiting_share() > STARVED_SHARE)
		log__warn("lost %" PRIu64
			  " record%s while c2c waited for a CPU; use sudo, a lower -F, "
			  "or put `nice -n 19` before the program",
			  lost, text__plural(lost));
	else if (lost && sampler)
		log__warn("lost %" PRIu64 " record%s to full buffers; try -m %zu, or a lower -F",
			  lost, text__plural(lost),
			  LARGER_RING_FACTOR * cpu_rings__pages(sampler__rings(sampler)));
	else if (lost)
		log__warn("lost %" PRIu64 " sample%s; try a lower -F", lost, text__plural(lost));

	uint64_t throttled = session__counts(recorder->pipeline.stages.session)->throttled;
	if (throttled)
		log__warn("the kernel throttled sampling %" PRIu64 " time%s; try a lower -F",
			  throttled, text__plural(throttled));
	uint64_t overflows = sampler ? aux__nr_overflows(sampler__aux(sampler)) : 0;
	if (overflows)
		log__warn("the SPE buffer overflowed %" PRIu64
			  " time%s; try -m ,%zu or a larger -c",
			  overflows, text__plural(overflows),
			  LARGER_RING_FACTOR * recorder->plan.buffers.aux_pages);
}

static void report_preload(struct recorder *recorder)
{
	const struct preload *preload = recorder->preload;
	const char *trouble = preload__trouble(preload);
	if (trouble)
		log__print(recorder->plan.by_signal ? LOG_LEVEL_WARNING : LOG_LEVEL_NOTE, "%s",
			   trouble);
	const char *why_not_loaded = trouble ?: preload__obstacle(preload);
	if (!preload__is_loaded(preload) && why_not_loaded)
		output__send_info(&recorder->output, INFO_NO_HEAP, why_not_loaded);
	else if (trouble)
		output__send_info(&recorder->output, INFO_LIBRARY, trouble);
}

/* A daemon's work is done after its command has exited. */
static void mention_survivors(const struct recorder *recorder)
{
	AUTO_IDSET pids = { 0 };
	hashmap__for_each(entry, &recorder->pipeline.stages.context.tasks.by_tid) {
		const struct task *task = entry->value.pointer;
		if (task->pid != recorder->workload.pid &&
		    procfs__process_of(task->tid) == task->pid)
			idset__add(&pids, task->pid);
	}
	if (!pids.len)
		return;
	AUTO_FREE char *list = idset__format(pids.items, pids.len);
	log__note("%s left PID %s running; to record a daemon, keep it in the foreground or "
		  "attach with -p",
		  recorder->workload.argv[0], list);
}

/* The shell would have said that the command was killed, but it sees only c2c. */
static void report_command(const struct recorder *recorder)
{
	const struct workload *workload = &recorder->workload;
	if (!workload->exited || recorder->signals.nr_stops)
		return;
	if (workload->fatal_signal && workload->fatal_signal != SIGPIPE)
		log__note("%s was killed by signal %d (%s)", workload->argv[0],
			  workload->fatal_signal, strsignal(workload->fatal_signal));
	if (target__is_command(&recorder->options->target))
		mention_survivors(recorder);
}

static void report_probes(struct recorder *recorder)
{
	const char *trouble = recorder->probers ? probers__trouble(recorder->probers)
						: preload__probe_trouble(recorder->preload);
	if (!trouble || !recorder->options->sampling.probes)
		return;
	log__warn("some ticks have no probe, so less contention can be proved: %s", trouble);
	output__send_info(&recorder->output, INFO_NO_PROBES, trouble);
}

static void send_ending(struct output *output, const char *ending, int code)
{
	output__send_info(output, INFO_ENDING, ending);
	output__send_number(output, INFO_ENDING_CODE, code);
}

static bool write_attached_failure(struct recorder *recorder)
{
	int status = attached__find_failure(&recorder->attached);
	if (WIFSIGNALED(status))
		send_ending(&recorder->output, ENDING_KILLED, WTERMSIG(status));
	else if (status)
		send_ending(&recorder->output, ENDING_EXITED, WEXITSTATUS(status));
	return status;
}

/* However a command answers a request to stop, short of crashing, it has not failed. */
static void write_ending(struct recorder *recorder)
{
	struct output *output = &recorder->output;
	const struct workload *workload = &recorder->workload;
	bool is_target = target__is_command(&recorder->options->target);
	bool stopped = recorder->signals.nr_stops;
	int signal = is_target ? workload->fatal_signal : 0;
	if (write_attached_failure(recorder))
		return;
	if (signal && !(stopped && signals__is_stop(signal)))
		send_ending(output, ENDING_KILLED, signal);
	else if (stopped)
		output__send_info(output, INFO_ENDING, ENDING_INTERRUPTED);
	else if (is_target && workload->exited)
		send_ending(output, ENDING_EXITED, workload->status);
	else
		output__send_info(output, INFO_ENDING,
				  recorder->timed_out ? ENDING_DURATION : ENDING_EXITED);
}

void recorder__sum_up(struct recorder *recorder)
{
	const struct stages *stages = &recorder->pipeline.stages;
	if (recorder->ledger)
		ledger__finish(recorder->ledger);
	report_command(recorder);
	report_probes(recorder);
	if (recorder->preload)
		report_preload(recorder);
	warn_of_losses(recorder);
	if (stages->nr_without_code >= NOTEWORTHY_TICKS &&
	    stages->nr_without_code * 100 > stages->nr_samples * NOTEWORTHY_PERCENT)
		log__warn("%" PRIu64 " of %" PRIu64 " ticks have no data address, because their "
			  "code is 32-bit or could not be read",
			  stages->nr_without_code, stages->nr_samples);
	/* These come last, so that a stream which has them is whole. */
	write_ending(recorder);
	output__send_number(&recorder->output, INFO_START, recorder->start_ns ?: recorder->stop_ns);
	output__send_number(&recorder->output, INFO_END, recorder->stop_ns);
}
