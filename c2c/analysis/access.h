/* Sampled accesses as the analysis keeps them, alike for every engine. */
#pragma once

#include "common/base/clock.h"
#include "common/event/data_src.h"
#include "common/event/payload.h"
#include "common/resolve/machine.h"

/*
 * An instruction of one process, reached through one chain of callers. Equal sites are one object.
 */
struct site {
	uint32_t id; /* dense from 0 */
	const struct process *process;
	uint64_t ip;
	uint64_t time_ns; /* a moment at which it ran, for looking up its callers */
	struct place place;
	uint64_t code_key;     /* equal for one instruction in every process that runs its binary */
	uint8_t base_register; /* its DWARF number, or REGISTER_NONE */
	bool indexed;
	bool is_nil_check; /* it needs the line, but none of its bytes */
	int32_t displacement;
	SPAN(const uint64_t) callers; /* return addresses, innermost first */
};

/* Flags beyond those of enum access_flag. */
enum {
	ACCESS_WATCHED = 1 << 6,      /* seen by a watchpoint, so it says nothing about cost */
	ACCESS_SIZE_UNKNOWN = 1 << 7, /* `size` is a guess from the address's alignment */
};

struct access {
	uint64_t time_ns;
	uint64_t vaddr;
	uint64_t paddr;	   /* 0 if unknown */
	uint64_t data_src; /* 0 for the timer engine */
	const struct site *site;
	const struct thread *thread;
	uint32_t latency;   /* cycles */
	uint32_t period_ns; /* of the tick that is charged to it, or 0 */
	uint32_t probe;	    /* its index among the probes plus one, or 0 */
	int16_t cpu;	    /* -1 if unknown */
	int16_t memory_node;
	uint8_t size; /* cut at the end of the line */
	uint8_t flags;
	uint8_t transfer;    /* enum transfer */
	uint8_t blind_store; /* enum blind_store; in a line, only if it is contested */
	uint32_t line;	     /* its index among the lines */
	int32_t goroutine;   /* or 0 */
};

struct probes {
	struct probe_payload *items; /* with masks that count from the start of a probed part */
	size_t len;
	size_t capacity;
};

struct line {
	struct memory_key key;	      /* of its first byte */
	struct place data;	      /* of its first access */
	SPAN(struct access) accesses; /* by time */
};

/* Hardware samples come at no fixed times. Two this close together count as simultaneous. */
#define HARDWARE_PERIOD_NS NS_PER_MS

/* What a share is a fraction of. */
enum metric {
	METRIC_CPU_TIME,	/* timer ticks, in nanoseconds */
	METRIC_TRANSFER_CYCLES, /* the latency of HITM and peer accesses */
	METRIC_TRANSFERS,	/* their number, where the hardware gave no latencies */
	METRIC_STORES,		/* the sampled stores, where they have no snoop result */
	NR_METRICS,
};

/* What every step of the analysis measures by. */
struct scale {
	uint32_t line_size;
	enum metric metric;
	uint32_t probe_size; /* the part of a line that one probe covers */
	uint64_t period_ns;  /* between a CPU's samples, on average */
	double total_cost;
};

static inline double access__cost(const struct access *access, const struct scale *scale)
{
	switch (scale->metric) {
	case METRIC_CPU_TIME:
		return access->period_ns;
	case METRIC_TRANSFER_CYCLES:
		return access->transfer ? MAX(access->latency, 1) : 0;
	case METRIC_TRANSFERS:
		return access->transfer != TRANSFER_NONE;
	default:
		return access->blind_store != BLIND_STORE_NONE;
	}
}

/* Whether the two could have pulled the line from one cache to another. */
static inline bool access__rivals(const struct access *a, const struct access *b)
{
	return a->thread != b->thread && (a->cpu != b->cpu || a->cpu < 0);
}

static inline uint32_t access__offset(const struct access *access, const struct scale *scale)
{
	return access->vaddr & (scale->line_size - 1);
}
