#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "common/base/file.h"
#include "common/data/reader.h"
#include "common/event/abi.h"
#include "common/event/payload.h"
#include "tests/support/recording.h"
#include "tests/support/scratch_folder.h"

#define PATH "perf.data"
#define OLD_PATH "perf.data.old"
#define BLOCK_SIZE (UINT64_C(1) << 27)

enum {
	SAMPLES_PER_ROUND = 100,
	SPE_PMU = 8,
};

static struct recording *describe_machine(void)
{
	struct recording *recording = recording__new();
	struct event *leader = recording__add_event(recording, "cpu/mem-loads-aux/", 0);
	recording__add_event(recording, "cpu/mem-loads,ldlat=30/P", MEMORY_SAMPLE)->leader = leader;
	struct env *env = &recording->evlist->env;
	env->cpuid = "GenuineIntel,6,85,4";
	env->memory_block_size = BLOCK_SIZE;
	env__add_memory(env, &(struct memory_range){ 0, 3 * BLOCK_SIZE, 0 });
	env__add_memory(env, &(struct memory_range){ 70 * BLOCK_SIZE, BLOCK_SIZE, 1 });
	vec__push(&env->pmus, (struct pmu_mapping){ PERF_TYPE_RAW, "cpu" });
	vec__push(&env->command_line, "c2c");
	vec__push(&env->package_cpus, "0-7");
	vec__push(&env->core_cpus, "0-7");
	for (int32_t cpu = 0; cpu < (int32_t)env->nr_cpus_available; cpu++)
		vec__push(&env->cpu_places, (struct cpu_place){ .core = cpu / 2 });
	return recording;
}

static void assert_described(const struct evlist *evlist)
{
	const struct env *env = &evlist->env;
	require(evlist->events.len == 2 && env->cpu_places.len == 8 && env->command_line.len == 1);
	assert_string_equal(evlist->events.items[1]->name, "cpu/mem-loads,ldlat=30/P");
	assert_ptr_equal(evlist->events.items[1]->leader, evlist->events.items[0]);
	assert_int_equal(evlist->events.items[0]->attr.size, PERF_ATTR_SIZE_VER0);
	assert_int_equal(env->arch, ARCH_X86_64);
	assert_string_equal(env->cpuid, "GenuineIntel,6,85,4");
	assert_string_equal(env__find_pmu_name(env, PERF_TYPE_RAW), "cpu");
	assert_int_equal(env->cpu_places.items[5].core, 2);
	assert_int_equal(env__node_of_cpu(env, 5), 1);
	assert_int_equal(env__node_of_paddr(env, 2 * BLOCK_SIZE), 0);
	assert_int_equal(env__node_of_paddr(env, 3 * BLOCK_SIZE), NODE_UNKNOWN);
	assert_int_equal(env__node_of_paddr(env, 70 * BLOCK_SIZE), 1);
}

static struct writer *open_writer(const struct recording *recording, const char *path, int level)
{
	struct writer *writer = NULL;
	assert_ok(
		writer__open(&(struct writer_options){ path, level }, recording->evlist, &writer));
	return writer;
}

static struct error *write_round(struct writer *writer, const struct recording *recording)
{
	struct record record = { .kind = RECORD_SAMPLE,
				 .event = recording->evlist->events.items[1] };
	for (int i = 0; i < SAMPLES_PER_ROUND; i++) {
		record.sample.vaddr = hash__pair(writer__size(writer), i);
		assert_ok(writer__add(writer, &record));
	}
	return writer__flush(writer);
}

struct counts {
	size_t samples;
	size_t build_ids;
};

static struct error *count_record(void *ctx, const struct record *record)
{
	struct counts *counts = ctx;
	if (record->kind == RECORD_BUILD_ID) {
		assert_int_equal(counts->samples, 0);
		assert_int_equal(record->build_id.id.size, 16);
		assert_string_equal(record->build_id.path, "/bin/app");
	}
	counts->samples += record->kind == RECORD_SAMPLE;
	counts->build_ids += record->kind == RECORD_BUILD_ID;
	return NULL;
}

