/* What the analysis gathers from a file or a live recording. handlers.h fills it. */
#pragma once

#include "c2c/analysis/analysis.h"
#include "c2c/analysis/collect/blind_spots.h"
#include "c2c/analysis/collect/kernel_events.h"
#include "c2c/analysis/collect/lines.h"
#include "c2c/analysis/collect/sites.h"
#include "c2c/analysis/collect/tally.h"
#include "c2c/analysis/engine.h"
#include "common/event/stretch.h"
#include "common/resolve/page_nodes.h"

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

struct collector {
	const struct evlist *evlist;
	struct machine *machine;
	const struct analysis_options *options;
	uint32_t line_size;
	bool filtering;
	/* Of the hardware samples if there are any, and else of the ticks. NULL without either. */
	const struct engine_traits *engine;
	bool hides_near_transfers; /* as Zen 3 does */
	bool lacks_sources;	   /* as in struct event */
	bool *has_ibs_registers;   /* by event index */

	struct tally of_hardware;
	struct tally of_ticks;

	struct site_table sites;
	struct line_store store;
	VEC(struct tick) ticks;
	struct lost_ticks lost_ticks;
	uint64_t in_32_bit_ns; /* of the ticks in such code */
	VEC(struct stretch) stretches;
	VEC(const char *) unsampled_names;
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

/* Borrows its arguments. */
MUST_CHECK struct error *collector__init(struct collector *collector, const struct evlist *evlist,
					 struct machine *machine,
					 const struct analysis_options *options);
void collector__exit(struct collector *collector);

static inline int16_t sample__cpu(const struct sample *sample)
{
	bool known = sample__has(sample, SAMPLE_CPU) && (uint32_t)sample->cpu < ENV_MAX_CPUS;
	return known ? sample->cpu : -1;
}

/* The nodes of the sample's CPU and of its data. */
static inline struct node_pair sample__nodes(const struct sample *sample,
					     const struct location *loc, const struct env *env,
					     const struct page_nodes *page_nodes)
{
	return (struct node_pair){
		.cpu = env__node_of_cpu(env, sample__cpu(sample)),
		.memory = sample->vaddr ? page_nodes__find(page_nodes, env, sample, loc)
					: NODE_UNKNOWN,
	};
}

static inline struct node_pair collector__nodes(const struct collector *collector,
						const struct sample *sample,
						const struct location *loc)
{
	return sample__nodes(sample, loc, &collector->evlist->env, &collector->page_nodes);
}

/* Completes `access` from the sample. One that crosses into the next line is cut there. */
void collector__keep(struct collector *collector, const struct sample *sample,
		     const struct location *loc, uint32_t size, struct access *access);

void collector__set_info(struct collector *collector, const char *key, const char *value);

/* The value of an INFO_* key, or NULL. */
const char *collector__info(struct collector *collector, const char *key);

/* Fails if it is missing or is no number. */
bool collector__number(struct collector *collector, const char *key, uint64_t *number);
