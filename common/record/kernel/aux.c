/*
 * Packets are stamped with the CPU's counter, while every other record has CLOCK_MONOTONIC, which
 * NTP steers. So each batch is preceded by a TIME_CONV record that ties the two together anew.
 */
#include "common/record/kernel/aux.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include "common/base/clock.h"
#include "common/event/abi.h"
#include "common/record/engines/engine.h"
#include "common/record/kernel/refusal.h"

enum {
	AUXTRACE_KIND_SPE = 4
};

struct area {
	int32_t cpu;
	VEC(int) fds; /* the first owns the mapping */
	struct perf_event_mmap_page *control;
	const uint8_t *bytes;
	size_t size;
};

struct aux {
	const struct env *env;
	VEC(struct area) areas;
	bool described;
	uint64_t nr_overflows;
};

struct aux *aux__new(const struct env *env)
{
	struct aux *aux = xcalloc(1, sizeof(*aux));
	aux->env = env;
	return aux;
}

void aux__free(struct aux *aux)
{
	if (!aux)
		return;
	vec__for_each(area, &aux->areas) {
		munmap((void *)area->bytes, area->size);
		munmap(area->control, env__page_size(aux->env));
		vec__exit(&area->fds);
	}
	vec__exit(&aux->areas);
	free(aux);
}

/* The control page comes with no data ring: the event's few records are of no use. */
static struct error *map_area(struct aux *aux, int fd, int32_t cpu, size_t size)
{
	size_t page_size = env__page_size(aux->env);
	size_t total = (page_size + size) * aux->env->nr_cpus_online;
	struct perf_event_mmap_page *control =
		mmap(NULL, page_size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (control == MAP_FAILED)
		return refusal__of_mmap(errno, total);
	control->aux_offset = page_size;
	control->aux_size = size;
	/* Mapped read-only, the area would overwrite what has not been read. */
	void *bytes = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, page_size);
	if (bytes == MAP_FAILED) {
		struct error *err = refusal__of_mmap(errno, total);
		munmap(control, page_size);
		return err;
	}
	struct area *area = vec__append(&aux->areas);
	*area = (struct area){ .cpu = cpu, .control = control, .bytes = bytes, .size = size };
	vec__push(&area->fds, fd);
	return NULL;
}

struct error *aux__attach(struct aux *aux, int fd, int32_t cpu, size_t aux_bytes)
{
	vec__for_each(area, &aux->areas) {
		if (area->cpu != cpu)
			continue;
		if (ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, area->fds.items[0]) != 0)
			return error__system(errno, "cannot share the AUX area of CPU %d", cpu);
		vec__push(&area->fds, fd);
		return NULL;
	}
	return error__wrap(map_area(aux, fd, cpu, aux_bytes), "cannot map an AUX area");
}

static uint64_t bytes_waiting(const struct area *area)
{
	return __atomic_load_n(&area->control->aux_head, __ATOMIC_ACQUIRE) -
	       area->control->aux_tail;
}

bool aux__has_packets(const struct aux *aux)
{
	vec__for_each(area, &aux->areas)
		if (bytes_waiting(area))
			return true;
	return false;
}

uint64_t aux__nr_overflows(const struct aux *aux)
{
	return aux->nr_overflows;
}

static struct error *write_words(struct writer *writer, uint32_t type, const uint64_t words[3])
{
	struct {
		struct perf_event_header header;
		uint64_t words[3];
	} bytes = { { type, 0, sizeof(bytes) }, { words[0], words[1], words[2] } };
	return writer__add(
		writer, &(struct record){ .type = type, .bytes = &bytes, .size = sizeof(bytes) });
}

/* In the first version of the record, which every perf reads. The MIDR is the recording's CPUID. */
static struct error *describe(const struct aux *aux, struct writer *writer)
{
	uint64_t words[] = { 0, 0, /* one area for each CPU */ true };
	memcpy(&words[0], &(uint32_t){ AUXTRACE_KIND_SPE }, sizeof(uint32_t));
	vec__for_each(pmu, &aux->env->pmus)
		if (engine__drives(&engine__spe, aux->env, pmu->name))
			words[1] = pmu->type;
	return write_words(writer, TYPE_AUXTRACE_INFO, words);
}

/* Elsewhere than on arm64 there are only the made-up areas of tests, whose count starts now. */
static uint64_t read_counter(void)
{
	uint64_t count = 0;
#ifdef __aarch64__
	__asm__ volatile("isb; mrs %0, cntvct_el0" : "=r"(count));
#endif
	return count;
}

static struct error *tie_clocks(const struct area *area, struct writer *writer)
{
	uint64_t shift = area->control->time_shift;
	uint64_t mult = area->control->time_mult;
	/* In two parts, because the product needs more than 64 bits. */
	uint64_t count = read_counter();
	uint64_t low = count & ((UINT64_C(1) << shift) - 1);
	uint64_t zero_ns = clock__now_ns() - (count >> shift) * mult - (low * mult >> shift);
	return write_words(writer, TYPE_TIME_CONV, (uint64_t[]){ shift, mult, zero_ns });
}

static struct error *read_area(struct area *area, aux_reader read, void *ctx)
{
	/* No packet crosses the end of the area, so the two parts can be read apart. */
	uint64_t tail = area->control->aux_tail;
	for (uint64_t head = tail + bytes_waiting(area); tail < head;) {
		size_t start = tail % area->size;
		struct aux_chunk chunk = { .cpu = area->cpu,
					   .offset = tail,
					   .bytes = area->bytes + start,
					   .size = MIN(head - tail, area->size - start) };
		struct error *err = read(ctx, &chunk);
		if (err)
			return err;
		tail += chunk.size;
	}
	__atomic_store_n(&area->control->aux_tail, tail, __ATOMIC_RELEASE);
	return NULL;
}

struct error *aux__read(struct aux *aux, aux_reader read, void *ctx)
{
	struct error *err = NULL;
	for (size_t i = 0; !err && i < aux->areas.len; i++)
		err = read_area(&aux->areas.items[i], read, ctx);
	return err;
}

static struct error *write_chunk(void *writer, const struct aux_chunk *chunk)
{
	return writer__add_aux(writer, chunk->cpu, chunk->offset, chunk->bytes, chunk->size);
}

static struct error *drain_area(struct aux *aux, struct area *area, struct writer *writer,
				bool restart)
{
	uint64_t waiting = bytes_waiting(area);
	if (!waiting)
		return NULL;
	/* The hardware stops at the page boundary before the tail. */
	if (waiting + env__page_size(aux->env) >= area->size)
		aux->nr_overflows++;
	struct error *err = read_area(area, write_chunk, writer);
	if (!err && restart)
		vec__for_each(fd, &area->fds)
			ioctl(*fd, PERF_EVENT_IOC_ENABLE, 0);
	return err;
}

struct error *aux__drain(struct aux *aux, struct writer *writer, bool restart)
{
	if (!aux->areas.len || (aux->described && !aux__has_packets(aux)))
		return NULL;
	struct error *err = tie_clocks(&aux->areas.items[0], writer);
	if (!err && !aux->described)
		err = describe(aux, writer);
	aux->described = true;
	for (size_t i = 0; !err && i < aux->areas.len; i++)
		err = drain_area(aux, &aux->areas.items[i], writer, restart);
	return err;
}
