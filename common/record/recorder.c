/* Setting a recording up and taking it down. loop.c runs it. */
#include "common/record/recorder.h"

#include <inttypes.h>

#include "common/base/clock.h"
#include "common/base/log.h"
#include "common/base/status.h"
#include "common/base/text.h"
#include "common/record/engines/timer.h"
#include "common/record/kernel/descriptors.h"
#include "common/record/recording.h"
#include "common/record/target/shared_pages.h"

static struct error *prepare_preload(struct recorder *recorder)
{
	const struct record_options *options = recorder->options;
	bool by_signal = recorder->plan.by_signal;
	if (!target__is_command(&options->target) || (options->no_heap && !by_signal))
		return NULL;
	if (recorder->plan.undecoded) {
		recorder->no_preload = xstrdup(UNDECODED_REASON);
		return NULL;
	}
	struct preload_options wanted = {
		.track_heap = !options->no_heap,
		.tick_hz = by_signal ? MAX(NS_PER_SECOND / timer__period_ns(&options->sampling), 1U)
				     : 0,
		.call_chains = options->sampling.call_chains,
		.probe_size = options->sampling.probes
				      ? MIN(env__line_size(&recorder->kernel_events->env),
					    PROBE_MAX_BYTES)
				      : 0,
		.program = options->target.command[0],
	};
	struct error *err = preload__new(&wanted, &recorder->preload);
	if (!err || by_signal)
		return err;
	recorder->no_preload = xstrdup(err->message);
	error__free(err);
	return NULL;
}

static bool writes_to_stdout(const struct record_options *options)
{
	return options->output && text__equals(options->output, "-");
}

/* The library's ticks have the form of the kernel's, so the same event describes them. */
static struct error *declare_signal_clock(struct recorder *recorder)
{
	struct planned_event clock = { 0 };
	struct error *err =
		timer__plan(&recorder->options->sampling, &recorder->kernel_events->env, &clock);
	if (!err)
		evlist__add(recorder->kernel_events, &clock.attr, clock.name);
	free(clock.name);
	return err;
}

static struct error *open_events(struct recorder *recorder)
{
	descriptors__raise_limit();
	if (recorder->plan.by_signal)
		return declare_signal_clock(recorder);
	return sampler__open(&recorder->plan, recorder->options, recorder->workload.pid,
			     recorder->kernel_events, &recorder->sampler);
}

struct error *recorder__new(const struct record_options *options, struct recorder **result)
{
	AUTO(recorder) *recorder = xcalloc(1, sizeof(*recorder));
	recorder->options = options;
	recorder->kernel_events = evlist__new();
	struct env *env = &recorder->kernel_events->env;
	struct sampling_options sampling = options->sampling;
	sampling.needs_samples |= !options->output;
	sampling.nr_threads = attach__count_threads(&options->target);

	struct error *err = env__read_system(env) ?: plan__choose(&recorder->plan, &sampling, env);
	if (!err) {
		plan__add_clocks(&recorder->plan, &sampling, env);
		err = prepare_preload(recorder);
	}
	if (!err && options->target.command)
		err = workload__fork(&recorder->workload, options->target.command,
				     recorder->preload, writes_to_stdout(options));
	if (!err && options->estimate)
		err = affinity__new(&recorder->pipeline.serial.affinity);
	if (!err)
		err = open_events(recorder)
			      ?: output__init(&recorder->output, recorder->kernel_events);
	if (err)
		return err;

	attached__init(&recorder->attached, &options->target.pids);
	recorder->pipeline.sampler = recorder->sampler;
	recorder->pipeline.preload = recorder->preload;
	pipeline__init(&recorder->pipeline, recorder->kernel_events, &recorder->output,
		       recorder->sampler && !options->no_watch && !recorder->plan.undecoded);
	recorder->pipeline.stages.notes_all_code = recorder->plan.undecoded;
	if (recorder->sampler)
		err = probers__new(sampler__rings(recorder->sampler), recorder->kernel_events,
				   &recorder->pipeline.stages.context, sampling.probes,
				   &recorder->probers);
	recorder->pipeline.stages.probers = recorder->probers;
	if (!sampling.cpu_wide)
		execs__start(&recorder->pipeline.execs);
	recorder->pipeline.stages.pacer.by_cpu = sampling.cpu_wide;
	/*
	 * A CPU's clock costs nothing at a context switch, and `top` shows only the last moments.
	 */
	recorder->pipeline.stages.pacer.bursts.allowed = options->output && !sampling.cpu_wide;
	if (!err)
		*result = TAKE(recorder);
	return err;
}

