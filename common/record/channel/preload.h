/* The recorder's side of the library that is preloaded into a launched command. */
#pragma once

#include "common/decode/infer.h"
#include "common/event/evlist.h"
#include "common/event/record.h"

struct preload;

enum {
	PRELOAD_RED_ZONE = 128
};

struct preload_options {
	const char *program; /* the command's first word, or NULL */
	bool track_heap;
	uint32_t tick_hz;    /* samples by signal at up to this rate; 0 for no sampling */
	uint32_t probe_size; /* of the lines that the sampler probes; 0 for no probes */
	bool call_chains;
};

MUST_CHECK struct error *preload__new(const struct preload_options *options,
				      struct preload **preload);
void preload__free(struct preload *preload);
DEFINE_AUTO(preload)

/* Tells the library to stop work, in processes that run on. */
void preload__close(struct preload *preload);

/* Call in the child, between fork and exec. */
void preload__enter_child(const struct preload *preload);

/* Becomes readable when preload__drain() is due before the next round; -1 without sampling. */
int preload__wakeup_fd(const struct preload *preload);

/*
 * Takes in what the library has reported. Ticks go to `sink` as samples with the registers and
 * stack that a cpu-clock sample would have, along with the comm, fork, exit and mmap records that
 * the kernel would have given. Those records have no event and no bytes, and come in time
 * order. The PRELOAD_RED_ZONE bytes before a tick's stack are valid too. A tick that was probed has
 * the probe's address and payload. Call it every round.
 */
MUST_CHECK struct error *preload__drain(struct preload *preload, const struct record_sink *sink);

/*
 * Call for each fork, exec and exit record and each sample, in time order, before it is written.
 * Sends `sink` the samples of EVENT_HEAP_BLOCK, EVENT_HEAP_FREE and EVENT_THREAD_AREA that must
 * precede it, for the events of those names in `evlist`.
 */
MUST_CHECK struct error *preload__annotate(struct preload *preload, const struct evlist *evlist,
					   const struct record *record,
					   const struct record_sink *sink);

/* The thread's thread pointer at the time of a sample, or 0 if it is unknown. */
uint64_t preload__thread_pointer(struct preload *preload, int32_t tid, uint64_t time_ns);

/* Call for each of the sampler's ticks that has a charged access, so that it can probe the next. */
void preload__teach(struct preload *preload, const struct sample *tick, const struct regs *regs,
		    const struct inferred_access *charged);

/* Call after preload__annotate() for a sample whose line was seen to move between caches. */
void preload__note_move(struct preload *preload, const struct sample *sample);

/* Why the sampler could not probe; else NULL. */
const char *preload__probe_trouble(const struct preload *preload);

/* Whether any process has reported. */
bool preload__is_loaded(const struct preload *preload);

/* Why the command's own file will not take the library, if that loses anything; else NULL. */
const char *preload__obstacle(const struct preload *preload);

/* Any other reason why the library was not at work, or lost some of its reports; else NULL. */
const char *preload__trouble(const struct preload *preload);
