/*
 * Each thread's bytes are gathered over the whole run, because single pairs of samples mislead: two
 * threads on one mutex are often caught in different words of it. Every access is then classed by
 * what the other threads do to its bytes, and the verdict weighs the cost of each class.
 *
 * Over a whole run, tasks that move between threads make every thread use every byte. Such bytes
 * are recognised by never being in two threads' hands at once.
 */
#include "c2c/analysis/judge/sharing.h"

#define MIN_PATTERN_SHARE 0.02 /* of a thread's reads or writes; rarer ones are incidental */
#define MIN_THREAD_SHARE 0.01  /* of the busiest thread's accesses */
#define MIN_THREAD_ACCESSES 3  /* enough whatever the share */
#define FEW_ACCESSES 50	       /* up to which a pattern that was seen once counts */
#define MIN_HIT_SHARE 0.15     /* of the most hits that a watchpoint had on any bytes */
#define ENOUGH_HITS 6	       /* whatever the share */
#define MIN_LINE_ACCESSES 8
#define MAX_SINGLETON_SHARE 0.25
#define MIXED_SHARE 0.2 /* from which the lesser kind of sharing matters */

#define MIN_CHANCE_OVERLAPS 5
#define MAX_TURN_OVERLAP 0.15 /* of the chance overlaps, for bytes that are owned in turn */
#define MAX_TURN_ANCHORS 1024
#define MAX_PARTNERS 8
#define MAX_DRAWS 8

/* The bytes that one thread reads or writes in one way. */
struct pattern {
	byte_mask bytes;
	size_t user;
	double cost;
	uint32_t count;
	bool writes;
	bool watched;
	bool incidental;
	bool same_bytes;
};

struct user {
	byte_mask read;
	byte_mask written;
	uint32_t counts[2]; /* sampled reads and writes */
	/* Its accesses to bytes that somebody writes. */
	uint32_t true_count;
	uint32_t false_count;
};

/* Bytes used by at least one thread, and by at least two. */
struct coverage {
	byte_mask once;
	byte_mask twice;
};

struct usage {
	VEC(struct pattern) patterns;
	VEC(struct user) users;
	uint32_t *pattern_of; /* for each access */
	struct coverage read;
	struct coverage written;
	byte_mask in_turn;
};

static void usage__exit(struct usage *usage)
{
	vec__exit(&usage->patterns);
	vec__exit(&usage->users);
	free(usage->pattern_of);
}

static size_t findnew_user(struct usage *usage, struct hashmap *index, const struct access *access)
{
	union hash_value *number = hashmap__findnew(index, access->thread->id, UINT64_MAX);
	if (!number->number) {
		vec__append(&usage->users);
		number->number = usage->users.len;
	}
	return number->number - 1;
}

static size_t findnew_pattern(struct usage *usage, struct hashmap *index,
			      const struct access *access, const struct scale *scale)
{
	uint64_t kind = access->flags & (ACCESS_WRITE | ACCESS_WATCHED | ACCESS_SIZE_UNKNOWN);
	uint64_t shape = access__offset(access, scale) << 16 | access->size << 8 | kind;
	const union hash_value *known = hashmap__find(index, access->thread->id, shape);
	if (known)
		return known->number;

	struct pattern pattern = {
		.bytes = access__bytes(access, scale),
		.user = findnew_user(usage, index, access),
		.writes = access->flags & ACCESS_WRITE,
		.watched = access->flags & ACCESS_WATCHED,
		.incidental = access->marks & MARK_INCIDENTAL,
	};
	vec__push(&usage->patterns, pattern);
	return hashmap__findnew(index, access->thread->id, shape)->number = usage->patterns.len - 1;
}

static void gather_patterns(struct usage *usage, const struct line *line, const struct scale *scale)
{
	struct hashmap index = { 0 };
	usage->pattern_of = xreallocarray(NULL, line->accesses.len, sizeof(*usage->pattern_of));
	for (size_t i = 0; i < line->accesses.len; i++) {
		const struct access *access = &line->accesses.items[i];
		usage->pattern_of[i] = findnew_pattern(usage, &index, access, scale);
		struct pattern *pattern = &usage->patterns.items[usage->pattern_of[i]];
		pattern->count++;
		pattern->cost += access__contended_cost(access, scale);
		usage->users.items[pattern->user].counts[pattern->writes] += !pattern->watched;
	}
	hashmap__exit(&index);
}

static uint32_t accesses_of(const struct user *user)
{
	return user->counts[0] + user->counts[1];
}

/* The share of patterns seen once estimates the share that was never seen (Good and Turing). */
static bool is_thin(const struct usage *usage, const struct line *line)
{
	size_t singletons = 0;
	vec__for_each(pattern, &usage->patterns)
		singletons += pattern->count == 1;
	return singletons > MAX_SINGLETON_SHARE * line->accesses.len;
}

