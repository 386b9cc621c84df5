/*
 * Each ring belongs to an idle event on the recorder itself. Were it one of the target's, the ring
 * would stop waking the recorder once that thread had exited or that CPU had gone offline.
 */
#include "common/record/kernel/cpu_rings.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/resource.h>

#include "common/base/log.h"
#include "common/base/vec.h"
#include "common/record/kernel/attr.h"
#include "common/record/kernel/refusal.h"

enum {
	/* What the kernel lets every user lock for each CPU by default. */
	USUAL_RING_BYTES = 512 * 1024,
	/*
	 * With few CPUs, more threads queue on each and the recorder waits longer for its turn. So
	 * the rings grow while they fit in half of the usual `ulimit -l`.
	 */
	GENEROUS_TOTAL_BYTES = 4 * 1024 * 1024,
	PRIVILEGED_TOTAL_BYTES = 128 * 1024 * 1024,
	SMALLEST_DEFAULT_BYTES = 64 * 1024,
};

struct cpu_rings {
	VEC(struct cpu_ring) all; /* sorted by CPU */
	size_t pages;
};

static void close_all(struct cpu_rings *rings)
{
	vec__for_each(each, &rings->all) {
		ring__unmap(&each->ring);
		close(each->fd);
	}
	vec__exit(&rings->all);
}

static struct error *open_all(struct cpu_rings *rings, const struct idset *cpus, bool *too_large)
{
	size_t bytes = rings->pages * getpagesize();
	struct perf_event_attr attr = attr__dummy();
	attr.disabled = 1;
	attr.watermark = 1;
	attr.wakeup_watermark = bytes / RING_WAKEUP_FRACTION;
	vec__for_each(cpu, cpus) {
		int fd = attr__open(&attr, 0, *cpu, -1);
		if (fd < 0)
			return refusal__of_open(errno, &attr, 0);
		vec__push(&rings->all, (struct cpu_ring){ .cpu = *cpu, .fd = fd });
		if (!ring__map(&vec__last(&rings->all)->ring, fd, rings->pages)) {
			*too_large = true;
			return refusal__of_mmap(errno, (bytes + getpagesize()) * cpus->len);
		}
	}
	return NULL;
}

static size_t default_pages(size_t nr_cpus, uint64_t bytes_per_second)
{
	/* Where little else may be locked, half of the allowance is left for watchpoints. */
	bool locks_freely = privileges__read("").locks_freely;
	struct rlimit limit;
	if (!locks_freely && getrlimit(RLIMIT_MEMLOCK, &limit) == 0 &&
	    limit.rlim_cur < USUAL_RING_BYTES)
		return USUAL_RING_BYTES / 2 / getpagesize();

	/* Where they may, the rings hold up to a second, which outlasts most stalls of a disk. */
	uint64_t total = GENEROUS_TOTAL_BYTES;
	if (locks_freely)
		total = MIN(MAX(total, bytes_per_second * nr_cpus),
			    (uint64_t)PRIVILEGED_TOTAL_BYTES);
	size_t bytes = USUAL_RING_BYTES;
	while (2 * bytes * nr_cpus <= total)
		bytes *= 2;
	return bytes / getpagesize();
}

struct error *cpu_rings__new(const struct idset *cpus, size_t pages, uint64_t bytes_per_second,
			     struct cpu_rings **result)
{
	AUTO(cpu_rings) *rings = xcalloc(1, sizeof(*rings));
	for (rings->pages = pages ?: default_pages(cpus->len, bytes_per_second);;
	     rings->pages /= 2) {
		bool too_large = false;
		struct error *err = open_all(rings, cpus, &too_large);
		if (!err)
			break;
		if (pages || !too_large || rings->pages * getpagesize() <= SMALLEST_DEFAULT_BYTES)
			return error__wrap(err, "cannot set up the sample buffers");
		log__debug("halving the buffers: %s", err->message);
		error__free(err);
		close_all(rings);
	}
	*result = TAKE(rings);
	return NULL;
}

void cpu_rings__free(struct cpu_rings *rings)
{
	if (!rings)
		return;
	close_all(rings);
	free(rings);
}

static int compare_cpu(const void *cpu, const void *ring)
{
	return COMPARE(*(const int32_t *)cpu, ((const struct cpu_ring *)ring)->cpu);
}

size_t cpu_rings__count(const struct cpu_rings *rings)
{
	return rings->all.len;
}

const struct cpu_ring *cpu_rings__at(const struct cpu_rings *rings, size_t index)
{
	return vec__at(&rings->all, index);
}

bool cpu_rings__find(const struct cpu_rings *rings, int32_t cpu, size_t *index)
{
	const struct cpu_ring *ring =
		bsearch(&cpu, rings->all.items, rings->all.len, sizeof(*ring), compare_cpu);
	if (ring)
		*index = ring - rings->all.items;
	return ring;
}

struct error *cpu_rings__connect(struct cpu_rings *rings, int32_t cpu, int fd)
{
	size_t index;
	bool found = cpu_rings__find(rings, cpu, &index);
	if (!found || ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, rings->all.items[index].fd) != 0)
		return error__system(found ? errno : ENODEV, "cannot use the buffer of CPU %d",
				     cpu);
	return NULL;
}

struct error *cpu_rings__drain(struct cpu_rings *rings, ring_reader read, void *ctx)
{
	vec__for_each(each, &rings->all) {
		struct error *err = ring__drain(&each->ring, read, ctx);
		if (err)
			return err;
	}
	return NULL;
}

static struct error *ignore(void *ctx UNUSED, const struct perf_event_header *header UNUSED)
{
	return NULL;
}

/* A damaged ring stays so, and fails the next drain. */
void cpu_rings__discard(struct cpu_rings *rings)
{
	error__free(cpu_rings__drain(rings, ignore, NULL));
}

void cpu_rings__pause(struct cpu_rings *rings)
{
	vec__for_each(each, &rings->all)
		ioctl(each->fd, PERF_EVENT_IOC_PAUSE_OUTPUT, 1);
}

bool cpu_rings__may_hide_losses(const struct cpu_rings *rings)
{
	vec__for_each(each, &rings->all)
		if (each->ring.was_full)
			return true;
	return false;
}

size_t cpu_rings__pages(const struct cpu_rings *rings)
{
	return rings->pages;
}