void recorder__free(struct recorder *recorder)
{
	if (!recorder)
		return;
	probers__free(recorder->probers);
	ledger__free(recorder->ledger);
	attached__exit(&recorder->attached);
	shared_pages__close();
	workload__exit(&recorder->workload);
	pipeline__exit(&recorder->pipeline);
	output__exit(&recorder->output);
	sampler__free(recorder->sampler);
	preload__free(recorder->preload);
	free(recorder->no_preload);
	evlist__free(recorder->kernel_events);
	plan__exit(&recorder->plan);
	free(recorder);
}

const struct evlist *recorder__evlist(const struct recorder *recorder)
{
	return recorder->output.evlist;
}

bool recorder__was_interrupted(const struct recorder *recorder)
{
	return recorder->signals.nr_stops != 0;
}

int recorder__command_status(const struct recorder *recorder)
{
	return recorder->ended_command ? STATUS_DONE : recorder->workload.status;
}

bool recorder__owes_interrupt(const struct recorder *recorder)
{
	/* Without a command or a duration, Ctrl-C is the ordinary way to finish. */
	if (!recorder->workload.pid)
		return recorder->signals.got_interrupt && recorder->options->duration_ns;
	return recorder->workload.fatal_signal == SIGINT || recorder->signals.late_interrupt;
}

int recorder__reopen_file(const struct recorder *recorder)
{
	return writer__reopen(recorder->output.writer);
}

static int list_events(void)
{
	struct env env = { 0 };
	struct error *err = env__read_system(&env);
	if (!err)
		plan__list_events(stdout, &env);
	env__exit(&env);
	return error__report(err);
}

/* As it must be typed at a shell. */
static void print_quoted(struct buffer *text, const char *word)
{
	const char *quote = strpbrk(word, " \t\n!\"#$&'()*;<>?[\\]`{|}~") ? "'" : "";
	buffer__printf(text, "%s", quote);
	for (; *word; word++)
		buffer__printf(text, *word == '\'' ? "'\\%c'" : "%c", *word);
	buffer__printf(text, "%s", quote);
}

static void say_what_was_written(const struct recorder *recorder, const char *next_command)
{
	const char *path = writer__path(recorder->output.writer);
	uint64_t nr_samples = recorder->pipeline.stages.nr_samples;
	double megabytes = (double)writer__size(recorder->output.writer) / 1e6;
	AUTO_FREE char *what = recorder->plan.undecoded
				       ? xasprintf("%.2f MB", megabytes)
				       : xasprintf("%" PRIu64 " sample%s (%.2f MB)", nr_samples,
						   text__plural(nr_samples), megabytes);
	if (writes_to_stdout(recorder->options)) {
		log__note("wrote %s to standard output", what);
		return;
	}
	AUTO_BUFFER input = { 0 };
	if (!text__equals(path, "perf.data")) {
		buffer__printf(&input, " -i ");
		print_quoted(&input, path);
	}
	log__note("wrote %s to %s; now run `%s%s`", what, path, next_command, buffer__text(&input));
}

static int record_to_file(const struct record_options *options, const char *next_command,
			  bool *owes_interrupt)
{
	AUTO(recorder) *recorder = NULL;
	struct error *err = recorder__new(options, &recorder);
	if (err)
		return error__report(err);
	err = recorder__run(recorder, NULL) ?: writer__keep(recorder->output.writer);
	if (!err)
		say_what_was_written(recorder, next_command);
	int failure = error__report(err);
	*owes_interrupt = recorder__owes_interrupt(recorder);
	return recorder__command_status(recorder) ?: failure;
}

int recorder__main(const struct record_options *options, const char *next_command)
{
	if (options->list_events)
		return list_events();
	bool owes_interrupt = false;
	int status = record_to_file(options, next_command, &owes_interrupt);
	if (owes_interrupt)
		raise(SIGINT);
	return status;
}
