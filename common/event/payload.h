/*
 * The events that c2c itself writes, and the RAW payloads that carry what perf has no field for.
 * docs/file-format.md gives the bytes. Released recordings must stay readable: add events, or add
 * fields at the end of a payload, and never change what is there.
 *
 * Each __encode() appends a payload. Each __decode() returns false for a sample without a whole
 * one.
 */
#pragma once

#include "common/base/buffer.h"
#include "common/event/sample.h"

/*
 * Every tick of the timer engine writes exactly one sample whose period is the tick's length in
 * nanoseconds: a load or store that is marked as charged, or else a sample of EVENT_TIMER_OTHER.
 * The tick's other accesses are evidence only, with a period of 0. An access that reads and writes
 * is a store.
 */
#define EVENT_TIMER_LOADS "timer/mem-loads/u"
#define EVENT_TIMER_STORES "timer/mem-stores/u"
#define EVENT_TIMER_OTHER "timer/other/u"

/* What the recorder learns beyond the kernel's records. None of these counts as a sample taken. */
#define EVENT_RECORDER_PATTERN "c2c/*"
#define EVENT_INFO "c2c/info/"
#define EVENT_PROBE "c2c/probe/"
#define EVENT_WATCH_HIT "c2c/watch-hit/"
#define EVENT_WATCH_BURST "c2c/watch-burst/"
#define EVENT_HEAP_BLOCK "c2c/heap-block/"
#define EVENT_HEAP_FREE "c2c/heap-free/"
#define EVENT_PAGE_NODE "c2c/page-node/"
#define EVENT_THREAD_AREA "c2c/thread-area/"
#define EVENT_STACK_FRAMES "c2c/stack-frames/"
#define EVENT_SERIAL_WINDOW "c2c/serial-window/"

enum {
	PAYLOAD_MAX_CALLERS = 4,
	PAYLOAD_MAX_FRAMES = 32,
	REGISTER_NONE = 0xff,
	PROBE_MAX_BYTES = 128, /* of a longer line, only the aligned part in use is probed */
	INFO_MAX_VALUE = 4096, /* bytes; a longer value is cut */
};

enum access_flag {
	ACCESS_READ = 1 << 0,
	ACCESS_WRITE = 1 << 1,
	ACCESS_LOCKED = 1 << 2,
	ACCESS_CHARGED = 1 << 3,
	/* The address could not be rebuilt. Of a watchpoint's hit, only the word is then known. */
	ACCESS_ADDRESS_LOST = 1 << 4,
	/* The address also has an index register, so the base register points at an array. */
	ACCESS_INDEXED = 1 << 5,
};

/* Of the three timer events and EVENT_WATCH_HIT. The data address is the sample's. */
struct access_payload {
	/* Of the accessing instruction, or 0 if it is 32-bit. The sample's own is
	 * where the tick landed. */
	uint64_t ip;
	uint16_t size;
	uint8_t flags;
	uint8_t base_register; /* its DWARF number, or REGISTER_NONE */
	uint16_t weight;       /* the sample's period is this many of its clock's; 0 means 1 */
	int32_t displacement;
	uint8_t nr_callers;
	uint64_t callers[PAYLOAD_MAX_CALLERS]; /* return addresses, innermost first */
	/* For EVENT_TIMER_OTHER with ACCESS_INDEXED, where only the index was lost: element 0. */
	uint64_t table;
	uint64_t goroutine; /* the ID of the one that was running, or 0 */
};

void access_payload__encode(const struct access_payload *payload, struct buffer *out);
bool access_payload__decode(const struct sample *sample, struct access_payload *payload);

/* A bit for each byte of a line, from the lowest. */
typedef unsigned __int128 byte_mask;

/*
 * EVENT_PROBE: what happened to the line of a tick's charged access while the thread was paused. It
 * follows that access, with the same thread and time, and its address is the line's.
 */
struct probe_payload {
	byte_mask changed; /* by other CPUs */
	/* That the thread used around the tick, or was about to. Set only if the line moved. */
	byte_mask needed;
	uint32_t window_ns;	/* from the first read to the last */
	uint32_t paused_ns;	/* from the tick to the end of the probe */
	uint8_t nr_reads;	/* after the first */
	uint8_t nr_changes;	/* reads that differed from the one before */
	uint8_t nr_own_changes; /* those of them that differed in the bytes of the access */
	uint8_t nr_rereads; /* further uses of the same address that the thread was about to make */
	uint8_t nr_slow;    /* reads that had to fetch the line, judging by the time taken */
};

void probe_payload__encode(const struct probe_payload *payload, struct buffer *out);
bool probe_payload__decode(const struct sample *sample, struct probe_payload *payload);

static inline bool probe_payload__moved(const struct probe_payload *payload)
{
	return payload->nr_changes || payload->nr_slow;
}

/* The `size` bytes from `offset` on, as far as a mask reaches. */
static inline byte_mask byte_mask__range(uint64_t offset, uint64_t size)
{
	if (offset >= PROBE_MAX_BYTES)
		return 0;
	byte_mask all = ~(byte_mask)0;
	return (size >= PROBE_MAX_BYTES ? all : ~(all << size)) << offset;
}

