/*
 * libtraceevent reads each format's field list. It trusts its input, so it is given only lines
 * that are well formed, and never the "print fmt" expression, which a damaged file can use to crash
 * it. Values are read here, within the bounds of the sample.
 */
#include "common/event/tracepoint.h"

#include <event-parse.h>
#include <inttypes.h>
#include <regex.h>

#include "common/base/cursor.h"
#include "common/base/text.h"
#include "common/event/tracing_data.h"

enum {
	MAX_LINE_LENGTH = 512,
	MAX_FIELDS = 256,
	/* A dynamic field is a word that holds where its bytes are and how many. */
	DYNAMIC_LENGTH_SHIFT = 16,
	DYNAMIC_OFFSET_MASK = 0xffff,
};

#define WORD "[A-Za-z_][A-Za-z0-9_]*"
#define PLAIN_DECLARATION WORD "( " WORD "| ?\\*(const)?)* " WORD "(\\[[^][;]*\\])?"
#define DYNAMIC_DECLARATION "__(data|rel)_loc( " WORD ")+(\\[\\])? " WORD
#define FIELD_LINE                                                  \
	"^\tfield:(" PLAIN_DECLARATION "|" DYNAMIC_DECLARATION ");" \
	"\toffset:[0-9]{1,5};\tsize:[0-9]{1,5};(\tsigned:[01];)?$"

struct tracepoint_field {
	const char *name;
	enum field_kind kind;
	uint32_t offset;
	uint32_t size;
	bool dynamic;
	bool relative; /* a dynamic field's offset counts from the end of its word */
};

struct format {
	const char *name;
	SPAN(struct tracepoint_field) fields;
};

struct tracepoints {
	struct buffer blob;
	struct arena arena;
	struct hashmap formats; /* by ID */
};

struct parser {
	struct tracepoints *tracepoints;
	struct strpool *strings;
	regex_t field_line;
};

void tracepoints__free(struct tracepoints *tracepoints)
{
	if (!tracepoints)
		return;
	buffer__exit(&tracepoints->blob);
	arena__exit(&tracepoints->arena);
	hashmap__exit(&tracepoints->formats);
	free(tracepoints);
}

const struct buffer *tracepoints__blob(const struct tracepoints *tracepoints)
{
	return &tracepoints->blob;
}

static enum field_kind kind_of(const struct tep_format_field *field)
{
	/* libtraceevent also takes arrays of u8, such as network addresses, for strings. */
	if (field->flags & TEP_FIELD_IS_STRING && strstr(field->type, "char") &&
	    !strstr(field->type, "unsigned"))
		return FIELD_TEXT;
	bool is_word = field->size == 1 || field->size == 2 || field->size == 4 || field->size == 8;
	if (!is_word || field->flags & (TEP_FIELD_IS_ARRAY | TEP_FIELD_IS_DYNAMIC))
		return FIELD_BYTES;
	if (field->flags & TEP_FIELD_IS_SIGNED)
		return FIELD_SIGNED;
	/* The kernel keeps addresses and masks in unsigned longs. */
	if (field->flags & TEP_FIELD_IS_POINTER || text__equals(field->type, "unsigned long"))
		return FIELD_ADDRESS;
	return FIELD_UNSIGNED;
}

static void keep_fields(struct parser *parser, const struct tep_event *event, struct format *format)
{
	AUTO_VEC(struct tracepoint_field) fields = { 0 };
	for (const struct tep_format_field *from = event->format.fields; from; from = from->next) {
		struct tracepoint_field *field = vec__append(&fields);
		field->name = strpool__intern_name(parser->strings, from->name);
		field->kind = kind_of(from);
		field->offset = from->offset;
		field->size = from->size;
		field->relative = text__starts_with(from->type, "__rel_loc");
		field->dynamic = field->relative || from->flags & TEP_FIELD_IS_DYNAMIC;
	}
	arena__keep(&parser->tracepoints->arena, &format->fields, &fields);
}

