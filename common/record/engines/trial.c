#include "common/record/engines/trial.h"

#include <errno.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include "common/base/clock.h"
#include "common/base/cursor.h"
#include "common/record/kernel/aux.h"

enum {
	RING_PAGES = 4,
	/* Larger than a core's own caches, so that loads pass the latency threshold. */
	SCRATCH_BYTES = 8 << 20,
	/* Odd in lines and longer than a page, to visit every line and defeat the prefetcher. */
	STRIDE_BYTES = 67 * 64,
	STEPS_PER_ROUND = 20000,
	/* Working hardware answers in the first round, within a few milliseconds. */
	PATIENCE_MS = 40,
};

/* One opened event, and where its samples go. */
struct trial {
	int leader_fd;
	int fd;
	struct aux *aux;
	struct perf_event_mmap_page *ring;
	size_t page_size;
};

static void trial__exit(struct trial *trial)
{
	aux__free(trial->aux);
	if (trial->ring)
		munmap(trial->ring, (1 + RING_PAGES) * trial->page_size);
	cleanup__close(&trial->fd);
	cleanup__close(&trial->leader_fd);
}

static struct error *open_trial(const struct planner *planner, const struct planned_event *event,
				int cpu, struct trial *trial)
{
	/* A leader comes just before its only member. */
	if (event->joins_group) {
		trial->leader_fd = planner__open(planner, &event[-1].attr, cpu, -1);
		if (trial->leader_fd < 0)
			return planner__refusal(planner, -trial->leader_fd, &event[-1].attr);
	}
	/* With these fields, the address is a sample's first word. */
	struct perf_event_attr attr = event->attr;
	attr.sample_type = PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_SRC;
	trial->fd = planner__open(planner, &attr, cpu, trial->leader_fd);
	if (trial->fd < 0)
		return planner__refusal(planner, -trial->fd, &attr);

	if (event->aux_bytes) {
		trial->aux = aux__new(planner->env);
		return aux__attach(trial->aux, trial->fd, cpu, RING_PAGES * trial->page_size);
	}
	size_t size = (1 + RING_PAGES) * trial->page_size;
	void *ring = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, trial->fd, 0);
	if (ring == MAP_FAILED)
		return refusal__of_mmap(errno, size);
	trial->ring = ring;
	return NULL;
}

/* The ring's tail never moves, so its records never wrap. */
static bool has_address(const struct trial *trial)
{
	if (trial->aux)
		return aux__has_packets(trial->aux);
	uint64_t head = __atomic_load_n(&trial->ring->data_head, __ATOMIC_ACQUIRE);
	struct cursor cur = cursor__over((const char *)trial->ring + trial->page_size,
					 MIN(head, RING_PAGES * trial->page_size), false);
	while (cur.remaining) {
		struct perf_event_header header;
		cursor__copy(&cur, &header, sizeof(header));
		struct cursor body = cur;
		if (header.type == PERF_RECORD_SAMPLE && cursor__u64(&body))
			return true;
		cursor__take(&cur, header.size - sizeof(header));
	}
	return false;
}

static bool yields_address(const struct trial *trial)
{
	AUTO_FREE char *memory = xcalloc(SCRATCH_BYTES, 1);
	volatile char *scratch = memory;
	int fd = trial->leader_fd < 0 ? trial->fd : trial->leader_fd;
	uint64_t deadline_ns = clock__now_ns() + PATIENCE_MS * NS_PER_MS;
	size_t at = 0;
	do {
		ioctl(fd, PERF_EVENT_IOC_ENABLE, 0);
		for (int step = 0; step < STEPS_PER_ROUND; step++) {
			scratch[at]++;
			at = (at + STRIDE_BYTES) % SCRATCH_BYTES;
		}
		/* This makes the hardware hand over what it has buffered. */
		ioctl(fd, PERF_EVENT_IOC_DISABLE, 0);
		if (has_address(trial))
			return true;
	} while (clock__now_ns() < deadline_ns);
	return false;
}

/* Moves this thread to one of the event's CPUs and returns it, or -1 if the cpuset has none. */
static int move_to_cpu_of(const struct planned_event *event, cpu_set_t *mask, size_t mask_size)
{
	int here = sched_getcpu();
	const struct idset only_here = { .items = &here, .len = 1 };
	bool stays = !event->cpus.len || idset__contains(&event->cpus, here);
	vec__for_each(cpu, stays ? &only_here : &event->cpus) {
		CPU_ZERO_S(mask_size, mask);
		CPU_SET_S(*cpu, mask_size, mask);
		if (sched_setaffinity(0, mask_size, mask) == 0)
			return *cpu;
	}
	return stays ? here : -1;
}

static struct error *try_events(const struct planner *planner, size_t mask_size)
{
	AUTO_FREE cpu_set_t *mask = xmalloc(mask_size);
	const struct plan *plan = planner->plan;
	vec__for_each(event, &plan->events) {
		bool leads = event < vec__last(&plan->events) && event[1].joins_group;
		if (leads || !(event->attr.sample_type & PERF_SAMPLE_ADDR))
			continue;
		int cpu = move_to_cpu_of(event, mask, mask_size);
		if (cpu < 0)
			continue;
		CLEANUP(trial__exit) struct trial trial = { .leader_fd = -1, .fd = -1 };
		trial.page_size = env__page_size(planner->env);
		struct error *err = open_trial(planner, event, cpu, &trial);
		if (err || yields_address(&trial))
			return error__wrap(err, "%s", event->name);
	}
	return error__new("its events open but yield no data addresses, as happens in virtual "
			  "machines, and with IBS before Linux 6.1");
}

struct error *trial__run(const struct planner *planner)
{
	/* A launched command inherits the affinity, so it must be put back. */
	size_t mask_size = CPU_ALLOC_SIZE(ENV_MAX_CPUS);
	AUTO_FREE cpu_set_t *original = xmalloc(mask_size);
	if (sched_getaffinity(0, mask_size, original) != 0)
		return error__system(errno, "cannot read the CPU affinity");
	struct error *err = try_events(planner, mask_size);
	sched_setaffinity(0, mask_size, original);
	return err;
}
