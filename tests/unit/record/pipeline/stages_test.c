/* Made-up hardware samples of this very process, since few test machines can take real ones. */
#include "common/record/pipeline/stages.h"

#include <numa.h>

#include "common/base/clock.h"
#include "common/record/engines/call_chains.h"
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

#define KERNEL_IP UINT64_C(0xffffffff81000000)

static struct error *check_chain(void *nr_checked, const struct record *record)
{
	if (record->kind != RECORD_SAMPLE || strcmp(record->event->name, LOADS_NAME) != 0)
		return NULL;
	const uint64_t expected[] = { PERF_CONTEXT_KERNEL, KERNEL_IP, PERF_CONTEXT_USER,
				      (uintptr_t)count, (uintptr_t)process + 1 };
	require(record->sample.chain_len >= ARRAY_SIZE(expected));
	assert_memory_equal(record->sample.chain, expected, sizeof(expected));
	assert_false(record->event->attr.sample_type &
		     (PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER));
	assert_null(record->bytes);
	++*(int *)nr_checked;
	return NULL;
}

/* The thread entered the kernel at the first instruction of count(), which process() had called. */
TEST(a_hardware_sample_trades_its_stack_for_a_chain)
{
#ifndef __x86_64__
	skip();
#endif
	AUTO(evlist) *kernel = evlist__new();
	struct perf_event_attr attr = {
		.type = PERF_TYPE_RAW,
		.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_SRC,
	};
	attr__add_identity(&attr);
	struct sampling_options options = { .call_chains = true, .unwound_bytes = 8 };
	call_chains__request(&options, ARCH_X86_64, &attr);
	struct event *loads = evlist__add(kernel, &attr, LOADS_NAME);
	evlist__add_id(kernel, loads, 1);

	int nr_checked = 0;
	struct output output = { .client = { check_chain, &nr_checked } };
	struct stages stages;
	assert_ok(output__init(&output, kernel));
	stages__init(&stages, &output, NULL);
	stages__bind(&stages, kernel);
	assert_ok(procfs__send_maps(getpid(), 0, &(struct record_sink){ process, &stages }));

	/* The stack pointer and the instruction pointer, by their places in asm/perf_regs.h. */
	const uint64_t regs[REGS_MAX] = { [7] = 0x7000, [8] = (uintptr_t)count };
	const uint64_t return_address = (uintptr_t)process + 1;
	const uint64_t kernel_chain[] = { PERF_CONTEXT_KERNEL, KERNEL_IP };
	struct record record = { .kind = RECORD_SAMPLE, .event = loads, .bytes = regs };
	record.sample = (struct sample){
		.present = SAMPLE_IP | SAMPLE_TID | SAMPLE_CHAIN | SAMPLE_REGS | SAMPLE_STACK,
		.cpu_mode = PERF_RECORD_MISC_KERNEL,
		.pid = getpid(),
		.tid = getpid(),
		.ip = KERNEL_IP,
		.chain = kernel_chain,
		.chain_len = ARRAY_SIZE(kernel_chain),
		.regs_abi = PERF_SAMPLE_REGS_ABI_64,
		.regs = regs,
		.stack = &return_address,
		.stack_size = sizeof(return_address),
	};
	assert_ok(stages__process(&stages, &record));
	assert_int_equal(nr_checked, 1);
	stages__exit(&stages);
	output__exit(&output);
}

RUN_TESTS(cmocka_unit_test(a_hardware_sample_trades_its_stack_for_a_chain),
	  cmocka_unit_test(hardware_samples_pass_unchanged_and_can_start_a_burst),
	  cmocka_unit_test(without_samples_every_mapped_binary_can_get_its_build_id))
