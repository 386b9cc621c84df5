#include "c2c/analysis/findings/conflicts.h"

enum {
	MAX_CONFLICTS = 16,
	MAX_TRAFFIC_THREADS = 64,
};

/* The uses of one line that differ only in their thread. */
struct role {
	const struct use *example;
	struct idset threads;
	struct idset goroutines;
	double share;
	double weight;
	bool writes;
};

struct roles {
	struct role *items;
	size_t len;
	size_t capacity;
};

struct pairing {
	struct conflict conflict;
	struct idset writers;
	struct idset victims;
	struct idset writing_goroutines;
	struct idset slowed_goroutines;
	size_t rank; /* in the order found, which breaks ties */
};

struct pairings {
	struct pairing *items;
	size_t len;
	size_t capacity;
	struct hashmap index;
};

/* A writer that only a watchpoint saw has no samples, and still is the cause. */
static double weight_of(const struct use *use)
{
	return use->samples + 1;
}

/* Equal for the uses of one field from one source line. */
static uint64_t story_of(const struct use *use)
{
	const struct source_frame *own = use->code->own;
	uint64_t code = hash__pair(hash__bytes(own->function, strlen(own->function)), own->line);
	return hash__pair(code, use->field ? (uintptr_t)use->field : use->offset);
}

static void gather_roles(const struct contended_line *line, struct roles *roles)
{
	struct hashmap index = { 0 };
	vec__for_each(use, &line->uses) {
		union hash_value *number = hashmap__findnew(&index, story_of(use), use->offset);
		if (!number->number) {
			vec__append(roles)->example = use;
			number->number = roles->len;
		}
		struct role *role = vec__at(roles, number->number - 1);
		/* A load and the store after it are one update, best shown as the write. */
		if ((use->flags & ACCESS_WRITE) && !role->writes) {
			role->writes = true;
			role->example = use;
		}
		idset__add(&role->threads, use->thread->tid);
		vec__for_each(id, &use->goroutines)
			idset__add(&role->goroutines, *id);
		role->share += use->share;
		role->weight += use->flags & ACCESS_WRITE ? weight_of(use) : 0;
	}
	hashmap__exit(&index);
}

static bool overlap(const struct use *a, const struct use *b)
{
	return a->offset < b->offset + b->size && b->offset < a->offset + a->size;
}

static bool can_slow(const struct role *writer, const struct role *victim)
{
	bool one_thread = writer->threads.len == 1 && victim->threads.len == 1 &&
			  writer->threads.items[0] == victim->threads.items[0];
	/*
	 * Bytes that tasks own in turn are written by many threads, but never against each other.
	 */
	bool in_turn = overlap(writer->example, victim->example) && !victim->example->same_bytes;
	return writer->writes && !one_thread && !in_turn;
}

static void add_all(struct idset *to, const struct idset *from)
{
	vec__for_each(id, from)
		idset__add(to, *id);
}

static void add_pairing(struct pairings *pairings, const struct role *writer,
			const struct role *victim, double share)
{
	union hash_value *number = hashmap__findnew(&pairings->index, story_of(writer->example),
						    story_of(victim->example));
	if (!number->number) {
		struct pairing *added = vec__append(pairings);
		added->rank = number->number = pairings->len;
		added->conflict = (struct conflict){
			.writer = writer->example,
			.victim = victim->example,
			.same_bytes = overlap(writer->example, victim->example),
		};
	}
	struct pairing *pairing = &pairings->items[number->number - 1];
	pairing->conflict.share += share;
	add_all(&pairing->writers, &writer->threads);
	add_all(&pairing->victims, &victim->threads);
	add_all(&pairing->writing_goroutines, &writer->goroutines);
	add_all(&pairing->slowed_goroutines, &victim->goroutines);
}

static int compare_weights(const void *a, const void *b)
{
	const struct role *x = a;
	const struct role *y = b;
	if (x->weight != y->weight)
		return COMPARE(y->weight, x->weight);
	return x->share != y->share ? COMPARE(y->share, x->share) : COMPARE(x->example, y->example);
}

static void pair_line(const struct contended_line *line, struct pairings *pairings)
{
	struct roles roles = { 0 };
	gather_roles(line, &roles);
	vec__sort(&roles, compare_weights);
	SPAN(struct role) writers = { roles.items, MIN(roles.len, MAX_CONFLICTS / 2) };

	vec__for_each(victim, &roles) {
		double weight = 0;
		vec__for_each(writer, &writers)
			weight += can_slow(writer, victim) ? writer->weight : 0;
		vec__for_each(writer, &writers)
			if (victim->share > 0 && can_slow(writer, victim))
				add_pairing(pairings, writer, victim,
					    victim->share * writer->weight / weight);
	}
	vec__for_each(role, &roles) {
		idset__exit(&role->threads);
		idset__exit(&role->goroutines);
	}
	vec__exit(&roles);
}

