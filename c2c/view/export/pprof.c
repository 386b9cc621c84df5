/*
 * The format is the protocol buffer of pprof's profile.proto. The fields of a message may come in
 * any order, so strings, functions and locations are written when they are first needed.
 */
#include "c2c/view/export/pprof.h"

#include <errno.h>
#include <math.h>
#include <zlib.h>

#include "c2c/analysis/tables/site_list.h"
#include "c2c/view/parts/phrase.h"
#include "common/base/clock.h"

/* Field numbers, named after their message. */
enum {
	PROFILE_SAMPLE_TYPE = 1,
	PROFILE_SAMPLE = 2,
	PROFILE_MAPPING = 3,
	PROFILE_LOCATION = 4,
	PROFILE_FUNCTION = 5,
	PROFILE_STRING = 6,
	PROFILE_DURATION_NANOS = 10,
	PROFILE_COMMENT = 13,
	VALUE_TYPE_TYPE = 1,
	VALUE_TYPE_UNIT = 2,
	PROFILE_SAMPLE_LOCATION = 1,
	PROFILE_SAMPLE_VALUE = 2,
	PROFILE_SAMPLE_LABEL = 3,
	LABEL_KEY = 1,
	LABEL_TEXT = 2,
	MAPPING_ID = 1,
	MAPPING_FILENAME = 5,
	MAPPING_HAS_FUNCTIONS = 7,
	LOCATION_ID = 1,
	LOCATION_MAPPING = 2,
	LOCATION_LINE = 4,
	LINE_FUNCTION = 1,
	LINE_NUMBER = 2,
	FUNCTION_ID = 1,
	FUNCTION_NAME = 2,
	FUNCTION_FILENAME = 4,
};

enum {
	WIRE_VARINT = 0,
	WIRE_BYTES = 2,
	THE_MAPPING = 1,
	PARTS_PER_MILLION = 1000000,
};

struct profile {
	struct buffer bytes;
	struct strpool strings;
	struct hashmap string_indexes; /* by interned string */
	struct hashmap function_ids;   /* by the indexes of name and file */
	uint64_t nr_locations;
	double value_per_share;
};

static void profile_exit(struct profile *profile)
{
	buffer__exit(&profile->bytes);
	strpool__exit(&profile->strings);
	hashmap__exit(&profile->string_indexes);
	hashmap__exit(&profile->function_ids);
}

static void put_varint(struct buffer *out, uint64_t value)
{
	for (; value >= 0x80; value >>= 7)
		buffer__put(out, &(uint8_t){ value | 0x80 }, 1);
	buffer__put(out, &(uint8_t){ value }, 1);
}

static void put_number(struct buffer *out, unsigned field, uint64_t value)
{
	put_varint(out, field << 3 | WIRE_VARINT);
	put_varint(out, value);
}

static void put_bytes(struct buffer *out, unsigned field, const void *bytes, size_t size)
{
	put_varint(out, field << 3 | WIRE_BYTES);
	put_varint(out, size);
	buffer__put(out, bytes, size);
}

static void put_message(struct buffer *out, unsigned field, const struct buffer *message)
{
	put_bytes(out, field, message->bytes, message->len);
}

/* A message of two numbers. */
static void put_pair(struct buffer *out, unsigned field, unsigned first_field, uint64_t first,
		     unsigned second_field, uint64_t second)
{
	AUTO_BUFFER pair = { 0 };
	put_number(&pair, first_field, first);
	put_number(&pair, second_field, second);
	put_message(out, field, &pair);
}

static uint64_t string_index(struct profile *profile, const char *text)
{
	text = strpool__intern(&profile->strings, text ? text : "");
	uint64_t *number = &hashmap__findnew(&profile->string_indexes, (uintptr_t)text, 0)->number;
	if (!*number) {
		*number = profile->string_indexes.len;
		put_bytes(&profile->bytes, PROFILE_STRING, text, strlen(text));
	}
	return *number - 1;
}

static uint64_t function_id(struct profile *profile, const struct source_frame *frame)
{
	uint64_t name = string_index(profile, frame->function ? frame->function : "(unknown)");
	uint64_t file = string_index(profile, frame->file);
	uint64_t *id = &hashmap__findnew(&profile->function_ids, name, file)->number;
	if (!*id) {
		*id = profile->function_ids.len;
		AUTO_BUFFER function = { 0 };
		put_number(&function, FUNCTION_ID, *id);
		put_number(&function, FUNCTION_NAME, name);
		put_number(&function, FUNCTION_FILENAME, file);
		put_message(&profile->bytes, PROFILE_FUNCTION, &function);
	}
	return *id;
}

