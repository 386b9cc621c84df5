/* Two threads on two CPUs, whose ticks on one line a test spells out for a stage of the judge. */
#pragma once

#include "c2c/analysis/judge/moves.h"
#include "common/base/clock.h"
#include "tests/support/unit.h"

enum {
	WINDOW_NS = 6000,
	PAUSE_NS = 30000,
	WORD = 8,
	NR_WORDS = 8,
};

struct ticking {
	struct thread threads[2];
	struct site sites[NR_WORDS][3]; /* by word, for reads, writes and watched writes */
	VEC(struct tick) ticks;
	VEC(struct access) accesses;
	struct probes probes;

	/* Set by ticking__finish(). */
	struct line line;
	struct pool pool;
	struct scale scale;
	struct activity activity;
	struct recording_facts facts;
	struct site_probes site_probes;
};

struct step {
	uint64_t us;
	int thread;
	int word; /* of the line, or -1 for a tick elsewhere */
	bool writes;
	bool unprobed;
	bool watched; /* a watchpoint's hit, and no tick */
	uint8_t nr_changes;
	uint8_t nr_slow;
	int changed_word;
	int next_word; /* that the thread goes straight on to, or 0 */
};

static inline byte_mask word_mask(int word)
{
	return byte_mask__range((uint64_t)word * WORD, WORD);
}

static inline uint32_t ticking__add_probe(struct ticking *ticking, struct step step)
{
	*vec__append(&ticking->probes) = (struct probe_payload){
		.changed = step.nr_changes ? word_mask(step.changed_word) : 0,
		.needed = word_mask(step.word) | word_mask(step.next_word ?: step.word),
		.window_ns = WINDOW_NS,
		.paused_ns = PAUSE_NS,
		.nr_reads = 8,
		.nr_changes = step.nr_changes,
		.nr_own_changes = step.changed_word == step.word ? step.nr_changes : 0,
		.nr_slow = step.nr_slow,
	};
	return ticking->probes.len;
}

/* Steps come in the order of their times. */
static inline void ticking__add(struct ticking *ticking, struct step step)
{
	uint64_t time_ns = NS_PER_SECOND + step.us * NS_PER_US;
	ticking->threads[step.thread].id = step.thread;
	if (!step.watched)
		*vec__append(&ticking->ticks) =
			(struct tick){ .time_ns = time_ns,
				       .thread_id = step.thread,
				       .period_ns = NS_PER_MS,
				       .clock_ns = NS_PER_MS,
				       .paused_ns = step.unprobed ? 0 : PAUSE_NS,
				       .cpu = step.thread,
				       .has_address = true };
	if (step.word < 0)
		return;
	int kind = step.writes + step.watched;
	struct site *site = &ticking->sites[step.word][kind];
	site->ip = 0x400000 + 0x1000 * (3 * step.word + kind);
	*vec__append(&ticking->accesses) = (struct access){
		.time_ns = time_ns,
		.vaddr = 0x7000 + step.word * WORD,
		.site = site,
		.thread = &ticking->threads[step.thread],
		.period_ns = step.watched ? 0 : NS_PER_MS,
		.probe = step.unprobed || step.watched ? 0 : ticking__add_probe(ticking, step),
		.cpu = step.thread,
		.size = WORD,
		.flags = (step.writes ? ACCESS_WRITE : ACCESS_READ) |
			 (step.watched ? ACCESS_WATCHED : ACCESS_CHARGED),
	};
}

static inline void ticking__finish(struct ticking *ticking)
{
	ticking->line.accesses.items = ticking->accesses.items;
	ticking->line.accesses.len = ticking->pool.nr_accesses = ticking->accesses.len;
	vec__append(&ticking->pool.lines)->line = &ticking->line;
	ticking->activity = activity__measure(ticking->ticks.items, ticking->ticks.len);
	ticking->scale = (struct scale){ .line_size = WORD * NR_WORDS,
					 .probe_size = WORD * NR_WORDS,
					 .period_ns = NS_PER_MS,
					 .total_cost = ticking->activity.total_ns };
	ticking->facts =
		(struct recording_facts){ &ticking->scale, &ticking->activity, &ticking->probes };
	struct line_set set = { .lines = { &ticking->line, 1 } };
	ticking->site_probes = site_probes__count(&set, &ticking->facts);
}

static inline void ticking__exit(struct ticking *ticking)
{
	site_probes__exit(&ticking->site_probes);
	activity__exit(&ticking->activity);
	vec__exit(&ticking->pool.lines);
	vec__exit(&ticking->probes);
	vec__exit(&ticking->accesses);
	vec__exit(&ticking->ticks);
}

#define AUTO_TICKING CLEANUP(ticking__exit) struct ticking