/* Setting up, reading the results and the odd misread instruction must not decide a verdict. */
static void drop_incidental(struct usage *usage)
{
	uint32_t busiest = 0;
	vec__for_each(user, &usage->users)
		busiest = MAX(busiest, accesses_of(user));

	vec__for_each(pattern, &usage->patterns) {
		if (pattern->watched)
			continue;
		const struct user *user = &usage->users.items[pattern->user];
		uint32_t accesses = accesses_of(user);
		bool rare_thread =
			accesses < MIN_THREAD_ACCESSES && accesses < MIN_THREAD_SHARE * busiest;
		bool rare_pattern =
			pattern->count < MIN_PATTERN_SHARE * user->counts[pattern->writes] ||
			(pattern->count == 1 && accesses > FEW_ACCESSES);
		pattern->incidental = rare_thread || rare_pattern;
	}
}

/* A burst takes as many hits from each busy word, so a word with far fewer was written in passing.
 */
static void drop_stray_hits(struct usage *usage)
{
	uint32_t most = 0;
	vec__for_each(pattern, &usage->patterns)
		if (pattern->watched)
			most = MAX(most, pattern->count);
	vec__for_each(pattern, &usage->patterns)
		if (pattern->watched && pattern->count < MIN(MIN_HIT_SHARE * most, ENOUGH_HITS))
			pattern->incidental = true;
}

static void coverage__add(struct coverage *coverage, byte_mask bytes)
{
	coverage->twice |= coverage->once & bytes;
	coverage->once |= bytes;
}

static byte_mask coverage__others(const struct coverage *coverage, byte_mask own)
{
	return coverage->twice | (coverage->once & ~own);
}

static void gather_masks(struct usage *usage)
{
	vec__for_each(pattern, &usage->patterns) {
		struct user *user = &usage->users.items[pattern->user];
		if (!pattern->incidental)
			*(pattern->writes ? &user->written : &user->read) |= pattern->bytes;
	}
	vec__for_each(user, &usage->users) {
		coverage__add(&usage->read, user->read);
		coverage__add(&usage->written, user->written);
	}
}

/* Overlaps between pairs of touches, counted at the first byte that they have in common. */
struct overlaps {
	uint32_t counts[MASK_BITS];
	byte_mask bytes[MASK_BITS];
};

static void overlaps__add(struct overlaps *overlaps, byte_mask common)
{
	if (!common)
		return;
	uint64_t low = common;
	int first = low ? __builtin_ctzll(low) : 64 + __builtin_ctzll(common >> 64);
	overlaps->counts[first]++;
	overlaps->bytes[first] |= common;
}

/* Another thread's touch from any moment, or failing that the one at `fallback`. */
static const struct touch *random_rival(const struct touches *touches, const struct touch *touch,
					size_t fallback)
{
	for (uint64_t draw = 0; draw < MAX_DRAWS; draw++) {
		uint64_t random = hash__pair(touch - touches->items, fallback * MAX_DRAWS + draw);
		const struct touch *other = &touches->items[random % touches->len];
		if (other->thread_id != touch->thread_id)
			return other;
	}
	return &touches->items[fallback];
}

/* Pairs each touch with rivals within `reach_ns`, and each time also with one from any moment. */
static void count_overlaps(const struct touches *touches, uint64_t reach_ns, struct overlaps *seen,
			   struct overlaps *chance)
{
	size_t stride = touches->len / MAX_TURN_ANCHORS + 1;
	for (size_t i = 0; i < touches->len; i += stride) {
		const struct touch *touch = &touches->items[i];
		for (size_t j = i + 1; j < MIN(touches->len, i + 1 + MAX_PARTNERS); j++) {
			const struct touch *near = &touches->items[j];
			if (near->time_ns - touch->time_ns > reach_ns)
				break;
			if (!touch__rivals(touch, near))
				continue;
			overlaps__add(seen, touch__overlap(touch, near));
			overlaps__add(chance,
				      touch__overlap(touch, random_rival(touches, touch, j)));
		}
	}
}

/* The bytes that several threads use, yet hardly ever within `reach_ns` of each other. */
static byte_mask find_owned_in_turn(const struct touches *touches, uint64_t reach_ns)
{
	struct overlaps seen = { 0 };
	struct overlaps chance = { 0 };
	count_overlaps(touches, reach_ns, &seen, &chance);

	byte_mask shared = 0;
	uint32_t seen_elsewhere = 0;
	uint32_t chance_elsewhere = 0;
	for (size_t i = 0; i < MASK_BITS; i++) {
		if (seen.counts[i] >= 2 &&
		    seen.counts[i] > 2 * MAX_TURN_OVERLAP * chance.counts[i]) {
			shared |= seen.bytes[i];
		} else {
			seen_elsewhere += seen.counts[i];
			chance_elsewhere += chance.counts[i];
		}
	}
	bool in_turn = chance_elsewhere >= MIN_CHANCE_OVERLAPS &&
		       seen_elsewhere <= MAX_TURN_OVERLAP * chance_elsewhere;
	return in_turn ? ~shared : 0;
}