/* A location holds one real frame and those inlined into it. */
static void put_stack(struct profile *profile, struct buffer *sample, struct source_frames frames)
{
	AUTO_BUFFER location = { 0 };
	vec__for_each(frame, &frames) {
		put_pair(&location, LOCATION_LINE, LINE_FUNCTION, function_id(profile, frame),
			 LINE_NUMBER, frame->line);
		if (frame->inlined && frame != vec__last(&frames))
			continue;
		put_number(&location, LOCATION_ID, ++profile->nr_locations);
		put_number(&location, LOCATION_MAPPING, THE_MAPPING);
		put_message(&profile->bytes, PROFILE_LOCATION, &location);
		put_number(sample, PROFILE_SAMPLE_LOCATION, profile->nr_locations);
		location.len = 0;
	}
}

static void put_label(struct profile *profile, struct buffer *sample, const char *key,
		      const char *text)
{
	uint64_t key_index = string_index(profile, key);
	put_pair(sample, PROFILE_SAMPLE_LABEL, LABEL_KEY, key_index, LABEL_TEXT,
		 string_index(profile, text));
}

static void put_sample(struct profile *profile, const struct access_row *row)
{
	const struct code_location *code = row->access->code;
	AUTO_BUFFER sample = { 0 };
	put_stack(profile, &sample,
		  code->frames.len ? code->frames : (struct source_frames){ code->own, 1 });
	put_number(&sample, PROFILE_SAMPLE_VALUE, row->access->samples);
	put_number(&sample, PROFILE_SAMPLE_VALUE,
		   llround(row->access->share * profile->value_per_share));

	AUTO_BUFFER field = { 0 };
	phrase__field(&field, row->object, row->field);
	put_label(profile, &sample, "object", row->object->description);
	put_label(profile, &sample, "field", buffer__text(&field));
	put_label(profile, &sample, "verdict", verdict__key(row->finding->verdict));
	put_label(profile, &sample, "access", phrase__access(row->access->flags));
	put_message(&profile->bytes, PROFILE_SAMPLE, &sample);
}

static void put_sample_type(struct profile *profile, const char *type, const char *unit)
{
	uint64_t type_index = string_index(profile, type);
	put_pair(&profile->bytes, PROFILE_SAMPLE_TYPE, VALUE_TYPE_TYPE, type_index, VALUE_TYPE_UNIT,
		 string_index(profile, unit));
}

static void put_header(struct profile *profile, const struct report *report)
{
	string_index(profile, ""); /* must be the first */
	put_sample_type(profile, "samples", "count");
	if (report->metric == METRIC_CPU_TIME && report->tick_hz) {
		put_sample_type(profile, "contended_cpu", "nanoseconds");
		profile->value_per_share =
			(double)report->totals.samples * NS_PER_SECOND / report->tick_hz;
	} else {
		put_sample_type(profile, "contention", "ppm");
		profile->value_per_share = PARTS_PER_MILLION;
	}
	AUTO_FREE char *comment = xasprintf("Cacheline contention by share of %s, %s",
					    phrase__metric(report->metric), report->engine->method);
	put_number(&profile->bytes, PROFILE_COMMENT, string_index(profile, comment));
	put_number(&profile->bytes, PROFILE_DURATION_NANOS, report->duration_ns);

	/* Says that the names are final, or pprof would look for a binary to take them from. */
	AUTO_BUFFER mapping = { 0 };
	put_number(&mapping, MAPPING_ID, THE_MAPPING);
	put_number(&mapping, MAPPING_FILENAME, string_index(profile, report->target));
	put_number(&mapping, MAPPING_HAS_FUNCTIONS, true);
	put_message(&profile->bytes, PROFILE_MAPPING, &mapping);
}

static struct error *write_gzipped(const struct buffer *bytes, const char *path)
{
	gzFile file = gzopen(path, "wbe");
	if (!file)
		return error__system(errno, "cannot create %s", path);
	bool whole = gzfwrite(bytes->bytes, 1, bytes->len, file) == bytes->len;
	if (gzclose(file) != Z_OK || !whole)
		return error__system(errno, "cannot write %s", path);
	return NULL;
}

struct error *pprof_view__write(const struct report *report, const char *path)
{
	AUTO_SITE_LIST sites = { 0 };
	vec__for_each(finding, &report->findings)
		if (finding->metric == report->metric)
			site_list__add(&sites, finding);

	CLEANUP(profile_exit) struct profile profile = { 0 };
	put_header(&profile, report);
	vec__for_each(row, &sites)
		if (!(row->access->flags & ACCESS_WATCHED))
			put_sample(&profile, row);
	return write_gzipped(&profile.bytes, path);
}
