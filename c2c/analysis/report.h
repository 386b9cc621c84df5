/*
 * What the analysis concludes, as plain data that every view formats. It is immutable once built,
 * every string is safe to show, and what is unknown is NULL or empty.
 */
#pragma once

#include "c2c/analysis/access.h"
#include "c2c/analysis/engine.h"
#include "c2c/analysis/identity.h"
#include "c2c/source/patch.h"
#include "common/resolve/objects.h"

/* Sorted numbers of threads, CPUs or nodes. */
struct ids {
	int32_t *items;
	size_t len;
};

enum verdict {
	VERDICT_FALSE_SHARING,
	VERDICT_TRUE_SHARING,
	VERDICT_MIXED,
	VERDICT_UNCLEAR,
};

enum confidence {
	CONFIDENCE_LOW,
	CONFIDENCE_MEDIUM,
	CONFIDENCE_HIGH,
};

/* Why a report has no findings, or may lack some. */
enum silence {
	SILENCE_NONE,
	SILENCE_NO_CONTENTION,
	SILENCE_TOO_FEW_SAMPLES,
	SILENCE_ONE_THREAD,
	SILENCE_NEVER_CONCURRENT,
	SILENCE_ADDRESSES_LOST,
	SILENCE_CUT_SHORT,
	SILENCE_PROGRAM_FAILED,
	SILENCE_ONE_CPU,
	SILENCE_CPUS_TAKEN,
	SILENCE_SAMPLES_LOST,
	SILENCE_UNSAMPLED,
	SILENCE_NO_DATA_SOURCES,
};

/* How a recording ended. */
struct ending {
	const char *how; /* one of ENDING_*, or NULL if the file does not say */
	bool has_code;
	uint64_t code; /* the exit status, or the signal that killed the program */
};

enum {
	TIMELINE_BUCKETS = 60
};

/* A site in the program's own terms. */
struct code_location {
	const struct site *site;
	/* Innermost first: the instruction, the calls inlined there, then the known callers. */
	struct source_frames frames;
	/* The first of them in the program's own code; never NULL, and it has a function name. */
	const struct source_frame *own;
	/* The library function that `own` called and that made the access, or NULL. */
	const char *through;
	bool in_allocator; /* it keeps the heap's own books, as inside malloc or free */
};

/* One thread's accesses from one site to the same bytes of one line. */
struct use {
	const struct thread *thread;
	struct ids goroutines; /* that it ran */
	const struct code_location *code;
	uint64_t vaddr;	  /* in the thread's own address space */
	uint64_t time_ns; /* of an access that met the object which was fought over */
	uint8_t offset;	  /* in the line */
	uint8_t size;
	uint8_t flags;	 /* as in struct access; ACCESS_WATCHED if only watchpoints saw it */
	bool same_bytes; /* it contends with another thread for these very bytes */
	uint32_t samples;
	double share;
	const struct object *object;
	const struct field *field;
};

/* A stretch of a line, for drawing it. The pieces of a line cover it without overlap. */
struct line_piece {
	uint16_t offset;
	uint16_t size;
	const char *label;	     /* as in "[1].rows_seen"; NULL for padding and unknown bytes */
	const struct object *object; /* NULL if it belongs to nothing known */
	struct ids readers;
	struct ids writers;
};

struct contended_line {
	const struct line *line;
	uint64_t vaddr;
	enum verdict verdict;
	double share;
	uint64_t transfers[NR_TRANSFERS]; /* measured by hardware only */
	uint64_t probes;
	uint64_t probes_moved; /* those that saw it change, or found it slow to read */
	struct ids memory_nodes;
	struct ids cpu_nodes;
	/* Only a finding's busiest lines have these two. */
	SPAN(struct use) uses; /* by offset */
	SPAN(struct line_piece) pieces;
};

/* What one source line does to a field. */
struct field_access {
	const struct code_location *code;
	uint8_t flags; /* as in struct use */
	struct ids threads;
	struct ids goroutines;
	uint32_t samples;
	double share;
};

