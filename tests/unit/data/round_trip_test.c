/* Writing and then reading is the identity, for random events and records. */

#include "common/data/reader.h"
#include "common/event/abi.h"
#include "tests/support/random.h"
#include "tests/support/recording.h"
#include "tests/support/scratch_folder.h"

enum {
	NR_SEEDS = 12,
	NR_EVENTS = 5,
	NR_RECORDS = 5000,
	MAX_WORDS = 40,
	NR_SAMPLE_BITS = 24,
};

struct generator {
	struct rng rng;
	const struct evlist *evlist;
	uint64_t words[MAX_WORDS];
	struct counter_value counters[3];
	char text[MAX_WORDS];
	size_t nr_checked;
};

static uint64_t number_if(struct generator *gen, uint64_t wanted)
{
	return wanted ? rng__next(&gen->rng) : 0;
}

static size_t count_if(struct generator *gen, uint64_t wanted)
{
	return number_if(gen, wanted) % MAX_WORDS;
}

static struct sample make_sample(struct generator *gen, const struct perf_event_attr *attr)
{
	uint64_t type = attr->sample_type;
	struct sample sample = { .cpu_mode = PERF_RECORD_MISC_KERNEL, .exact_ip = true };
	sample.pid = rng__next(&gen->rng);
	sample.tid = rng__next(&gen->rng);
	sample.cpu = rng__next(&gen->rng);
	sample.ip = rng__next(&gen->rng);
	sample.period = rng__next(&gen->rng);
	sample.vaddr = number_if(gen, type & PERF_SAMPLE_ADDR);
	sample.paddr = number_if(gen, type & PERF_SAMPLE_PHYS_ADDR);
	sample.data_src = number_if(gen, type & PERF_SAMPLE_DATA_SRC);
	sample.data_page_size = number_if(gen, type & PERF_SAMPLE_DATA_PAGE_SIZE);
	sample.latency = number_if(gen, type & PERF_SAMPLE_WEIGHT_TYPE);
	sample.instruction_latency = number_if(gen, type & PERF_SAMPLE_WEIGHT_STRUCT);
	sample.pipeline_cycles = number_if(gen, type & PERF_SAMPLE_WEIGHT_STRUCT);
	sample.chain_len = count_if(gen, type & PERF_SAMPLE_CALLCHAIN);
	sample.raw_size = count_if(gen, type & PERF_SAMPLE_RAW);
	sample.stack_size = count_if(gen, type & PERF_SAMPLE_STACK_USER);
	sample.regs_abi = number_if(gen, type & PERF_SAMPLE_REGS_USER) % 3;
	if (type & PERF_SAMPLE_READ)
		sample.nr_counters =
			attr->read_format & PERF_FORMAT_GROUP ? ARRAY_SIZE(gen->counters) : 1;
	for (size_t i = 0; i < sample.nr_counters; i++) {
		gen->counters[i].id = number_if(gen, attr->read_format & PERF_FORMAT_ID);
		gen->counters[i].value = rng__next(&gen->rng);
	}
	sample.counters = gen->counters;
	sample.raw = sample.stack = sample.chain = sample.regs = gen->words;
	return sample;
}

static struct record make_record(struct generator *gen)
{
	for (size_t i = 0; i < MAX_WORDS; i++) {
		gen->words[i] = rng__next(&gen->rng);
		gen->text[i] = 'a' + gen->words[i] % 26;
	}
	gen->text[rng__below(&gen->rng, MAX_WORDS)] = '\0';
	const uint64_t *word = gen->words;
	struct record record = { .event = gen->evlist->events.items[word[0] % NR_EVENTS],
				 .time_ns = word[1] | 1 };
	record.kind = word[2] % 2 ? RECORD_SAMPLE : RECORD_MMAP + word[3] % 6;
	if (record.kind == RECORD_SAMPLE) {
		record.sample = make_sample(gen, &record.event->attr);
		record.sample.time_ns = record.time_ns;
	} else if (record.kind == RECORD_MMAP) {
		record.mmap = (struct mmap_record){ .pid = word[4],
						    .tid = word[5],
						    .start = word[6],
						    .size = word[7],
						    .file_offset = word[8],
						    .prot = word[9],
						    .flags = word[10],
						    .cpu_mode = PERF_RECORD_MISC_USER,
						    .path = gen->text };
		if (word[11] % 2)
			record.mmap.inode = word[12];
		else
			record.mmap.build_id = (struct build_id){ 16, { word[12], word[13] } };
	} else if (record.kind == RECORD_COMM) {
		record.comm = (struct comm_record){ word[4], word[5], word[6] % 2, gen->text };
	} else if (record.kind == RECORD_LOST) {
		record.nr_lost = word[4];
	} else {
		record.task = (struct task_record){ word[4], word[5], word[6], word[7] };
	}
	return record;
}

