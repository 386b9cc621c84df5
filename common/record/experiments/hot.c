#include "common/record/experiments/hot.h"

#include "common/base/clock.h"

/* Counts start afresh with each window, which bounds their memory and follows a change of phase. */
#define WINDOW_NS NS_PER_SECOND
#define FIRST_WAIT_NS (100 * NS_PER_MS)

enum {
	SPOTS_PER_CPU = 2048,
	HISTORY_PER_CPU = 512,
	/* A line that was seen to move has a writer to be found. */
	MOVED_PRIORITY = 16,
	MAX_DOUBLINGS = 9,
	MIN_HOT_USES = 6,
	MIN_SITE_USES = 24,
	/* Of the samples of two CPUs, which is all that contention takes. */
	MIN_LINE_PERCENT = 1,
	MIN_SITE_PERCENT = 5,
	/* Fewer sampled writes than this leave the report too little to go on. */
	ENOUGH_WRITES = 16,
	LINES_PER_SITE = 3,
	TRACKED_THREADS = 4,
};

struct user {
	int32_t tid;
	uint32_t uses;
	uint32_t writes;
};

/* A line, or else the uses that one instruction makes of lines that are not hot themselves. */
struct spot {
	bool is_site;
	uint32_t uses;
	uint32_t writes;
	uint32_t moves;
	struct user users[TRACKED_THREADS];
	struct line_use next; /* what a pick would return */
	enum {
		NEXT_SPENT,
		NEXT_USED,
		NEXT_MOVED,
	} next_rank;
};

struct history {
	uint32_t nr_picks;
	uint32_t due_ms; /* after `start_ns` */
};

struct hot_lines {
	uint64_t line_mask;
	size_t nr_cpus;
	uint64_t start_ns;
	uint64_t now_ns;
	uint64_t window_start_ns;
	uint64_t nr_samples; /* in this window */
	VEC(struct spot) spots;
	struct hashmap index;	/* into `spots` */
	VEC(uint32_t) warm;	/* the spots with at least MIN_HOT_USES */
	struct hashmap history; /* packed `struct history`, under the same keys as `index` */
};

struct hot_lines *hot_lines__new(uint32_t line_size, uint32_t nr_cpus)
{
	struct hot_lines *hot = xcalloc(1, sizeof(*hot));
	hot->line_mask = ~((uint64_t)line_size - 1);
	hot->nr_cpus = nr_cpus;
	return hot;
}

void hot_lines__free(struct hot_lines *hot)
{
	if (!hot)
		return;
	vec__exit(&hot->spots);
	vec__exit(&hot->warm);
	hashmap__exit(&hot->index);
	hashmap__exit(&hot->history);
	free(hot);
}

void hot_lines__count_sample(struct hot_lines *hot, uint64_t time_ns)
{
	hot->start_ns = hot->start_ns ?: time_ns;
	hot->now_ns = MAX(hot->now_ns, time_ns);
	if (hot->now_ns - hot->window_start_ns > WINDOW_NS ||
	    hot->spots.len >= SPOTS_PER_CPU * hot->nr_cpus) {
		hot->window_start_ns = hot->now_ns;
		hot->nr_samples = hot->spots.len = hot->warm.len = 0;
		hashmap__exit(&hot->index);
	}
	hot->nr_samples++;
}

/* A line's offset is aligned, so an odd one cannot be mistaken for it. */
static struct memory_key key_of(const struct hot_lines *hot, const struct line_use *use,
				bool is_site)
{
	if (is_site)
		return (struct memory_key){ use->ip, (uint64_t)use->pid << 1 | 1 };
	return (struct memory_key){ use->key.backing, use->key.offset & hot->line_mask };
}

static void count_user(struct spot *spot, const struct line_use *use)
{
	for (struct user *user = spot->users; user < spot->users + TRACKED_THREADS; user++) {
		if (user->tid && user->tid != use->tid)
			continue;
		user->tid = use->tid;
		user->uses += use->charged;
		user->writes += use->writes;
		return;
	}
}

/* A site's line that was seen to move goes before its others, for one pick. */
static void offer_use(struct spot *spot, const struct line_use *use)
{
	if (use->moved || (use->charged && spot->next_rank != NEXT_MOVED)) {
		spot->next = *use;
		spot->next_rank = use->moved ? NEXT_MOVED : NEXT_USED;
	}
}