static void parse_fields(struct parser *parser, const char *lines, struct format *format)
{
	AUTO_FREE char *text =
		xasprintf("name: event\nID: 1\nformat:\n"
			  "\tfield:short common_type;\toffset:0;\tsize:2;\tsigned:0;\n"
			  "\n%s\nprint fmt: \"\"\n",
			  lines);
	struct tep_handle *tep = tep_alloc();
	struct tep_event *event = NULL;
	if (tep && tep_parse_format(tep, &event, text, strlen(text), "system") == 0)
		keep_fields(parser, event, format);
	tep_free(tep);
}

static bool is_own_field(const struct parser *parser, const char *line)
{
	return strlen(line) <= MAX_LINE_LENGTH && !strstr(line, " common_") &&
	       !strstr(line, "__attribute__") &&
	       regexec(&parser->field_line, line, 0, NULL, 0) == 0;
}

/* An array's length may be any C expression. It is left out, since the field's size says enough. */
static void put_field_line(struct buffer *lines, const char *line)
{
	const char *end = strstr(line, "];");
	const char *start = end ? strchr(line, '[') : NULL;
	if (start)
		buffer__printf(lines, "%.*s[1%s\n", (int)(start - line), line, end);
	else
		buffer__printf(lines, "%s\n", line);
}

static void add_format(void *ctx, const char *system, const char *bytes, size_t size)
{
	struct parser *parser = ctx;
	AUTO_FREE char *text = xstrndup(bytes, size);
	AUTO_BUFFER field_lines = { 0 };
	const char *name = NULL;
	uint64_t id = 0;
	size_t nr_fields = 0;
	for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
		if (text__starts_with(line, "name: "))
			name = line + strlen("name: ");
		else if (text__starts_with(line, "ID: "))
			text__to_u64(line + strlen("ID: "), UINT32_MAX, &id);
		else if (is_own_field(parser, line) && nr_fields++ < MAX_FIELDS)
			put_field_line(&field_lines, line);
	}
	if (!name || !id)
		return;

	struct format *format = arena__new(&parser->tracepoints->arena, struct format, 1);
	AUTO_FREE char *full_name = xasprintf("%s:%s", system, name);
	format->name = strpool__intern_name(parser->strings, full_name);
	parse_fields(parser, buffer__text(&field_lines), format);
	hashmap__findnew(&parser->tracepoints->formats, id, 0)->pointer = format;
}

static const struct format *find_format(const struct event *event)
{
	const struct tracepoints *tracepoints = event->evlist->tracepoints;
	if (!tracepoints || event->attr.type != PERF_TYPE_TRACEPOINT)
		return NULL;
	const union hash_value *found = hashmap__find(&tracepoints->formats, event->attr.config, 0);
	return found ? found->pointer : NULL;
}

struct error *tracepoints__parse(struct evlist *evlist, const void *blob, size_t size)
{
	struct parser parser = { .strings = &evlist->env.strings };
	if (regcomp(&parser.field_line, FIELD_LINE, REG_EXTENDED | REG_NOSUB) != 0)
		return error__new("no memory for reading tracepoint formats");
	parser.tracepoints = xcalloc(1, sizeof(*parser.tracepoints));
	buffer__put(&parser.tracepoints->blob, blob, size);
	struct error *err = tracing_data__walk(blob, size, add_format, &parser);
	regfree(&parser.field_line);

	tracepoints__free(evlist->tracepoints);
	evlist->tracepoints = parser.tracepoints;
	vec__for_each(event, &evlist->events) {
		const struct format *format = find_format(*event);
		/* A recorded name may have modifiers after the format's. */
		if (format && !text__starts_with((*event)->name, format->name))
			(*event)->name = format->name;
	}
	return err;
}

struct error *tracepoints__read_system(struct evlist *evlist)
{
	AUTO_BUFFER blob = { 0 };
	struct error *err = tracing_data__build(evlist, "", &blob);
	return err || !blob.len ? err : tracepoints__parse(evlist, blob.bytes, blob.len);
}

