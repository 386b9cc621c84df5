/* Writes a recording in which two threads falsely share a kernel heap object. Usage: PATH */
#include "common/data/writer.h"
#include "tests/support/fake_tracefs.h"
#include "tests/support/unit.h"

#define KERNEL_TEXT UINT64_C(0xffffffff81000000)
#define BLOCK UINT64_C(0xffff888000123000)
#define OLD_CALL_SITE (KERNEL_TEXT + 0x1010)
#define CALL_SITE (KERNEL_TEXT + 0x2010)
#define UPDATE_SITE (KERNEL_TEXT + 0x3010)
#define L3_HITM_LOAD                                                         \
	(PERF_MEM_S(OP, LOAD) | PERF_MEM_S(LVL, L3) | PERF_MEM_S(LVL, HIT) | \
	 PERF_MEM_S(SNOOP, HITM))
#define L1_STORE (PERF_MEM_S(OP, STORE) | PERF_MEM_S(LVL, L1) | PERF_MEM_S(LVL, HIT))

enum {
	PID = 100,
	BLOCK_SIZE = 192,
	NR_ACCESSES = 2000,
	STEP_NS = 10000,
};

static void add_sample(struct writer *writer, const struct event *event, int thread,
		       struct sample sample)
{
	static uint64_t time_ns;
	time_ns += STEP_NS;
	sample.cpu_mode = PERF_RECORD_MISC_KERNEL;
	sample.ip = UPDATE_SITE;
	sample.pid = PID;
	sample.tid = PID + thread;
	sample.cpu = thread;
	sample.time_ns = time_ns;
	struct record record = { .kind = RECORD_SAMPLE, .event = event, .time_ns = time_ns };
	record.sample = sample;
	assert_ok(writer__add(writer, &record));
}

static void add_call(struct writer *writer, const struct event *event, uint64_t call_site)
{
	struct trace_words raw = { .words = { call_site, BLOCK, BLOCK_SIZE } };
	add_sample(writer, event, 0, (struct sample){ .raw = &raw, .raw_size = sizeof(raw) });
}

static void add_kernel_map(struct writer *writer, const struct event *event)
{
	struct record record = { .kind = RECORD_MMAP, .event = event };
	record.mmap = (struct mmap_record){
		.pid = -1,
		.start = KERNEL_TEXT,
		.size = 0x10000,
		.file_offset = KERNEL_TEXT,
		.cpu_mode = PERF_RECORD_MISC_KERNEL,
		.path = "[kernel.kallsyms]_text",
	};
	assert_ok(writer__add(writer, &record));
}

int main(int argc, char **argv)
{
	require(argc == 2);
	AUTO(fake_host) *host = fake_host__new("x86_64", "");
	AUTO(evlist) *evlist = evlist__new();
	env__set_arch(&evlist->env, "x86_64");
	const struct event *allocate =
		fake_tracefs__add(host, evlist, "kmem:kmalloc", KMALLOC_FIELDS);
	const struct event *release = fake_tracefs__add(host, evlist, "kmem:kfree", KFREE_FIELDS);
	fake_tracefs__load(host, evlist);
	struct perf_event_attr attr = allocate->attr;
	attr.type = PERF_TYPE_RAW;
	attr.sample_type ^=
		PERF_SAMPLE_RAW | PERF_SAMPLE_ADDR | PERF_SAMPLE_WEIGHT | PERF_SAMPLE_DATA_SRC;
	struct event *access = evlist__add(evlist, &attr, "cpu/mem-loads,ldlat=30/P");
	evlist__add_id(evlist, access, 1);

	AUTO(writer) *writer = NULL;
	assert_ok(writer__open(&(struct writer_options){ .path = argv[1] }, evlist, &writer));
	add_kernel_map(writer, access);
	/* An earlier object at the same address must not lend its name. */
	add_call(writer, allocate, OLD_CALL_SITE);
	add_call(writer, release, OLD_CALL_SITE);
	add_call(writer, allocate, CALL_SITE);
	for (int i = 0; i < NR_ACCESSES; i++) {
		uint64_t thread = i % 2;
		bool loads = i % 4 < 2;
		struct sample sample = { .vaddr = BLOCK + 64 + 32 * thread };
		sample.data_src = loads ? L3_HITM_LOAD : L1_STORE;
		sample.latency = loads ? 200 : 0;
		add_sample(writer, access, thread, sample);
	}
	assert_ok(writer__finish(writer));
	return 0;
}
