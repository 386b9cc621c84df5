#include "common/record/pipeline/pacer.h"

#include <math.h>

#include "common/base/clock.h"
#include "common/record/engines/timer.h"

/* How long each reason for a faster pace lasts. */
#define AFTER_START_NS (100 * NS_PER_MS)
#define AFTER_MOVE_NS (500 * NS_PER_MS)
#define AFTER_SHARING_NS (60 * NS_PER_MS)
#define AFTER_BRIEF_NS (100 * NS_PER_MS)
/* A change visits every thread's events on every CPU, so a slower pace waits this long. */
#define MIN_STAY_NS (100 * NS_PER_MS)
/* In time at the usual pace, and the share of the run that is added to it. */
#define BUDGET_NS (3.0 * NS_PER_SECOND)
#define REFILL 0.02
/* A slow pace is left only with this much to spend. */
#define RESERVE_NS (0.25 * NS_PER_SECOND)
#define BRIEF_LIFE_NS (2 * NS_PER_SECOND / TIMER_DEFAULT_HZ)

enum {
	/* Any program has a helper thread or two that end at once. */
	MIN_BRIEF_THREADS = 8
};

static bool is_recent(uint64_t time_ns, uint64_t now_ns, uint64_t reach_ns)
{
	return time_ns && now_ns < time_ns + reach_ns;
}

void pacer__note_tick(struct pacer *pacer, uint64_t time_ns)
{
	pacer->first_tick_ns = pacer->first_tick_ns ?: time_ns;
}

void pacer__note_access(struct pacer *pacer, uint64_t time_ns, bool moved, bool shared)
{
	if (moved)
		pacer->moved_ns = time_ns;
	if (shared)
		pacer->shared_ns = time_ns;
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
	if (pacer->nr_brief >= MIN_BRIEF_THREADS &&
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

enum pace pacer__decide(struct pacer *pacer, uint64_t now_ns, bool behind)
{
	if (pacer->pace == PACE_ANY) {
		pacer->pace = PACE_USUAL;
		pacer->decided_ns = now_ns;
	}
	pay(pacer, now_ns);
	double reserve_ns = pacer->pace == PACE_SLOW ? RESERVE_NS : 0;
	bool must_slow = behind || pacer->spent_ns + reserve_ns >= BUDGET_NS;
	enum pace pace = must_slow ? PACE_SLOW : wanted_pace(pacer, now_ns);
	bool too_soon = !must_slow && pace != PACE_BRIEF &&
			is_recent(pacer->changed_ns, now_ns, MIN_STAY_NS);
	if (pace != pacer->pace && !too_soon) {
		pacer->pace = pace;
		pacer->changed_ns = now_ns;
	}
	return pacer->pace;
}