/* With one writer, sharing is true if the readers mostly read what it writes. */
static bool readers_want(const struct usage *usage, size_t writer)
{
	byte_mask written = usage->users.items[writer].written & ~usage->in_turn;
	int64_t balance = 0;
	vec__for_each(pattern, &usage->patterns)
		if (pattern->user != writer && !pattern->incidental)
			balance += pattern->bytes & written ? (int64_t)pattern->count
							    : -(int64_t)pattern->count / 4;
	return balance > 0;
}

/* For a pattern on bytes that somebody writes. */
static bool fights_for_its_bytes(const struct usage *usage, const struct pattern *pattern)
{
	const struct user *user = &usage->users.items[pattern->user];
	byte_mask others_write = coverage__others(&usage->written, user->written);
	if (pattern->bytes & others_write & ~usage->in_turn)
		return true;
	/* These bytes are the thread's own. A second writer elsewhere on the line is in its way. */
	return !others_write && readers_want(usage, pattern->user);
}

static void classify_patterns(struct usage *usage)
{
	vec__for_each(pattern, &usage->patterns) {
		if (pattern->incidental || !(pattern->bytes & usage->written.once))
			continue;
		struct user *user = &usage->users.items[pattern->user];
		pattern->same_bytes = fights_for_its_bytes(usage, pattern);
		*(pattern->same_bytes ? &user->true_count : &user->false_count) += pattern->count;
	}

	/*
	 * A thread that needs the line for its truly shared bytes gains nothing if constant ones
	 * move away. The first load in pthread_mutex_lock() is such a read, and takes the miss.
	 */
	vec__for_each(pattern, &usage->patterns) {
		const struct user *user = &usage->users.items[pattern->user];
		if (!(pattern->bytes & usage->written.once))
			pattern->same_bytes = user->true_count > user->false_count &&
					      user->true_count * 10 >= accesses_of(user);
	}
}

enum verdict sharing__verdict(double cost, double true_cost)
{
	if (true_cost < MIXED_SHARE * cost)
		return VERDICT_FALSE_SHARING;
	return cost - true_cost < MIXED_SHARE * cost ? VERDICT_TRUE_SHARING : VERDICT_MIXED;
}

static enum verdict weigh_patterns(const struct usage *usage)
{
	size_t users = 0;
	vec__for_each(user, &usage->users)
		users += user->read || user->written;
	double cost = 0;
	double true_cost = 0;
	vec__for_each(pattern, &usage->patterns) {
		cost += pattern->incidental ? 0 : pattern->cost;
		true_cost += !pattern->incidental && pattern->same_bytes ? pattern->cost : 0;
	}
	if (users < 2 || !usage->written.once || cost == 0)
		return VERDICT_UNCLEAR;
	return sharing__verdict(cost, true_cost);
}

static void mark_accesses(const struct usage *usage, const struct line *line)
{
	for (size_t i = 0; i < line->accesses.len; i++) {
		const struct pattern *pattern = &usage->patterns.items[usage->pattern_of[i]];
		line->accesses.items[i].marks |= (pattern->same_bytes ? MARK_SAME_BYTES : 0) |
						 (pattern->incidental ? MARK_INCIDENTAL : 0);
	}
}

struct sharing sharing__judge(const struct line *line, const struct touches *touches,
			      const struct scale *scale)
{
	const struct sharing thin = { .verdict = VERDICT_UNCLEAR, .thin = true };
	if (line->accesses.len < MIN_LINE_ACCESSES)
		return thin;
	CLEANUP(usage__exit) struct usage usage = { 0 };
	gather_patterns(&usage, line, scale);
	if (is_thin(&usage, line))
		return thin;
	drop_incidental(&usage);
	drop_stray_hits(&usage);
	gather_masks(&usage);

	byte_mask contested = usage.written.twice | (usage.written.once & usage.read.once);
	if (contested) {
		/* Short tasks show only at close range, and rare ones only at long range. */
		usage.in_turn = find_owned_in_turn(touches, scale->period_ns * 2) |
				find_owned_in_turn(touches, scale->period_ns / 2) |
				find_owned_in_turn(touches, scale->period_ns / 10);
	}
	classify_patterns(&usage);
	mark_accesses(&usage, line);

	struct sharing sharing = {
		.verdict = weigh_patterns(&usage),
		.tasks_move = usage.written.twice & usage.in_turn,
	};
	return sharing;
}
