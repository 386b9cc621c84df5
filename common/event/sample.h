/*
 * One sample of any engine, free of the kernel's layout. Pointers lead into the source's buffer, so
 * a sample is valid only during the call that receives it.
 */
#pragma once

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum {
	SAMPLE_MAX_CHAIN = 8192,
};

enum sample_field {
	SAMPLE_IP = 1 << 0,
	SAMPLE_TID = 1 << 1,
	SAMPLE_TIME = 1 << 2,
	SAMPLE_ADDR = 1 << 3,
	SAMPLE_CPU = 1 << 4,
	SAMPLE_PERIOD = 1 << 5,
	SAMPLE_COUNTERS = 1 << 6,
	SAMPLE_CHAIN = 1 << 7,
	SAMPLE_RAW = 1 << 8,
	SAMPLE_REGS = 1 << 9,
	SAMPLE_STACK = 1 << 10,
	SAMPLE_WEIGHT = 1 << 11,
	SAMPLE_DATA_SRC = 1 << 12,
	SAMPLE_PADDR = 1 << 13,
	SAMPLE_DATA_PAGE_SIZE = 1 << 14,
};

struct counter_value {
	uint64_t id;
	uint64_t value;
};

/* A field means something only if its bit is in `present`. */
struct sample {
	uint32_t present;
	uint8_t cpu_mode; /* PERF_RECORD_MISC_USER and its kin */
	bool exact_ip;
	bool swapped; /* `raw` is in the other byte order; everything else is already in ours */
	int32_t pid;
	int32_t tid;
	int32_t cpu;
	uint64_t ip;
	uint64_t time_ns;
	uint64_t vaddr;
	uint64_t paddr;
	uint64_t period;
	uint64_t data_src;
	uint64_t data_page_size;
	uint32_t latency;	      /* of the access, in cycles */
	uint16_t instruction_latency; /* 0 where the hardware gives none */
	uint16_t pipeline_cycles;

	/* The fields of varying size stay last. */
	const uint64_t *chain; /* innermost first, with the kernel's context markers */
	size_t chain_len;
	const struct counter_value *counters;
	size_t nr_counters;
	const void *raw;
	size_t raw_size;

	/* The user registers in the attr's mask, and the stack from its pointer upwards. */
	uint64_t regs_abi;
	const uint64_t *regs;
	const void *stack;
	size_t stack_size;
};

static inline bool sample__has(const struct sample *sample, uint32_t fields)
{
	return (sample->present & fields) == fields;
}

static inline bool sample__is_chain_marker(uint64_t entry)
{
	return entry >= (uint64_t)PERF_CONTEXT_MAX;
}

/* Reads from the copy of the stack, at `offset` above the stack pointer. */
static inline bool sample__read_stack(const struct sample *sample, uint64_t offset, void *to,
				      size_t size)
{
	if (offset >= sample->stack_size || size > sample->stack_size - offset)
		return false;
	memcpy(to, (const uint8_t *)sample->stack + offset, size);
	return true;
}
