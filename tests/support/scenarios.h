/* Simulated programs, whose truth is known. tests/tools/synth_timer.c records them. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define SCENARIO_HEAP UINT64_C(0x100000000000)
#define SCENARIO_BRIEF (SCENARIO_HEAP + SCENARIO_HEAP_SIZE / 2)

enum {
	SCENARIO_LINE = 64,
	SCENARIO_WORD = 8,
	/* The heap starts with these blocks. */
	SCENARIO_BLOCK_SIZE = 256 * SCENARIO_LINE,
	SCENARIO_NR_BLOCKS = 16,
	SCENARIO_HEAP_SIZE = 1 << 30,
	SCENARIO_MAX_THREADS = 256,
};

/* The simulated programs' globals. They are real ones, so that they have names. */
struct board {
	uint64_t slots[16 * SCENARIO_MAX_THREADS];
	uint64_t total;
	uint64_t limit;
	uint64_t own[2];
};

extern struct board board;

/* What a thread is doing at a moment. An address of 0 is no access. */
struct action {
	uint64_t vaddr;
	uint64_t next_vaddr; /* that it goes straight on to, or 0 */
	bool writes;
	bool locked;
	unsigned int site; /* tells apart instructions that are alike otherwise */
};

struct moment {
	unsigned int thread;
	uint64_t ms; /* since the start */
	uint64_t us;
	uint64_t random;
};

struct scenario {
	const char *name;
	struct action (*act)(struct moment now);
	uint64_t write_gap_ns; /* thread 1 writes board.total this often, and is never sampled there
				*/
	uint64_t leg_ns;       /* two threads run in turns this long, each waking the other */
	bool in_pairs;	/* it is for two threads, and each further pair has a copy of the memory */
	bool naps;	/* no thread runs for a whole period at a time */
	bool sets_flag; /* thread 1 is once caught writing board.limit */
	bool ticks_together; /* on all CPUs, as the signal sampler's do */
	bool one_cpu;
	bool loses_addresses;
	bool own_tables;     /* what is lost is an index into each thread's own array */
	bool unprobed_reads; /* as where the signal sampler cannot foresee their addresses */
	bool serial_windows;
	bool brief_blocks; /* SCENARIO_BRIEF holds a new block every millisecond; see synth_timer.c
			    */
	bool same_values;  /* writes change no byte */
	bool rivals_wait;  /* for a paused thread */
	bool fills_queue;  /* a rival nearly always writes just once more, and then waits */
	bool fills_early;  /* and does so before the probe begins */
	bool by_the_clock; /* turns move on while a thread is paused */
};

/* Ends with one that has no name. */
extern const struct scenario scenarios[];

/* The instruction that makes the access. */
uint64_t action__ip(struct action action);

/* Whether that millisecond is in a serial window, if the scenario has them. */
bool scenario__is_serial(uint64_t ms);