const struct tracepoint_field *tracepoint__find_field(const struct event *event, const char *name)
{
	const struct format *format = find_format(event);
	if (!format)
		return NULL;
	vec__for_each(field, &format->fields)
		if (text__equals(field->name, name))
			return field;
	return NULL;
}

static struct cursor raw_from(const struct sample *sample, size_t offset)
{
	size_t size = sample__has(sample, SAMPLE_RAW) ? sample->raw_size : 0;
	struct cursor cur = cursor__over(sample->raw, size, sample->swapped);
	if (offset)
		cursor__take(&cur, offset);
	return cur;
}

static uint64_t read_word(struct cursor *cur, size_t size, bool is_signed)
{
	if (size == sizeof(uint8_t))
		return is_signed ? (uint64_t)(int8_t)cursor__u8(cur) : cursor__u8(cur);
	if (size == sizeof(uint16_t))
		return is_signed ? (uint64_t)(int16_t)cursor__u16(cur) : cursor__u16(cur);
	if (size == sizeof(uint32_t))
		return is_signed ? (uint64_t)(int32_t)cursor__u32(cur) : cursor__u32(cur);
	return cursor__u64(cur);
}

bool tracepoint_field__read(const struct tracepoint_field *field, const struct sample *sample,
			    uint64_t *number)
{
	if (!field || field->kind == FIELD_TEXT || field->kind == FIELD_BYTES)
		return false;
	struct cursor cur = raw_from(sample, field->offset);
	*number = read_word(&cur, field->size, field->kind == FIELD_SIGNED);
	return !cur.overrun;
}

/* The bytes of a text or an array, or NULL. */
static const uint8_t *locate(const struct tracepoint_field *field, const struct sample *sample,
			     size_t *size)
{
	struct cursor cur = raw_from(sample, field->offset);
	/* An array without a size takes the rest of the sample. */
	*size = field->size ? field->size : cur.remaining;
	if (field->dynamic) {
		uint32_t word = cursor__u32(&cur);
		if (cur.overrun)
			return NULL;
		size_t base = field->relative ? field->offset + sizeof(word) : 0;
		cur = raw_from(sample, base + (word & DYNAMIC_OFFSET_MASK));
		*size = word >> DYNAMIC_LENGTH_SHIFT;
	}
	return cur.overrun || !cur.next ? NULL : cursor__take(&cur, *size);
}

/* The field as text that the caller frees, or NULL if the sample does not hold it. */
static char *format_field(const struct tracepoint_field *field, const struct sample *sample,
			  uint64_t *number)
{
	if (field->kind != FIELD_TEXT && field->kind != FIELD_BYTES) {
		if (!tracepoint_field__read(field, sample, number))
			return NULL;
		if (field->kind == FIELD_SIGNED)
			return xasprintf("%" PRId64, (int64_t)*number);
		return xasprintf(field->kind == FIELD_ADDRESS ? "0x%" PRIx64 : "%" PRIu64, *number);
	}
	size_t size;
	const uint8_t *bytes = locate(field, sample, &size);
	if (!bytes)
		return NULL;
	if (field->kind == FIELD_TEXT) {
		char *text = xstrndup((const char *)bytes, size);
		text__sanitize(text);
		return text;
	}
	AUTO_BUFFER hex = { 0 };
	for (size_t i = 0; i < size; i++)
		buffer__printf(&hex, "%02x", bytes[i]);
	return xstrdup(buffer__text(&hex));
}

void tracepoint__for_each_field(const struct event *event, const struct sample *sample,
				void (*visit)(void *ctx, const struct field_value *value),
				void *ctx)
{
	const struct format *format = find_format(event);
	if (!format)
		return;
	vec__for_each(field, &format->fields) {
		struct field_value value = { .name = field->name, .kind = field->kind };
		AUTO_FREE char *text = format_field(field, sample, &value.number);
		value.text = text;
		if (text)
			visit(ctx, &value);
	}
}
