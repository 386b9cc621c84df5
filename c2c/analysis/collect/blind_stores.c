#include "c2c/analysis/collect/blind_stores.h"

enum {
	/* A line that is handed from one thread to the next has a few by chance. */
	FEWEST_CONTESTED = 8
};

static bool follows_rival(const struct access *store, const struct access *earlier)
{
	return earlier && earlier->time_ns && access__rivals(store, earlier) &&
	       store->time_ns - earlier->time_ns <= HARDWARE_PERIOD_NS;
}

void blind_stores__keep_contested(struct line *line)
{
	const struct access *latest = NULL;
	const struct access *latest_of_other = NULL; /* thread than `latest` has */
	size_t nr_contested = 0;
	size_t nr_transfers = 0;
	vec__for_each(access, &line->accesses) {
		nr_transfers += access->transfer != TRANSFER_NONE;
		if (!(access->flags & ACCESS_WRITE))
			continue;
		if (latest && latest->thread != access->thread)
			latest_of_other = latest;
		latest = access;
		if (!follows_rival(access, latest_of_other))
			access->blind_store = BLIND_STORE_NONE;
		nr_contested += access->blind_store != BLIND_STORE_NONE;
	}
	/* Where loads show as much, what was measured needs no inference beside it. */
	if (nr_contested && (nr_contested < FEWEST_CONTESTED || nr_contested <= nr_transfers))
		vec__for_each(access, &line->accesses)
			access->blind_store = BLIND_STORE_NONE;
}
