/*
 * The library's state in one process, and its threads.
 *
 * A thread-local variable would enlarge what pthread_create() allocates and so move the program's
 * later blocks. A thread finds its state instead by the thread ID that libc keeps for it.
 */
#pragma once

#include <pthread.h>
#include <signal.h>

#include "common/base/compiler.h"
#include "common/record/preload/channel.h"

/* Under a lower limit, the library's mappings might take address space that the program needs. */
#define MIN_ADDRESS_SPACE (UINT64_C(4) << 30)

enum {
	THREAD_HINTS = 1 << 15,
	USER_COUNT_BITS = 6,
};

struct address_range {
	uintptr_t start;
	uintptr_t end;
};

struct APART thread {
	struct channel_slot *slot;
	struct address_range stack;
	uint32_t libc_tid;
	bool reporting; /* a signal handler must stay out of the heap log */
	uint32_t nr_dropped;
	bool has_timer;
	int timer;
	stack_t own_signal_stack;      /* where ticks are handled, unless the program has a stack */
	stack_t programs_signal_stack; /* as the program believes it to be */
};

/* The kernel clears this in a fork's child, however the fork was made. */
struct fork_local {
	struct channel *_Atomic channel; /* NULL while the library is not at work */
	struct shadow *_Atomic shadow;	 /* likewise, and until a site first rests */
	atomic_bool has_tried_to_join;
	atomic_bool missed_a_release;
	/* Of the threads between process__enter() and process__leave(). */
	struct APART {
		_Atomic uint32_t count;
	} users[1 << USER_COUNT_BITS];
	struct thread threads[CHANNEL_NR_SLOTS];
	uint16_t thread_hints[THREAD_HINTS]; /* by thread ID: the index of its latest holder, plus 1
					      */
};

struct APART process {
	struct shadow *_Atomic *shadow; /* that of `fork_local`, or else one that stays NULL */
	struct fork_local *fork_local;	/* NULL before the first call, or without room */
	struct channel *channel; /* to be used only between process__enter() and process__leave() */
	struct channel_settings settings;
	struct image_facts image;
	/* Both are for good, and hold for its forks too. */
	atomic_bool has_withdrawn;
	atomic_bool is_confined; /* any system call of the library's might kill it */
};

extern HIDDEN struct process process;

static inline bool process__is_at_work(void)
{
	return process.fork_local && process.fork_local->channel;
}

/* Joins the recording if it has not tried yet. Returns false if the library is not at work. */
bool process__enter(void);
void process__leave(void);

/* Call as a thread starts. */
void thread__begin(struct address_range stack);

/* Does nothing if the library is not at work. */
void process__note_trouble(enum channel_trouble trouble);

/* These three need process__enter() first. */

/* The calling thread, given a slot if it had none; or NULL. It makes no system call. */
struct thread *thread__findnew(void);

/* The calling thread if it has a slot, or NULL. */
struct thread *thread__find(void);

/* Call when the thread finds no room for a report. Stops all work if the recorder has gone. */
void process__note_drop(struct thread *thread);

static inline bool address_range__holds(struct address_range range, uintptr_t address)
{
	return address >= range.start && address < range.end;
}
