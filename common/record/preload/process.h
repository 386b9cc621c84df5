/*
 * The library's state in one process, and its threads.
 *
 * A thread-local variable would enlarge what pthread_create() allocates and so move the program's
 * later blocks. A thread finds its state instead by the thread ID that libc keeps for it.
 */
#pragma once

#include <pthread.h>

#include "common/base/compiler.h"
#include "common/record/preload/channel.h"
#include "common/record/probe/line_probe.h"

enum {
	/* The kernel's PID_MAX_LIMIT. */
	MAX_TIDS = 1 << 22,
};

struct address_range {
	uintptr_t start;
	uintptr_t end;
};

struct APART thread {
	struct channel_slot *slot;
	struct address_range stack;
	uint32_t index;
	uint32_t libc_tid;
	bool reporting;	       /* a signal handler must stay out of the heap log */
	const void *releasing; /* already reported, should the allocator call free() on it */
	uint32_t nr_dropped;
	bool has_timer;
	int timer;
};

/* The kernel clears this in a fork's child, however the fork was made. */
struct thread_table {
	_Atomic int state;
	struct thread threads[CHANNEL_NR_SLOTS];
	struct line_probe probes[CHANNEL_NR_SLOTS];
	uint16_t by_tid[MAX_TIDS]; /* an index plus one, or 0 */
};

struct APART process {
	struct channel *channel;
	struct thread_table *table; /* NULL while the library is not at work */
	struct channel_settings settings;
	struct image_facts image;
};

extern struct process process;

/* Whether the channel could still be opened by a program that this process executes. */
bool process__can_reach_recorder(void);

/* Whether the limits on memory leave room for the library beside the program. */
bool process__has_room(void);

/* Stops all work for good and unmaps the library's memory. Fails if there are other threads. */
bool process__withdraw(enum channel_trouble why);

/* Call when the thread finds no room for a report. Stops all work if the recorder has gone. */
void process__note_drop(struct thread *thread);

/* Gives the calling thread a slot. `stack` may be empty. Returns NULL if it cannot report. */
struct thread *thread__register(struct address_range stack);

static inline uint32_t thread__libc_tid(void)
{
	/* The ID of a thread's clock is its inverted thread ID above three bits of flags. */
	clockid_t clock = 0;
	pthread_getcpuclockid(pthread_self(), &clock);
	return (uint32_t)(~clock >> 3) % MAX_TIDS;
}

/* The calling thread if it has a slot, or NULL. */
static inline struct thread *thread__find(void)
{
	struct thread_table *table = process.table;
	if (!table)
		return NULL;
	uint32_t tid = thread__libc_tid();
	uint32_t entry = table->by_tid[tid];
	if (!entry)
		return NULL;
	/* The entry may be that of a dead thread with the same ID, whose slot has moved on. */
	struct thread *thread = &table->threads[entry - 1];
	return thread->libc_tid == tid && thread->slot->facts.image.id == process.image.id ? thread
											   : NULL;
}

static inline struct thread *thread__findnew(void)
{
	struct thread *thread = thread__find();
	return thread ? thread : thread__register((struct address_range){ 0 });
}

static inline bool address_range__holds(struct address_range range, uintptr_t address)
{
	return address >= range.start && address < range.end;
}

/* Zeroed memory that is not the program's. Returns NULL on failure. */
void *process__map_private(size_t size);

/* Whether the word at `address` can be read. */
bool process__can_read(uintptr_t address);
