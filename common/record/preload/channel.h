/*
 * The memory that one process shares with the recorder, and with nobody else.
 *
 * Each thread claims a slot and appends to the slot's logs, which are chains of chunks from one
 * pool. Only the thread writes a log, and only the recorder reads it and gives its chunks back.
 * Nobody ever waits: with no chunk to be had, a report is dropped. The recorder trusts nothing in
 * here, since the program can overwrite it.
 */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "common/base/clock.h"
#include "common/base/hashmap.h"
#include "common/event/payload.h"
#include "common/record/preload/shadow.h"

/* The environment variable that holds the settings, as two letters from a to p for each byte. */
#define CHANNEL_VARIABLE "C2C_PRELOAD_CHANNEL"
#define CHANNEL_FILE_NAME "c2c-preload.reports"

/* Two cache lines, for CPUs that fetch them in pairs. */
#define APART __attribute__((aligned(128)))

enum {
	CHANNEL_NR_SLOTS = 4096,
	CHANNEL_NR_CHUNKS = 4096, /* chunk 0 stands for none */
	CHANNEL_CHUNK_SIZE = 16384,
	CHANNEL_DOUBT_BITS = 12,
	CHANNEL_RECIPE_BITS = 13,
	CHANNEL_MAX_FRAMES = 16,
	CHANNEL_NAME_SIZE = 16,
	/*
	 * A report is stamped before it is published, so the recorder waits until it is this old.
	 */
	CHANNEL_SETTLE_NS = 100000,
};

enum report_kind {
	REPORT_ALLOCATED,
	REPORT_FREED,
	REPORT_MAPPED,
	REPORT_UNMAPPED,
	/* Two frames of a new call stack, which come before the stack's first use. */
	REPORT_FRAMES,
	/* The library has stopped work in a process that runs on. */
	REPORT_WITHDRAWN,
};

struct heap_report {
	uint64_t stamp;
	union {
		struct {
			uint64_t address;
			uint64_t size;
		} block;
		uint64_t frames[2]; /* the second is 0 if there is no more */
	};
	uint32_t stack; /* its number within the image; 0 if unknown */
	uint8_t kind;
	uint8_t call; /* enum allocator_call */
	uint8_t alignment_log2;
	uint8_t first_frame;
};

enum {
	TICK_MAX_REGS = 34,
	TICK_MAX_CHAIN = 64,
	TICK_RED_ZONE = 128,
	TICK_MAX_STACK = 3072,
};

/*
 * How a tick's registers give the address that it will probably be charged to: the sum of two of
 * them, by their places in the tick, and a constant. One that is torn or outdated wastes a probe.
 */
struct recipe {
	uint64_t key;
	uint64_t constant;
	uint8_t base; /* or REGISTER_NONE, as is `index` */
	uint8_t index;
	uint8_t index_shift;
	uint8_t size; /* 0 for an instruction that must not be probed */
};

struct tick_report {
	struct probe_payload probe; /* without reads if there was none */
	uint64_t probed_line;
	uint64_t time_ns;
	uint64_t ip;
	int32_t cpu;
	uint16_t chain_len;
	uint16_t stack_size; /* without the red zone */
	char name[CHANNEL_NAME_SIZE];
	uint64_t regs[TICK_MAX_REGS]; /* by the numbers in the kernel's asm/perf_regs.h */
	uint64_t chain[TICK_MAX_CHAIN];
	uint8_t stack[TICK_RED_ZONE + TICK_MAX_STACK];
};

struct channel_log {
	_Atomic uint64_t length; /* in reports */
	uint32_t first_chunk;
	/* The rest is the writer's own. */
	uint32_t last_chunk;
	uint64_t capacity;
};

enum slot_state {
	SLOT_FREE,
	SLOT_CLAIMED,
	SLOT_READY,
};

/* An image is a process's memory from a fork or an exec until the next exec or the exit. */
struct image_facts {
	uint64_t stamp;
	uint64_t parent_stamp; /* of the image that it was forked from, or 0 after exec */
	int32_t pid;
	int32_t parent_pid; /* likewise */
};

