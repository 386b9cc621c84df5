#include "common/event/payload.h"

#include "common/event/runtime_payload.h"
#include "tests/support/unit.h"

static struct sample sample_of(const void *raw, size_t size)
{
	return (struct sample){ .present = SAMPLE_RAW, .raw = raw, .raw_size = size };
}

/* Encodes `value`, checks that every cut of it is refused, and decodes the whole into `result`. */
#define ROUND_TRIP(type, value, result)                           \
	AUTO_BUFFER bytes = { 0 };                                \
	type##__encode(value, &bytes);                            \
	for (size_t size = 0; size < bytes.len; size++) {         \
		struct sample cut = sample_of(bytes.bytes, size); \
		assert_false(type##__decode(&cut, result));       \
	}                                                         \
	struct sample whole = sample_of(bytes.bytes, bytes.len);  \
	assert_true(type##__decode(&whole, result))

/* The bytes are a promise to every later release, so they are spelt out here. */
TEST(access_bytes_read_the_same_in_both_orders)
{
	static const char little[] = "\x01\x0b\x05\x01\x08\0\0\0\xf0\xff\xff\xff"
				     "\x34\x12\x40\0\0\0\0\0\x78\x56\x40\0\0\0\0\0";
	static const char big[] = "\x01\x0b\x05\x01\0\x08\0\0\xff\xff\xff\xf0"
				  "\0\0\0\0\0\x40\x12\x34\0\0\0\0\0\x40\x56\x78";
	for (int is_big = 0; is_big < 2; is_big++) {
		struct sample sample = sample_of(is_big ? big : little, sizeof(big) - 1);
		sample.swapped = is_big != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
		struct access_payload access;
		require(access_payload__decode(&sample, &access));
		assert_int_equal(access.flags, ACCESS_READ | ACCESS_WRITE | ACCESS_CHARGED);
		assert_int_equal(access.base_register, 5);
		assert_int_equal(access.size, 8);
		assert_int_equal(access.displacement, -16);
		assert_int_equal(access.ip, 0x401234);
		assert_int_equal(access.nr_callers, 1);
		assert_int_equal(access.callers[0], 0x405678);
	}
}

TEST(access_survives_a_round_trip)
{
	struct access_payload in = { .ip = 7, .size = 64, .displacement = -8, .nr_callers = 2 };
	in.callers[1] = 99;
	struct access_payload out;
	ROUND_TRIP(access_payload, &in, &out);
	assert_int_equal(out.ip, 7);
	assert_int_equal(out.size, 64);
	assert_int_equal(out.displacement, -8);
	assert_int_equal(out.callers[1], 99);
}

TEST(a_later_version_with_more_callers_and_fields_is_read)
{
	uint8_t raw[128] = { 2, ACCESS_READ, 0, PAYLOAD_MAX_CALLERS + 3 };
	struct sample sample = sample_of(raw, sizeof(raw));
	struct access_payload access;
	require(access_payload__decode(&sample, &access));
	assert_int_equal(access.nr_callers, PAYLOAD_MAX_CALLERS);

	sample.present = 0;
	assert_false(access_payload__decode(&sample, &access));
	sample.present = SAMPLE_RAW;
	raw[0] = 0;
	assert_false(access_payload__decode(&sample, &access));
}

TEST(info_keeps_its_key_and_cuts_a_long_value)
{
	char value[INFO_MAX_VALUE + 10] = { 0 };
	memset(value, 'x', sizeof(value) - 1);
	struct info_payload in = { INFO_TARGET, value }, out;
	ROUND_TRIP(info_payload, &in, &out);
	assert_string_equal(out.key, INFO_TARGET);
	assert_int_equal(strlen(out.value), INFO_MAX_VALUE);
}

TEST(block_survives_a_round_trip)
{
	struct block_payload in = { 1ULL << 40, 5, 64, 7, ALLOCATOR_NEW, 2, { 11, 12 } }, out;
	ROUND_TRIP(block_payload, &in, &out);
	assert_int_equal(out.size, 1ULL << 40);
	assert_int_equal(out.allocated_ns, 5);
	assert_int_equal(out.alignment, 64);
	assert_int_equal(out.layout, 7);
	assert_int_equal(out.call, ALLOCATOR_NEW);
	assert_int_equal(out.nr_frames, 2);
	assert_int_equal(out.frames[1], 12);
}

TEST(time_survives_a_round_trip)
{
	struct time_payload in = { 3, 4 }, out;
	ROUND_TRIP(time_payload, &in, &out);
	assert_memory_equal(&in, &out, sizeof(in));
}

TEST(node_survives_a_round_trip)
{
	struct node_payload in = { 513 }, out;
	ROUND_TRIP(node_payload, &in, &out);
	assert_int_equal(out.node, 513);
}

TEST(area_survives_a_round_trip)
{
	struct area_payload in = { 1, 2, 3 }, out;
	ROUND_TRIP(area_payload, &in, &out);
	assert_memory_equal(&in, &out, sizeof(in));
}

TEST(frames_survive_a_round_trip)
{
	struct frames_payload in = { 2, { { 1, 2, 3, 4 }, { 5, 6, 7, 8 } } }, out;
	ROUND_TRIP(frames_payload, &in, &out);
	assert_int_equal(out.nr_frames, 2);
	assert_memory_equal(in.frames, out.frames, 2 * sizeof(in.frames[0]));
}

TEST(a_lost_index_keeps_its_table)
{
	struct access_payload in = { .flags = ACCESS_ADDRESS_LOST | ACCESS_INDEXED,
				     .table = 0x7000 };
	struct access_payload out;
	ROUND_TRIP(access_payload, &in, &out);
	assert_int_equal(out.table, 0x7000);
}

TEST(probe_survives_a_round_trip)
{
	struct probe_payload in = { .changed = byte_mask__range(120, 8),
				    .needed = byte_mask__range(60, 8),
				    .window_ns = 6000,
				    .paused_ns = 30000,
				    .nr_reads = 8,
				    .nr_changes = 7,
				    .nr_own_changes = 3,
				    .nr_rereads = 2,
				    .nr_slow = 5 };
	struct probe_payload out;
	ROUND_TRIP(probe_payload, &in, &out);
	assert_true(out.changed == in.changed && out.needed == in.needed);
	assert_int_equal(out.window_ns, 6000);
	assert_int_equal(out.paused_ns, 30000);
	assert_int_equal(out.nr_reads, 8);
	assert_int_equal(out.nr_changes, 7);
	assert_int_equal(out.nr_own_changes, 3);
	assert_int_equal(out.nr_rereads, 2);
	assert_int_equal(out.nr_slow, 5);
}

TEST(a_layout_survives_a_round_trip)
{
	static const struct layout_payload in = { .id = 7,
						  .flags = LAYOUT_STATICS,
						  .name = "app.Ring",
						  .file = "Ring.java",
						  .nr_fields = 1,
						  .fields = { { "head", "long", 16, 8,
								FIELD_IS_VOLATILE } } };
	static struct layout_payload out;
	ROUND_TRIP(layout_payload, &in, &out);
	assert_true(out.id == 7 && out.flags == LAYOUT_STATICS && out.nr_fields == 1);
	assert_string_equal(out.file, "Ring.java");
	assert_string_equal(out.fields[0].type, "long");
	assert_true(out.fields[0].offset == 16 && out.fields[0].flags == FIELD_IS_VOLATILE);
}

TEST(jit_code_survives_a_round_trip)
{
	struct jit_payload in = { 4,
				  2,
				  { { "Long.sum", "Long.java", 9, true, true, true },
				    { "Ring.offer", "", 0, false, false, false } } };
	struct jit_payload out;
	ROUND_TRIP(jit_payload, &in, &out);
	assert_true(out.size == 4 && out.nr_frames == 2);
	assert_true(out.frames[0].line == 9 && out.frames[0].library && out.frames[0].inlined);
	assert_string_equal(out.frames[1].function, "Ring.offer");
	assert_true(out.frames[0].nearby && !out.frames[1].nearby);
	assert_false(out.frames[1].library || out.frames[1].inlined);
}

TEST(a_shape_survives_a_round_trip)
{
	struct shape_payload in = { 8, 2, { { -1, 4 }, { 5, 9 } } };
	struct shape_payload out;
	ROUND_TRIP(shape_payload, &in, &out);
	assert_true(out.element_size == 8 && out.rank == 2);
	assert_memory_equal(out.dimensions, in.dimensions, 2 * sizeof(*in.dimensions));
}

RUN_TESTS(cmocka_unit_test(a_layout_survives_a_round_trip),
	  cmocka_unit_test(jit_code_survives_a_round_trip),
	  cmocka_unit_test(a_shape_survives_a_round_trip),
	  cmocka_unit_test(a_lost_index_keeps_its_table),
	  cmocka_unit_test(probe_survives_a_round_trip),
	  cmocka_unit_test(access_bytes_read_the_same_in_both_orders),
	  cmocka_unit_test(access_survives_a_round_trip),
	  cmocka_unit_test(a_later_version_with_more_callers_and_fields_is_read),
	  cmocka_unit_test(info_keeps_its_key_and_cuts_a_long_value),
	  cmocka_unit_test(block_survives_a_round_trip),
	  cmocka_unit_test(time_survives_a_round_trip),
	  cmocka_unit_test(node_survives_a_round_trip),
	  cmocka_unit_test(area_survives_a_round_trip),
	  cmocka_unit_test(frames_survive_a_round_trip))
