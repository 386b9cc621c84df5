/*
 * A timer cannot see a line move between caches, but it can see two CPUs on one line at nearly the
 * same moment. Such pairs are counted, and compared with the number that the threads would give if
 * each used the line regardless of the other. Threads that take turns give far fewer.
 *
 * Turns shorter than a period give nearly as many, and are left to turns.c.
 */
#include "c2c/analysis/judge/concurrency.h"

#include "c2c/analysis/judge/lags.h"

#define MIN_LIFT 0.5 /* observed over expected pairs, for simultaneous use */
#define MIN_PAIRS 5
#define MIN_EXPECTED 10 /* before an absence of pairs means anything */

#define MIN_BUSY_HITS 6
/* Only a thread that is sampled on the line this often shows that it was there during a burst. */
#define MIN_VICTIM_RATE 0.04
#define MAX_VICTIM_GAP 20 /* periods */

static bool is_busy_writer(const struct thread_presence *thread)
{
	return thread && thread->busy_hits >= MIN_BUSY_HITS &&
	       thread->busy_hits * 2 >= thread->hits;
}

static bool are_missing(struct lag_range pairs, double min_lift)
{
	return pairs.expected >= MIN_EXPECTED && pairs.observed < min_lift * pairs.expected;
}

/* By chance, that happens less than once in twenty times. */
static bool are_improbably_few(struct lag_range pairs)
{
	return 2 * pairs.observed + 3 <= pairs.expected;
}

static bool was_caught_alongside(const struct presence *presence, const struct touches *touches,
				 size_t at, uint32_t thread_id)
{
	uint64_t reach_ns = presence->scale->period_ns / 2;
	for (int step = -1; step <= 1; step += 2) {
		for (size_t i = at + step; i < touches->len; i += step) {
			const struct touch *other = &touches->items[i];
			if (time__distance(other->time_ns, touches->items[at].time_ns) > reach_ns)
				break;
			if (other->watched && other->thread_id == thread_id)
				return true;
		}
	}
	return false;
}

/* Whether a rival's sample comes soon after the hit at `at`, or with `step` -1 soon before it. */
static bool has_victim_nearby(const struct presence *presence, const struct touches *touches,
			      size_t at, int step)
{
	const double usual_gaps = 4;
	const struct touch *hit = &touches->items[at];
	for (size_t i = at + step; i < touches->len; i += step) {
		const struct touch *other = &touches->items[i];
		if (other->watched || !touch__rivals(hit, other))
			continue;
		/* The watchpoint would have caught a rival that writes the same bytes, too. */
		if (other->written & hit->written &&
		    !was_caught_alongside(presence, touches, at, other->thread_id))
			return false;
		double rate = presence__rate(presence, other->thread_id);
		double gap = (double)time__distance(other->time_ns, hit->time_ns) /
			     presence->scale->period_ns;
		return rate >= MIN_VICTIM_RATE && gap <= MIN(usual_gaps / rate, MAX_VICTIM_GAP);
	}
	return false;
}

/* Counts a busy writer's hits, if most fell amid another thread's use of the line. */
static uint32_t count_hits_amid_use(const struct presence *presence, const struct touches *touches)
{
	const uint32_t enough_hits = 256;
	uint32_t hits = 0;
	uint32_t amid_use = 0;
	for (size_t i = 0; i < touches->len && hits < enough_hits; i++) {
		const struct touch *touch = &touches->items[i];
		if (!touch->watched || !is_busy_writer(presence__find(presence, touch->thread_id)))
			continue;
		hits++;
		amid_use += has_victim_nearby(presence, touches, i, -1) &&
			    has_victim_nearby(presence, touches, i, 1);
	}
	/* A thread that is the line's busiest user adds hits of its own, with no victim. */
	return amid_use >= MIN_BUSY_HITS && amid_use * 4 >= hits ? amid_use : 0;
}

struct concurrency concurrency__measure(struct presence *presence, const struct touches *touches)
{
	struct lags lags = { 0 };
	lags__add(&lags, presence, touches);
	struct lag_range all = lags__total(&lags);

	if (are_missing(lags.ranges[LAG_SHORT], TURN_LIFT) || are_missing(all, MIN_LIFT))
		return (struct concurrency){ .kind = CONCURRENCY_IN_TURNS };
	if (all.observed >= MIN_PAIRS)
		return (struct concurrency){
			.kind = CONCURRENCY_SAMPLED,
			.pairs = all.observed,
			.rules_out_turns = lags__rule_out_turns(&lags),
			.may_alternate = are_missing(lags.ranges[LAG_INTERRUPT], TURN_LIFT),
		};
	/* Watchpoints stand in for pairs only where the writer is too cheap to give any. */
	if (are_improbably_few(all))
		return (struct concurrency){ .kind = CONCURRENCY_UNKNOWN };
	uint32_t hits = count_hits_amid_use(presence, touches);
	return (struct concurrency){ .kind = hits ? CONCURRENCY_WATCHED : CONCURRENCY_UNKNOWN,
				     .pairs = hits };
}

static bool is_rival(const struct presence *presence, const struct touch *touch, uint32_t thread_id,
		     int16_t cpu)
{
	if (thread_id == touch->thread_id || cpu == touch->cpu)
		return false;
	const struct thread_presence *self = presence__find(presence, touch->thread_id);
	const struct thread_presence *other = presence__find(presence, thread_id);
	if (!other)
		return false;
	bool self_writes = self && (self->writes || is_busy_writer(self));
	return other->writes || is_busy_writer(other) || (self_writes && other->samples);
}

/* `before` is the line's previous touch, which on a busy line spares the search of the ticks. */
static bool rival_was_running(const struct presence *presence, const struct touch *touch,
			      const struct touch *before)
{
	/* Wider than a period, because a rival that is in a system call gives no tick. */
	uint64_t reach_ns = 2 * presence->scale->period_ns;
	if (!before->watched && touch->time_ns - before->time_ns <= reach_ns &&
	    presence__find(presence, before->thread_id) &&
	    is_rival(presence, touch, before->thread_id, before->cpu))
		return true;

	const struct activity *activity = presence->activity;
	size_t first = activity__seek(activity, touch->time_ns - MIN(touch->time_ns, reach_ns));
	for (size_t i = first; i < activity->nr_ticks; i++) {
		const struct tick *tick = &activity->ticks[i];
		if (time__distance(tick->time_ns, touch->time_ns) > reach_ns)
			break;
		if (is_rival(presence, touch, tick->thread_id, tick->cpu))
			return true;
	}
	return false;
}

void concurrency__mark(const struct presence *presence, const struct touches *touches)
{
	vec__for_each(touch, touches) {
		const struct touch *before = touch == touches->items ? touch : touch - 1;
		uint8_t marks = 0;
		if (!touch->watched)
			marks = rival_was_running(presence, touch, before) ? MARK_CONTENDED : 0;
		else if (!is_busy_writer(presence__find(presence, touch->thread_id)))
			marks = MARK_INCIDENTAL;
		for (size_t i = 0; i < touch->nr_accesses; i++)
			touch->accesses[i].marks |= marks;
	}
}