struct field {
	/*
	 * From the object: "rx_octets", "[1].rows_seen", or "[*].pos_x" for one member of many
	 * elements. "" is the whole object, and NULL means that only the offset is known.
	 */
	const char *path;
	const char *type;
	uint64_t offset; /* in the object; of the first element for "[*]" */
	uint64_t size;
	struct source_frame declared;
	struct ids readers;
	struct ids writers;
	bool same_bytes; /* truly shared */
	double share;
	SPAN(struct field_access) accesses; /* costliest first */
};

struct object {
	enum object_kind kind;
	const char *name;
	const char *type;
	/* For people: "link_stats (struct link_counters, server.c:21)". Never NULL. */
	const char *description;
	/* The same in every build and run, for `diff` and accepted findings. Never NULL. */
	const char *identity;
	uint64_t vaddr;
	uint64_t size; /* 0 if unknown */
	struct source_frame declared;
	struct source_frames allocated_by;
	SPAN(struct field) fields; /* those seen in use, by offset */
};

/* A writer, and an access that it slows. */
struct conflict {
	const struct use *writer;
	const struct use *victim;
	struct ids writer_threads;
	struct ids victim_threads;
	struct ids writer_goroutines;
	struct ids victim_goroutines;
	bool same_bytes;
	double share; /* the victim's */
};

/* What becomes of one line of source; or, with a note, why it must be changed by hand. */
struct edit {
	const char *file;
	uint32_t line;
	const char *code; /* what to write there */
	const char *note;
};

/* Heap blocks, known by their size and by a call on the stack that allocates them. */
struct block_site {
	uint64_t return_address; /* in its binary */
	uint64_t size;
};

struct advice {
	const char *kind; /* a stable word such as "align-field" */
	const char *text; /* whole sentences */
	bool is_trial;	  /* the recording cannot tell whether it helps */
	SPAN(struct edit) edits;
	/* The whole change, or nothing if it cannot be made mechanically. Not safe to show. */
	SPAN(struct replacement) replacements;
	const char *patch;  /* the same as a diff that is safe to show, or NULL */
	const char *binary; /* that the change would alter, or NULL */
	/* If lines of their own for these blocks are all that it takes. */
	SPAN(struct block_site) blocks;
	uint64_t size_before; /* of what grows; both 0 if nothing does, or it is unknown */
	uint64_t size_after;
	uint64_t count; /* of those in the array, or of the blocks that were seen; 0 if unknown */
};

/* What keeps data apart. Intel's CPUs fetch 64-byte lines in pairs, and Apple's have 128 bytes. */
static inline uint32_t advice__spacing(uint32_t line_size)
{
	return MAX(line_size, 128);
}

/* Time asleep in futex calls, measured by tracepoints. */
struct lock_wait {
	uint64_t vaddr;
	const char *description;
	uint64_t calls;
	uint64_t slept_ns;
};

/* From the serial control. */
struct estimate {
	bool measured;
	double serial_share;
	double speedup_low;
	double speedup_high;
	const char *doubt; /* why there is no range, as a clause; or NULL */
};

struct finding {
	enum verdict verdict;
	double probability;	    /* that it is contention worth reporting, and of this kind */
	enum confidence confidence; /* the same in words */
	bool spread;		    /* over many lines, none of which stands out */
	enum metric metric; /* the report's, unless ticks found what its hardware engine did not */
	double share;
	double thread_share;   /* the same, of only the threads that use it */
	double cpu_ns;	       /* the share as time; 0 for transfers */
	uint64_t samples;      /* behind the share: charged ticks, or transfers */
	const char *title;     /* the main object's description, and how many others there are */
	const char *identity;  /* the same in every build and run */
	const char *evidence;  /* a sentence on what the verdict rests on */
	const char *to_settle; /* for a suspect, a sentence on how */
	bool needs_ticks;      /* to be settled, since probes can neither prove nor clear it */
	SPAN(struct contended_line) lines; /* busiest first */
	SPAN(struct object) objects;	   /* busiest first */
	SPAN(struct conflict) conflicts;   /* costliest first */
	SPAN(struct advice) advice;
	SPAN(const char *) notes; /* caveats, each a sentence */
	struct ids threads;
	struct ids memory_nodes;
	struct ids cpu_nodes;
	uint64_t lock_wait_ns; /* meaningful if the report has `waits_recorded` */
	struct estimate estimate;
	uint32_t timeline[TIMELINE_BUCKETS]; /* `samples` over the run, by their weight */
	/* For the gate and `diff`. */
	SPAN(struct identity) identities; /* busiest first; an object may have several */
	double events;			  /* independent observations behind the share */
	double false_part;		  /* of its cost */
	bool scattered;			  /* it adds up lines that are each too small */
};

