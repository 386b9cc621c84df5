/*
 * An epoch is the time between two collections, during which the program sees one object at most at
 * each address. Probers and the writer note which one they find. A sample belongs to an epoch only
 * if that was found both before and after it.
 */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
	/* The writer lags by a round, which holds far fewer collections. */
	EPOCHS_KEPT = 128,
};

struct epoch {
	uint64_t number;
	uint64_t first_ns; /* it had begun by then */
	uint64_t last_ns;  /* it had not ended before then */
};

/* Any thread may use it. All zeroes is none. */
struct epochs {
	pthread_mutex_t lock;
	size_t nr_noted;
	struct epoch ring[EPOCHS_KEPT];
};

/*
 * Widens what is known of an epoch. Without `may_wait`, it does nothing while another thread does.
 */
void epochs__note(struct epochs *epochs, struct epoch seen, bool may_wait);

/* Widens `epoch` to all that is known of the one with its number. */
void epochs__complete(struct epochs *epochs, struct epoch *epoch);

bool epochs__find(struct epochs *epochs, uint64_t time_ns, struct epoch *found);

/* The one that was noted first most recently. All zeroes if there is none. */
struct epoch epochs__latest(struct epochs *epochs);

static inline bool epoch__covers(const struct epoch *epoch, uint64_t time_ns)
{
	return epoch->first_ns <= time_ns && time_ns <= epoch->last_ns;
}
