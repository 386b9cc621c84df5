#include "common/record/engines/trial.h"

#include <errno.h>
#include <sched.h>
#include <sys/ioctl.h>

#include "common/data/spe/source.h"
#include "common/event/data_src.h"
#include "common/record/engines/contention.h"
#include "common/record/kernel/aux.h"
#include "common/record/kernel/own_cpus.h"
#include "common/record/kernel/ring.h"

enum {
	BUFFER_PAGES = 4,
	/*
	 * Working hardware answers in the first few rounds, of about a millisecond each. All of
	 * them give SPE, the sparsest engine, some 30 samples of loads.
	 */
	LOADS_PER_ROUND = 16384,
	MAX_ROUNDS = 64,
};

/* One opened event, and what its samples have shown. */
struct trial {
	int32_t cpu;
	int leader_fd;
	int fd;
	struct ring ring;
	struct aux *aux; /* in place of the ring, or NULL */
	const struct source_table *sources;
	enum evidence best;
};

static void trial__exit(struct trial *trial)
{
	aux__free(trial->aux);
	ring__unmap(&trial->ring);
	cleanup__close(&trial->fd);
	cleanup__close(&trial->leader_fd);
}

static struct error *open_trial(const struct planner *planner, const struct planned_event *event,
				struct trial *trial)
{
	/* A leader comes just before its only member. */
	if (event->joins_group) {
		trial->leader_fd = planner__open(planner, &event[-1].attr, trial->cpu, -1);
		if (trial->leader_fd < 0)
			return planner__refusal(planner, -trial->leader_fd, &event[-1].attr);
	}
	struct perf_event_attr attr = event->attr;
	attr.sample_type = PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_SRC;
	trial->fd = planner__open(planner, &attr, trial->cpu, trial->leader_fd);
	if (trial->fd < 0)
		return planner__refusal(planner, -trial->fd, &attr);

	size_t page_size = env__page_size(planner->env);
	if (event->uses_aux) {
		trial->sources = source_table__of_env(planner->env);
		trial->aux = aux__new(planner->env);
		return aux__attach(trial->aux, trial->fd, trial->cpu, BUFFER_PAGES * page_size);
	}
	if (!ring__map(&trial->ring, trial->fd, BUFFER_PAGES))
		return refusal__of_mmap(errno, (1 + BUFFER_PAGES) * page_size);
	return NULL;
}

static enum evidence evidence_of(uint64_t vaddr, uint64_t data_src)
{
	if (!vaddr)
		return EVIDENCE_NONE;
	if (data_src__classify(data_src).transfer != TRANSFER_NONE)
		return EVIDENCE_TRANSFER;
	return data_src__level(data_src).level == LEVEL_UNKNOWN ? EVIDENCE_ADDRESS : EVIDENCE_LEVEL;
}

static void note_sample(struct trial *trial, uint64_t vaddr, uint64_t data_src)
{
	enum evidence evidence = evidence_of(vaddr, data_src);
	trial->best = MAX(trial->best, evidence);
}

static struct error *read_record(void *trial, const struct perf_event_header *header)
{
	if (header->type != PERF_RECORD_SAMPLE)
		return NULL;
	struct cursor cur = cursor__over(header + 1, header->size - sizeof(*header), false);
	uint64_t vaddr = cursor__u64(&cur);
	note_sample(trial, vaddr, cursor__u64(&cur));
	return NULL;
}

static struct error *read_packets(void *ctx, const struct aux_chunk *chunk)
{
	struct trial *trial = ctx;
	struct cursor cur = cursor__over(chunk->bytes, chunk->size, false);
	for (;;) {
		struct spe_record record;
		uint64_t offset = chunk->offset + chunk->size - cur.remaining;
		enum spe_result result = spe_record__take(&cur, offset, &record);
		if (result == SPE_NEEDS_MORE)
			return NULL;
		if (result == SPE_RECORD && record.present & SPE_ACCESS)
			note_sample(trial, record.vaddr,
				    spe_record__data_src(&record, trial->sources));
	}
}

