#include "common/data/batch.h"

#include "common/base/parallel.h"
#include "common/data/stream.h"

enum {
	MIN_BATCH_BYTES = 512 * 1024,
	/* All of a batch may have to be held, and one of each source at the same time. */
	MAX_BATCH_BYTES = 12 * 1024 * 1024,
};

struct slice {
	struct batch blocks;
	const struct contents *contents;
	const struct shard_ops *ops;
	void *shard;
	struct order *left;
	struct error *err;
};

static uint64_t batch__size(const struct batch *batch)
{
	return source__extent(batch->source, batch->first, batch->end).section.size;
}

/* Beyond the barrier, the next sideband record could be released, and so no longer hold samples up.
 */
static bool can_grow(const struct batch *batch)
{
	const struct source *source = batch->source;
	return batch->end < source->places.len && source->places.items[batch->end].is_plain &&
	       timeline__from(&source->timeline, batch->end).record_ns <= batch->barrier_ns;
}

struct batch batch__find(const struct contents *contents, const struct source *source, size_t first,
			 uint64_t barrier_ns)
{
	const struct batch empty = { source, first, first, barrier_ns };
	if (source->is_compressed && !source__is_copied(source, first))
		return empty;
	struct batch batch = empty;
	while (can_grow(&batch) && batch__size(&batch) < MAX_BATCH_BYTES / contents->sources.len)
		batch.end++;
	return batch.end > first && batch__size(&batch) >= MIN_BATCH_BYTES ? batch : empty;
}

static bool offer_records(struct slice *slice, struct stream *stream, struct codec *codec)
{
	const struct batch *blocks = &slice->blocks;
	uint64_t count = timeline__count(&blocks->source->timeline, blocks->first, blocks->end);
	struct raw_record raw;
	struct record record;
	for (; count && stream__next(stream, &raw); count--) {
		struct error *err = codec__decode(codec, raw.bytes, raw.size, &record);
		if (err) {
			error__free(err);
			break;
		}
		bool is_offered =
			record.kind == RECORD_SAMPLE && record.time_ns < blocks->barrier_ns;
		if (!is_offered || !slice->ops->take(slice->shard, &record))
			order__add(slice->left, record.time_ns, raw.bytes, raw.size);
	}
	return !count;
}

static void read_slice(void *slices, size_t index)
{
	struct slice *slice = (struct slice *)slices + index;
	const struct contents *contents = slice->contents;
	struct extent extent =
		source__extent(slice->blocks.source, slice->blocks.first, slice->blocks.end);
	CLEANUP(stream__exit) struct stream stream = { 0 };
	stream__init(&stream, extent.file, extent.section, contents->swap, false);
	AUTO(codec) *codec = codec__new(contents->evlist, contents->swap);
	slice->left = order__new(NULL);
	if (!offer_records(slice, &stream, codec))
		slice->err = error__new(CHANGED_FORMAT, extent.file->name);
}

struct error *batch__read(const struct batch *batch, const struct contents *contents,
			  const struct read_options *options, struct order *order)
{
	size_t nr_blocks = batch->end - batch->first;
	size_t nr_records = nr_blocks * TIMELINE_BLOCK_RECORDS;
	size_t nr_slices = parallel__width(nr_records);
	AUTO_FREE struct slice *slices = xcalloc(nr_slices, sizeof(*slices));
	for (size_t i = 0; i < nr_slices; i++) {
		slices[i] = (struct slice){ *batch, contents, options->shards,
					    .shard = options->shards->open(options->overtake_ctx) };
		slices[i].blocks.first = batch->first + nr_blocks * i / nr_slices;
		slices[i].blocks.end = batch->first + nr_blocks * (i + 1) / nr_slices;
	}
	parallel__for(nr_slices, nr_records, read_slice, slices);

	struct error *err = NULL;
	for (struct slice *slice = slices; slice < slices + nr_slices; slice++) {
		slice->ops->close(slice->shard);
		order__absorb(order, slice->left);
		order__free(slice->left);
		err = err ?: TAKE(slice->err);
		error__free(slice->err);
	}
	return err;
}
