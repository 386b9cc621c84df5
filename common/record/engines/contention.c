#include "common/record/engines/contention.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

#include "common/record/kernel/own_cpus.h"

enum {
	MAX_RIVALS = 2,
	/* No CPU has longer lines, or fetches a longer pair of them. */
	LINE_SPACING = 256,
	NR_CONTENDED_LINES = 64,
	NR_COLD_LINES = 32768,
};

/* Knuth's linear congruential generator. */
#define RANDOM_MULTIPLIER UINT64_C(6364136223846793005)
#define RANDOM_INCREMENT UINT64_C(1442695040888963407)

struct line {
	_Atomic uint64_t word;
	char padding[LINE_SPACING - sizeof(uint64_t)];
};

struct contention {
	struct line *lines;
	size_t nr_lines; /* a power of two */
	uint64_t random;
	pthread_t rivals[MAX_RIVALS];
	size_t nr_rivals;
	_Atomic bool is_over;
};

/* Hardware threads of one core share its caches, and so never fight over a line. */
static bool share_a_core(const struct env *env, int32_t a, int32_t b)
{
	if (a == b || (size_t)MAX(a, b) >= env->cpu_places.len)
		return a == b;
	const struct cpu_place *first = &env->cpu_places.items[a];
	const struct cpu_place *second = &env->cpu_places.items[b];
	return first->core >= 0 && first->core == second->core && first->package == second->package;
}

/* Neighbouring cores may share their L2, as Intel's E-cores do, and then report no transfer. */
struct idset contention__choose_rivals(const struct env *env, const struct idset *allowed,
				       int32_t cpu)
{
	AUTO_IDSET others = { 0 };
	vec__for_each(other, allowed)
		if (!share_a_core(env, cpu, *other))
			idset__add(&others, *other);
	struct idset rivals = { 0 };
	if (others.len) {
		idset__add(&rivals, others.items[0]);
		idset__add(&rivals, *vec__last(&others));
	}
	return rivals;
}

static void write_lines(struct line *lines, size_t nr_lines, uint64_t value)
{
	for (size_t i = 0; i < nr_lines; i++)
		atomic_store_explicit(&lines[i].word, value, memory_order_relaxed);
}

static void *run_rival(void *argument)
{
	struct contention *contention = argument;
	for (uint64_t lap = 1; !contention->is_over; lap++)
		write_lines(contention->lines, contention->nr_lines, lap);
	return NULL;
}

/* The thread inherits its CPU, and so never has to wait for this one. */
static void start_rival(struct contention *contention, int32_t cpu)
{
	if (contention->nr_rivals == MAX_RIVALS || !own_cpus__pin(cpu))
		return;
	pthread_t *thread = &contention->rivals[contention->nr_rivals];
	if (pthread_create(thread, NULL, run_rival, contention) == 0)
		contention->nr_rivals++;
}

struct contention *contention__new(int32_t cpu, const struct idset *rival_cpus)
{
	struct contention *contention = xcalloc(1, sizeof(*contention));
	contention->nr_lines = rival_cpus->len ? NR_CONTENDED_LINES : NR_COLD_LINES;
	contention->lines = xmalloc(contention->nr_lines * sizeof(struct line));
	write_lines(contention->lines, contention->nr_lines, 0);
	vec__for_each(rival_cpu, rival_cpus)
		start_rival(contention, *rival_cpu);
	own_cpus__pin(cpu);
	return contention;
}

void contention__free(struct contention *contention)
{
	if (!contention)
		return;
	contention->is_over = true;
	for (size_t i = 0; i < contention->nr_rivals; i++)
		pthread_join(contention->rivals[i], NULL);
	free(contention->lines);
	free(contention);
}

bool contention__has_rivals(const struct contention *contention)
{
	return contention->nr_rivals;
}

void contention__await_rival(const struct contention *contention)
{
	uint64_t lap = contention->lines->word;
	while (contention->nr_rivals && contention->lines->word == lap)
		sched_yield();
}

/* Each address depends on the load before, so that none can be prefetched. */
void contention__load(struct contention *contention, size_t nr_loads)
{
	const struct line *lines = contention->lines;
	size_t mask = contention->nr_lines - 1;
	uint64_t random = contention->random;
	for (size_t i = 0; i < nr_loads; i++) {
		const struct line *line = &lines[random >> 32 & mask];
		random += atomic_load_explicit(&line->word, memory_order_relaxed);
		random = random * RANDOM_MULTIPLIER + RANDOM_INCREMENT;
	}
	contention->random = random;
}
