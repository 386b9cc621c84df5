/*
 * The walk through the records that comes before any pass. In a pipe, and in the file of a killed
 * recorder, the events and the environment are themselves records; so are the build IDs that a pass
 * must send first, and the late halves of call chains.
 */
#include <inttypes.h>

#include "common/base/text.h"
#include "common/data/attr.h"
#include "common/data/contents.h"
#include "common/data/features.h"
#include "common/data/stream.h"
#include "common/event/data_src.h"
#include "common/event/payload.h"

enum {
	NEWEST_FORMAT = 2, /* of INFO_FORMAT */
	FIRST_COPIED_BLOCK = 4,
	PAGE_SIZE_MIN = 1024,
	PAGE_SIZE_MAX = 1024 * 1024,
};

static struct error *read_attr(struct contents *contents, struct cursor body, uint64_t offset)
{
	struct perf_event_attr attr;
	if (!attr__take(&body, &attr))
		return contents__tolerate(
			contents,
			error__new("the event at offset 0x%" PRIx64 " is damaged", offset));
	return contents__add_event(contents, &attr, body);
}

static void read_event_update(struct contents *contents, struct cursor body)
{
	uint64_t kind = cursor__u64(&body);
	struct event *event = evlist__find_by_id(contents->evlist, cursor__u64(&body));
	const char *name = cursor__string(&body);
	if (kind == EVENT_UPDATE_NAME && event && *name)
		event__set_name(event, name);
}

static struct error *read_tracing_data(struct contents *contents, const struct stream *stream)
{
	AUTO_BUFFER blob = { 0 };
	struct error *err = input_file__read(stream->file, stream->payload, &blob);
	if (err)
		return err;
	return contents__add_feature(contents, FEATURE_TRACING_DATA,
				     cursor__over(blob.bytes, blob.len, stream->swap),
				     stream->payload.offset);
}

static struct error *read_info(struct contents *contents, const struct sample *sample)
{
	struct env *env = &contents->evlist->env;
	struct info_payload info;
	if (!info_payload__decode(sample, &info))
		return NULL;
	if (text__equals(info.key, INFO_PERF_MAP))
		process_notes__add_map_line(&contents->processes, info.value);
	uint64_t number;
	if (!text__to_u64(info.value, UINT32_MAX, &number))
		return NULL;
	if (text__equals(info.key, INFO_FORMAT) && number > NEWEST_FORMAT)
		return error__new("a newer c2c recorded it, in format %" PRIu64
				  ", and this one reads up to %d; upgrade c2c",
				  number, NEWEST_FORMAT);
	if (text__equals(info.key, INFO_LINE_SIZE) && feature__is_line_size(number))
		env->line_size = number;
	if (text__equals(info.key, INFO_PAGE_SIZE) && powerof2(number) && number >= PAGE_SIZE_MIN &&
	    number <= PAGE_SIZE_MAX)
		env->page_size = number;
	return NULL;
}

static struct error *read_tool_record(struct contents *contents, const struct source *source,
				      const struct stream *stream, const struct raw_record *raw)
{
	uint64_t offset = stream__offset_of(stream, raw);
	struct cursor body = cursor__over(raw->bytes, raw->size, contents->swap);
	cursor__take(&body, RECORD_HEADER_SIZE);
	switch (raw->type) {
	case TYPE_ATTR:
		return read_attr(contents, body, offset);
	case TYPE_TRACING_DATA:
		return read_tracing_data(contents, stream);
	case TYPE_FEATURE: {
		uint64_t feature = cursor__u64(&body);
		return contents__add_feature(contents, feature, body, offset);
	}
	case TYPE_EVENT_UPDATE:
		read_event_update(contents, body);
		return NULL;
	case TYPE_AUXTRACE_INFO:
		spe_trace__add_info(contents->spe, body);
		return NULL;
	case TYPE_TIME_CONV:
		spe_trace__add_time_conv(contents->spe, body);
		return NULL;
	case TYPE_AUXTRACE:
		return spe_trace__add_data(contents->spe, body, stream->file, stream->payload,
					   source->timeline.latest_ns);
	default:
		return NULL;
	}
}

/* A record that cannot be decoded is left to the passes, which count such records. */
static struct error *read_other_record(struct contents *contents, const struct raw_record *raw)
{
	struct record record;
	AUTO(error) *err = codec__decode(contents->codec, raw->bytes, raw->size, &record);
	if (err)
		return NULL;
	if (record.kind == RECORD_SAMPLE)
		return read_info(contents, &record.sample);
	process_notes__add_record(&contents->processes, &record);
	if (record.kind == RECORD_MMAP)
		shared_lines__add_mmap(&contents->shared_lines, &record.mmap);
	else if (record.kind == RECORD_BUILD_ID)
		contents__add_build_id(contents, &record.build_id);
	else if (record.type == TYPE_CALLCHAIN_DEFERRED)
		deferred_chains__add(&contents->deferred, &record, contents->swap);
	else
		spe_trace__add_record(contents->spe, &record, contents->swap);
	return NULL;
}

/* Once, and late enough that a small source does without. */
static void start_copy(struct source *source)
{
	if (source->tried_copy || source->places.len < FIRST_COPIED_BLOCK)
		return;
	inflated_copy__start(&source->copy, source->places.len, source->section.size);
	source->tried_copy = true;
}

