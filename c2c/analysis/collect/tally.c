#include "c2c/analysis/collect/tally.h"

/* The second word of a key in `kinds`. */
struct sample_kind {
	int16_t cpu_node;
	int16_t memory_node;
	bool has_address;
	bool mapped;
	bool has_source;
};

static uint64_t sample_kind__pack(struct sample_kind where)
{
	return (uint16_t)where.cpu_node | (uint64_t)(uint16_t)where.memory_node << 16 |
	       (uint64_t)where.has_address << 32 | (uint64_t)where.mapped << 33 |
	       (uint64_t)where.has_source << 34;
}

static struct sample_kind sample_kind__unpack(uint64_t word)
{
	return (struct sample_kind){
		.cpu_node = (int16_t)word,
		.memory_node = (int16_t)(word >> 16),
		.has_address = word >> 32 & 1,
		.mapped = word >> 33 & 1,
		.has_source = word >> 34 & 1,
	};
}

void tally__exit(struct tally *tally)
{
	vec__exit(&tally->threads);
	vec__exit(&tally->cpus);
	hashmap__exit(&tally->kinds);
}

void tally__add_time(struct tally *tally, uint64_t time_ns)
{
	if (!time_ns)
		return;
	if (!tally->first_ns || time_ns < tally->first_ns)
		tally->first_ns = time_ns;
	tally->last_ns = MAX(tally->last_ns, time_ns);
}

static inline struct thread_tally *add_thread(struct tally *tally, const struct thread *thread)
{
	while (tally->threads.len <= thread->id)
		vec__append(&tally->threads);
	struct thread_tally *counted = &tally->threads.items[thread->id];
	counted->thread = thread;
	return counted;
}

static inline void add_cpu(struct tally *tally, size_t cpu)
{
	while (tally->cpus.len <= cpu)
		vec__append(&tally->cpus);
	tally->cpus.items[cpu] = true;
}

void tally__add_sample(struct tally *tally, const struct sample *sample,
		       const struct thread *thread)
{
	tally->totals.samples++;
	add_thread(tally, thread)->samples++;
	if (sample__has(sample, SAMPLE_TIME))
		tally__add_time(tally, sample->time_ns);
	if (sample__has(sample, SAMPLE_CPU) && (uint32_t)sample->cpu < ENV_MAX_CPUS)
		add_cpu(tally, sample->cpu);
}

static inline void add_kind(struct tally *tally, uint64_t data_src, struct sample_kind where)
{
	if (!hashmap__findnew(&tally->kinds, data_src, sample_kind__pack(where))->number++)
		hashmap__keep_sparse(&tally->kinds);
}

void tally__add_hardware_sample(struct tally *tally, const struct sample *sample,
				const struct location *loc, struct node_pair nodes)
{
	tally__add_sample(tally, sample, loc->thread);
	add_kind(tally, sample->data_src,
		 (struct sample_kind){ .cpu_node = nodes.cpu,
				       .memory_node = nodes.memory,
				       .has_address = sample->vaddr,
				       .mapped = loc->code.map && loc->data.map,
				       .has_source = true });
}

void tally__add_tick_access(struct tally *tally, bool writes, struct node_pair nodes)
{
	++*(writes ? &tally->totals.stores : &tally->totals.loads);
	add_kind(tally, 0,
		 (struct sample_kind){ .cpu_node = nodes.cpu, .memory_node = nodes.memory });
}

void tally__widen(struct tally *tally, const struct tally *other)
{
	tally__add_time(tally, other->first_ns);
	tally__add_time(tally, other->last_ns);
	vec__for_each(counted, &other->threads)
		if (counted->thread)
			add_thread(tally, counted->thread);
	for (size_t cpu = 0; cpu < other->cpus.len; cpu++)
		if (other->cpus.items[cpu])
			add_cpu(tally, cpu);
}

void tally__merge(struct tally *tally, const struct tally *other)
{
	tally__widen(tally, other);
	tally->totals.samples += other->totals.samples;
	for (size_t id = 0; id < other->threads.len; id++)
		tally->threads.items[id].samples += other->threads.items[id].samples;
	hashmap__for_each(kind, &other->kinds)
		hashmap__findnew(&tally->kinds, kind->key[0], kind->key[1])->number +=
			kind->value.number;
	hashmap__keep_sparse(&tally->kinds);
}