static struct error *run_round(struct trial *trial, struct contention *contention)
{
	int fd = trial->leader_fd < 0 ? trial->fd : trial->leader_fd;
	contention__await_rival(contention);
	ioctl(fd, PERF_EVENT_IOC_ENABLE, 0);
	contention__load(contention, LOADS_PER_ROUND);
	/* This makes the hardware hand over what it has buffered. */
	ioctl(fd, PERF_EVENT_IOC_DISABLE, 0);
	return trial->aux ? aux__read(trial->aux, read_packets, trial)
			  : ring__drain(&trial->ring, read_record, trial);
}

static struct error *sample_until(struct trial *trial, enum evidence wanted,
				  const struct idset *rival_cpus, bool *contended)
{
	AUTO(contention) *contention = contention__new(trial->cpu, rival_cpus);
	*contended |= contention__has_rivals(contention);
	struct error *err = NULL;
	for (int round = 0; !err && trial->best < wanted && round < MAX_ROUNDS; round++)
		err = run_round(trial, contention);
	return err;
}

/* Moves this thread to one of the event's CPUs and returns it, or -1 if the cpuset has none. */
static int32_t move_to_cpu_of(const struct planned_event *event)
{
	int32_t here = sched_getcpu();
	if (!event->cpus.len || idset__contains(&event->cpus, here)) {
		own_cpus__pin(here);
		return here;
	}
	vec__for_each(cpu, &event->cpus)
		if (own_cpus__pin(*cpu))
			return *cpu;
	return -1;
}

/* Cold lines come first, since only they are sure to pass a threshold of latency. */
static struct error *try_event(const struct planner *planner, const struct planned_event *event,
			       const struct idset *allowed, enum evidence wanted,
			       struct trial_result *result)
{
	CLEANUP(trial__exit) struct trial trial = { .leader_fd = -1, .fd = -1 };
	trial.cpu = move_to_cpu_of(event);
	if (trial.cpu < 0)
		return NULL;
	struct error *err = open_trial(planner, event, &trial);
	if (!err)
		err = sample_until(&trial, EVIDENCE_LEVEL, &(struct idset){ 0 },
				   &result->contended);

	AUTO_IDSET rival_cpus = contention__choose_rivals(planner->env, allowed, trial.cpu);
	if (!err && trial.best != EVIDENCE_NONE && trial.best < wanted && rival_cpus.len)
		err = sample_until(&trial, wanted, &rival_cpus, &result->contended);
	result->best = MAX(result->best, trial.best);
	return error__wrap(err, "%s", event->name);
}

static struct error *try_events(const struct planner *planner, const struct idset *allowed,
				enum evidence wanted, struct trial_result *result)
{
	const struct plan *plan = planner->plan;
	vec__for_each(event, &plan->events) {
		bool leads = event < vec__last(&plan->events) && event[1].joins_group;
		if (leads || !(event->attr.sample_type & PERF_SAMPLE_ADDR))
			continue;
		struct error *err = try_event(planner, event, allowed, wanted, result);
		if (err || result->best >= wanted)
			return err;
	}
	if (result->best != EVIDENCE_NONE)
		return NULL;
	return error__new("its events open but yield no data addresses, as happens in virtual "
			  "machines, and with IBS before Linux 6.1");
}

struct error *trial__run(const struct planner *planner, enum evidence wanted,
			 struct trial_result *result)
{
	*result = (struct trial_result){ 0 };
	/* A launched command inherits the affinity, so it must be put back. */
	AUTO_IDSET allowed = own_cpus__read();
	if (!allowed.len)
		return error__new("cannot read the CPU affinity");
	struct error *err = try_events(planner, &allowed, wanted, result);
	own_cpus__set(&allowed);
	return err;
}
