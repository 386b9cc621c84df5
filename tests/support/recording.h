/*
 * Builds a recording in memory:
 *
 *	AUTO(recording) *recording = recording__new();
 *	struct event *loads = recording__add_event(recording, "cpu/mem-loads/P", MEMORY_SAMPLE);
 *	recording__add_process(recording, 100, "app");
 *	recording__add_sample(recording, loads, (struct sample){ .pid = 100, .tid = 100, ... });
 *	struct record_sink sink = session__sink(session);
 *	assert_ok(recording__replay(recording, &sink));
 */
#pragma once

#include "common/base/buffer.h"
#include "common/data/writer.h"
#include "common/event/evlist.h"
#include "common/event/record.h"

/* Every event also has IDENTIFIER, IP, TID, TIME, CPU and PERIOD. */
#define MEMORY_SAMPLE (PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_WEIGHT)
#define PAYLOAD_SAMPLE (PERF_SAMPLE_ADDR | PERF_SAMPLE_RAW)

struct recording {
	struct evlist *evlist; /* of an x86-64 machine with CPUs 0-3 on node 0 and 4-7 on node 1 */
	struct buffer records;
	uint64_t latest_ns;
};

struct recording *recording__new(void);
void recording__free(struct recording *recording);
DEFINE_AUTO(recording)

struct event *recording__add_event(struct recording *recording, const char *name,
				   uint64_t sample_type);

/* Without a time, a record comes 1 us after the latest; without an event, under the first. */
void recording__add(struct recording *recording, struct record record);

/* The event's attr decides which fields are present. The mode is user unless it is set. */
void recording__add_sample(struct recording *recording, const struct event *event,
			   struct sample sample);
void recording__add_process(struct recording *recording, int32_t pid, const char *name);
void recording__add_thread(struct recording *recording, int32_t pid, int32_t tid);

/* Private and writable unless `prot` and `flags` say otherwise. */
void recording__add_mmap(struct recording *recording, struct mmap_record mmap);

/* Sends the records in the order in which they were added. */
MUST_CHECK struct error *recording__replay(const struct recording *recording,
					   const struct record_sink *sink);

/* Writes a whole perf.data. */
MUST_CHECK struct error *recording__save(const struct recording *recording,
					 const struct writer_options *options);
