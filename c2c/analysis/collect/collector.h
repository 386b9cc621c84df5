/* The analysis's handler table, and what it gathers from a file or a live recording. */
#pragma once

#include "c2c/analysis/analysis.h"
#include "c2c/analysis/collect/blind_spots.h"
#include "c2c/analysis/collect/kernel_events.h"
#include "c2c/analysis/collect/lines.h"
#include "c2c/analysis/collect/sites.h"
#include "c2c/analysis/collect/tally.h"
#include "common/event/stretch.h"
#include "common/resolve/page_nodes.h"
#include "common/session/session.h"

/* A moment at which a thread was running on a CPU. */
struct tick {
	uint64_t time_ns;
	uint32_t thread_id;
	uint32_t period_ns; /* the CPU time that it stands for */
	uint32_t clock_ns;  /* from one tick of its clock to the next; less in a burst */
	uint32_t paused_ns; /* for a probe; 0 if there was none */
	int16_t cpu;
	bool has_address;
	bool writes; /* one of its accesses does */
};

/*
 * Nine hardware samples in ten fall on lines that never move between caches. So such a file has
 * two collectors: one counts every sample, and one keeps the accesses of the lines that did move.
 */
enum collect_pass {
	PASS_COUNT = 1 << 0,
	PASS_KEEP = 1 << 1,
	PASS_ONLY = PASS_COUNT | PASS_KEEP,
};

struct collector {
	const struct evlist *evlist;
	struct machine *machine;
	const struct analysis_options *options;
	enum collect_pass pass;
	uint32_t line_size;
	bool hardware;
	bool timer; /* there are ticks, perhaps beside a hardware engine's samples */
	bool filtering;
	bool *has_ibs_registers; /* by event index */

	struct tally tally;
	bool moved_in_shared_map; /* then other addresses may lead to the same lines */

	struct site_table sites;
	struct line_store store;
	VEC(struct tick) ticks;
	struct lost_ticks lost_ticks;
	uint64_t in_32_bit_ns; /* of the ticks in such code */
	VEC(struct stretch) stretches;
	const char *damage;	/* why the file is not whole, or NULL */
	size_t last_charged;	/* the index of the latest tick's access, for its probe */
	uint64_t last_write_ns; /* the time of the latest tick that showed a write */
	VEC(struct time_payload) serial_windows;
	struct page_nodes page_nodes;
	struct object_index *objects;
	struct kernel_events *kernel_events;
	struct strpool info_strings;
	struct hashmap info; /* from an interned key to its value */
};

/* Its `ctx` is the collector. */
extern const struct handler collector__handlers[];

/* Borrows its arguments. Fails if the recording has no memory events. */
MUST_CHECK struct error *collector__init(struct collector *collector, const struct evlist *evlist,
					 struct machine *machine,
					 const struct analysis_options *options);
void collector__exit(struct collector *collector);

/* The value of an INFO_* key, or NULL. */
const char *collector__info(struct collector *collector, const char *key);

/* Fails if it is missing or is no number. */
bool collector__number(struct collector *collector, const char *key, uint64_t *number);
