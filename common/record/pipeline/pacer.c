#include "common/record/pipeline/pacer.h"

#include <math.h>

#include "common/base/clock.h"
#include "common/base/hashmap.h"
#include "common/record/engines/timer.h"

/*
 * How long each reason for a faster pace lasts. The first slow ticks weigh so much that they lower
 * the worth of the sample by a third, which must not make a recording of two threads thin.
 */
#define AFTER_START_NS (250 * NS_PER_MS)
#define AFTER_MOVE_NS (500 * NS_PER_MS)
#define AFTER_SHARING_NS (60 * NS_PER_MS)
#define AFTER_BRIEF_NS (100 * NS_PER_MS)
/* A change visits every thread's events on every CPU, so a slower pace waits this long. */
#define MIN_STAY_NS (100 * NS_PER_MS)
/* In time at the usual pace, and the share of the run that is added to it. */
#define BUDGET_NS (1.5 * NS_PER_SECOND)
#define REFILL 0.01
/* A slow pace is left only with this much to spend. */
#define RESERVE_NS (0.25 * NS_PER_SECOND)
#define BRIEF_LIFE_NS (2 * NS_PER_SECOND / TIMER_DEFAULT_HZ)
/* With such pauses, as under an emulator, a probe's rival would mostly be paused as well. */
#define LONG_PAUSE_NS (NS_PER_SECOND / TIMER_DEFAULT_HZ / 4)
/* By then a gap between bursts is too small a part of the run to hide a finding. */
#define BURSTS_AFTER_NS (1500 * NS_PER_MS)
#define BURST_NS (5 * NS_PER_MS)
#define LONGEST_BURST_NS (2 * BURST_NS)

enum {
	/* Any program has a helper thread or two that end at once. */
	MIN_BRIEF_THREADS = 8,
	/* A burst and its gap last this many times as long as the burst, on average. */
	BURST_WEIGHT = 16,
	MANY_LONG_PAUSES = 16,
	/* One slow switch may only have been preempted. */
	MAX_SLOW_SWITCHES = 2,
};

static bool is_recent(uint64_t time_ns, uint64_t now_ns, uint64_t reach_ns)
{
	return time_ns && now_ns < time_ns + reach_ns;
}

static bool are_running(const struct bursts *bursts)
{
	return bursts->until_ns == UINT64_MAX;
}

void pacer__restart(struct pacer *pacer, uint64_t time_ns)
{
	pacer->restarted_ns = time_ns;
	pacer->first_tick_ns = pacer->changed_ns = 0;
	pacer->spent_ns = 0;
	/* A few ticks with a burst's weight would outweigh all the rest of a short program. */
	if (are_running(&pacer->bursts))
		pacer->bursts.until_ns = time_ns;
}

unsigned int pacer__note_tick(struct pacer *pacer, uint64_t time_ns)
{
	pacer->first_tick_ns = pacer->first_tick_ns ?: time_ns;
	bool in_burst = time_ns > pacer->bursts.from_ns && time_ns < pacer->bursts.until_ns;
	/* A recorder that was held up has let the burst run on. */
	return in_burst && time_ns < pacer->bursts.switched_ns + LONGEST_BURST_NS ? BURST_WEIGHT
										  : 1;
}

void pacer__note_access(struct pacer *pacer, uint64_t time_ns, bool moved, bool shared)
{
	if (moved)
		pacer->moved_ns = time_ns;
	if (shared)
		pacer->shared_ns = time_ns;
}

void pacer__note_pause(struct pacer *pacer, uint64_t paused_ns)
{
	if (paused_ns > LONG_PAUSE_NS)
		pacer->nr_long_pauses += pacer->nr_long_pauses < 2 * MANY_LONG_PAUSES;
	else
		pacer->nr_long_pauses -= pacer->nr_long_pauses > 0;
}

static bool has_long_pauses(const struct pacer *pacer)
{
	return pacer->nr_long_pauses >= MANY_LONG_PAUSES;
}

/* Two writers in one burst show a line that moves, though perhaps too seldom for most probes. */
void pacer__note_hit(struct pacer *pacer, uint64_t time_ns, uint64_t line, int32_t tid)
{
	if (line == pacer->hit_line && tid != pacer->hit_tid)
		pacer->moved_ns = time_ns;
	pacer->hit_line = line;
	pacer->hit_tid = tid;
}

void pacer__note_exit(struct pacer *pacer, uint64_t time_ns, uint64_t life_ns)
{
	if (life_ns >= BRIEF_LIFE_NS)
		return;
	if (!is_recent(pacer->brief_ns, time_ns, AFTER_BRIEF_NS / MIN_BRIEF_THREADS))
		pacer->nr_brief = 0;
	pacer->nr_brief++;
	pacer->brief_ns = time_ns;
}

