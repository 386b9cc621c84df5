/*
 * A file is a series of chunks from each CPU, so a sample can precede the mmap that it depends on.
 * The survey has noted how early the rest of each source can be. A pass takes a block at a time
 * from the source that is furthest behind, and after each block releases what nothing can precede
 * any more.
 *
 * A sample that may overtake goes straight to the sink if it is earlier than every sideband record
 * that is still to be delivered. Most samples are, so they are neither copied nor sorted.
 * Long runs of them are read in batches, on all CPUs.
 */
#include <inttypes.h>

#include "common/base/text.h"
#include "common/data/batch.h"
#include "common/data/stream.h"

enum {
	/* One record with a wrong time must not make us hold the whole file. */
	MAX_HELD_BYTES = 256 * 1024 * 1024,
	RECORDS_PER_PROGRESS = 64 * TIMELINE_BLOCK_RECORDS,
	/* Far above the types that the kernel and perf have, so it can only be damage. */
	IMPLAUSIBLE_TYPE = 1 << 16,
};

/* A source that is being read. */
struct feed {
	const struct source *source;
	size_t block;
	bool has_jumped; /* so that the stream is not at that block */
	struct stream stream;
	struct spe_samples *samples;
};

struct pass {
	const struct contents *contents;
	struct read_options options;
	struct record_sink sink;
	struct codec *codec;
	struct buffer joined_chain;
	VEC(struct feed) feeds;
	struct order *order;
	struct earliest unread; /* of all feeds */
	/* Records from this time on cannot overtake. */
	uint64_t barrier_ns;
	/* No held sideband record is earlier or later than these. */
	uint64_t first_held_ns;
	uint64_t last_held_ns;
	uint64_t *offset;
	uint64_t nr_records;
	uint64_t nr_read;
	uint64_t nr_unreadable;
	uint64_t first_unreadable;
	const char *unreadable_in; /* the name of its file */
};

static struct error *deliver(void *ctx, const struct record *record)
{
	struct pass *pass = ctx;
	if (record->kind != RECORD_SAMPLE || !sample__has_deferred_chain(&record->sample))
		return record_sink__deliver(&pass->sink, record);
	struct record whole = *record;
	deferred_chains__complete(&pass->contents->deferred, &whole.sample, &pass->joined_chain);
	return record_sink__deliver(&pass->sink, &whole);
}

static void hold(struct pass *pass, const struct record *record)
{
	if (is_sideband(record->type, record->event)) {
		pass->first_held_ns = MIN(pass->first_held_ns, record->time_ns);
		pass->last_held_ns = MAX(pass->last_held_ns, record->time_ns);
	}
	if (record->bytes)
		order__add(pass->order, record->time_ns, record->bytes, record->size);
	else
		order__add_decoded(pass->order, record);
}

static inline bool can_overtake(const struct pass *pass, const struct record *record)
{
	return record->time_ns < pass->barrier_ns && record->kind == RECORD_SAMPLE &&
	       pass->options.may_overtake(pass->options.overtake_ctx, record);
}

static inline struct error *route(struct pass *pass, const struct record *record)
{
	if (pass->options.order == ORDER_FILE || !is_timed(record->time_ns) ||
	    can_overtake(pass, record))
		return deliver(pass, record);
	hold(pass, record);
	return NULL;
}

static bool is_unreadable(const struct record *record)
{
	return record->kind == RECORD_OTHER && (record->type == PERF_RECORD_SAMPLE ||
						!record->type || record->type >= IMPLAUSIBLE_TYPE);
}