#define assert_same(field) assert_int_equal(read->field, made->field)

static void assert_same_sample(const struct sample *read, const struct sample *made,
			       const struct perf_event_attr *attr)
{
	assert_same(cpu_mode);
	assert_same(exact_ip);
	assert_same(pid);
	assert_same(tid);
	assert_same(cpu);
	assert_same(ip);
	assert_same(period);
	assert_same(vaddr);
	assert_same(paddr);
	assert_same(data_src);
	assert_same(data_page_size);
	assert_same(latency);
	assert_same(instruction_latency);
	assert_same(pipeline_cycles);
	assert_same(chain_len);
	assert_same(stack_size);
	assert_same(regs_abi);
	assert_same(nr_counters);
	assert_in_range(read->raw_size, made->raw_size, made->raw_size + sizeof(uint64_t) - 1);
	assert_int_equal(sample__has(read, SAMPLE_ADDR), !!(attr->sample_type & PERF_SAMPLE_ADDR));
	size_t nr_regs = made->regs_abi ? __builtin_popcountll(attr->sample_regs_user) : 0;
	assert_memory_equal(read->regs, made->regs, nr_regs * sizeof(uint64_t));
	assert_memory_equal(read->chain, made->chain, made->chain_len * sizeof(uint64_t));
	assert_memory_equal(read->raw, made->raw, made->raw_size);
	assert_memory_equal(read->stack, made->stack, made->stack_size);
	assert_memory_equal(read->counters, made->counters,
			    made->nr_counters * sizeof(*made->counters));
}

static void assert_same_mmap(const struct mmap_record *read, const struct mmap_record *made)
{
	assert_same(pid);
	assert_same(tid);
	assert_same(start);
	assert_same(size);
	assert_same(file_offset);
	assert_same(inode);
	assert_same(prot);
	assert_same(flags);
	assert_same(cpu_mode);
	assert_memory_equal(&read->build_id, &made->build_id, sizeof(made->build_id));
	assert_string_equal(read->path, made->path);
}

static struct error *check_record(void *ctx, const struct record *read)
{
	if (read->type >= TYPE_FIRST_OF_TOOL)
		return NULL;
	struct generator *gen = ctx;
	const struct record *made = (const struct record[]){ make_record(gen) };
	gen->nr_checked++;
	assert_same(kind);
	assert_same(time_ns);
	assert_same(event->index);
	if (made->kind == RECORD_SAMPLE) {
		assert_same_sample(&read->sample, &made->sample, &made->event->attr);
	} else if (made->kind == RECORD_MMAP) {
		assert_same_mmap(&read->mmap, &made->mmap);
	} else if (made->kind == RECORD_COMM) {
		assert_same(comm.pid);
		assert_same(comm.tid);
		assert_same(comm.exec);
		assert_string_equal(read->comm.name, made->comm.name);
	} else if (made->kind == RECORD_LOST) {
		assert_same(nr_lost);
	} else if (made->kind != RECORD_THROTTLE) {
		assert_memory_equal(&read->task, &made->task, sizeof(made->task));
	}
	return NULL;
}

static void add_random_events(struct recording *recording, struct rng *rng)
{
	for (int i = 0; i < NR_EVENTS; i++) {
		uint64_t type = rng__below(rng, 1 << NR_SAMPLE_BITS);
		if (!(type & PERF_SAMPLE_WEIGHT) && rng__below(rng, 2))
			type |= PERF_SAMPLE_WEIGHT_STRUCT;
		struct event *event = recording__add_event(recording, NULL, type);
		event->attr.read_format = rng__below(rng, 2 * READ_FORMAT_LOST);
		event->attr.sample_regs_user = rng__below(rng, 1 << 20);
	}
}

TEST(records_read_back_as_they_were_written)
{
	for (uint64_t seed = 1; seed <= NR_SEEDS; seed++) {
		AUTO(recording) *recording = recording__new();
		struct generator writing = { .rng.seed = seed, .evlist = recording->evlist };
		add_random_events(recording, &writing.rng);
		struct generator reading = writing;
		for (int i = 0; i < NR_RECORDS; i++)
			recording__add(recording, make_record(&writing));
		struct writer_options options = { "perf.data", .compression_level = seed % 2 };
		assert_ok(recording__save(recording, &options));

		AUTO(reader) *reader = NULL;
		assert_ok(reader__open(options.path, false, &reader));
		assert_ok(reader__read(reader, &(struct read_options){ .order = ORDER_FILE },
				       &(struct record_sink){ check_record, &reading }));
		assert_int_equal(reading.nr_checked, NR_RECORDS);
		assert_null(reader__damage(reader));
	}
}

RUN_TESTS(scratch_test(records_read_back_as_they_were_written))
