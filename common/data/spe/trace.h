/*
 * The SPE data of a recording. The kernel writes no samples for SPE, only packets, which reach the
 * file in chunks and long after their time. The reader's survey notes where the chunks lie; each
 * AUX area's chunks then form a queue that yields ordinary samples.
 */
#pragma once

#include "common/base/cursor.h"
#include "common/data/input.h"
#include "common/event/evlist.h"
#include "common/event/record.h"

struct spe_trace;

struct spe_trace *spe_trace__new(void);
void spe_trace__free(struct spe_trace *trace);

/* The bodies of AUXTRACE_INFO and TIME_CONV records. Other kinds of trace are ignored. */
void spe_trace__add_info(struct spe_trace *trace, struct cursor body);
void spe_trace__add_time_conv(struct spe_trace *trace, struct cursor body);

/* An AUXTRACE record. Samples without a timestamp are placed at `written_ns`. */
MUST_CHECK struct error *spe_trace__add_data(struct spe_trace *trace, struct cursor body,
					     const struct input_file *file, struct section data,
					     uint64_t written_ns);

/* Any of the kernel's records, for what it says about threads. */
void spe_trace__add_record(struct spe_trace *trace, const struct record *record, bool swap);

/* Gives the SPE events the fields that their samples will have. Returns the number of queues. */
size_t spe_trace__finish(struct spe_trace *trace, struct evlist *evlist);

struct spe_samples;

struct spe_samples *spe_samples__new(const struct spe_trace *trace, size_t queue);
void spe_samples__free(struct spe_samples *samples);
DEFINE_AUTO(spe_samples)

/* The next load or store. Other operations, such as branches, are left out. */
bool spe_samples__next(struct spe_samples *samples, struct record *record);

/* What has had to be skipped so far, or NULL. */
MUST_CHECK struct error *spe_samples__damage(const struct spe_samples *samples);