static struct error *read_records(struct pass *pass, struct stream *stream, size_t count)
{
	struct raw_record raw;
	struct record record;
	for (; count; count--) {
		if (!stream__next(stream, &raw))
			return error__new(CHANGED_FORMAT, stream->file->name);
		struct error *err = codec__decode(pass->codec, raw.bytes, raw.size, &record);
		if (err || is_unreadable(&record)) {
			error__free(err);
			if (!pass->nr_unreadable++) {
				pass->first_unreadable = stream__offset_of(stream, &raw);
				pass->unreadable_in = stream->file->name;
			}
			continue;
		}
		if (record.kind == RECORD_BUILD_ID)
			continue;
		if (pass->offset)
			*pass->offset = stream__offset_of(stream, &raw);
		err = route(pass, &record);
		if (err)
			return err;
	}
	return NULL;
}

static struct error *read_spe_samples(struct pass *pass, struct spe_samples *samples, size_t count)
{
	struct record record;
	struct error *err = NULL;
	for (; count && !err && spe_samples__next(samples, &record); count--)
		err = route(pass, &record);
	return err;
}

static void open_stream(const struct pass *pass, struct feed *feed, struct extent extent)
{
	bool read_ahead = pass->contents->input.files.len == 1;
	stream__exit(&feed->stream);
	stream__init(&feed->stream, extent.file, extent.section, pass->contents->swap, read_ahead);
}

/* Returns the number of records that it has passed. */
static size_t advance(struct pass *pass, struct feed *feed, size_t block)
{
	size_t count = timeline__count(&feed->source->timeline, feed->block, block);
	feed->block = block;
	pass->nr_read += count;
	if (pass->options.progress && pass->nr_read % RECORDS_PER_PROGRESS < count)
		pass->options.progress(pass->options.progress_ctx,
				       (double)pass->nr_read / pass->nr_records);
	return count;
}

static struct error *read_block(struct pass *pass, struct feed *feed)
{
	const struct source *source = feed->source;
	/* A pass that reports offsets stays with the file itself. */
	bool enters_copy = feed->block && feed->block == source->copy.first_block && !pass->offset;
	if (enters_copy || feed->has_jumped)
		open_stream(pass, feed, source__extent(source, feed->block, source->places.len));
	feed->has_jumped = false;

	size_t count = advance(pass, feed, feed->block + 1);
	return feed->samples ? read_spe_samples(pass, feed->samples, count)
			     : read_records(pass, &feed->stream, count);
}

/* Sets `unread`, and returns the feed to read next or NULL. */
static struct feed *look_ahead(struct pass *pass)
{
	struct earliest *unread = &pass->unread;
	struct feed *next = NULL;
	uint64_t next_ns = 0;
	*unread = (struct earliest){ UINT64_MAX, UINT64_MAX };
	vec__for_each(feed, &pass->feeds) {
		const struct timeline *timeline = &feed->source->timeline;
		struct earliest from = timeline__from(timeline, feed->block);
		unread->record_ns = MIN(unread->record_ns, from.record_ns);
		unread->sideband_ns = MIN(unread->sideband_ns, from.sideband_ns);

		/* The maps that existed before the recording began come first, without a time. */
		bool at_once =
			pass->options.order == ORDER_FILE ||
			(feed == pass->feeds.items &&
			 (feed->block <= timeline->first_timed_block || !timeline->latest_ns));
		uint64_t due_ns = at_once ? 0 : from.record_ns;
		if (feed->block < timeline->blocks.len && (!next || due_ns < next_ns)) {
			next = feed;
			next_ns = due_ns;
		}
	}
	return next;
}

/* Delivers what no unread record has to precede, and sets the barrier for the next block. */
static struct error *release(void *ctx)
{
	struct pass *pass = ctx;
	struct earliest unread = pass->unread;
	const struct record_sink sink = { .deliver = deliver, .ctx = pass };
	uint64_t limit_ns = pass->options.order == ORDER_FILE ? UINT64_MAX : unread.record_ns;
	struct error *err = order__release(pass->order, limit_ns, &sink);
	while (!err && order__size(pass->order) > MAX_HELD_BYTES) {
		limit_ns = order__oldest_ns(pass->order);
		err = order__release(pass->order, limit_ns, &sink);
	}
	if (err || !pass->options.may_overtake)
		return err;