static struct counts count_records(struct reader *reader)
{
	struct counts counts = { 0 };
	assert_ok(reader__read(reader, &(struct read_options){ .order = ORDER_TIME },
			       &(struct record_sink){ count_record, &counts }));
	return counts;
}

static struct counts read_back(const char *path, bool finished)
{
	AUTO(reader) *reader = NULL;
	assert_ok(reader__open(path, false, &reader));
	assert_described(reader__evlist(reader));
	struct counts counts = count_records(reader);
	if (finished)
		assert_null(reader__damage(reader));
	else
		assert_contains(reader__damage(reader), "stopped before it finished");
	return counts;
}

TEST(the_file_is_whole_at_each_flush_and_at_the_end)
{
	AUTO(recording) *recording = describe_machine();
	for (int level = 0; level <= 1; level++) {
		AUTO(writer) *writer = open_writer(recording, PATH, level);
		assert_int_equal(read_back(PATH, false).samples, 0);
		assert_ok(write_round(writer, recording));
		struct build_id_record build_id = { .id = { 16, { 0xab } }, .path = "/bin/app" };
		assert_ok(writer__add(
			writer, &(struct record){ .kind = RECORD_BUILD_ID, .build_id = build_id }));
		assert_ok(write_round(writer, recording));
		struct counts killed = read_back(PATH, false);
		assert_ok(writer__finish(writer));
		struct counts finished = read_back(PATH, true);
		assert_int_equal(killed.samples, 2 * SAMPLES_PER_ROUND);
		assert_int_equal(killed.build_ids, 1);
		assert_memory_equal(&finished, &killed, sizeof(killed));
	}
}

static void write_previous(const struct recording *recording)
{
	AUTO(writer) *writer = open_writer(recording, PATH, 0);
	assert_ok(write_round(writer, recording));
	assert_ok(writer__finish(writer));
}

TEST(the_file_is_private_and_the_previous_one_is_kept_or_put_back)
{
	AUTO(recording) *recording = describe_machine();
	write_previous(recording);
	assert_int_equal(chmod(PATH, 0666), 0);
	AUTO(writer) *writer = open_writer(recording, PATH, 0);
	struct stat status;
	require(stat(PATH, &status) == 0);
	assert_int_equal(status.st_mode & 0777, 0600);
	assert_int_equal(read_back(OLD_PATH, true).samples, SAMPLES_PER_ROUND);
	writer__discard(writer);
	assert_int_equal(read_back(PATH, true).samples, SAMPLES_PER_ROUND);
}

/* Returns the limit that it replaces. */
static rlim_t limit_file_size(rlim_t size)
{
	struct rlimit limit;
	require(getrlimit(RLIMIT_FSIZE, &limit) == 0);
	require(setrlimit(RLIMIT_FSIZE, &(struct rlimit){ size, limit.rlim_max }) == 0);
	return limit.rlim_cur;
}

TEST(a_size_limit_leaves_the_last_whole_round)
{
	AUTO(recording) *recording = describe_machine();
	for (int level = 0; level <= 1; level++) {
		AUTO(writer) *writer = open_writer(recording, PATH, level);
		rlim_t usual = limit_file_size(50000);
		size_t nr_rounds = 0;
		struct error *err;
		while (!(err = write_round(writer, recording)))
			nr_rounds++;
		limit_file_size(usual);
		assert_fails(err, "File too large; raise `ulimit -f`");
		assert_fails(writer__finish(writer), "File too large");
		assert_true(nr_rounds > 0);
		assert_int_equal(read_back(PATH, false).samples, nr_rounds * SAMPLES_PER_ROUND);
	}
}

TEST(no_room_for_the_header_leaves_the_previous_file_in_place)
{
	AUTO(recording) *recording = describe_machine();
	write_previous(recording);
	AUTO(writer) *writer = NULL;
	rlim_t usual = limit_file_size(100);
	struct error *err =
		writer__open(&(struct writer_options){ PATH, 0 }, recording->evlist, &writer);
	limit_file_size(usual);
	assert_fails(err, "File too large");
	assert_int_equal(read_back(PATH, true).samples, SAMPLES_PER_ROUND);
}

