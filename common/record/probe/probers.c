#include "common/record/probe/probers.h"

#include <errno.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <sys/syscall.h>

#include "common/base/clock.h"
#include "common/event/codec.h"
#include "common/record/engines/timer.h"
#include "common/record/kernel/own_cpus.h"
#include "common/record/target/shared_pages.h"

/* A wake-up that preempts takes some 20 us. One that does not waits for milliseconds. */
#define LATE_NS (100 * NS_PER_US)
/* The shortest that the kernel grants. */
#define SLICE_NS (100 * NS_PER_US)

enum {
	/* On a slow machine, a tick is late only at this multiple of the quickest wake-up. */
	LATE_FACTOR = 4,
	QUEUE_LENGTH = 128,
	FEW_TICKS = 50,
	STACK_BYTES = 256 * 1024,
	/* Two lines, for CPUs that fetch them in pairs. */
	PROBER_ALIGNMENT = 128,
};

struct prober {
	_Alignas(PROBER_ALIGNMENT) struct probers *all;
	const struct cpu_ring *source;
	pthread_t thread;

	struct codec *codec;
	struct paused *paused; /* made at the first tick, so that an idle CPU needs none */
	uint64_t position;     /* in the ring */
	struct buffer record;
	uint64_t quickest_ns;
	uint64_t nr_reached;
	uint64_t nr_missed;
	bool was_refused;
	bool running;

	_Atomic uint64_t nr_put;
	_Atomic uint64_t nr_taken;
	struct tick_result *queue;
};

struct probers {
	const struct evlist *kernel_events;
	struct record_context *context;
	bool probes;
	int32_t own_pid;
	int stop_fd;
	int wakeup_fd;
	bool lacks_threads;
	SPAN(struct prober) each; /* in the order of the rings */
	struct cpu_rings *rings;
};

struct error *probers__new(struct cpu_rings *rings, const struct evlist *kernel_events,
			   struct record_context *context, bool probes, struct probers **result)
{
	AUTO(probers) *probers = xmalloc(sizeof(*probers));
	*probers = (struct probers){
		.kernel_events = kernel_events,
		.context = context,
		.probes = probes,
		.own_pid = getpid(),
		.stop_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
		.wakeup_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
		.rings = rings,
	};
	if (probers->stop_fd < 0 || probers->wakeup_fd < 0)
		return error__advise(error__system(errno, "cannot start the probers"),
				     "raise ulimit -n");
	size_t count = cpu_rings__count(rings);
	probers->each.items = aligned_alloc(PROBER_ALIGNMENT, count * sizeof(struct prober));
	if (!probers->each.items)
		return error__system(errno, "cannot start the probers");
	for (; probers->each.len < count; probers->each.len++)
		probers->each.items[probers->each.len] = (struct prober){
			.all = probers,
			.source = cpu_rings__at(rings, probers->each.len),
			.quickest_ns = NS_PER_MS,
		};
	*result = TAKE(probers);
	return NULL;
}

void probers__free(struct probers *probers)
{
	if (!probers)
		return;
	probers__stop(probers);
	vec__for_each(prober, &probers->each) {
		codec__free(prober->codec);
		paused__free(prober->paused);
		buffer__exit(&prober->record);
		free(prober->queue);
	}
	free(probers->each.items);
	cleanup__close(&probers->stop_fd);
	cleanup__close(&probers->wakeup_fd);
	free(probers);
}

/*
 * CFS lets a thread that mostly sleeps preempt as it wakes. EEVDF does so for certain only if the
 * thread has the shorter slice, which it can ask for since Linux 6.12. Older kernels ignore this.
 */
static void shorten_slice(void)
{
	struct {
		uint32_t size;
		uint32_t policy;
		uint64_t flags;
		int32_t nice;
		uint32_t priority;
		uint64_t runtime_ns;
		uint64_t deadline_ns;
		uint64_t period_ns;
	} attr = { 0 };
	if (syscall(SYS_sched_getattr, 0, &attr, sizeof(attr), 0) != 0)
		return;
	/* A batch thread never preempts. */
	if (attr.policy == SCHED_BATCH)
		attr.policy = SCHED_OTHER;
	attr.runtime_ns = SLICE_NS;
	syscall(SYS_sched_setattr, 0, &attr, 0);
}

static void keep_if_tick(void *ctx, const struct perf_event_header *header)
{
	struct prober *prober = ctx;
	if (header->type != PERF_RECORD_SAMPLE)
		return;
	const struct event *event = codec__peek(prober->codec, header, header->size).event;
	if (!event || !timer__is_clock(&event->attr))
		return;
	prober->record.len = 0;
	buffer__put(&prober->record, header, header->size);
}

/* Only the newest tick can belong to a thread that is still paused. */
static bool find_newest_tick(struct prober *prober, struct record *record)
{
	if (!prober->codec)
		prober->codec = codec__new(prober->all->kernel_events, false);
	prober->record.len = 0;
	if (!ring__peek(&prober->source->ring, &prober->position, keep_if_tick, prober) ||
	    !prober->record.len)
		return false;
	AUTO(error) *err =
		codec__decode(prober->codec, prober->record.bytes, prober->record.len, record);
	return !err && record->kind == RECORD_SAMPLE;
}