/* What a thread says of itself, once. */
struct thread_facts {
	int32_t tid;
	uint64_t stamp;
	uint64_t thread_pointer;
	uint64_t stack_start; /* 0 if unknown */
	uint64_t stack_end;
	char name[CHANNEL_NAME_SIZE];
};

struct APART channel_slot {
	struct thread_facts facts;
	struct channel_log heap;
	struct channel_log ticks;
};

enum channel_trouble {
	TROUBLE_TOO_MANY_THREADS = 1 << 0,
	TROUBLE_REPORTS_DROPPED = 1 << 1,
	TROUBLE_NO_MEMORY = 1 << 2,
	TROUBLE_PID_NAMESPACE = 1 << 3,
	TROUBLE_NO_TIMER = 1 << 4,
	TROUBLE_PROGRAM_LEFT_OUT = 1 << 5,
	TROUBLE_LOCKED_MEMORY = 1 << 6,
	TROUBLE_NO_PROBES = 1 << 7,
	TROUBLE_SECCOMP = 1 << 8,
	TROUBLE_NO_COUNTER = 1 << 9,
	TROUBLE_NO_CHANNEL = 1 << 10,
	TROUBLE_GO_LEFT_OUT = 1 << 11,
};

/* The same for every process of a command. */
struct channel_settings {
	char socket_name[24];	/* abstract, so any user can see it and connect */
	uint64_t secret[2];	/* which tells the command's processes from others */
	uint64_t pid_namespace; /* its inode */
	uint64_t stamps_per_ms;
	uint64_t timer_ns;	    /* 0 for no sampling */
	uint64_t tick_ns;	    /* the scheduler's */
	uint32_t probe_size;	    /* 0 for no probes */
	uint32_t cpu_bits;	    /* that the highest CPU number needs */
	int32_t nr_seccomp_filters; /* the recorder's, under which it knows that all is safe */
	int32_t recorder_pid;
	uint32_t recorder_uid;
	bool stamp_by_counter;
	bool track_heap;
	bool call_chains;
};

/* What a process sends to the recorder's socket, with its channel's file or else with a trouble. */
struct hello {
	uint64_t secret[2];
	struct image_facts image;
	uint64_t trouble;
};

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): it keeps writers apart. */
struct channel {
	_Atomic bool closed;

	APART _Atomic uint64_t nr_lost_ticks;
	_Atomic uint32_t troubles;
	_Atomic uint32_t nr_slots_used; /* no slot above has ever been claimed */
	_Atomic uint8_t slot_states[CHANNEL_NR_SLOTS];

	/* The top of the stack of free chunks, below a count of its changes that defeats ABA. */
	APART _Atomic uint64_t free_chunks;
	_Atomic uint32_t nr_chunks_used;
	_Atomic uint32_t next_chunk[CHANNEL_NR_CHUNKS];

	/*
	 * When a release last went unreported: of any mapping, and of a block by the hash of its
	 * address. The recorder gives no name to what was allocated before then.
	 */
	APART _Atomic uint64_t mapping_doubt;
	_Atomic uint64_t block_doubts[1 << CHANNEL_DOUBT_BITS];

	/* Written by the recorder, as it learns them. */
	APART struct recipe recipes[1 << CHANNEL_RECIPE_BITS];

	struct channel_slot slots[CHANNEL_NR_SLOTS];
	APART uint8_t chunks[CHANNEL_NR_CHUNKS][CHANNEL_CHUNK_SIZE];
	struct shadow shadow; /* last, so that its words end the mapping */
};

/* The time of a heap report: the CPU's counter where the kernel trusts it, which is cheaper. */
static inline uint64_t channel__stamp(const struct channel_settings *settings)
{
	if (!settings->stamp_by_counter)
		return clock__now_ns();
	uint64_t count = 0;
#if defined(__x86_64__)
	count = __builtin_ia32_rdtsc();
#elif defined(__aarch64__)
	__asm__ volatile("isb\n\tmrs %0, cntvct_el0" : "=r"(count));
#endif
	return count;
}

