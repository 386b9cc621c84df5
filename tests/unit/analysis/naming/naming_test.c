/* Names and advises on made-up uses of this very program's variables. */
#include "c2c/analysis/naming.h"

#include <pthread.h>
#include <sys/mman.h>

#include "c2c/analysis/advice.h"
#include "common/record/target/procfs.h"
#include "common/resolve/dwarf/debuginfo.h"
#include "tests/support/unit.h"

enum {
	LINE_SIZE = 64,
	MAX_USES = 32,
	READ = ACCESS_READ,
	UPDATE = ACCESS_READ | ACCESS_WRITE,
	/* Not an access flag: the use is truly shared. */
	SHARED = 1 << 8,
};

/* Not static, so that no compiler splits or drops them. */
_Alignas(LINE_SIZE) struct packet {
	unsigned ready : 1;
	unsigned : 7;
	unsigned kind : 8;
	int unused;
	union {
		long wide;
		short narrow[4];
	} value;
	struct {
		int x;
		int y;
	} at;
	char text[16];
} test_packet;

_Alignas(LINE_SIZE) struct account {
	pthread_mutex_t lock;
	long balance;
	long rate;
} test_account;

_Alignas(LINE_SIZE) int test_counts[16];

#define ON_A_LINE _Alignas(LINE_SIZE)

struct score {
	long points;
};

_Alignas(LINE_SIZE) struct score test_scores[2];

struct level {
	long height;
};

ON_A_LINE struct level test_levels[2];

struct vote {
	long ayes;
};

struct vote test_votes[2] __attribute__((aligned(LINE_SIZE)));
_Alignas(LINE_SIZE) struct vote test_idle_vote;

_Alignas(LINE_SIZE) union {
	struct {
		long low;
		long high;
	} pair;
	char padding[LINE_SIZE];
} test_padded;

static struct {
	struct env env;
	struct machine *machine;
	struct object_index *objects;
	struct arena arena;
	struct namer *namer;
	struct site site;
	struct use uses[MAX_USES];
	struct contended_line line;
	struct finding finding;
} the;

static struct error *update(void *ctx UNUSED, const struct record *record)
{
	machine__update(the.machine, record);
	return NULL;
}

static int set_up(void **state UNUSED)
{
	memset(&the, 0, sizeof(the));
	assert_ok(env__read_system(&the.env));
	the.machine = machine__new(&the.env, &(struct machine_options){ .live = true });
	assert_ok(procfs__send_maps(getpid(), 0, &(struct record_sink){ .deliver = update }));
	the.objects = object_index__new(the.machine);
	the.namer = namer__new(the.machine, the.objects, &the.env, LINE_SIZE, &the.arena);
	the.site = (struct site){
		.process = machine__findnew_thread(the.machine, getpid(), getpid())->process,
		.ip = (uintptr_t)update,
		.base_register = REGISTER_NONE
	};
	the.site.place = machine__find_place(the.machine, the.site.process, the.site.ip, 0);
	the.line.uses.items = the.uses;
	the.finding.lines.items = &the.line;
	the.finding.lines.len = 1;
	return 0;
}

static int tear_down(void **state UNUSED)
{
	namer__free(the.namer);
	arena__exit(&the.arena);
	object_index__free(the.objects);
	machine__free(the.machine);
	env__exit(&the.env);
	return 0;
}

static void use(int32_t tid, const void *address, size_t size, unsigned flags)
{
	the.uses[the.line.uses.len++] = (struct use){
		.thread = machine__findnew_thread(the.machine, getpid(), tid),
		.code = namer__locate(the.namer, &the.site),
		.vaddr = (uintptr_t)address,
		.offset = (uintptr_t)address % LINE_SIZE,
		.size = size,
		.flags = flags & ~SHARED,
		.same_bytes = flags & SHARED,
		.samples = 1,
		.share = 0.01,
	};
}

static void conclude(enum verdict verdict)
{
	if (!dso__debuginfo(the.site.place.dso)) {
		print_message("this test must be built with -g\n");
		skip();
	}
	the.finding.verdict = verdict;
	namer__name(the.namer, &the.finding);
	AUTO(advisor) *advisor = advisor__new(the.namer);
	advisor__advise(advisor, &the.finding);
}

