#include "common/record/pipeline/notes.h"

#include <sys/mman.h>

#include "common/record/pipeline/stacks.h"

/* The frames of an allocation site lead into binaries that may never be sampled. */
static struct error *send_annotation(void *ctx, const struct record *record)
{
	struct scene *scene = ctx;
	const struct sample *sample = &record->sample;
	struct block_payload block;
	if (record->event == scene->output->own[OWN_HEAP_BLOCK] &&
	    block_payload__decode(sample, &block)) {
		const struct thread *thread =
			machine__findnew_thread(scene->machine, sample->pid, sample->tid);
		for (size_t i = 0; i < block.nr_frames; i++)
			scene__note_code(scene, thread->process, block.frames[i]);
	}
	struct record_sink output = output__sink(scene->output);
	return record_sink__deliver(&output, record);
}

struct error *notes__annotate(struct scene *scene, const struct record *record)
{
	if (!scene->preload)
		return NULL;
	return preload__annotate(scene->preload, scene->output->evlist, record,
				 &(struct record_sink){ send_annotation, scene });
}

void notes__code(struct scene *scene, const struct sample *sample, const struct location *loc)
{
	binaries__note_code(&scene->binaries, scene->output, &loc->code, sample->ip);
	runtimes__note_thread(scene->runtimes, sample, &scene->tasks);
	runtimes__note_code(scene->runtimes, sample, sample->ip, false);
	for (size_t i = 0; sample__has(sample, SAMPLE_CHAIN) && i < sample->chain_len; i++) {
		uint64_t ip = sample->chain[i];
		if (sample__is_chain_marker(ip))
			continue;
		scene__note_code(scene, loc->thread->process, ip);
		runtimes__note_code(scene->runtimes, sample, ip, ip != sample->ip);
	}
}

struct error *notes__data(struct stages *stages, const struct event *event,
			  const struct moment *moment, const struct location *loc)
{
	struct scene *scene = &stages->scene;
	const struct sample *sample = moment->sample;
	binaries__note(&scene->binaries, scene->output, &loc->data);
	if (loc->data.map && loc->data.map->kind != MAP_KIND_KERNEL &&
	    !(sample__has(sample, SAMPLE_PADDR) && sample->paddr && event->evlist->env.memory.len))
		pages__note(&stages->pages, scene, sample, loc->thread->process);
	if (runtimes__note_data(scene->runtimes, moment, sample->vaddr))
		return NULL;
	struct record record = {
		.kind = RECORD_SAMPLE,
		.event = event,
		.time_ns = sample->time_ns,
		.sample = *sample,
	};
	return notes__annotate(scene, &record);
}

void notes__count_sample(struct stages *stages, const struct sample *sample)
{
	stages->nr_samples++;
	hot_lines__count_sample(stages->hot, sample->time_ns);
	tasks__findnew(&stages->scene.tasks, sample->pid, sample->tid)->last_sample_ns =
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
		stacks__note_hot_line(&stages->scene, loc->thread, map, sample->vaddr);
	if (is_hot || use.moved)
		shapes__note_contention(&stages->shapes, &stages->scene, sample, loc);
}