static const struct spot *count_use(struct hot_lines *hot, const struct line_use *use, bool is_site)
{
	struct memory_key key = key_of(hot, use, is_site);
	union hash_value *slot = hashmap__findnew(&hot->index, key.backing, key.offset);
	if (!slot->number) {
		vec__push(&hot->spots, (struct spot){ .is_site = is_site });
		slot->number = hot->spots.len;
	}
	struct spot *spot = &hot->spots.items[slot->number - 1];
	spot->uses += use->charged;
	spot->writes += use->writes;
	spot->moves += use->moved;
	count_user(spot, use);
	offer_use(spot, use);
	if (use->charged && spot->uses == MIN_HOT_USES)
		vec__push(&hot->warm, slot->number - 1);
	return spot;
}

static bool has_share(const struct hot_lines *hot, const struct spot *spot)
{
	uint64_t percent = spot->is_site ? MIN_SITE_PERCENT : MIN_LINE_PERCENT;
	return spot->uses >= (spot->is_site ? MIN_SITE_USES : MIN_HOT_USES) &&
	       spot->uses * UINT64_C(100) * hot->nr_cpus >= 2 * hot->nr_samples * percent;
}

bool hot_lines__add(struct hot_lines *hot, const struct line_use *use)
{
	if (!use->charged && !use->writes)
		return false;
	const struct spot *line = count_use(hot, use, false);
	bool turned_hot = use->charged && line->uses == MIN_HOT_USES;
	if (use->charged && !has_share(hot, line))
		count_use(hot, use, true);
	return turned_hot;
}

static bool is_explained(const struct spot *spot)
{
	const struct user *main_user = spot->users;
	for (const struct user *user = spot->users; user < spot->users + TRACKED_THREADS; user++)
		if (user->uses > main_user->uses)
			main_user = user;
	/* Where probes stay quiet, only watchpoints can tell a fight from turns. */
	return spot->writes - main_user->writes >= ENOUGH_WRITES && 4 * spot->moves >= spot->uses;
}

static struct history find_history(const struct hot_lines *hot, const struct spot *spot)
{
	struct memory_key key = key_of(hot, &spot->next, spot->is_site);
	const union hash_value *slot = hashmap__find(&hot->history, key.backing, key.offset);
	struct history history = { 0 };
	if (slot)
		memcpy(&history, slot, sizeof(history));
	return history;
}

static uint32_t elapsed_ms(const struct hot_lines *hot, uint64_t wait_ns)
{
	return (hot->now_ns + wait_ns - hot->start_ns) / NS_PER_MS;
}

static void postpone(struct hot_lines *hot, const struct spot *spot)
{
	struct history history = find_history(hot, spot);
	uint32_t picks_per_turn = spot->is_site ? LINES_PER_SITE : 1;
	uint32_t doublings = MIN(history.nr_picks / picks_per_turn, (uint32_t)MAX_DOUBLINGS);
	if (++history.nr_picks % picks_per_turn == 0)
		history.due_ms = elapsed_ms(hot, FIRST_WAIT_NS << doublings);

	if (hot->history.len >= HISTORY_PER_CPU * hot->nr_cpus)
		hashmap__exit(&hot->history);
	struct memory_key key = key_of(hot, &spot->next, spot->is_site);
	memcpy(hashmap__findnew(&hot->history, key.backing, key.offset), &history, sizeof(history));
}

bool hot_lines__pick_unexplained(struct hot_lines *hot, struct line_use *use)
{
	struct spot *best = NULL;
	double best_score = 0;
	vec__for_each(position, &hot->warm) {
		struct spot *spot = &hot->spots.items[*position];
		if (spot->next_rank == NEXT_SPENT || !has_share(hot, spot) || is_explained(spot))
			continue;
		struct history history = find_history(hot, spot);
		double score =
			(spot->uses + MOVED_PRIORITY * spot->moves) / (1.0 + history.nr_picks);
		if (history.due_ms <= elapsed_ms(hot, 0) && score > best_score) {
			best = spot;
			best_score = score;
		}
	}
	if (!best)
		return false;
	postpone(hot, best);
	*use = best->next;
	best->next_rank = NEXT_SPENT;
	return true;
}