static void assert_paths(const char *expected)
{
	AUTO_BUFFER paths = { 0 };
	require(the.finding.objects.len == 1);
	vec__for_each(field, &the.finding.objects.items->fields)
		buffer__printf(&paths, "%s%s", paths.len ? " " : "", field->path ?: "?");
	assert_string_equal(buffer__text(&paths), expected);
}

static const struct advice *advice(size_t index, const char *kind)
{
	require(index < the.finding.advice.len);
	assert_string_equal(the.finding.advice.items[index].kind, kind);
	return &the.finding.advice.items[index];
}

TEST(names_what_was_touched_and_nothing_else)
{
	use(1, (char *)&test_packet + 1, 1, UPDATE);
	use(2, &test_packet.value.narrow[1], sizeof(short), READ);
	use(2, &test_packet.at, sizeof(test_packet.at), READ);
	use(2, &test_packet.text[8], 4, READ);
	conclude(VERDICT_FALSE_SHARING);
	assert_paths("kind value.narrow[1] at.x at.y text[8..11]");
	assert_contains(the.finding.title, "test_packet (struct packet, naming_test.c:");
	assert_string_equal(the.finding.identity, "global:test_packet");
}

TEST(a_guessed_width_does_not_blame_the_neighbour)
{
	use(1, &test_packet.at.x, sizeof(long), UPDATE | ACCESS_SIZE_UNKNOWN);
	conclude(VERDICT_UNCLEAR);
	assert_paths("at.x");
	advice(0, "record-longer");
}

TEST(pieces_cover_the_line_and_show_unused_fields)
{
	use(1, &test_account.lock, sizeof(int), UPDATE);
	use(2, &test_account.rate, sizeof(long), READ);
	conclude(VERDICT_FALSE_SHARING);
	size_t end = 0;
	vec__for_each(piece, &the.line.pieces) {
		assert_int_equal(piece->offset, end);
		end += piece->size;
	}
	assert_int_equal(end, LINE_SIZE);
	assert_string_equal(the.line.pieces.items[0].label, "lock");
	assert_int_equal(the.line.pieces.items[0].size, sizeof(pthread_mutex_t));
	assert_string_equal(the.line.pieces.items[1].label, "balance");
	assert_int_equal(the.line.pieces.items[1].writers.len, 0);
}

TEST(folds_many_elements_and_takes_those_of_one_line_for_slots)
{
	for (size_t i = 0; i < ARRAY_SIZE(test_counts); i++)
		use(1 + i % 2, &test_counts[i], sizeof(int), UPDATE);
	conclude(VERDICT_FALSE_SHARING);
	assert_paths("[*]");
	assert_int_equal(advice(0, "pad-element")->count, ARRAY_SIZE(test_counts));
}

TEST(keeps_a_lock_with_its_data_and_moves_what_is_only_read)
{
	use(1, &test_account.lock, sizeof(int), UPDATE | SHARED);
	use(2, &test_account.lock, sizeof(int), UPDATE | SHARED);
	use(1, &test_account.balance, sizeof(long), UPDATE);
	use(3, &test_account.rate, sizeof(long), READ);
	conclude(VERDICT_MIXED);
	const struct advice *layout = advice(0, "separate-read-mostly");
	assert_contains(layout->text, "start rate on a new line");
	assert_contains(layout->edits.items[0].code, "_Alignas(128)");
	assert_int_equal(layout->size_before, sizeof(struct account));
	assert_int_equal(layout->size_after, 256);
	assert_contains(advice(1, "split-lock")->text, "share lock, so padding will not help");
}

TEST(shards_a_counter_and_moves_memory_to_its_users)
{
	int32_t near = 1;
	int32_t far = 0;
	the.finding.cpu_nodes = (struct ids){ &near, 1 };
	the.finding.memory_nodes = (struct ids){ &far, 1 };
	use(1, &test_account.balance, sizeof(long), UPDATE | SHARED);
	use(2, &test_account.balance, sizeof(long), UPDATE | SHARED);
	conclude(VERDICT_TRUE_SHARING);
	assert_int_equal(advice(0, "shard-counter")->edits.len, 0);
	assert_contains(advice(1, "place-memory")->text, "--membind=1");
}

