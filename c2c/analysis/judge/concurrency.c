/*
 * A timer cannot see a line move between caches, but it can see two CPUs on one line at nearly the
 * same moment. Such pairs are counted, and compared with the number that the threads would give if
 * each used the line regardless of the other. Threads that take turns give far fewer.
 *
 * Turns shorter than about 100 microseconds look like simultaneous use.
 */
#include "c2c/analysis/judge/concurrency.h"

#include "common/base/clock.h"

#define MIN_LIFT 0.5  /* observed over expected pairs, for simultaneous use */
#define TURN_LIFT 0.3 /* below which the threads are taking turns */
#define MIN_PAIRS 5
#define MIN_EXPECTED 10 /* before an absence of pairs means anything */

/* Within this, one CPU's interrupt relieves the other, so pairs go missing under contention too. */
#define INTERRUPT_NS (30 * NS_PER_US)
#define SHORT_TURN_NS (150 * NS_PER_US)

/* A hit costs up to 20 microseconds. A writer much slower than that cannot hurt a reader. */
#define BUSY_HIT_GAP_NS (60 * NS_PER_US)
#define MIN_BUSY_HITS 6
/* Only a thread that is sampled on the line this often shows that it was there during a burst. */
#define MIN_VICTIM_RATE 0.04
#define MAX_VICTIM_GAP 20 /* periods */

/* Bounds the work on a line: writes examined, times the ticks around each. */
#define PAIR_BUDGET 32768

struct thread_presence {
	uint32_t samples;
	uint32_t writes;
	uint32_t hits;
	uint32_t busy_hits; /* that closely followed another */
	uint64_t last_hit_ns;
};

enum lag {
	LAG_INTERRUPT,
	LAG_SHORT,
	LAG_LONG,
	NR_LAGS,
};

struct pair_counts {
	double observed[NR_LAGS];
	double expected[NR_LAGS];
};

void presence__init(struct presence *presence, const struct activity *activity,
		    const struct scale *scale)
{
	*presence = (struct presence){
		.activity = activity,
		.scale = scale,
		.threads = xcalloc(activity->nr_thread_ids, sizeof(*presence->threads)),
	};
}

void presence__exit(struct presence *presence)
{
	free(presence->threads);
	vec__exit(&presence->seen);
}

void presence__clear(struct presence *presence)
{
	vec__for_each(id, &presence->seen)
		presence->threads[*id] = (struct thread_presence){ 0 };
	presence->seen.len = 0;
}

/* NULL for a thread that a watchpoint caught, but no tick ever did. */
static struct thread_presence *find_thread(const struct presence *presence, uint32_t id)
{
	return id < presence->activity->nr_thread_ids ? &presence->threads[id] : NULL;
}

void presence__add(struct presence *presence, const struct touches *touches)
{
	vec__for_each(touch, touches) {
		struct thread_presence *thread = find_thread(presence, touch->thread_id);
		if (!thread)
			continue;
		if (!thread->samples && !thread->hits)
			vec__push(&presence->seen, touch->thread_id);
		if (touch->watched) {
			thread->hits++;
			thread->busy_hits +=
				touch->time_ns - thread->last_hit_ns <= BUSY_HIT_GAP_NS;
			thread->last_hit_ns = touch->time_ns;
		} else {
			thread->samples++;
			thread->writes += touch->written != 0;
		}
	}
}

bool presence__has(const struct presence *presence, uint32_t thread_id)
{
	const struct thread_presence *thread = find_thread(presence, thread_id);
	return thread && (thread->samples || thread->hits);
}

static bool is_busy_writer(const struct thread_presence *thread)
{
	return thread && thread->busy_hits >= MIN_BUSY_HITS &&
	       thread->busy_hits * 2 >= thread->hits;
}

/* The fraction of a thread's ticks that show it on the line. */
static double rate_of(const struct presence *presence, uint32_t id)
{
	const struct thread_presence *thread = find_thread(presence, id);
	if (!thread || !thread->samples)
		return 0;
	return (double)thread->samples /
	       MAX(presence->activity->ticks_by_thread[id], thread->samples);
}

static enum lag lag_between(uint64_t a, uint64_t b)
{
	if (time__distance(a, b) <= INTERRUPT_NS)
		return LAG_INTERRUPT;
	return time__distance(a, b) <= SHORT_TURN_NS ? LAG_SHORT : LAG_LONG;
}

