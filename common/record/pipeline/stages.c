#include "common/record/pipeline/stages.h"

#include "common/record/engines/timer.h"
#include "common/record/experiments/watch.h"
#include "common/record/pipeline/hardware.h"
#include "common/record/pipeline/notes.h"
#include "common/record/pipeline/sideband.h"
#include "common/record/pipeline/ticks.h"

static struct error *handle_other_sample(void *ctx, const struct event *event,
					 const struct sample *sample, const struct location *loc)
{
	struct stages *stages = ctx;
	stages->nr_by_event.items[event->index]++;
	notes__code(&stages->context, sample, loc);
	output__forward(stages->context.output, stages->current);
	return NULL;
}

static const struct handler handlers[] = {
	{ TIMER_CLOCK_NAME, .handle = ticks__handle_tick },
	{ WATCHPOINT_EVENT_NAME, .handle = ticks__handle_watch_hit },
	{ "*", .handle = hardware__handle_sample },
	{ "**", .handle = handle_other_sample },
	{ 0 },
};

void stages__init(struct stages *stages, struct output *output, struct preload *preload)
{
	*stages = (struct stages){ 0 };
	record_context__init(&stages->context, output, preload);
	uint32_t line_size = env__line_size(&output->evlist->env);
	stages->hot = hot_lines__new(line_size, stages->context.nr_cpus);
	stages->focus = focus__new(line_size, stages->context.nr_cpus);
}

void stages__bind(struct stages *stages, const struct evlist *kernel_events)
{
	stages->session = session__new(kernel_events, stages->context.machine, handlers, stages);
	for (size_t i = 0; i < kernel_events->events.len; i++)
		vec__push(&stages->nr_by_event, 0);
}

void stages__exit(struct stages *stages)
{
	session__free(stages->session);
	vec__exit(&stages->nr_by_event);
	hot_lines__free(stages->hot);
	focus__free(stages->focus);
	pages__exit(&stages->pages);
	shapes__exit(&stages->shapes);
	steady_words__exit(&stages->steady);
	record_context__exit(&stages->context);
}

static struct error *deliver(void *ctx, const struct record *record)
{
	struct stages *stages = ctx;
	stages->current = record;
	struct record_sink session = session__sink(stages->session);
	struct error *err = record_sink__deliver(&session, record);
	runtimes__update(stages->context.runtimes, record);
	return err;
}

struct error *stages__process(struct stages *stages, const struct record *record)
{
	struct output *output = stages->context.output;
	output->now_ns = MAX(output->now_ns, record->time_ns);
	if (record->kind == RECORD_SAMPLE)
		return deliver(stages, record);
	return sideband__process(stages, record, &(struct record_sink){ deliver, stages });
}
