/*
 * What a recording holds: its events, and the way to the file and to the client. The events that
 * the kernel samples differ from these, since ticks and watchpoint hits are rewritten on the way.
 *
 * Sending never fails. The first error is kept, later records are dropped, and output__flush()
 * returns it.
 */
#pragma once

#include "common/data/writer.h"
#include "common/event/payload.h"
#include "common/event/runtime_payload.h"
#include "common/record/engines/plan.h"

enum own_event {
	OWN_TIMER_LOADS,
	OWN_TIMER_STORES,
	OWN_TIMER_OTHER,
	OWN_INFO,
	OWN_WATCH_HIT,
	OWN_WATCH_BURST,
	OWN_HEAP_BLOCK,
	OWN_HEAP_FREE,
	OWN_PAGE_NODE,
	OWN_THREAD_AREA,
	OWN_STACK_FRAMES,
	OWN_SERIAL_WINDOW,
	OWN_PROBE,
	OWN_LAYOUT,
	OWN_JIT_CODE,
	OWN_THREAD_NAME,
	OWN_ARRAY_SHAPE,
	NR_OWN_EVENTS,
};

struct output {
	struct evlist *evlist;
	struct writer *writer;	   /* or NULL */
	struct record_sink client; /* or all zeroes */
	struct error *error;
	uint64_t now_ns; /* the time that the recording has reached */
	const struct event *own[NR_OWN_EVENTS];
	VEC(const struct event *) by_kernel_index; /* NULL for those that are rewritten */
	struct buffer payload;
};

/* Declares the events, given those that are open in the kernel. */
MUST_CHECK struct error *output__init(struct output *output, const struct evlist *kernel_events);
void output__exit(struct output *output);

/* Sends a record of the kernel's events, or of no event. */
void output__forward(struct output *output, const struct record *record);

/* Takes records whose events are the output's own. */
struct record_sink output__sink(struct output *output);

/* An empty buffer in which to encode the payload of the next sample. */
struct buffer *output__begin_payload(struct output *output);

/* Sends a sample with that payload. Of `fields`, the event takes those that it has. */
void output__send(struct output *output, enum own_event which, const struct sample *fields);

/* The same for a fact about a thread and an address, dated now. */
void output__note(struct output *output, enum own_event which, int32_t pid, int32_t tid,
		  uint64_t vaddr);

/* The same for a fact that `cause` needs, which gets its thread and its time. */
void output__precede(struct output *output, enum own_event which, const struct sample *cause,
		     uint64_t vaddr);

void output__send_access(struct output *output, enum own_event which, const struct sample *fields,
			 const struct access_payload *access);
void output__send_info(struct output *output, const char *key, const char *value);
void output__send_number(struct output *output, const char *key, uint64_t number);

/* Ends a round. */
MUST_CHECK struct error *output__flush(struct output *output);
