#include "common/data/batch.h"

#include <stdatomic.h>

#include "common/base/parallel.h"
#include "common/data/stream.h"

enum {
	MIN_BATCH_BYTES = 512 * 1024,
	/* All of a batch may have to be held, and one of each source at the same time. */
	MAX_BATCH_BYTES = 12 * 1024 * 1024,
	SLICE_BLOCKS = 4,
};

struct slice {
	struct order *left; /* what no shard took */
	bool is_whole;
};

struct reading {
	const struct batch *batch;
	const struct shard_ops *ops;
	void **shards; /* by worker */
	struct side_job side_job;
	struct error *side_error;
	SPAN(struct slice) slices;
	_Atomic size_t next_slice;
};

static uint64_t batch__size(const struct batch *batch)
{
	return source__extent(batch->source, batch->first, batch->end).section.size;
}

/* It ends where the next sideband record can be released, since that moves the barrier. */
static bool can_grow(const struct batch *batch)
{
	const struct source *source = batch->source;
	return batch->end < source->places.len && source->places.items[batch->end].is_plain &&
	       timeline__from(&source->timeline, batch->end).record_ns <= batch->barrier_ns;
}

struct batch batch__find(const struct contents *contents, const struct source *source, size_t first,
			 uint64_t barrier_ns)
{
	const struct batch empty = { contents, source, first, first, barrier_ns };
	if (source->is_compressed && !source__is_copied(source, first))
		return empty;
	struct batch batch = empty;
	while (can_grow(&batch) && batch__size(&batch) < MAX_BATCH_BYTES / contents->sources.len)
		batch.end++;
	return batch.end > first && batch__size(&batch) >= MIN_BATCH_BYTES ? batch : empty;
}

struct worker {
	const struct reading *reading;
	void *shard;
	struct codec *codec;
	struct buffer bytes; /* of its present slice */
	struct order *left;  /* of the same */
};

static bool offer_records(struct worker *worker, uint64_t count)
{
	const struct reading *reading = worker->reading;
	CLEANUP(stream__exit)
	struct stream stream = stream__over(&worker->bytes, reading->batch->contents->swap);
	uint64_t barrier_ns = reading->batch->barrier_ns;
	struct raw_record raw;
	struct record record;
	for (; count && stream__next(&stream, &raw); count--) {
		struct error *err = codec__decode(worker->codec, raw.bytes, raw.size, &record);
		if (err) {
			error__free(err);
			break;
		}
		bool is_offered = record.kind == RECORD_SAMPLE && record.time_ns < barrier_ns;
		if (!is_offered || !reading->ops->take(worker->shard, &record))
			order__add(worker->left, record.time_ns, raw.bytes, raw.size);
	}
	return !count;
}

/* Returns false unless the slice has the records that the survey saw. */
static bool read_slice(struct worker *worker, size_t index)
{
	const struct batch *batch = worker->reading->batch;
	size_t first = batch->first + index * SLICE_BLOCKS;
	size_t end = MIN(first + SLICE_BLOCKS, batch->end);
	struct extent extent = source__extent(batch->source, first, end);
	worker->bytes.len = 0;
	AUTO(error) *err = input_file__read(extent.file, extent.section, &worker->bytes);
	return !err && offer_records(worker, timeline__count(&batch->source->timeline, first, end));
}

static void work(void *ctx, size_t number)
{
	struct reading *reading = ctx;
	if (!number)
		reading->side_error = reading->side_job.run(reading->side_job.ctx);
	const struct contents *contents = reading->batch->contents;
	AUTO(codec) *codec = codec__new(contents->evlist, contents->swap);
	AUTO(order) *left = order__new(NULL);
	struct worker worker = { reading, reading->shards[number], .codec = codec, .left = left };
	for (size_t i; (i = atomic_fetch_add(&reading->next_slice, 1)) < reading->slices.len;) {
		struct slice *slice = &reading->slices.items[i];
		slice->is_whole = read_slice(&worker, i);
		slice->left = order__new(NULL);
		order__absorb(slice->left, left);
	}
	buffer__exit(&worker.bytes);
}

static void run_workers(struct reading *reading, void *shard_ctx)
{
	size_t nr_records = (reading->batch->end - reading->batch->first) * TIMELINE_BLOCK_RECORDS;
	size_t nr_workers = parallel__width(nr_records);
	reading->shards = xcalloc(nr_workers, sizeof(*reading->shards));
	for (size_t i = 0; i < nr_workers; i++)
		reading->shards[i] = reading->ops->open(shard_ctx);
	parallel__for(nr_workers, nr_records, work, reading);
	for (size_t i = 0; i < nr_workers; i++)
		reading->ops->close(reading->shards[i]);
	free(reading->shards);
}

struct error *batch__read(const struct batch *batch, const struct read_options *options,
			  struct side_job side_job, struct order *order)
{
	size_t nr_slices = ROUND_UP(batch->end - batch->first, SLICE_BLOCKS) / SLICE_BLOCKS;
	AUTO_FREE struct slice *slices = xcalloc(nr_slices, sizeof(*slices));
	struct reading reading = { batch, options->shards, .side_job = side_job,
				   .slices = { slices, nr_slices } };
	run_workers(&reading, options->overtake_ctx);

	bool is_whole = true;
	vec__for_each(slice, &reading.slices) {
		is_whole &= slice->is_whole;
		order__absorb(order, slice->left);
		order__free(slice->left);
	}
	if (reading.side_error || is_whole)
		return reading.side_error;
	return error__new(CHANGED_FORMAT, batch->source->file->name);
}