static int compare_pairings(const void *a, const void *b)
{
	const struct pairing *x = a;
	const struct pairing *y = b;
	if (x->conflict.share != y->conflict.share)
		return COMPARE(y->conflict.share, x->conflict.share);
	return COMPARE(x->rank, y->rank);
}

static struct conflict keep_conflict(const struct builder *builder, const struct pairing *pairing)
{
	struct conflict conflict = pairing->conflict;
	conflict.writer_threads = ids__keep(builder->arena, &pairing->writers);
	conflict.victim_threads = ids__keep(builder->arena, &pairing->victims);
	conflict.writer_goroutines = ids__keep(builder->arena, &pairing->writing_goroutines);
	conflict.victim_goroutines = ids__keep(builder->arena, &pairing->slowed_goroutines);
	return conflict;
}

static void pairing__exit(struct pairing *pairing)
{
	idset__exit(&pairing->writers);
	idset__exit(&pairing->victims);
	idset__exit(&pairing->writing_goroutines);
	idset__exit(&pairing->slowed_goroutines);
}

void conflicts__pair(const struct builder *builder, struct finding *finding)
{
	struct pairings pairings = { 0 };
	vec__for_each(line, &finding->lines)
		if (line->uses.len)
			pair_line(line, &pairings);
	vec__sort(&pairings, compare_pairings);

	finding->conflicts.len = MIN(pairings.len, MAX_CONFLICTS);
	finding->conflicts.items =
		arena__new(builder->arena, struct conflict, finding->conflicts.len);
	for (size_t i = 0; i < pairings.len; i++) {
		if (i < finding->conflicts.len)
			finding->conflicts.items[i] = keep_conflict(builder, &pairings.items[i]);
		pairing__exit(&pairings.items[i]);
	}
	hashmap__exit(&pairings.index);
	vec__exit(&pairings);
}

struct traffic {
	int32_t tids[MAX_TRAFFIC_THREADS];
	size_t nr_threads;
	struct hashmap numbers;
	double shares[MAX_TRAFFIC_THREADS][MAX_TRAFFIC_THREADS]; /* by victim, then writer */
};

/* Threads are admitted in the order of the findings, so the costliest get the places. */
static int thread_number(struct traffic *traffic, int32_t tid)
{
	const union hash_value *known = hashmap__find(&traffic->numbers, tid, 0);
	if (known)
		return known->number;
	if (traffic->nr_threads == MAX_TRAFFIC_THREADS)
		return -1;
	traffic->tids[traffic->nr_threads] = tid;
	return hashmap__findnew(&traffic->numbers, tid, 0)->number = traffic->nr_threads++;
}

static void add_line_traffic(struct traffic *traffic, const struct contended_line *line)
{
	double shares[MAX_TRAFFIC_THREADS] = { 0 };
	double weights[MAX_TRAFFIC_THREADS] = { 0 };
	double total_weight = 0;
	vec__for_each(use, &line->uses) {
		double weight = use->flags & ACCESS_WRITE ? weight_of(use) : 0;
		total_weight += weight;
		int number = thread_number(traffic, use->thread->tid);
		if (number >= 0) {
			shares[number] += use->share;
			weights[number] += weight;
		}
	}
	for (size_t victim = 0; victim < traffic->nr_threads; victim++) {
		if (shares[victim] == 0 || total_weight == weights[victim])
			continue;
		double per_weight = shares[victim] / (total_weight - weights[victim]);
		for (size_t writer = 0; writer < traffic->nr_threads; writer++)
			traffic->shares[victim][writer] += per_weight * weights[writer];
	}
}

void conflicts__sum_by_thread(const struct builder *builder)
{
	AUTO_FREE struct traffic *traffic = xcalloc(1, sizeof(*traffic));
	vec__for_each(finding, &builder->report->findings)
		vec__for_each(line, &finding->lines)
			if (line->uses.len && finding->metric == builder->report->metric)
				add_line_traffic(traffic, line);
	hashmap__exit(&traffic->numbers);

	AUTO_VEC(struct thread_traffic) cells = { 0 };
	for (size_t writer = 0; writer < traffic->nr_threads; writer++)
		for (size_t victim = 0; victim < traffic->nr_threads; victim++)
			if (writer != victim && traffic->shares[victim][writer] > 0)
				*vec__append(&cells) = (struct thread_traffic){
					.writer_tid = traffic->tids[writer],
					.victim_tid = traffic->tids[victim],
					.share = traffic->shares[victim][writer],
				};
	arena__keep(builder->arena, &builder->report->thread_traffic, &cells);
}
