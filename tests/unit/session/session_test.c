#include <link.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "common/session/session.h"
#include "tests/support/recording.h"
#include "tests/support/unit.h"

enum {
	PID = 100,
	TID = 101,
};

static long counters[8] = { 1 };

/* The name of the row that an event takes, or "none". */
static const char *bound_row(const struct handler *table, const char *name, uint64_t sample_type)
{
	AUTO(recording) *recording = recording__new();
	const struct handler *row =
		handler__bind(table, recording__add_event(recording, name, sample_type));
	return row ? row->name : "none";
}

#define ROW(row_name)              \
	{                          \
		.name = (row_name) \
	}

TEST(an_exact_name_beats_a_base_name_which_beats_a_pattern)
{
	const struct handler table[] = { ROW("cyc*"), ROW("cycles"), ROW("cycles:u"), { 0 } };
	assert_string_equal(bound_row(table, "cycles:u", 0), "cycles:u");
	assert_string_equal(bound_row(table, "cycles:kpp", 0), "cycles");
	assert_string_equal(bound_row(table, "cycles-t", 0), "cyc*");
	assert_string_equal(bound_row(table, "instructions", 0), "none");
}

TEST(patterns_bind_in_table_order)
{
	const struct handler table[] = { ROW("*mem-loads*"), ROW("cpu/*"), { 0 } };
	assert_string_equal(bound_row(table, "cpu/mem-loads,ldlat=30/P", 0), "*mem-loads*");
	assert_string_equal(bound_row(table, "cpu/mem-stores/P", 0), "cpu/*");
}

TEST(one_star_needs_addresses_and_a_source_and_two_take_anything)
{
	const struct handler table[] = { ROW("*"), ROW("**"), { 0 } };
	assert_string_equal(bound_row(table, "raw 0x1cd", MEMORY_SAMPLE), "*");
	assert_string_equal(bound_row(table, "page-faults", PERF_SAMPLE_ADDR), "**");
	assert_string_equal(bound_row(table, "cpu/event=1/", PERF_SAMPLE_DATA_SRC), "**");
}

/* Maps this test program into the recording as it is mapped here. */
static int map_program(struct dl_phdr_info *info, size_t size UNUSED, void *recording)
{
	AUTO_FREE char *path = realpath("/proc/self/exe", NULL);
	struct stat status;
	require(path && stat(path, &status) == 0);
	for (int i = 0; i < info->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &info->dlpi_phdr[i];
		struct mmap_record mmap = {
			.pid = PID,
			.start = info->dlpi_addr + segment->p_vaddr,
			.size = segment->p_filesz,
			.file_offset = segment->p_offset,
			.prot = PROT_READ | (segment->p_flags & PF_X ? PROT_EXEC : PROT_WRITE),
			.inode = status.st_ino,
			.path = path,
		};
		if (segment->p_type == PT_LOAD)
			recording__add_mmap(recording, mmap);
	}
	return 1;
}

static struct error *check_location(void *ctx, const struct event *event,
				    const struct sample *sample, const struct location *loc)
{
	assert_string_equal(event->name, "page-faults:u");
	assert_int_equal(sample->vaddr, (uintptr_t)&counters[3]);
	assert_int_equal(loc->thread->tid, TID);
	assert_string_equal(loc->thread->name, "app");
	require(loc->code.symbol && loc->data.symbol);
	assert_string_equal(dso__name(loc->code.dso), "session_test");
	assert_string_equal(symbol__name(loc->code.symbol), "map_program");
	assert_string_equal(symbol__name(loc->data.symbol), "counters");
	return ++*(int *)ctx == 2 ? error__new("enough") : NULL;
}

TEST(a_new_row_gets_resolved_locations_and_its_error_stops_the_source)
{
	AUTO(recording) *recording = recording__new();
	struct event *faults = recording__add_event(recording, "page-faults:u", PERF_SAMPLE_ADDR);
	struct event *other = recording__add_event(recording, "cycles", 0);
	recording__add_process(recording, PID, "app");
	recording__add_thread(recording, PID, TID);
	dl_iterate_phdr(map_program, recording);
	const struct sample sample = { .pid = PID,
				       .tid = TID,
				       .ip = (uintptr_t)map_program,
				       .vaddr = (uintptr_t)&counters[3] };
	recording__add_sample(recording, other, sample);
	for (int i = 0; i < 3; i++)
		recording__add_sample(recording, faults, sample);

	const struct handler table[] = { { "page-faults", .handle = check_location }, { 0 } };
	int calls = 0;
	AUTO(machine) *machine =
		machine__new(&recording->evlist->env, &(struct machine_options){ 0 });
	AUTO(session) *session = session__new(recording->evlist, machine, table, &calls);
	struct record_sink sink = session__sink(session);
	assert_fails(recording__replay(recording, &sink), "enough");
	assert_int_equal(calls, 2);
	assert_int_equal(session__counts(session)->unmatched, 1);
}

RUN_TESTS(cmocka_unit_test(an_exact_name_beats_a_base_name_which_beats_a_pattern),
	  cmocka_unit_test(patterns_bind_in_table_order),
	  cmocka_unit_test(one_star_needs_addresses_and_a_source_and_two_take_anything),
	  cmocka_unit_test(a_new_row_gets_resolved_locations_and_its_error_stops_the_source))
