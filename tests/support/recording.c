#include "tests/support/recording.h"

#include <sys/mman.h>

#include "common/base/clock.h"
#include "common/event/codec.h"

enum {
	NR_NODES = 2,
	CPUS_PER_NODE = 4,
	FIRST_ID = 1000,
};

struct recording *recording__new(void)
{
	struct recording *recording = xcalloc(1, sizeof(*recording));
	recording->evlist = evlist__new();
	struct env *env = &recording->evlist->env;
	env__set_arch(env, "x86_64");
	env->hostname = "test";
	env->nr_cpus_available = env->nr_cpus_online = NR_NODES * CPUS_PER_NODE;
	for (int32_t id = 0; id < NR_NODES; id++) {
		struct numa_node node = { .id = id };
		for (int32_t cpu = 0; cpu < CPUS_PER_NODE; cpu++)
			idset__add(&node.cpus, id * CPUS_PER_NODE + cpu);
		if (error__report(env__add_node(env, &node)))
			abort();
	}
	return recording;
}

void recording__free(struct recording *recording)
{
	if (!recording)
		return;
	evlist__free(recording->evlist);
	buffer__exit(&recording->records);
	free(recording);
}

struct event *recording__add_event(struct recording *recording, const char *name,
				   uint64_t sample_type)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_RAW,
		.config = recording->evlist->events.len,
		.sample_type = sample_type | PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP |
			       PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU |
			       PERF_SAMPLE_PERIOD,
		.sample_id_all = true,
	};
	struct event *event = evlist__add(recording->evlist, &attr, name);
	evlist__add_id(recording->evlist, event, FIRST_ID + event->index);
	return event;
}

void recording__add(struct recording *recording, struct record record)
{
	if (!record.event)
		record.event = recording->evlist->events.items[0];
	if (!record.time_ns)
		record.time_ns = recording->latest_ns + NS_PER_US;
	if (record.kind == RECORD_SAMPLE)
		record.sample.time_ns = record.time_ns;
	recording->latest_ns = MAX(recording->latest_ns, record.time_ns);
	codec__encode(&record, &recording->records);
}

void recording__add_sample(struct recording *recording, const struct event *event,
			   struct sample sample)
{
	if (!sample.cpu_mode)
		sample.cpu_mode = PERF_RECORD_MISC_USER;
	struct record record = { .kind = RECORD_SAMPLE, .event = event, .sample = sample };
	record.time_ns = sample.time_ns;
	recording__add(recording, record);
}

void recording__add_process(struct recording *recording, int32_t pid, const char *name)
{
	struct comm_record comm = { .pid = pid, .tid = pid, .exec = true, .name = name };
	recording__add(recording, (struct record){ .kind = RECORD_COMM, .comm = comm });
}

void recording__add_thread(struct recording *recording, int32_t pid, int32_t tid)
{
	struct task_record task = { .pid = pid, .tid = tid, .parent_pid = pid, .parent_tid = pid };
	recording__add(recording, (struct record){ .kind = RECORD_FORK, .task = task });
}

void recording__add_mmap(struct recording *recording, struct mmap_record mmap)
{
	mmap.tid = mmap.tid ? mmap.tid : mmap.pid;
	mmap.prot = mmap.prot ? mmap.prot : PROT_READ | PROT_WRITE;
	mmap.flags = mmap.flags ? mmap.flags : MAP_PRIVATE;
	mmap.cpu_mode = mmap.cpu_mode ? mmap.cpu_mode : PERF_RECORD_MISC_USER;
	recording__add(recording, (struct record){ .kind = RECORD_MMAP, .mmap = mmap });
}

struct error *recording__replay(const struct recording *recording, const struct record_sink *sink)
{
	AUTO(codec) *codec = codec__new(recording->evlist, false);
	struct error *err = NULL;
	for (size_t at = 0; at < recording->records.len && !err;) {
		const struct perf_event_header *header = (void *)(recording->records.bytes + at);
		struct record record;
		err = codec__decode(codec, header, header->size, &record);
		if (!err)
			err = record_sink__deliver(sink, &record);
		at += header->size;
	}
	return err;
}

static struct error *write_record(void *writer, const struct record *record)
{
	return writer__add(writer, record);
}

struct error *recording__save(const struct recording *recording,
			      const struct writer_options *options)
{
	AUTO(writer) *writer = NULL;
	struct error *err = writer__open(options, recording->evlist, &writer);
	if (!err)
		err = recording__replay(recording, &(struct record_sink){ write_record, writer });
	return err ? err : writer__finish(writer);
}
