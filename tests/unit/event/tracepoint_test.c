#include "tests/support/fake_tracefs.h"
#include "tests/support/unit.h"

#define EVERY_KIND                                               \
	TRACE_FIELD("int delta", 8, 4, 1)                        \
	TRACE_FIELD("u16 count", 12, 2, 0)                       \
	TRACE_FIELD("u8 mac[sizeof(struct pair) * 1]", 14, 2, 0) \
	TRACE_FIELD("const char *const * ptr", 16, 8, 0)         \
	TRACE_FIELD("char comm[4]", 24, 4, 0)                    \
	TRACE_FIELD("__data_loc char[] path", 28, 4, 0)          \
	TRACE_FIELD("__rel_loc char[] note", 32, 4, 0)

static const struct {
	uint64_t common;
	int32_t delta;
	uint16_t count;
	uint8_t mac[2];
	uint64_t ptr;
	char comm[4];
	uint32_t path;
	uint32_t note;
	char text[12];
} raw = {
	.delta = -5,
	.count = 258,
	.mac = { 0xab, 1 },
	.ptr = 0x1000,
	.comm = { 'a', '\033', 'c', 'd' },
	.path = 5 << 16 | 36,
	.note = 3 << 16 | 5,
	.text = "/tmp\0hi",
};

static const struct sample whole = { .present = SAMPLE_RAW, .raw = &raw, .raw_size = sizeof(raw) };

static struct evlist *new_list(const char *fields)
{
	AUTO(fake_host) *host = fake_host__new("x86_64", "");
	struct evlist *evlist = evlist__new();
	fake_tracefs__add(host, evlist, "demo:kinds", fields);
	fake_tracefs__load(host, evlist);
	return evlist;
}

static void print_field(void *ctx, const struct field_value *value)
{
	struct buffer *out = ctx;
	buffer__printf(out, "%s%s=%s", out->len ? " " : "", value->name, value->text);
}

static void expect_text(const struct evlist *evlist, const struct sample *sample, const char *text)
{
	AUTO_BUFFER out = { 0 };
	tracepoint__for_each_field(evlist->events.items[0], sample, print_field, &out);
	assert_string_equal(buffer__text(&out), text);
}

TEST(each_kind_of_field_is_printed)
{
	AUTO(evlist) *evlist = new_list(EVERY_KIND);
	expect_text(evlist, &whole,
		    "delta=-5 count=258 mac=ab01 ptr=0x1000 comm=a?cd path=/tmp note=hi");
}

TEST(fields_beyond_the_sample_are_left_out)
{
	AUTO(evlist) *evlist = new_list(EVERY_KIND);
	struct sample cut = whole;
	cut.raw_size = 38;
	expect_text(evlist, &cut, "delta=-5 count=258 mac=ab01 ptr=0x1000 comm=a?cd");
	cut.raw_size = 13;
	expect_text(evlist, &cut, "delta=-5");
	expect_text(evlist, &(struct sample){ 0 }, "");
}

TEST(numbers_are_read_in_the_recordings_byte_order)
{
	AUTO(evlist) *evlist = new_list(EVERY_KIND);
	const struct event *event = evlist->events.items[0];
	struct sample foreign = whole;
	foreign.swapped = true;
	uint64_t number = 0;
	assert_true(
		tracepoint_field__read(tracepoint__find_field(event, "count"), &foreign, &number));
	assert_int_equal(number, 0x0201);
	assert_false(
		tracepoint_field__read(tracepoint__find_field(event, "comm"), &whole, &number));
	assert_null(tracepoint__find_field(event, "absent"));
}

TEST(a_damaged_line_costs_only_its_field)
{
	AUTO(evlist) *evlist = new_list("\tfield:int [[ \"x;\toffset:8;\n" TRACE_FIELD(
		"int far", 99999999999, 4, 1) TRACE_FIELD("u16 count", 12, 2, 0));
	expect_text(evlist, &whole, "count=258");
}

static struct evlist *new_unnamed_twin(const struct evlist *evlist)
{
	struct evlist *twin = evlist__new();
	evlist__add(twin, &evlist->events.items[0]->attr, NULL);
	return twin;
}

TEST(a_blob_names_its_events)
{
	AUTO(evlist) *evlist = new_list(EVERY_KIND);
	AUTO(evlist) *twin = new_unnamed_twin(evlist);
	const struct buffer *blob = tracepoints__blob(evlist->tracepoints);
	assert_ok(tracepoints__parse(twin, blob->bytes, blob->len));
	assert_string_equal(twin->events.items[0]->name, "demo:kinds");
	assert_fails(tracepoints__parse(twin, blob->bytes, blob->len / 2), "cut short");
	assert_fails(tracepoints__parse(twin, "", 0), "damaged");
}

/* Under the sanitizers, this shows that no change of one byte leads outside a buffer. */
TEST(any_damaged_byte_is_survived)
{
	AUTO(evlist) *evlist = new_list(EVERY_KIND);
	AUTO(evlist) *twin = new_unnamed_twin(evlist);
	const struct buffer *blob = tracepoints__blob(evlist->tracepoints);
	static const uint8_t replacements[] = { 0, 0xff, ' ', '*', '[', '(', '9' };
	size_t nr_printed = 0;
	for (size_t at = 0; at < blob->len * ARRAY_SIZE(replacements); at++) {
		AUTO_BUFFER damaged = { 0 };
		buffer__put(&damaged, blob->bytes, blob->len);
		damaged.bytes[at % blob->len] = replacements[at / blob->len];
		error__free(tracepoints__parse(twin, damaged.bytes, damaged.len));
		AUTO_BUFFER out = { 0 };
		tracepoint__for_each_field(twin->events.items[0], &whole, print_field, &out);
		nr_printed += out.len > 0;
	}
	assert_true(nr_printed > blob->len);
}

RUN_TESTS(cmocka_unit_test(each_kind_of_field_is_printed),
	  cmocka_unit_test(fields_beyond_the_sample_are_left_out),
	  cmocka_unit_test(numbers_are_read_in_the_recordings_byte_order),
	  cmocka_unit_test(a_damaged_line_costs_only_its_field),
	  cmocka_unit_test(a_blob_names_its_events), cmocka_unit_test(any_damaged_byte_is_survived))
