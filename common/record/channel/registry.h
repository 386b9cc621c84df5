/* The processes that have joined, the threads that hold a slot in their channels, and the reading
 * of their logs. */
#pragma once

#include "common/record/channel/clock.h"
#include "common/record/channel/member.h"

struct log_reader {
	struct channel *channel;
	struct channel_log *log;
	size_t report_size;
	uint64_t position;
	uint64_t length; /* when the registry was last updated */
	uint32_t chunk;
	const uint8_t *next;
	const uint8_t *chunk_end;
};

struct reporter {
	struct member *member;
	struct thread_facts facts;
	uint32_t slot;
	uint64_t end_stamp; /* by when it had ended; 0 while it lives */
	struct log_reader heap;
	struct log_reader ticks;
	bool replaced;		      /* it ended in an exec */
	struct traced_thread *traced; /* the timeline's */
	bool known_to_sampler;
};

struct registry {
	struct stamp_clock clock;
	/* Reports up to this moment are final, and may be read. */
	struct clock_reading horizon;
	VEC(struct reporter *) reporters;
	VEC(struct member *) members;
	uint32_t troubles;
	uint64_t nr_lost_ticks;
};

/* Completes the settings with those of the clock. */
void registry__init(struct registry *registry, struct channel_settings *settings);
void registry__exit(struct registry *registry);

/* Takes over the reference. */
void registry__add(struct registry *registry, struct member *member);

/* Asks the kernel which threads have ended. Call registry__update() next. */
void registry__find_ended(struct registry *registry);

/* Moves the horizon to the present, and finds the new threads and reports. */
void registry__update(struct registry *registry);

/* Frees the slots of the threads that ended before the horizon. Read their logs first. */
void registry__dismiss_ended(struct registry *registry);

static inline bool reporter__is_leader(const struct reporter *reporter)
{
	return reporter->facts.tid == reporter->member->image.pid;
}

static inline uint64_t reporter__start_stamp(const struct reporter *reporter)
{
	return reporter__is_leader(reporter) ? reporter->member->image.stamp
					     : reporter->facts.stamp;
}

static inline bool registry__has_ended(const struct registry *registry,
				       const struct reporter *reporter)
{
	return reporter->end_stamp && reporter->end_stamp <= registry->horizon.stamp;
}

/* Gives back the chunk that has been read. Returns false if there is no other. */
bool log_reader__next_chunk(struct log_reader *reader);

/* The next report or NULL. It is final only if its time is not past the horizon. */
static inline const void *log_reader__peek(struct log_reader *reader)
{
	if (reader->position >= reader->length)
		return NULL;
	if (reader->next == reader->chunk_end && !log_reader__next_chunk(reader))
		return NULL;
	return reader->next;
}

static inline void log_reader__advance(struct log_reader *reader)
{
	reader->position++;
	reader->next += reader->report_size;
}