static void start_block(struct source *source, const struct stream *stream,
			const struct raw_record *raw)
{
	if (stream->inflater)
		start_copy(source);
	const struct inflated_copy *copy = &source->copy;
	uint64_t offset = copy->first_block ? copy->file.size + copy->pending.len
					    : stream__offset_of(stream, raw);
	vec__push(&source->places, (struct block_place){ .offset = offset, .is_plain = true });
}

static inline void note_access(struct contents *contents, const struct record_peek *sample)
{
	if (!sample->vaddr || sample->event->is_recorder_note)
		return;
	shared_lines__add_sample(&contents->shared_lines, sample);
	bool *has_access = &contents->has_access[sample->event->index];
	if (!*has_access)
		*has_access = data_src__classify(sample->data_src).op != MEMORY_OP_NONE;
}

/*
 * `perf record -d` gives any event room for an address and a data source, and so does
 * `--call-graph dwarf`. Only the samples show whether the hardware filled them.
 */
static void mark_events_without_accesses(struct contents *contents)
{
	vec__for_each(event, &contents->evlist->events)
		if ((*event)->is_recorder_note)
			return;
	vec__for_each(event, &contents->evlist->events)
		(*event)->lacks_accesses = !contents->has_access[(*event)->index];
}

static struct error *read_unusual(struct contents *contents, struct source *source,
				  const struct stream *stream, const struct raw_record *raw,
				  const struct event *event)
{
	vec__last(&source->places)->is_plain &= raw->type == TYPE_FINISHED_ROUND;
	if (raw->type >= TYPE_FIRST_OF_TOOL && raw->type != TYPE_BUILD_ID)
		return read_tool_record(contents, source, stream, raw);
	if (raw->type != PERF_RECORD_SAMPLE || (event && text__equals(event->name, EVENT_INFO)))
		return read_other_record(contents, raw);
	return NULL;
}

static struct error *walk(struct contents *contents, struct source *source, struct stream *stream)
{
	struct raw_record raw;
	while (stream__next(stream, &raw)) {
		if (source->timeline.nr_records % TIMELINE_BLOCK_RECORDS == 0)
			start_block(source, stream, &raw);
		if (source->copy.first_block)
			inflated_copy__add(&source->copy, &raw);
		struct record_peek peek = codec__peek(contents->codec, raw.bytes, raw.size);
		bool sideband = is_sideband(raw.type, peek.event);
		timeline__add(&source->timeline, peek.time_ns, sideband);
		note_access(contents, &peek);
		if (raw.type == PERF_RECORD_SAMPLE && peek.event && !sideband)
			continue;
		struct error *err = read_unusual(contents, source, stream, &raw, peek.event);
		if (err)
			return err;
	}
	return NULL;
}

static struct error *survey_file(struct contents *contents, struct source *source)
{
	CLEANUP(stream__exit) struct stream stream = { 0 };
	stream__init(&stream, source->file, source->section, contents->swap, true);
	struct error *err = walk(contents, source, &stream);
	timeline__finish(&source->timeline);
	inflated_copy__flush(&source->copy);
	source->is_compressed = stream.inflater;
	if (err)
		return err;
	/* The last block reaches to the end of the section, and a batch would read all of that. */
	if (stream.failure && source->places.len)
		vec__last(&source->places)->is_plain = false;
	err = TAKE(stream.failure);
	if (source != contents->sources.items)
		err = error__wrap(err, "in %s", source->file->name);
	return contents__tolerate(contents, err);
}

static struct error *survey_spe(struct contents *contents, size_t queue)
{
	struct source *source = vec__append(&contents->sources);
	source->spe_queue = queue;
	AUTO(spe_samples) *samples = spe_samples__new(contents->spe, queue);
	struct record record;
	while (spe_samples__next(samples, &record)) {
		timeline__add(&source->timeline, record.time_ns, false);
		note_access(contents, &(struct record_peek){ .event = record.event,
							     .vaddr = record.sample.vaddr,
							     .data_src = record.sample.data_src,
							     .tid = record.sample.tid });
	}
	timeline__finish(&source->timeline);
	return contents__tolerate(contents, spe_samples__damage(samples));
}

struct error *contents__survey(struct contents *contents)
{
	struct error *err = NULL;
	for (size_t i = 0; i < contents->sources.len && !err; i++)
		err = survey_file(contents, &contents->sources.items[i]);
	if (err)
		return err;
	if (!contents->evlist->events.len)
		return error__new("it describes no events%s%s", contents->damage ? ", since " : "",
				  contents->damage ? contents->damage : "");
	/* Only c2c puts features among the records of a file, and it repeats them at the end. */
	if (contents->lacks_features &&
	    contents->features_read & ~FEATURE_BIT(FEATURE_TRACING_DATA))
		err = contents__tolerate(contents, error__new(UNFINISHED_MESSAGE));

	size_t nr_queues = spe_trace__finish(contents->spe, contents->evlist);
	for (size_t queue = 0; queue < nr_queues && !err; queue++)
		err = survey_spe(contents, queue);
	mark_events_without_accesses(contents);
	shared_lines__finish(&contents->shared_lines);
	return err;
}
