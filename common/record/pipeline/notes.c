#include "common/record/pipeline/notes.h"

#include <sys/mman.h>

#include "common/record/pipeline/stacks.h"

/* The frames of an allocation site lead into binaries that may never be sampled. */
static struct error *send_annotation(void *ctx, const struct record *record)
{
	struct record_context *context = ctx;
	const struct sample *sample = &record->sample;
	struct block_payload block;
	if (record->event == context->output->own[OWN_HEAP_BLOCK] &&
	    block_payload__decode(sample, &block)) {
		const struct thread *thread =
			machine__findnew_thread(context->machine, sample->pid, sample->tid);
		for (size_t i = 0; i < block.nr_frames; i++)
			record_context__note_code(context, thread->process, block.frames[i]);
	}
	struct record_sink output = output__sink(context->output);
	return record_sink__deliver(&output, record);
}

struct error *notes__annotate(struct record_context *context, const struct record *record)
{
	if (!context->preload)
		return NULL;
	return preload__annotate(context->preload, context->output->evlist, record,
				 &(struct record_sink){ send_annotation, context });
}

void notes__code(struct record_context *context, const struct sample *sample,
		 const struct location *loc)
{
	binaries__note_code(&context->binaries, context->output, &loc->code, sample->ip);
	runtimes__note_thread(context->runtimes, sample, &context->tasks);
	runtimes__note_code(context->runtimes, sample, sample->ip, false);
	for (size_t i = 0; sample__has(sample, SAMPLE_CHAIN) && i < sample->chain_len; i++) {
		uint64_t ip = sample->chain[i];
		if (sample__is_chain_marker(ip))
			continue;
		record_context__note_code(context, loc->thread->process, ip);
		runtimes__note_code(context->runtimes, sample, ip, ip != sample->ip);
	}
}

struct error *notes__data(struct stages *stages, const struct event *event,
			  const struct thread_state *thread_state, const struct location *loc)
{
	struct record_context *context = &stages->context;
	const struct sample *sample = thread_state->sample;
	binaries__note(&context->binaries, context->output, &loc->data);
	if (loc->data.map && loc->data.map->kind != MAP_KIND_KERNEL &&
	    !(sample__has(sample, SAMPLE_PADDR) && sample->paddr && event->evlist->env.memory.len))
		pages__note(&stages->pages, context, sample, loc->thread->process);
	if (runtimes__note_data(context->runtimes, thread_state, sample->vaddr))
		return NULL;
	struct record record = {
		.kind = RECORD_SAMPLE,
		.event = event,
		.time_ns = sample->time_ns,
		.sample = *sample,
	};
	return notes__annotate(context, &record);
}

void notes__count_sample(struct stages *stages, const struct sample *sample)
{
	stages->nr_samples++;
	hot_lines__count_sample(stages->hot, sample->time_ns);
	tasks__findnew(&stages->context.tasks, sample->pid, sample->tid)->last_sample_ns =
		sample->time_ns;
}

void notes__use(struct stages *stages, const struct sample *sample, const struct location *loc,
		struct line_use use)
{
	const struct map *map = loc->data.map;
	if (!map || map->kind == MAP_KIND_KERNEL || !(map->shared || (map->prot & PROT_WRITE)))
		return;
	use.key = location__memory_key(loc, sample->vaddr);
	use.vaddr = sample->vaddr;
	use.pid = sample->pid;
	use.tid = sample->tid;
	use.shared = map->shared;
	bool is_hot = hot_lines__add(stages->hot, &use);
	if (is_hot)
		stacks__note_hot_line(&stages->context, loc->thread, map, sample->vaddr);
	if (is_hot || use.moved)
		shapes__note_contention(&stages->shapes, &stages->context, sample, loc);
}