/* EVENT_INFO: one fact about the recording. A later value of a key replaces an earlier one. */
#define INFO_FORMAT "format"	       /* the version of this encoding */
#define INFO_ENGINE "engine"	       /* timer, pebs, ibs, spe or power */
#define INFO_SAMPLER "sampler"	       /* of the timer engine: cpu-clock or signal */
#define INFO_TARGET "target"	       /* the command, or the process or CPUs attached to */
#define INFO_LINE_SIZE "line-size"     /* bytes */
#define INFO_PAGE_SIZE "page-size"     /* bytes */
#define INFO_LIBRARY "library"	       /* why the preloaded library stood aside or lost reports */
#define INFO_NO_HEAP "no-heap"	       /* why heap blocks were not tracked */
#define INFO_NO_WATCH "no-watchpoints" /* why watchpoints could not be armed */
#define INFO_NO_PROBES "no-probes"     /* why lines were not probed, or not in every process */
#define INFO_START "start-ns"	       /* when sampling began */
#define INFO_END "end-ns"	       /* when it stopped */
/* Why the default tracepoints were turned off, at the time of this sample. */
#define INFO_TRACEPOINTS_STOPPED "tracepoints-stopped"
#define INFO_PROCESSES "processes" /* how many were attached to */
#define INFO_REFUSED "refused"	   /* which descendants could not be */
#define INFO_LEAN "lean"	   /* why there is one clock, and no default tracepoints */
/* When the program that the sample's process runs was written, or 0. Each value counts. */
#define INFO_BUILT "built-ns"
#define INFO_STRETCH "stretch"		 /* see stretch.h; each value counts */
#define INFO_USER_TIME "user-ns"	 /* that the kernel accounted to the target */
#define INFO_FOLLOWED_TIME "followed-ns" /* the part known to be of threads with samples */
#define INFO_TICKED_TIME "ticked-ns"	 /* that all ticks stand for */
#define INFO_UNSAMPLED "unsampled" /* the name of a thread that ran too long without a sample */
#define INFO_ENDING "ending"	   /* one of these: */
#define ENDING_EXITED "exited"
#define ENDING_KILLED "killed"
#define ENDING_INTERRUPTED "interrupted"
#define ENDING_DURATION "duration"
#define INFO_ENDING_CODE                                                        \
	"ending-code" /* the target's exit status, or the signal that killed it \
		       */

struct info_payload {
	const char *key;
	const char *value;
};

void info_payload__encode(const struct info_payload *payload, struct buffer *out);
bool info_payload__decode(const struct sample *sample, struct info_payload *payload);

enum allocator_call {
	ALLOCATOR_MALLOC,
	ALLOCATOR_CALLOC,
	ALLOCATOR_REALLOC,
	ALLOCATOR_ALIGNED,
	ALLOCATOR_NEW,
	ALLOCATOR_NEW_ARRAY,
	ALLOCATOR_MMAP,
	/* Objects of a collected heap, which are read from the runtime and have no frames. */
	ALLOCATOR_JVM,
	ALLOCATOR_GO,
};

/*
 * EVENT_HEAP_BLOCK: a block that a sample hit, written before that sample. The sample's address is
 * the block's start. EVENT_HEAP_FREE has the same address and no more than a time_payload. In a
 * collected heap, a block's life is a time for which the object is known to have stayed there.
 */
struct block_payload {
	uint64_t size;
	uint64_t allocated_ns;
	uint32_t alignment; /* that the program asked for, or 0 */
	uint32_t layout;    /* the ID of an earlier EVENT_LAYOUT of its process, or 0 */
	uint8_t call;	    /* enum allocator_call */
	uint8_t nr_frames;
	uint64_t frames[PAYLOAD_MAX_FRAMES]; /* return addresses, innermost first */
};

void block_payload__encode(const struct block_payload *payload, struct buffer *out);
bool block_payload__decode(const struct sample *sample, struct block_payload *payload);

/*
 * A span of time. EVENT_HEAP_FREE: the block's life. EVENT_WATCH_BURST: when every byte of the line
 * at the sample's address had been watched once. EVENT_SERIAL_WINDOW: while the workload was held
 * to one CPU.
 */
struct time_payload {
	uint64_t start_ns;
	uint64_t end_ns;
};

void time_payload__encode(const struct time_payload *payload, struct buffer *out);
bool time_payload__decode(const struct sample *sample, struct time_payload *payload);

/* EVENT_PAGE_NODE: the node that holds the page at the sample's address, from then on. */
struct node_payload {
	int32_t node;
};

void node_payload__encode(const struct node_payload *payload, struct buffer *out);
bool node_payload__decode(const struct sample *sample, struct node_payload *payload);

/* EVENT_THREAD_AREA: where the sample's thread keeps its stack and thread-locals; 0 if unknown. */
struct area_payload {
	uint64_t thread_pointer;
	uint64_t stack_start;
	uint64_t stack_end;
};

void area_payload__encode(const struct area_payload *payload, struct buffer *out);
bool area_payload__decode(const struct sample *sample, struct area_payload *payload);

struct stack_frame {
	uint64_t ip; /* a return address, except in the innermost frame */
	uint64_t sp;
	uint64_t cfa;
	uint64_t frame_pointer; /* 0 unless it points into the stack */
};

/* EVENT_STACK_FRAMES: the frames of the sample's thread at that moment, innermost first. */
struct frames_payload {
	uint8_t nr_frames;
	struct stack_frame frames[PAYLOAD_MAX_FRAMES];
};

void frames_payload__encode(const struct frames_payload *payload, struct buffer *out);
bool frames_payload__decode(const struct sample *sample, struct frames_payload *payload);
