/* Made-up hardware samples of this very process, since few test machines can take real ones. */
#include "common/record/pipeline/stages.h"

#include <numa.h>

#include "common/base/clock.h"
#include "common/record/kernel/attr.h"
#include "common/record/target/procfs.h"
#include "tests/support/unit.h"

#define LOADS_NAME "cpu/mem-loads,ldlat=30/P"

enum {
	NR_SAMPLES = 20,
	LATENCY = 321,
};

struct seen {
	int nr_loads;
	int nr_page_notes;
	int nr_build_ids;
};

static struct error *count(void *ctx, const struct record *record)
{
	struct seen *seen = ctx;
	seen->nr_build_ids += record->kind == RECORD_BUILD_ID;
	if (record->kind != RECORD_SAMPLE)
		return NULL;
	seen->nr_loads +=
		!strcmp(record->event->name, LOADS_NAME) && record->sample.latency == LATENCY;
	seen->nr_page_notes += !strcmp(record->event->name, EVENT_PAGE_NODE);
	return NULL;
}

static struct error *process(void *stages, const struct record *record)
{
	return stages__process(stages, record);
}

TEST(hardware_samples_pass_unchanged_and_can_start_a_burst)
{
	static uint64_t counter = 1;
	AUTO(evlist) *kernel = evlist__new();
	struct perf_event_attr attr = {
		.type = PERF_TYPE_RAW,
		.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_SRC |
			       PERF_SAMPLE_WEIGHT,
	};
	attr__add_identity(&attr);
	struct event *loads = evlist__add(kernel, &attr, LOADS_NAME);
	evlist__add_id(kernel, loads, 1);

	struct seen seen = { 0 };
	struct output output = { .client = { count, &seen } };
	struct stages stages;
	assert_ok(output__init(&output, kernel));
	stages__init(&stages, &output, NULL);
	stages__bind(&stages, kernel);
	assert_ok(procfs__send_maps(getpid(), 0, &(struct record_sink){ process, &stages }));

	for (int i = 0; i < NR_SAMPLES; i++) {
		struct record record = { .kind = RECORD_SAMPLE, .event = loads };
		record.time_ns = NS_PER_SECOND + i;
		record.sample = (struct sample){
			.present = SAMPLE_IP | SAMPLE_TID | SAMPLE_TIME | SAMPLE_ADDR |
				   SAMPLE_DATA_SRC | SAMPLE_WEIGHT,
			.cpu_mode = PERF_RECORD_MISC_USER,
			.pid = getpid(),
			.tid = getpid(),
			.ip = (uintptr_t)count,
			.time_ns = record.time_ns,
			.vaddr = (uintptr_t)&counter,
			.data_src = PERF_MEM_S(OP, LOAD),
			.latency = LATENCY,
		};
		counter++;
		assert_ok(stages__process(&stages, &record));
	}
	assert_ok(output__flush(&output));

	assert_int_equal(seen.nr_loads, NR_SAMPLES);
	assert_int_equal(seen.nr_build_ids, 1);
	bool may_ask_for_nodes = numa_move_pages(0, 0, NULL, NULL, NULL, 0) == 0;
	assert_int_equal(seen.nr_page_notes, may_ask_for_nodes);
	assert_null(evlist__find_by_name(output.evlist, EVENT_TIMER_LOADS));
	struct line_use picked;
	require(hot_lines__pick_unexplained(stages.hot, &picked));
	assert_int_equal(picked.vaddr, (uintptr_t)&counter);
	stages__exit(&stages);
	output__exit(&output);
}

TEST(without_samples_every_mapped_binary_can_get_its_build_id)
{
	AUTO(evlist) *kernel = evlist__new();
	struct seen seen = { 0 };
	struct output output = { .client = { count, &seen } };
	struct stages stages;
	assert_ok(output__init(&output, kernel));
	stages__init(&stages, &output, NULL);
	stages__bind(&stages, kernel);
	stages.notes_all_code = true;
	assert_ok(procfs__send_maps(getpid(), 0, &(struct record_sink){ process, &stages }));
	/* This program, the loader and libc, at the least. */
	assert_true(seen.nr_build_ids >= 3);
	stages__exit(&stages);
	output__exit(&output);
}

RUN_TESTS(cmocka_unit_test(hardware_samples_pass_unchanged_and_can_start_a_burst),
	  cmocka_unit_test(without_samples_every_mapped_binary_can_get_its_build_id))
