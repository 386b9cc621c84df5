#include "common/ui/json.h"

#include <inttypes.h>
#include <math.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/text.h"

enum {
	INDENT = 2,
	DUMP_FLAGS = JSON_ENCODE_ANY | JSON_REAL_PRECISION(6),
};

json_t *json__hex(uint64_t address)
{
	char text[sizeof("0x") + 16];
	snprintf(text, sizeof(text), "0x%" PRIx64, address);
	return json_string_nocheck(text);
}

json_t *json__name(const char *name)
{
	if (!name)
		return json_null();
	AUTO_FREE char *safe = xstrdup(name);
	text__sanitize(safe);
	return json_string_nocheck(safe);
}

json_t *json__count(bool measured, uint64_t count)
{
	return measured ? json_integer(MIN(count, INT64_MAX)) : json_null();
}

json_t *json__real(bool measured, double value)
{
	return measured && isfinite(value) ? json_real(value) : json_null();
}

json_t *json__ids(const int32_t *ids, size_t len)
{
	json_t *array = json_array();
	for (size_t i = 0; i < len; i++)
		json_array_append_new(array, json_integer(ids[i]));
	return array;
}

/* Through a string, since json_dumpf() calls the stream for every token. */
static void dump(json_t *value, size_t flags, FILE *out)
{
	AUTO_FREE char *text = json_dumps(value, DUMP_FLAGS | flags);
	fputs(text ? text : "null", out);
	json_decref(value);
}

void json__print_line(json_t *value, FILE *out)
{
	dump(value, JSON_COMPACT, out);
	fputc('\n', out);
}

void json__print(json_t *value, FILE *out)
{
	dump(value, JSON_INDENT(INDENT), out);
	fputc('\n', out);
}

static void start_line(const struct json_stream *stream)
{
	fprintf(stream->out, "\n%*s", (int)stream->closers.len * INDENT, "");
}

static void start_member(struct json_stream *stream, const char *key)
{
	if (stream->has_members)
		fputc(',', stream->out);
	if (stream->closers.len)
		start_line(stream);
	if (key)
		fprintf(stream->out, "\"%s\": ", key);
	stream->has_members = true;
}

static void open_container(struct json_stream *stream, const char *key, const char *brackets)
{
	start_member(stream, key);
	fputc(brackets[0], stream->out);
	buffer__put(&stream->closers, &brackets[1], 1);
	stream->has_members = false;
}

void json_stream__open_object(struct json_stream *stream, const char *key)
{
	open_container(stream, key, "{}");
}

void json_stream__open_array(struct json_stream *stream, const char *key)
{
	open_container(stream, key, "[]");
}

void json_stream__close(struct json_stream *stream)
{
	int closer = stream->closers.bytes[--stream->closers.len];
	if (stream->has_members)
		start_line(stream);
	fputc(closer, stream->out);
	stream->has_members = true;
	if (!stream->closers.len) {
		fputc('\n', stream->out);
		buffer__exit(&stream->closers);
	}
}

void json_stream__put(struct json_stream *stream, const char *key, json_t *value)
{
	start_member(stream, key);
	dump(value, 0, stream->out);
}
