/*
 * What one CPU's prober does with a tick while the sampled thread is paused. The thread's memory is
 * then as it left it, so inference can follow any pointer, and the line can be probed.
 */
#pragma once

#include "common/decode/infer.h"
#include "common/record/pipeline/context.h"

struct tick_result {
	uint64_t time_ns;
	int32_t tid;
	bool probed;
	struct probe_payload probe; /* of the charged access */
	struct inference inference;
	struct paused_reads paused_reads;
};

enum examination {
	EXAMINED,
	/* The tick is left to the writer, which makes do with its copy of the stack. */
	EXAMINATION_FAILED,
	EXAMINATION_REFUSED, /* likewise, because the process may not be read */
};

struct paused;

/* Borrows `context`. Its caches are its own, and stay under 700 KiB. */
struct paused *paused__new(struct record_context *context, bool probes);
void paused__free(struct paused *paused);

/* Call on the CPU of the tick, having just preempted its thread. */
enum examination paused__examine(struct paused *paused, const struct sample *tick,
				 struct tick_result *result);