static void add_source_to_totals(const struct source_count *source, struct totals *totals)
{
	struct data_class class = data_src__classify(source->data_src);
	bool moved = class.transfer != TRANSFER_NONE && source->has_address;
	if (class.op == MEMORY_OP_LOAD) {
		totals->loads += source->samples;
		totals->transfers[class.transfer] += moved ? source->samples : 0;
	} else if (class.op == MEMORY_OP_STORE) {
		totals->stores += source->samples;
		totals->store_transfers += moved ? source->samples : 0;
	}
}

static void summarise_sources(const struct tally *tally, struct arena *arena, struct report *report)
{
	AUTO_VEC(struct source_count) sources = { 0 };
	hashmap__for_each(entry, &tally->kinds) {
		struct sample_kind where = sample_kind__unpack(entry->key[1]);
		if (!where.has_source)
			continue;
		struct source_count source = {
			.data_src = entry->key[0],
			.has_address = where.has_address,
			.mapped = where.mapped,
			.samples = entry->value.number,
		};
		add_source_to_totals(&source, &report->totals);
		vec__push(&sources, source);
	}
	arena__keep(arena, &report->sources, &sources);
}

static int compare_threads(const void *a, const void *b)
{
	const struct thread_summary *x = a;
	const struct thread_summary *y = b;
	return x->tid != y->tid ? COMPARE(x->tid, y->tid) : COMPARE(y->samples, x->samples);
}

/* A thread goes by its own name where the program gave it one, and otherwise by its number. */
static void label_threads(struct arena *arena, struct report *report)
{
	struct hashmap namesakes = { 0 };
	vec__for_each(thread, &report->threads)
		hashmap__findnew(&namesakes, hash__bytes(thread->name, strlen(thread->name)), 0)
			->number++;
	vec__for_each(thread, &report->threads) {
		uint64_t name_hash = hash__bytes(thread->name, strlen(thread->name));
		bool unique = hashmap__findnew(&namesakes, name_hash, 0)->number == 1;
		thread->label = unique ? thread->name : arena__printf(arena, "%d", thread->tid);
	}
	hashmap__exit(&namesakes);
}

static void summarise_threads(const struct tally *tally, struct arena *arena, struct report *report)
{
	AUTO_VEC(struct thread_summary) all = { 0 };
	vec__for_each(counted, &tally->threads) {
		if (!counted->thread)
			continue;
		*vec__append(&all) = (struct thread_summary){
			.pid = counted->thread->process->pid,
			.tid = counted->thread->tid,
			.name = arena__strdup(arena, counted->thread->name),
			.samples = counted->samples,
		};
	}
	vec__sort(&all, compare_threads);

	/* One number stands for several threads after an exec, or when it was used again. */
	AUTO_VEC(struct thread_summary) merged = { 0 };
	vec__for_each(thread, &all) {
		if (merged.len && vec__last(&merged)->tid == thread->tid)
			vec__last(&merged)->samples += thread->samples;
		else
			vec__push(&merged, *thread);
	}
	arena__keep(arena, &report->threads, &merged);
	label_threads(arena, report);
}

static int compare_traffic(const void *a, const void *b)
{
	const struct node_traffic *x = a;
	const struct node_traffic *y = b;
	if (x->cpu_node != y->cpu_node)
		return COMPARE(x->cpu_node, y->cpu_node);
	return COMPARE(x->memory_node, y->memory_node);
}

static void summarise_traffic(const struct tally *tally, struct arena *arena, struct report *report)
{
	struct hashmap sums = { 0 };
	hashmap__for_each(entry, &tally->kinds) {
		struct sample_kind where = sample_kind__unpack(entry->key[1]);
		if (where.cpu_node != NODE_UNKNOWN && where.memory_node != NODE_UNKNOWN)
			hashmap__findnew(&sums, where.cpu_node, where.memory_node)->number +=
				entry->value.number;
	}

	AUTO_VEC(struct node_traffic) cells = { 0 };
	hashmap__for_each(entry, &sums)
		*vec__append(&cells) = (struct node_traffic){
			.cpu_node = entry->key[0],
			.memory_node = entry->key[1],
			.samples = entry->value.number,
		};
	hashmap__exit(&sums);
	vec__sort(&cells, compare_traffic);
	arena__keep(arena, &report->node_traffic, &cells);
}

void tally__summarise(const struct tally *tally, struct arena *arena, struct report *report)
{
	report->totals = tally->totals;
	report->start_ns = tally->first_ns;
	report->duration_ns = tally->last_ns - tally->first_ns;
	vec__for_each(seen, &tally->cpus)
		report->nr_cpus += *seen;
	summarise_sources(tally, arena, report);
	summarise_threads(tally, arena, report);
	summarise_traffic(tally, arena, report);
}