static void count_observed(const struct touches *touches, size_t at, uint64_t reach_ns,
			   struct pair_counts *counts)
{
	const struct touch *write = &touches->items[at];
	size_t first = at;
	while (first && write->time_ns - touches->items[first - 1].time_ns <= reach_ns)
		first--;
	for (size_t i = first; i < touches->len; i++) {
		const struct touch *other = &touches->items[i];
		if (time__distance(other->time_ns, write->time_ns) > reach_ns)
			break;
		/* A pair of writes is met from both ends. */
		if (!other->watched && touch__rivals(write, other))
			counts->observed[lag_between(write->time_ns, other->time_ns)] +=
				other->written ? 0.5 : 1;
	}
}

static void count_expected(const struct presence *presence, const struct touch *write,
			   uint64_t reach_ns, struct pair_counts *counts)
{
	struct tick_range ticks = activity__around(presence->activity, write->time_ns, reach_ns);
	vec__for_each(tick, &ticks) {
		const struct thread_presence *other = &presence->threads[tick->thread_id];
		if (!other->samples || tick->thread_id == write->thread_id ||
		    tick->cpu == write->cpu)
			continue;
		double weight = 1 - 0.5 * other->writes / other->samples;
		counts->expected[lag_between(write->time_ns, tick->time_ns)] +=
			weight * rate_of(presence, tick->thread_id);
	}
}

static struct pair_counts count_pairs(const struct presence *presence,
				      const struct touches *touches)
{
	size_t writes = 0;
	vec__for_each(id, &presence->seen)
		writes += presence->threads[*id].writes;
	const struct activity *activity = presence->activity;
	size_t ticks_per_slot = activity->nr_ticks / MAX(activity->nr_slots, 1) + 1;
	size_t stride = writes * ticks_per_slot / PAIR_BUDGET + 1;

	struct pair_counts counts = { 0 };
	uint64_t reach_ns = presence->scale->period_ns / 2;
	for (size_t i = 0, seen = 0; i < touches->len; i++) {
		const struct touch *touch = &touches->items[i];
		if (!touch->written || touch->watched || seen++ % stride)
			continue;
		count_observed(touches, i, reach_ns, &counts);
		count_expected(presence, touch, reach_ns, &counts);
	}
	return counts;
}

static bool are_missing(double observed, double expected)
{
	return expected >= MIN_EXPECTED && observed < TURN_LIFT * expected;
}

/* By chance, that happens less than once in twenty times. */
static bool are_improbably_few(double observed, double expected)
{
	return 2 * observed + 3 <= expected;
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
		double rate = rate_of(presence, other->thread_id);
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
		if (!touch->watched || !is_busy_writer(find_thread(presence, touch->thread_id)))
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
	struct pair_counts counts = count_pairs(presence, touches);
	double observed = 0;
	double expected = 0;
	for (enum lag lag = 0; lag < NR_LAGS; lag++) {
		observed += counts.observed[lag];
		expected += counts.expected[lag];
	}

	if (are_missing(counts.observed[LAG_SHORT], counts.expected[LAG_SHORT]) ||
	    (expected >= MIN_EXPECTED && observed < MIN_LIFT * expected))
		return (struct concurrency){ .kind = CONCURRENCY_IN_TURNS };
	if (observed >= MIN_PAIRS)
		return (struct concurrency){
			.kind = CONCURRENCY_SAMPLED,
			.pairs = observed,
			.may_alternate = are_missing(counts.observed[LAG_INTERRUPT],
						     counts.expected[LAG_INTERRUPT]),
		};
	/* Watchpoints stand in for pairs only where the writer is too cheap to give any. */
	if (are_improbably_few(observed, expected))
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
	const struct thread_presence *self = find_thread(presence, touch->thread_id);
	const struct thread_presence *other = find_thread(presence, thread_id);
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
	    find_thread(presence, before->thread_id) &&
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
		else if (!is_busy_writer(find_thread(presence, touch->thread_id)))
			marks = MARK_INCIDENTAL;
		for (size_t i = 0; i < touch->nr_accesses; i++)
			touch->accesses[i].marks |= marks;
	}
}