static inline _Atomic uint64_t *channel__block_doubt(struct channel *channel, uint64_t address)
{
	return &channel->block_doubts[hash__bits(address, CHANNEL_DOUBT_BITS)];
}

static inline socklen_t channel__socket_address(const struct channel_settings *settings,
						struct sockaddr_un *address)
{
	address->sun_family = AF_UNIX;
	address->sun_path[0] = '\0';
	for (size_t i = 0; i < sizeof(settings->socket_name); i++)
		address->sun_path[1 + i] = settings->socket_name[i];
	return offsetof(struct sockaddr_un, sun_path) + 1 + sizeof(settings->socket_name);
}

/* With a `tid` of 0, the key of a recipe that serves every thread. */
static inline uint64_t recipe__key(uint64_t ip, int32_t tid)
{
	return ip ^ (uint64_t)tid << 42;
}

static inline struct recipe *channel__recipe(struct channel *channel, uint64_t key)
{
	return &channel->recipes[hash__bits(key, CHANNEL_RECIPE_BITS)];
}

static inline void channel__note_trouble(struct channel *channel, enum channel_trouble trouble)
{
	if (!(channel->troubles & trouble))
		channel->troubles |= trouble;
}

/* Blocks that were allocated until now are from now on known to be older than a sample. */
static inline void channel__end_epoch(struct channel *channel,
				      const struct channel_settings *settings)
{
	struct shadow *shadow = &channel->shadow;
	uint32_t epoch = shadow->epoch;
	shadow->epoch_ends[(epoch + 1) % NR_EPOCHS] = UINT64_MAX;
	if (atomic_compare_exchange_strong(&shadow->epoch, &epoch, epoch + 1))
		shadow->epoch_ends[epoch % NR_EPOCHS] = channel__stamp(settings);
}

static inline uint64_t channel__new_top(uint64_t old_top, uint32_t chunk)
{
	return ((old_top >> 32) + 1) << 32 | chunk;
}

/* Returns 0 if none is left. Used chunks go first, so that memory follows the backlog. */
static inline uint32_t channel__take_chunk(struct channel *channel)
{
	uint64_t top = channel->free_chunks;
	while ((uint32_t)top) {
		uint32_t chunk = (uint32_t)top;
		uint64_t rest = channel__new_top(top, channel->next_chunk[chunk]);
		if (atomic_compare_exchange_weak(&channel->free_chunks, &top, rest))
			return chunk;
	}
	uint32_t used = channel->nr_chunks_used;
	while (used + 1 < CHANNEL_NR_CHUNKS) {
		if (atomic_compare_exchange_weak(&channel->nr_chunks_used, &used, used + 1))
			return used + 1;
	}
	return 0;
}

static inline void channel__give_chunk(struct channel *channel, uint32_t chunk)
{
	uint64_t top = channel->free_chunks;
	do
		channel->next_chunk[chunk] = (uint32_t)top;
	while (!atomic_compare_exchange_weak(&channel->free_chunks, &top,
					     channel__new_top(top, chunk)));
}

static inline uint64_t channel_log__length(const struct channel_log *log)
{
	return atomic_load_explicit(&log->length, memory_order_relaxed);
}

/* Where the next report of `size` bytes goes, or NULL if there is no room. */
static inline void *channel_log__reserve(struct channel_log *log, struct channel *channel,
					 size_t size)
{
	uint64_t per_chunk = CHANNEL_CHUNK_SIZE / size;
	uint64_t length = channel_log__length(log);
	if (length >= log->capacity) {
		uint32_t chunk = channel__take_chunk(channel);
		if (!chunk)
			return NULL;
		channel->next_chunk[chunk] = 0;
		if (log->last_chunk)
			channel->next_chunk[log->last_chunk] = chunk;
		else
			log->first_chunk = chunk;
		log->last_chunk = chunk;
		log->capacity += per_chunk;
	}
	return &channel->chunks[log->last_chunk][length % per_chunk * size];
}

static inline void channel_log__publish(struct channel_log *log)
{
	atomic_store_explicit(&log->length, channel_log__length(log) + 1, memory_order_release);
}