static enum pace wanted_pace(const struct pacer *pacer, uint64_t now_ns)
{
	if (!pacer->by_cpu && pacer->nr_brief >= MIN_BRIEF_THREADS &&
	    is_recent(pacer->brief_ns, now_ns, AFTER_BRIEF_NS))
		return PACE_BRIEF;
	bool eventful = !pacer->first_tick_ns ||
			is_recent(pacer->first_tick_ns, now_ns, AFTER_START_NS) ||
			is_recent(pacer->moved_ns, now_ns, AFTER_MOVE_NS) ||
			is_recent(pacer->shared_ns, now_ns, AFTER_SHARING_NS);
	return eventful ? PACE_USUAL : PACE_SLOW;
}

static void pay(struct pacer *pacer, uint64_t now_ns)
{
	static const double prices[] = {
		[PACE_SLOW] = 0,
		[PACE_USUAL] = 1,
		[PACE_BRIEF] = (double)TIMER_BRIEF_HZ / TIMER_DEFAULT_HZ,
	};
	/* Waiting for the first tick, as an idle server does, costs nothing. */
	double elapsed_ns = pacer->first_tick_ns ? now_ns - pacer->decided_ns : 0;
	pacer->spent_ns = fmax(pacer->spent_ns + elapsed_ns * (prices[pacer->pace] - REFILL), 0);
	pacer->decided_ns = now_ns;
}

static void choose_pace(struct pacer *pacer, uint64_t now_ns, bool behind)
{
	if (pacer->pace == PACE_ANY) {
		pacer->pace = PACE_USUAL;
		pacer->decided_ns = now_ns;
	}
	pay(pacer, now_ns);
	double reserve_ns = pacer->pace == PACE_SLOW ? RESERVE_NS : 0;
	bool must_slow =
		behind || has_long_pauses(pacer) || pacer->spent_ns + reserve_ns >= BUDGET_NS;
	enum pace pace = must_slow ? PACE_SLOW : wanted_pace(pacer, now_ns);
	bool too_soon = !must_slow && pace != PACE_BRIEF &&
			is_recent(pacer->changed_ns, now_ns, MIN_STAY_NS);
	if (pace != pacer->pace && !too_soon) {
		pacer->pace = pace;
		pacer->changed_ns = now_ns;
	}
}

/* The gap follows the burst's real length, and varies so that no rhythm of the program hides. */
static void start_gap(struct bursts *bursts, uint64_t now_ns, uint64_t burst_ns)
{
	uint64_t mean_ns = burst_ns * (BURST_WEIGHT - 1);
	bursts->on = false;
	bursts->next_switch_ns = now_ns + mean_ns / 2 + hash__pair(now_ns, 0) % mean_ns;
}

static enum pace advance_bursts(struct bursts *bursts, uint64_t now_ns)
{
	if (!are_running(bursts)) {
		bursts->from_ns = now_ns;
		bursts->until_ns = UINT64_MAX;
		start_gap(bursts, now_ns, BURST_NS / 2);
	} else if (now_ns >= bursts->next_switch_ns && bursts->on) {
		start_gap(bursts, now_ns, MIN(now_ns - bursts->switched_ns, LONGEST_BURST_NS));
	} else if (now_ns >= bursts->next_switch_ns) {
		bursts->on = true;
		bursts->switched_ns = now_ns;
		bursts->next_switch_ns = now_ns + BURST_NS;
	}
	return bursts->on ? PACE_USUAL : PACE_OFF;
}

enum pace pacer__decide(struct pacer *pacer, uint64_t now_ns, bool behind)
{
	struct bursts *bursts = &pacer->bursts;
	choose_pace(pacer, now_ns, behind);
	bool is_long = pacer->first_tick_ns && now_ns > pacer->first_tick_ns + BURSTS_AFTER_NS;
	/* Long pauses matter only while there is a rival for them to hold up. */
	bool needs_spacing = has_long_pauses(pacer) && wanted_pace(pacer, now_ns) != PACE_SLOW;
	if (pacer->pace == PACE_SLOW && is_long && bursts->allowed && !needs_spacing)
		return advance_bursts(bursts, now_ns);
	if (are_running(bursts))
		bursts->until_ns = now_ns;
	return pacer->pace;
}

/* With very many threads and CPUs, a burst could not be brief. */
void pacer__note_switch(struct pacer *pacer, uint64_t duration_ns)
{
	struct bursts *bursts = &pacer->bursts;
	bursts->nr_slow_switches = duration_ns > BURST_NS ? bursts->nr_slow_switches + 1 : 0;
	bursts->allowed &= bursts->nr_slow_switches < MAX_SLOW_SWITCHES;
}

uint64_t pacer__deadline_ns(const struct pacer *pacer)
{
	return are_running(&pacer->bursts) ? pacer->bursts.next_switch_ns : UINT64_MAX;
}