TEST(a_pipe_carries_the_description_and_its_closing_is_an_error)
{
	AUTO(recording) *recording = describe_machine();
	require(mkfifo("fifo", 0600) == 0);
	int far_end = open("fifo", O_RDONLY | O_NONBLOCK);
	AUTO(writer) *writer = open_writer(recording, "fifo", 1);
	assert_ok(write_round(writer, recording));
	char bytes[1 << 16];
	ssize_t size = read(far_end, bytes, sizeof(bytes));
	close(far_end);
	assert_fails(write_round(writer, recording), "Broken pipe");

	AUTO_CLOSE int copy = creat(PATH, 0600);
	assert_ok(file__write_all(copy, bytes, size));
	assert_int_equal(read_back(PATH, true).samples, SAMPLES_PER_ROUND);
}

static void add_info(struct recording *recording, const char *key, const char *value)
{
	AUTO_BUFFER raw = { 0 };
	info_payload__encode(&(struct info_payload){ key, value }, &raw);
	recording__add_sample(recording, recording->evlist->events.items[0],
			      (struct sample){ .raw = raw.bytes, .raw_size = raw.len });
}

TEST(credible_line_and_page_sizes_are_known_before_the_first_pass)
{
	AUTO(recording) *recording = recording__new();
	recording__add_event(recording, EVENT_INFO, PAYLOAD_SAMPLE);
	add_info(recording, INFO_FORMAT, "1");
	add_info(recording, INFO_LINE_SIZE, "128");
	add_info(recording, INFO_PAGE_SIZE, "65536");
	add_info(recording, INFO_LINE_SIZE, "100");
	assert_ok(recording__save(recording, &(struct writer_options){ PATH, 0 }));
	AUTO(reader) *reader = NULL;
	assert_ok(reader__open(PATH, false, &reader));
	assert_int_equal(reader__evlist(reader)->env.line_size, 128);
	assert_int_equal(reader__evlist(reader)->env.page_size, 65536);
}

TEST(aux_data_reads_back_as_samples)
{
	AUTO(recording) *recording = recording__new();
	recording__add_event(recording, "arm_spe_0//", 0)->attr.type = SPE_PMU;
	recording->evlist->env.cpuid = "0x410fd0c0";
	const struct {
		struct perf_event_header header;
		uint32_t kind[2];
		uint64_t words[2];
	} info = { { TYPE_AUXTRACE_INFO, 0, sizeof(info) }, { 4 }, { SPE_PMU, true } };
	const uint8_t load[] = { 0xb0, 0, 0x10, 0x40, 0, 0, 0, 0, 0x80, 0x49, 0, 0x01 };

	AUTO(writer) *writer = open_writer(recording, PATH, 1);
	assert_ok(writer__add(writer, &(struct record){ .bytes = &info, .size = sizeof(info) }));
	assert_ok(writer__add_aux(writer, 0, 0, load, sizeof(load)));
	assert_ok(writer__add_aux(writer, 3, 0, load, sizeof(load)));
	assert_ok(writer__finish(writer));
	AUTO(reader) *reader = NULL;
	assert_ok(reader__open(PATH, false, &reader));
	assert_int_equal(count_records(reader).samples, 2);
	assert_null(reader__damage(reader));
}

RUN_TESTS(scratch_test(the_file_is_whole_at_each_flush_and_at_the_end),
	  scratch_test(the_file_is_private_and_the_previous_one_is_kept_or_put_back),
	  scratch_test(a_size_limit_leaves_the_last_whole_round),
	  scratch_test(no_room_for_the_header_leaves_the_previous_file_in_place),
	  scratch_test(a_pipe_carries_the_description_and_its_closing_is_an_error),
	  scratch_test(credible_line_and_page_sizes_are_known_before_the_first_pass),
	  scratch_test(aux_data_reads_back_as_samples))