	if (pass->last_held_ns <= limit_ns)
		pass->first_held_ns = UINT64_MAX;
	else
		pass->first_held_ns = MAX(pass->first_held_ns, limit_ns);
	pass->barrier_ns = MIN(pass->first_held_ns, unread.sideband_ns);
	return NULL;
}

/* A batch is read beside the release, so that must have no sideband record to deliver. */
static struct batch find_batch(const struct pass *pass, const struct feed *feed)
{
	if (!pass->options.shards || pass->unread.record_ns >= pass->barrier_ns ||
	    order__size(pass->order) > MAX_HELD_BYTES)
		return (struct batch){ 0 };
	return batch__find(pass->contents, feed->source, feed->block, pass->barrier_ns);
}

static struct error *release_and_read(struct pass *pass, struct feed *feed)
{
	struct batch batch = find_batch(pass, feed);
	if (batch.end == batch.first)
		return release(pass) ?: read_block(pass, feed);
	stream__exit(&feed->stream);
	feed->has_jumped = true;
	advance(pass, feed, batch.end);
	return batch__read(&batch, &pass->options, (struct side_job){ release, pass }, pass->order);
}

static struct error *read_feeds(struct pass *pass)
{
	for (struct feed *feed; (feed = look_ahead(pass));) {
		struct error *err = release_and_read(pass, feed);
		if (err)
			return err;
	}
	return release(pass);
}

/* In some files only samples have a time, and holding them would put them after every exec. */
static bool needs_ordering(const struct contents *contents)
{
	if (contents->sources.len > 1)
		return true;
	return contents->sources.items->timeline.unsorted &&
	       contents->evlist->events.items[0]->attr.sample_id_all;
}

static void add_feed(struct pass *pass, const struct source *source)
{
	struct feed *feed = vec__append(&pass->feeds);
	feed->source = source;
	if (source->file)
		open_stream(pass, feed, (struct extent){ source->file, source->section });
	else
		feed->samples = spe_samples__new(pass->contents->spe, source->spe_queue);
	pass->nr_records += source->timeline.nr_records;
}

static void pass__exit(struct pass *pass)
{
	vec__for_each(feed, &pass->feeds) {
		stream__exit(&feed->stream);
		spe_samples__free(feed->samples);
	}
	vec__exit(&pass->feeds);
	order__free(pass->order);
	codec__free(pass->codec);
	buffer__exit(&pass->joined_chain);
}

static struct error *send_build_ids(const struct pass *pass)
{
	vec__for_each(build_id, &pass->contents->build_ids) {
		struct record record = { .kind = RECORD_BUILD_ID, .build_id = *build_id };
		struct error *err = record_sink__deliver(&pass->sink, &record);
		if (err)
			return err;
	}
	return NULL;
}

static struct error *describe_damage(const struct pass *pass)
{
	if (!pass->nr_unreadable)
		return NULL;
	return error__new("skipped %" PRIu64 " damaged record%s, the first at offset 0x%" PRIx64
			  " of %s",
			  pass->nr_unreadable, text__plural(pass->nr_unreadable),
			  pass->first_unreadable, pass->unreadable_in);
}

struct error *contents__pass(struct contents *contents, const struct read_options *options,
			     const struct record_sink *sink, uint64_t *offset)
{
	CLEANUP(pass__exit)
	struct pass pass = {
		.contents = contents,
		.options = *options,
		.sink = *sink,
		.codec = codec__new(contents->evlist, contents->swap),
		.first_held_ns = UINT64_MAX,
	};
	pass.order = order__new(pass.codec);
	if (options->order == ORDER_FILE)
		pass.offset = offset;
	if (!needs_ordering(contents))
		pass.options.order = ORDER_FILE;
	vec__for_each(source, &contents->sources)
		add_feed(&pass, source);

	struct error *err = send_build_ids(&pass) ?: read_feeds(&pass);
	return err ?: contents__tolerate(contents, describe_damage(&pass));
}