struct totals {
	uint64_t samples; /* ticks, or hardware samples */
	uint64_t ticks;	  /* also those beside a hardware engine */
	uint64_t probes;
	uint64_t probes_changed; /* those that saw bytes change */
	uint64_t loads;
	uint64_t stores;
	uint64_t lost;
	uint64_t throttled;
	uint64_t unmatched; /* samples of events that the report has no use for */
	uint64_t addresses_lost;
	uint64_t transfers[NR_TRANSFERS]; /* of loads; measured by hardware only */
	uint64_t store_transfers;
};

struct thread_summary {
	int32_t pid;
	int32_t tid;
	const char *name;  /* the kernel's */
	const char *label; /* short and unique in the report */
	uint64_t samples;
};

/* Samples from the CPUs of one node to the memory of another, or the same. */
struct node_traffic {
	int32_t cpu_node;
	int32_t memory_node;
	uint64_t samples;
};

/* How much of the metric one thread loses on lines that another writes. */
struct thread_traffic {
	int32_t writer_tid;
	int32_t victim_tid;
	double share;
};

struct migrations {
	uint64_t total;
	uint64_t across_nodes;
};

/* A number of hardware samples with one data source word. The same word may come again. */
struct source_count {
	uint64_t data_src;
	bool has_address;
	bool mapped; /* both the code and the data lay in a known mapping */
	uint64_t samples;
};

struct lookup;

struct report {
	const struct evlist *evlist;
	const struct env *env;
	const struct lookup *lookup; /* for the questions in lookup/ and tables/ */
	const char *target;	     /* what was recorded */
	const char *program; /* the same without the command line: "app and 2 other programs" */
	const struct engine_traits *engine;
	const char *sampler; /* of the timer engine: cpu-clock or signal */
	enum metric metric;
	uint32_t line_size;
	uint32_t tick_hz; /* of the timer engine, on average */
	double cpu_ns;	  /* what shares of CPU time are fractions of; 0 without ticks */
	uint64_t start_ns;
	uint64_t duration_ns;
	uint32_t nr_cpus; /* that were seen in samples */
	struct totals totals;
	SPAN(struct thread_summary) threads; /* by tid */
	SPAN(struct finding) findings;	     /* ranked */
	SPAN(struct finding) suspects;	     /* not proved; they have advice only on request */
	double detection_limit; /* the least share of CPU time that ticks would have caught, or 0 */
	bool thin; /* contention could well have been missed, so an empty report proves nothing */
	bool has_blind_stores;	  /* on a line that may be contended, and that is in no finding */
	enum silence thin_reason; /* SILENCE_NONE unless it is thin, with or without findings */
	const char *thin_text;	  /* the same in sentences, with what to try */
	struct ending ending;
	enum silence silence;
	const char *silence_text; /* why there are no findings, and what to try */
	/* For perf's tables: every sample, and every line that moved between caches. */
	SPAN(struct source_count) sources;
	SPAN(struct line) lines;
	SPAN(struct node_traffic) node_traffic;
	SPAN(struct thread_traffic) thread_traffic;
	uint32_t timeline[TIMELINE_BUCKETS]; /* ticks, or transfers, over the run */
	bool waits_recorded;
	SPAN(struct lock_wait) lock_waits; /* longest first */
	bool migrations_recorded;
	struct migrations migrations;
	SPAN(const char *) notes; /* what limits this report, and the remedy; each said once */
};

/* "false-sharing", as in JSON and on the command line. */
const char *verdict__key(enum verdict verdict);
/* "false sharing" */
const char *verdict__text(enum verdict verdict);
const char *confidence__key(enum confidence confidence);
const char *silence__key(enum silence silence);

bool report__is_by_signal(const struct report *report);
const struct thread_summary *report__find_thread(const struct report *report, int32_t tid);
size_t report__timeline_bucket(const struct report *report, uint64_t time_ns);
