#include "c2c/analysis/tables/perf_tables.h"

#include <linux/perf_event.h>

#include "c2c/analysis/lookup/lookup.h"
#include "c2c/analysis/tables/chains.h"
#include "tests/support/unit.h"

#define HITM                                                                 \
	(PERF_MEM_S(OP, LOAD) | PERF_MEM_S(LVL, HIT) | PERF_MEM_S(LVL, L3) | \
	 PERF_MEM_S(SNOOP, HITM))
#define STORE (PERF_MEM_S(OP, STORE) | PERF_MEM_S(LVL, HIT) | PERF_MEM_S(LVL, L1))

enum {
	LINE = 0x7000,
	MAX_ACCESSES = 8,
};

/* One line of a machine whose even CPUs are on node 0, and whose odd ones are on node 1. */
struct fixture {
	int32_t cpu_nodes[4];
	struct env env;
	struct process process;
	struct thread thread;
	struct access accesses[MAX_ACCESSES];
	struct source_count sources[MAX_ACCESSES];
	struct line line;
	struct report report;
};

static void fixture__init(struct fixture *f)
{
	*f = (struct fixture){
		.cpu_nodes = { 0, 1, 0, 1 },
		.env.cpu_nodes = { .items = f->cpu_nodes, .len = ARRAY_SIZE(f->cpu_nodes) },
		.thread.process = &f->process,
		.line = { .key.offset = LINE, .accesses.items = f->accesses },
		.report = { .env = &f->env, .lines = { &f->line, 1 }, .sources.items = f->sources },
	};
}

static void add(struct fixture *f, struct access access)
{
	access.thread = &f->thread;
	access.vaddr += LINE;
	f->accesses[f->line.accesses.len++] = access;
	f->sources[f->report.sources.len++] =
		(struct source_count){ access.data_src, true, true, 1 };
}

static struct perf_tables *new_tables(const struct fixture *f)
{
	return perf_tables__new(&f->report,
				&(struct perf_query){ .keys = { PERF_KEY_CODE }, .nr_keys = 1 });
}

/* The report has no lookup, so any use of the machine would crash. */
TEST(rows_are_counted_from_the_accesses_alone)
{
	struct fixture f;
	fixture__init(&f);
	const struct site reader = { .ip = 0x10 }, writer = { .ip = 0x20 };
	add(&f, (struct access){ .site = &writer, .vaddr = 8, .data_src = STORE, .cpu = 2 });
	add(&f, (struct access){ .site = &reader, .data_src = HITM, .cpu = 3, .latency = 100 });
	add(&f, (struct access){ .site = &reader, .data_src = HITM, .cpu = 0, .latency = 200 });
	add(&f, (struct access){ .site = &reader, .data_src = HITM, .cpu = 1, .latency = 600 });
	add(&f, (struct access){ .site = &reader, .flags = ACCESS_WATCHED, .cpu = 2 });

	AUTO(perf_tables) *tables = new_tables(&f);
	require(tables->lines.len == 1 && tables->lines.items->rows.len == 2);
	assert_int_equal(tables->lines.items->counters.of[COUNT_RECORDS], 4);
	const struct perf_row *loads = tables->lines.items->rows.items, *stores = loads + 1;
	assert_ptr_equal(loads->site, &reader);
	assert_int_equal(loads->transfers[TRANSFER_LOCAL_HITM], 3);
	assert_int_equal(loads->mean_cycles[TRANSFER_LOCAL_HITM], 300);
	assert_int_equal(loads->nr_cpus, 3);
	require(loads->nodes.len == 2 && loads->nodes.items[1].cpus.len == 2);
	assert_int_equal(loads->nodes.items[1].metric, 2);
	assert_memory_equal(loads->nodes.items[1].cpus.items, ((int32_t[]){ 1, 3 }),
			    2 * sizeof(int32_t));
	assert_int_equal(stores->offset, 8);
	require(stores->nodes.len == 1);
	assert_int_equal(stores->nodes.items->stores, 1);
}

TEST(chains_fork_where_they_part_and_where_one_ends)
{
	struct fixture f;
	fixture__init(&f);
	static const uint64_t left[] = { 0xa0, 0xb0, 0xc0 }, right[] = { 0xa0, 0xd0 };
	const struct site sites[] = {
		{ .ip = 0x10, .callers = { left, 3 } },
		{ .ip = 0x10, .callers = { left, 1 } },
		{ .ip = 0x10, .callers = { right, 2 } },
		{ .ip = 0x10, .callers = { right, 2 } }, /* as in another process */
	};
	for (size_t i = 0; i < ARRAY_SIZE(sites); i++)
		add(&f, (struct access){ .site = &sites[i], .data_src = HITM });
	AUTO(machine) *machine = machine__new(&f.env, NULL);
	f.report.lookup = &(struct lookup){ machine };

	AUTO(perf_tables) *tables = new_tables(&f);
	require(tables->lines.len == 1);
	struct perf_namer *namer =
		perf_namer__new(&f.report, &(struct perf_naming){ .callee_first = true });
	AUTO(call_chains) *chains = call_chains__new(namer, tables->lines.items, NULL);
	require(chains->list.len == 3 && chains->root.branches.len == 2);
	assert_int_equal(chains->list.items->samples, 2);
	assert_int_equal(chains->root.samples, 4);
	assert_int_equal(chains->root.frames.len, 2);
	const struct chain_branch *branches = chains->root.branches.items;
	assert_int_equal(branches[0].samples, 2);
	assert_string_equal(branches[0].frames.items[0], "0xd0");
	require(branches[1].frames.len == 2);
	assert_string_equal(branches[1].frames.items[1], "0xc0");
	perf_namer__free(namer);
}

RUN_TESTS(cmocka_unit_test(rows_are_counted_from_the_accesses_alone),
	  cmocka_unit_test(chains_fork_where_they_part_and_where_one_ends))
