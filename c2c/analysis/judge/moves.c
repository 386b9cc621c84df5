/*
 * One change is not a cost. A line that moves r times a second can take from a thread no more than
 * r transfers a second, however long that thread spends reading it. So a probed tick counts in the
 * proportion of that bound to the time that the thread spends on the line.
 *
 * Take a thread that does nothing but read a line which is written every 40 us. One probe in six
 * sees one change in its 6 us, and that tick counts for 150 ns / 6 us. The line gets 0.4%.
 */
#include "c2c/analysis/judge/moves.h"

#include "c2c/analysis/judge/model.h"

enum {
	COUNT_BITS = 21,
};

struct site_count {
	uint64_t probes : COUNT_BITS;
	uint64_t changed : COUNT_BITS;
	uint64_t only_slow : COUNT_BITS;
};

static struct site_count count_of(const struct site_probes *sites, const struct access *access)
{
	struct site_count count = { 0 };
	const union hash_value *slot = hashmap__find(&sites->by_ip, access->site->ip, 0);
	if (slot)
		memcpy(&count, slot, sizeof(count));
	return count;
}

struct site_probes site_probes__count(const struct line_set *set,
				      const struct recording_facts *facts)
{
	struct site_probes sites = { 0 };
	if (!facts->probes->len)
		return sites;
	vec__for_each(line, &set->lines) {
		vec__for_each(access, &line->accesses) {
			const struct probe_payload *probe = access__probe(access, facts);
			if (!probe)
				continue;
			struct site_count count = count_of(&sites, access);
			if (count.probes == (1 << COUNT_BITS) - 1)
				continue;
			count.probes++;
			count.changed += probe->nr_changes != 0;
			count.only_slow += probe->nr_slow && !probe->nr_changes;
			memcpy(hashmap__findnew(&sites.by_ip, access->site->ip, 0), &count,
			       sizeof(count));
		}
	}
	return sites;
}

void site_probes__exit(struct site_probes *sites)
{
	hashmap__exit(&sites->by_ip);
}

/* A slow read can be noise, so it counts only at an instruction that has far too many for that. */
static bool trusts_timing(struct site_count count)
{
	double stray = STRAY_RATE * count.probes;
	double slow = count.only_slow + count.changed;
	return slow > stray && log_odds_of_excess(slow, stray) >= DECISIVE;
}

unsigned int moves__count(const struct access *access, const struct site_probes *sites,
			  const struct recording_facts *facts)
{
	const struct probe_payload *probe = access__probe(access, facts);
	if (!probe)
		return 0;
	bool timed = probe->nr_slow > probe->nr_changes && trusts_timing(count_of(sites, access));
	return MIN(timed ? probe->nr_slow : probe->nr_changes, probe->nr_reads);
}

/* The bound over the time on the line. Above 1, the line moves more often than it is used. */
static double waiting_ratio(const struct probe_payload *probe, double moves, double time_share)
{
	/* Several moves between two reads look like one, as in a Geiger counter. */
	double true_moves = -log1p(-moves / probe->nr_reads) * probe->nr_reads;
	return true_moves * TRANSFER_NS / probe->window_ns / time_share;
}

static bool is_too_fast_to_count(const struct probe_payload *probe, unsigned int moves)
{
	return 2 * moves >= probe->nr_reads;
}

static double waiting_share(const struct probe_payload *probe, unsigned int moves,
			    double time_share)
{
	return is_too_fast_to_count(probe, moves)
		       ? 1
		       : fmin(waiting_ratio(probe, moves, time_share), 1);
}

/*
 * A large array's lines each move seldom, so a probe catches few of the ticks that waited for one.
 * No more can have been missed than the instruction has quiet probes.
 */
static double ticks_unseen(const struct access *access, double time_share,
			   const struct site_probes *sites, const struct recording_facts *facts)
{
	const struct probe_payload *probe = access__probe(access, facts);
	if (!probe->nr_changes || probe->nr_reads == 1)
		return 0;
	struct site_count count = count_of(sites, access);
	double most = fmin((double)count.probes / MAX(count.changed, 1), MAX_EXTRAPOLATION);
	return fmax(fmin(waiting_ratio(probe, 1, time_share), most) - 1, 0);
}

/* Returns whether the line was caught just once, and so may stand for others. */
static bool weigh_line(const struct line *line, const struct site_probes *sites,
		       const struct recording_facts *facts, struct measured_cost *costs)
{
	double time_share = 0;
	double probed_ns = 0;
	double waiting_ns = 0;
	size_t nr_moved = 0;
	size_t moved_at = 0;
	for (size_t i = 0; i < line->accesses.len; i++) {
		const struct access *access = &line->accesses.items[i];
		unsigned int moves = moves__count(access, sites, facts);
		probed_ns += access->probe ? access->period_ns : 0;
		if (!moves)
			continue;
		time_share = nr_moved++ ? time_share : line__time_share(line, facts);
		moved_at = i;
		costs[i].cost = access->period_ns *
				waiting_share(access__probe(access, facts), moves, time_share);
		waiting_ns += costs[i].cost;
	}
	for (size_t i = 0; nr_moved && i < line->accesses.len; i++)
		if (!line->accesses.items[i].probe)
			costs[i].cost = access__parallel_ns(&line->accesses.items[i], facts) *
					waiting_ns / probed_ns;
	if (nr_moved != 1)
		return false;
	const struct access *moved = &line->accesses.items[moved_at];
	costs[moved_at].unseen_cost =
		moved->period_ns * ticks_unseen(moved, time_share, sites, facts);
	return costs[moved_at].unseen_cost > 0;
}

struct measured_cost *moves__weigh(const struct pool *pool, const struct site_probes *sites,
				   const struct recording_facts *facts)
{
	struct measured_cost *costs = xcalloc(pool->nr_accesses, sizeof(*costs));
	size_t nr_singletons = 0;
	vec__for_each(pooled, &pool->lines)
		nr_singletons += weigh_line(pooled->line, sites, facts, costs + pooled->first);
	for (size_t i = 0; nr_singletons < FEWEST_PROBES && i < pool->nr_accesses; i++)
		costs[i].unseen_cost = 0;
	return costs;
}

double moves__burst_share(const struct line *line, const struct site_probes *sites,
			  const struct recording_facts *facts)
{
	double share = 0;
	size_t nr_changed = 0;
	size_t nr_bursts = 0;
	vec__for_each(access, &line->accesses) {
		const struct probe_payload *probe = access__probe(access, facts);
		if (!probe || !probe->nr_changes)
			continue;
		struct site_count count = count_of(sites, access);
		/* A rival that writes and then waits for the paused thread shows only as a slow
		 * read. */
		double moved = count.changed + (trusts_timing(count) ? count.only_slow : 0);
		share = fmax(share, moved / count.probes);
		nr_changed++;
		nr_bursts += is_too_fast_to_count(probe, probe->nr_changes);
	}
	return nr_bursts >= FEWEST_PROBES && 2 * nr_bursts > nr_changed ? share : 1;
}
