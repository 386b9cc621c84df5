/*
 * A thread at the moment of a sample: its registers, the top of its stack, and as much of its other
 * memory as can be shown to read now as it did then.
 */
#pragma once

#include "common/decode/infer.h"
#include "common/record/pipeline/context.h"
#include "common/record/target/remote.h"

enum {
	RED_ZONE_BYTES = 128,
	/* A saved frame pointer and a return address. */
	FRAME_LINK_BYTES = 16,
};

/* Words of the target that were read in recent rounds. All zeroes is none. */
struct steady_words {
	struct hashmap index;
	VEC(struct steady_word) words;
	unsigned int reads_left; /* in this round */
	uint64_t round_start_ns;
};

void steady_words__exit(struct steady_words *steady);
void steady_words__begin_round(struct steady_words *steady, uint32_t nr_cpus, uint64_t now_ns);

struct snapshot {
	struct record_context *context;
	struct steady_words *steady;
	const struct sample *sample;
	struct thread *thread;
	struct task *task;
	struct regs regs;
	uint64_t stack_pointer;
	struct remote_code code;
	struct code function; /* that was running; of size 0 if it cannot be read */
	const struct paused_reads *paused_reads; /* from its prober, or NULL */
	size_t nr_frames;			 /* 0 until it is unwound */
	struct stack_frame frames[2 + PAYLOAD_MAX_CALLERS];
	enum {
		RED_ZONE_UNREAD,
		RED_ZONE_CURRENT,
		RED_ZONE_STALE
	} red_zone_state;
	uint8_t red_zone[RED_ZONE_BYTES + FRAME_LINK_BYTES];
};

/* Fails for a sample without 64-bit user registers. Borrows its arguments. */
bool snapshot__init(struct snapshot *snapshot, struct record_context *context,
		    struct steady_words *steady, const struct sample *sample,
		    struct thread *thread);

struct thread_state snapshot__thread_state(const struct snapshot *snapshot);

/* Leaves `result` empty where there is no code to read. */
void snapshot__infer(struct snapshot *snapshot, bool with_evidence, struct inference *result);

/* As infer__company(). Memory is taken as it is now, which is right for what is constant. */
void snapshot__find_company(struct snapshot *snapshot, uint64_t vaddr, struct probe_payload *probe);

/* Fills in the callers of one of the sample's accesses. */
void snapshot__find_callers(struct snapshot *snapshot, struct access_payload *access);

/* Reads from the sample's copy of the stack. */
bool snapshot__read_stack(const struct snapshot *snapshot, uint64_t vaddr, void *to, size_t size);
