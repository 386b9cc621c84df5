/*
 * Chooses the rate of the ticks. A probed tick is evidence by itself, so a long run needs few of
 * them. The faster paces are kept for the start, for times when lines are shared, and for threads
 * too brief for anything slower. They are paid for out of a budget, which bounds the cost of a long
 * run. It is counted in time, so it is the same for any number of CPUs.
 *
 * However slow a thread's clock is, the kernel stops and starts it at every context switch. So a
 * long run's slow pace is the usual clock in brief bursts, whose ticks stand for the gaps as well.
 */
#pragma once

#include "common/record/engines/plan.h"

struct bursts {
	bool allowed;
	bool on;
	unsigned int nr_slow_switches; /* in a row */
	uint64_t from_ns;	       /* the latest stretch of bursts and gaps */
	uint64_t until_ns;	       /* UINT64_MAX while it lasts */
	uint64_t switched_ns;
	uint64_t next_switch_ns;
};

/* All zeroes has seen no tick. Each time is that of the latest such event, or 0. */
struct pacer {
	uint64_t restarted_ns;
	uint64_t first_tick_ns; /* since then */
	uint64_t moved_ns;
	uint64_t shared_ns;
	uint64_t brief_ns;
	uint64_t hit_line; /* of the latest watchpoint hit */
	int32_t hit_tid;
	unsigned int nr_long_pauses; /* lately, less the short ones */
	unsigned int nr_brief;	     /* threads in a row that were too brief */
	uint64_t decided_ns;
	uint64_t changed_ns;
	double spent_ns;
	enum pace pace;
	bool by_cpu; /* the clocks are those of CPUs, which need no pace for brief threads */
	struct bursts bursts;
};

/* Another program starts. It gets the start's pace and a whole budget, whatever came before. */
void pacer__restart(struct pacer *pacer, uint64_t time_ns);

/* Returns how many times its own period the tick stands for. */
unsigned int pacer__note_tick(struct pacer *pacer, uint64_t time_ns);
/* A probe saw the line change if it `moved`. If it is `shared`, there are weaker signs of that. */
void pacer__note_access(struct pacer *pacer, uint64_t time_ns, bool moved, bool shared);
void pacer__note_pause(struct pacer *pacer, uint64_t paused_ns);
void pacer__note_hit(struct pacer *pacer, uint64_t time_ns, uint64_t line, int32_t tid);
void pacer__note_exit(struct pacer *pacer, uint64_t time_ns, uint64_t life_ns);

/* Call every round. With `behind`, the writer cannot keep up. */
enum pace pacer__decide(struct pacer *pacer, uint64_t now_ns, bool behind);

/* Changing from one clock to another took this long. */
void pacer__note_switch(struct pacer *pacer, uint64_t duration_ns);

/* When it next has to decide, or UINT64_MAX. */
uint64_t pacer__deadline_ns(const struct pacer *pacer);