static bool is_punctual(struct prober *prober, const struct sample *tick)
{
	uint64_t delay_ns = clock__now_ns() - tick->time_ns;
	prober->quickest_ns = MIN(prober->quickest_ns, delay_ns);
	return delay_ns <= MAX(LATE_NS, LATE_FACTOR * prober->quickest_ns);
}

static uint64_t queue_length(const struct prober *prober)
{
	return prober->nr_put - prober->nr_taken;
}

static void examine(struct prober *prober, const struct sample *tick)
{
	struct probers *all = prober->all;
	if (tick->pid == all->own_pid)
		return;
	if (!is_punctual(prober, tick) || queue_length(prober) == QUEUE_LENGTH) {
		prober->nr_missed++;
		return;
	}
	prober->nr_reached++;
	if (!prober->paused) {
		prober->paused = paused__new(all->context, all->probes);
		prober->queue = xreallocarray(NULL, QUEUE_LENGTH, sizeof(*prober->queue));
	}
	struct tick_result *result = &prober->queue[prober->nr_put % QUEUE_LENGTH];
	enum examination outcome = paused__examine(prober->paused, tick, result);
	prober->was_refused |= outcome == EXAMINATION_REFUSED;
	if (outcome == EXAMINED)
		prober->nr_put++;
}

static void attend(struct prober *prober)
{
	struct record record;
	bool has_tick = find_newest_tick(prober, &record);
	/* Hot-plug and a change of cpuset both undo the pinning. */
	if (sched_getcpu() != prober->source->cpu) {
		own_cpus__pin(prober->source->cpu);
		prober->nr_missed += has_tick;
	} else if (has_tick) {
		examine(prober, &record.sample);
	}
	if (queue_length(prober) >= QUEUE_LENGTH / 2 || ring__is_filling(&prober->source->ring))
		eventfd_write(prober->all->wakeup_fd, 1);
}

static void *run(void *arg)
{
	struct prober *prober = arg;
	pthread_setname_np(pthread_self(), "c2c-prober");
	shorten_slice();
	own_cpus__pin(prober->source->cpu);
	struct pollfd sources[] = {
		{ .fd = prober->all->stop_fd, .events = POLLIN },
		{ .fd = prober->source->fd, .events = POLLIN },
	};
	for (;;) {
		poll(sources, ARRAY_SIZE(sources), -1);
		if (sources[0].revents || sources[1].revents & ~POLLIN)
			break;
		attend(prober);
	}
	shared_pages__close();
	return NULL;
}

void probers__start(struct probers *probers)
{
	sigset_t all_signals;
	sigfillset(&all_signals);
	pthread_attr_t attr;
	pthread_attr_init(&attr);
	pthread_attr_setstacksize(&attr, STACK_BYTES);
	pthread_attr_setsigmask_np(&attr, &all_signals);
	vec__for_each(prober, &probers->each) {
		prober->running = pthread_create(&prober->thread, &attr, run, prober) == 0;
		probers->lacks_threads |= !prober->running;
	}
	pthread_attr_destroy(&attr);
}

void probers__stop(struct probers *probers)
{
	eventfd_write(probers->stop_fd, 1);
	vec__for_each(prober, &probers->each) {
		if (prober->running)
			pthread_join(prober->thread, NULL);
		prober->running = false;
	}
	eventfd_read(probers->stop_fd, &(eventfd_t){ 0 });
}

int probers__wakeup_fd(const struct probers *probers)
{
	return probers->wakeup_fd;
}

void probers__acknowledge(struct probers *probers)
{
	eventfd_read(probers->wakeup_fd, &(eventfd_t){ 0 });
}

bool probers__take_result(struct probers *probers, const struct sample *tick,
			  struct tick_result *result)
{
	size_t index;
	if (!cpu_rings__find(probers->rings, tick->cpu, &index))
		return false;
	struct prober *prober = &probers->each.items[index];
	for (; queue_length(prober); prober->nr_taken++) {
		const struct tick_result *oldest = &prober->queue[prober->nr_taken % QUEUE_LENGTH];
		if (oldest->time_ns > tick->time_ns)
			break;
		if (oldest->time_ns == tick->time_ns && oldest->tid == tick->tid) {
			*result = *oldest;
			prober->nr_taken++;
			return true;
		}
	}
	return false;
}

const char *probers__trouble(const struct probers *probers)
{
	uint64_t nr_reached = 0;
	uint64_t nr_missed = 0;
	vec__for_each(prober, &probers->each) {
		if (prober->was_refused)
			return "c2c may not read the memory of a sampled process; use sudo, or see "
			       "kernel.yama.ptrace_scope";
		nr_reached += prober->nr_reached;
		nr_missed += prober->nr_missed;
	}
	if (probers->lacks_threads)
		return "c2c could not start a thread for each CPU; raise ulimit -u";
	if (nr_missed > MAX(nr_reached, FEW_TICKS))
		return "c2c did not get onto the sampled CPUs in time; run it in the program's "
		       "cpuset, and at no lower a priority";
	return NULL;
}