TEST(what_only_the_allocator_uses_gets_no_advice_of_its_own)
{
	use(1, &test_packet.unused, sizeof(int), READ);
	use(1, &test_packet.at.x, sizeof(int), UPDATE);
	use(2, &test_packet.at.y, sizeof(int), UPDATE);
	struct code_location in_free = *the.uses->code;
	in_free.in_allocator = true;
	the.uses->code = &in_free;
	the.uses->share /= 2;
	conclude(VERDICT_FALSE_SHARING);
	assert_int_equal(the.finding.advice.len, 1);
	assert_contains(advice(0, "align-field")->text, "write x and y");
}

TEST(a_wide_access_goes_to_the_member_that_is_not_padding)
{
	use(1, &test_padded, sizeof(test_padded.pair), UPDATE);
	conclude(VERDICT_UNCLEAR);
	assert_paths("pair.low pair.high");
}

static const struct advice *advise_on_two_slots(const void *array, size_t size)
{
	use(1, array, size, UPDATE);
	use(2, (const char *)array + size, size, UPDATE);
	conclude(VERDICT_FALSE_SHARING);
	const struct advice *padding = advice(0, "pad-element");
	require(padding->edits.len == 2);
	return padding;
}

TEST(raises_a_smaller_alignment_of_the_variable)
{
	const struct edit *edits = advise_on_two_slots(test_scores, sizeof(long))->edits.items;
	assert_string_equal(edits[0].code, "_Alignas(128) long points;");
	assert_contains(edits[1].code, "_Alignas(128) struct score test_scores[2];");
}

TEST(raises_a_smaller_alignment_behind_a_macro)
{
	const struct edit *edits = advise_on_two_slots(test_levels, sizeof(long))->edits.items;
	assert_contains(edits[1].code, "_Alignas(128) ON_A_LINE struct level");
}

TEST(raises_a_smaller_alignment_of_a_variable_that_was_not_sampled)
{
	const struct edit *edits = advise_on_two_slots(test_votes, sizeof(long))->edits.items;
	assert_contains(edits[1].code, "test_idle_vote");
	assert_contains(edits[1].code, "(128)");
}

TEST(a_missing_binary_gives_offsets_that_hold_in_every_run)
{
	struct record record = { .kind = RECORD_MMAP,
				 .mmap = { .pid = getpid(),
					   .tid = getpid(),
					   .start = 0x10000,
					   .size = 0x2000,
					   .file_offset = 0x3000,
					   .prot = PROT_READ | PROT_EXEC,
					   .path = "/missing/app" } };
	machine__update(the.machine, &record);
	the.site.ip = record.mmap.start + 0x20;
	use(1, (const void *)0x11048, sizeof(long), UPDATE);
	conclude(VERDICT_UNCLEAR);
	assert_string_equal(the.uses->code->own->function, "app+0x3020");
	assert_string_equal(the.finding.identity, "global:app+0x4040");
}

TEST(one_line_of_nameless_kernel_memory_is_one_object)
{
	const char *line = (const char *)0xffff888000001000;
	struct site other = the.site;
	other.process = machine__findnew_thread(the.machine, 1, 1)->process;
	use(2, line, sizeof(long), UPDATE);
	use(3, line + sizeof(long), sizeof(long), UPDATE);
	the.uses[1].code = namer__locate(the.namer, &other);
	conclude(VERDICT_UNCLEAR);
	assert_string_equal(the.finding.title, "kernel memory at 0xffff888000001000");
}

#define FRESH(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

RUN_TESTS(FRESH(names_what_was_touched_and_nothing_else),
	  FRESH(a_guessed_width_does_not_blame_the_neighbour),
	  FRESH(pieces_cover_the_line_and_show_unused_fields),
	  FRESH(folds_many_elements_and_takes_those_of_one_line_for_slots),
	  FRESH(keeps_a_lock_with_its_data_and_moves_what_is_only_read),
	  FRESH(shards_a_counter_and_moves_memory_to_its_users),
	  FRESH(what_only_the_allocator_uses_gets_no_advice_of_its_own),
	  FRESH(a_wide_access_goes_to_the_member_that_is_not_padding),
	  FRESH(raises_a_smaller_alignment_of_the_variable),
	  FRESH(raises_a_smaller_alignment_behind_a_macro),
	  FRESH(raises_a_smaller_alignment_of_a_variable_that_was_not_sampled),
	  FRESH(a_missing_binary_gives_offsets_that_hold_in_every_run),
	  FRESH(one_line_of_nameless_kernel_memory_is_one_object))
