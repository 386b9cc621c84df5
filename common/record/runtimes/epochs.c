#include "common/record/runtimes/epochs.h"

#include "common/base/compiler.h"

/* Counts from the latest. NULL past the oldest. */
static struct epoch *by_age(struct epochs *epochs, size_t age)
{
	if (age >= MIN(epochs->nr_noted, EPOCHS_KEPT))
		return NULL;
	return &epochs->ring[(epochs->nr_noted - 1 - age) % EPOCHS_KEPT];
}

static struct epoch *by_number(struct epochs *epochs, uint64_t number)
{
	struct epoch *epoch = by_age(epochs, 0);
	for (size_t age = 1; epoch && epoch->number != number; age++)
		epoch = by_age(epochs, age);
	return epoch;
}

static void widen(struct epoch *epoch, const struct epoch *other)
{
	epoch->first_ns = MIN(epoch->first_ns, other->first_ns);
	epoch->last_ns = MAX(epoch->last_ns, other->last_ns);
}

void epochs__note(struct epochs *epochs, struct epoch seen, bool may_wait)
{
	if (may_wait ? pthread_mutex_lock(&epochs->lock) : pthread_mutex_trylock(&epochs->lock))
		return;
	struct epoch *known = by_number(epochs, seen.number);
	if (known)
		widen(known, &seen);
	else
		epochs->ring[epochs->nr_noted++ % EPOCHS_KEPT] = seen;
	pthread_mutex_unlock(&epochs->lock);
}

void epochs__complete(struct epochs *epochs, struct epoch *epoch)
{
	pthread_mutex_lock(&epochs->lock);
	const struct epoch *known = by_number(epochs, epoch->number);
	if (known)
		widen(epoch, known);
	pthread_mutex_unlock(&epochs->lock);
}

bool epochs__find(struct epochs *epochs, uint64_t time_ns, struct epoch *found)
{
	pthread_mutex_lock(&epochs->lock);
	const struct epoch *epoch = by_age(epochs, 0);
	for (size_t age = 1; epoch && !epoch__covers(epoch, time_ns); age++)
		epoch = by_age(epochs, age);
	if (epoch)
		*found = *epoch;
	pthread_mutex_unlock(&epochs->lock);
	return epoch;
}

struct epoch epochs__latest(struct epochs *epochs)
{
	pthread_mutex_lock(&epochs->lock);
	const struct epoch *epoch = by_age(epochs, 0);
	struct epoch latest = epoch ? *epoch : (struct epoch){ 0 };
	pthread_mutex_unlock(&epochs->lock);
	return latest;
}
