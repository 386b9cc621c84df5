#include "common/record/pipeline/pipeline.h"

#include "common/base/clock.h"
#include "common/record/target/procfs.h"
#include "common/resolve/binary/kallsyms.h"

/*
 * A record is stamped just before it is written, by the same clock as the recorder's. So anything
 * this much older than the start of a drain has been seen, and can be released without waiting for
 * a further round, by when the target's memory would have moved on.
 */
#define IN_FLIGHT_NS (2 * NS_PER_MS)
/* The usual rings hold 0.4 s of ticks. With a round this long, the writer is falling behind. */
#define OVERLONG_ROUND_NS (100 * NS_PER_MS)

static struct error *take_encoded(void *ctx, const struct perf_event_header *header)
{
	struct pipeline *pipeline = ctx;
	uint64_t time_ns = codec__peek(pipeline->codec, header, header->size).time_ns;
	order__add(pipeline->order, time_ns, header, header->size);
	return NULL;
}

static struct error *process(void *ctx, const struct record *record)
{
	struct pipeline *pipeline = ctx;
	pthread_mutex_lock(&pipeline->stages.context.lock);
	if (record->kind == RECORD_FORK)
		serial__note_fork(&pipeline->serial, record);
	struct error *err = stages__process(&pipeline->stages, record);
	execs__follow(&pipeline->execs, &pipeline->stages, record);
	pthread_mutex_unlock(&pipeline->stages.context.lock);
	return err;
}

/* Only when it samples by signal does the library send records. They come in time order. */
static struct error *take_from_library(void *ctx, const struct record *record)
{
	const struct pipeline *pipeline = ctx;
	struct record copy = *record;
	copy.event = pipeline->kernel_events->events.items[0];
	return process(ctx, &copy);
}

void pipeline__init(struct pipeline *pipeline, struct evlist *kernel_events, struct output *output,
		    bool watchpoints)
{
	struct record_context *context = &pipeline->stages.context;
	stages__init(&pipeline->stages, output, pipeline->preload);
	context->ticks_by_signal = !pipeline->sampler;
	if (watchpoints && context->decoder)
		pipeline->watch = watch__new(context, kernel_events, take_encoded, pipeline);
	stages__bind(&pipeline->stages, kernel_events);
	pipeline->kernel_events = kernel_events;
	pipeline->codec = codec__new(kernel_events, false);
	pipeline->order = order__new(pipeline->codec);
}

void pipeline__end_experiments(struct pipeline *pipeline)
{
	serial__stop(&pipeline->serial, pipeline->stages.context.output);
	watch__free(TAKE(pipeline->watch));
}

void pipeline__exit(struct pipeline *pipeline)
{
	affinity__free(pipeline->serial.affinity);
	watch__free(pipeline->watch);
	execs__exit(&pipeline->execs);
	stages__exit(&pipeline->stages);
	order__free(pipeline->order);
	codec__free(pipeline->codec);
}

struct error *pipeline__add_process(struct pipeline *pipeline, int32_t pid)
{
	struct record_sink sink = { process, pipeline };
	struct error *err = procfs__send_threads(pid, 0, &sink) ?: procfs__send_maps(pid, 0, &sink);
	/* Thousands of processes take longer to describe than the rings take to fill. */
	return err ?: cpu_rings__drain(sampler__rings(pipeline->sampler), take_encoded, pipeline);
}

struct error *pipeline__add_kernel(struct pipeline *pipeline)
{
	struct record build = {
		.kind = RECORD_BUILD_ID,
		.build_id = { kallsyms__running_build_id(), PERF_RECORD_MISC_KERNEL,
			      "[kernel.kallsyms]" },
	};
	if (build.build_id.id.size)
		output__forward(pipeline->stages.context.output, &build);
	return procfs__send_kernel_map(&(struct record_sink){ process, pipeline });
}

static struct error *drain_kernel(struct pipeline *pipeline, bool last)
{
	struct writer *writer = pipeline->stages.context.output->writer;
	return cpu_rings__drain(sampler__rings(pipeline->sampler), take_encoded, pipeline)
		       ?: aux__drain(sampler__aux(pipeline->sampler), writer, !last);
}

static struct error *drain(struct pipeline *pipeline, bool last)
{
	uint64_t now_ns = clock__now_ns();
	struct error *err = pipeline->sampler ? drain_kernel(pipeline, last) : NULL;
	if (!err && pipeline->watch)
		err = watch__drain(pipeline->watch);
	if (!err && pipeline->preload)
		err = preload__drain(pipeline->preload,
				     &(struct record_sink){ take_from_library, pipeline });
	steady_words__begin_round(&pipeline->stages.steady, pipeline->stages.context.nr_cpus,
				  now_ns);
	return err
		       ?: order__release(pipeline->order, last ? UINT64_MAX : now_ns - IN_FLIGHT_NS,
					 &(struct record_sink){ process, pipeline });
}

/* Sets `*deadline_ns` to when they next need a round. */
static struct error *advance_experiments(struct pipeline *pipeline, uint64_t *deadline_ns)
{
	struct stages *stages = &pipeline->stages;
	uint64_t now_ns = clock__now_ns();
	struct error *err = NULL;
	pthread_mutex_lock(&stages->context.lock);
	*deadline_ns = now_ns < stages->sampling_from_ns
			       ? UINT64_MAX
			       : serial__advance(&pipeline->serial, &stages->context, now_ns);
	if (pipeline->watch) {
		err = watch__advance(pipeline->watch, stages->hot, clock__now_ns());
		*deadline_ns = MIN(*deadline_ns, watch__deadline_ns(pipeline->watch));
	}
	pthread_mutex_unlock(&stages->context.lock);
	return err;
}

/* Returns when the pace may next change. */
static uint64_t set_pace(struct pipeline *pipeline, uint64_t round_ns)
{
	struct pacer *pacer = &pipeline->stages.pacer;
	struct sampler *sampler = pipeline->sampler;
	if (!sampler || !sampler__has_pace(sampler, PACE_SLOW))
		return UINT64_MAX;
	uint64_t now_ns = clock__now_ns();
	enum pace pace = pacer__decide(pacer, now_ns, round_ns > OVERLONG_ROUND_NS);
	if (sampler__set_pace(sampler, pace))
		pacer__note_switch(pacer, clock__now_ns() - now_ns);
	return pacer__deadline_ns(pacer);
}

struct error *pipeline__run_round(struct pipeline *pipeline, uint64_t *deadline_ns)
{
	uint64_t start_ns = clock__now_ns();
	struct error *err =
		drain(pipeline, false) ?: output__flush(pipeline->stages.context.output);
	if (err)
		return err;
	/* These come last, so that the CPU is back with the workload when they begin. */
	uint64_t pace_deadline_ns = set_pace(pipeline, clock__now_ns() - start_ns);
	err = advance_experiments(pipeline, deadline_ns);
	*deadline_ns = MIN(*deadline_ns, pace_deadline_ns);
	return err;
}

struct error *pipeline__finish(struct pipeline *pipeline)
{
	struct error *err = pipeline->watch ? watch__drain(pipeline->watch) : NULL;
	pipeline__end_experiments(pipeline);
	err = err ?: drain(pipeline, true);
	struct record_context *context = &pipeline->stages.context;
	binaries__finish(&context->binaries, context->output);
	return err;
}
