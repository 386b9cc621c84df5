#include "common/record/channel/signal_ticks.h"

#include <errno.h>
#include <sys/sysinfo.h>
#include <sys/timerfd.h>
#include <sys/utsname.h>

#include "common/decode/regs.h"
#include "common/record/channel/preload.h"
#include "common/record/channel/signal_maps.h"

/* The first kernel that expires CPU timers on the way to user space, and so breaks no sleep. */
#if defined(__aarch64__)
#define FIRST_SAFE_KERNEL "5.16"
#elif defined(__x86_64__)
#define FIRST_SAFE_KERNEL "5.10"
#else
#define FIRST_SAFE_KERNEL "0"
#endif

enum {
	/* A process's maps can be read only while it lives, so ticks are fetched often. */
	WAKEUP_NS = 10 * 1000 * 1000,
	/* So short a timer expires at every scheduler tick, even in a thread that seldom runs. */
	TIMER_PARTS_PER_TICK = 100,
};

_Static_assert((int)PRELOAD_RED_ZONE == (int)TICK_RED_ZONE, "the red zone is passed on as it is");

/* At equal times, in this order. */
enum entry_kind {
	ENTRY_END,
	ENTRY_LEADER_END,
	ENTRY_START,
	ENTRY_TICK,
};

struct entry {
	uint64_t time_ns;
	enum entry_kind kind;
	struct reporter *reporter;
	size_t tick; /* its index in the batch */
};

struct signal_ticks {
	int timer_fd;
	uint32_t nr_cpus;
	uint64_t period_ns;
	uint64_t latest_ns; /* of what has been sent */
	uint64_t nr_lost_sent;
	struct signal_maps maps;
	VEC(struct entry) entries;
	VEC(struct tick_report) batch;
	struct buffer probe;
};

static struct error *check_kernel(void)
{
	if (HOST_ARCH == ARCH_OTHER)
		return error__new("sampling by signal needs x86-64 or arm64");
	struct utsname system;
	if (uname(&system) == 0 && strverscmp(system.release, FIRST_SAFE_KERNEL) >= 0)
		return NULL;
	return error__new("before Linux " FIRST_SAFE_KERNEL ", sampling by signal would interrupt "
			  "the program's system calls; run 'c2c doctor' for how to allow "
			  "perf_event_open");
}

/* CPU timers expire only at the scheduler's tick, which the coarse clock also moves by. */
static uint64_t scheduler_tick_ns(void)
{
	struct timespec resolution;
	clock_getres(CLOCK_MONOTONIC_COARSE, &resolution);
	return resolution.tv_nsec;
}

struct error *signal_ticks__new(uint32_t tick_hz, struct channel_settings *settings,
				struct signal_ticks **ticks)
{
	struct error *err = check_kernel();
	if (err)
		return err;
	int fd = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
	if (fd < 0)
		return error__system(errno, "creating a timer");
	struct itimerspec repeating = { .it_interval.tv_nsec = WAKEUP_NS,
					.it_value.tv_nsec = WAKEUP_NS };
	timerfd_settime(fd, 0, &repeating, NULL);

	uint64_t tick_ns = scheduler_tick_ns();
	uint64_t period_ns = ROUND_UP(MAX(NS_PER_SECOND / tick_hz, 1), tick_ns);
	settings->timer_ns = period_ns == tick_ns ? tick_ns / TIMER_PARTS_PER_TICK : period_ns;
	settings->tick_ns = tick_ns;
	settings->cpu_bits = 32 - __builtin_clz(MAX(get_nprocs_conf() - 1, 1));
	*ticks = xmalloc(sizeof(**ticks));
	**ticks = (struct signal_ticks){ .timer_fd = fd,
					 .nr_cpus = 1U << settings->cpu_bits,
					 .period_ns = period_ns };
	return NULL;
}

void signal_ticks__free(struct signal_ticks *ticks)
{
	if (!ticks)
		return;
	close(ticks->timer_fd);
	signal_maps__exit(&ticks->maps);
	vec__exit(&ticks->entries);
	vec__exit(&ticks->batch);
	buffer__exit(&ticks->probe);
	free(ticks);
}

int signal_ticks__wakeup_fd(const struct signal_ticks *ticks)
{
	return ticks->timer_fd;
}

static void gather_ticks(struct signal_ticks *ticks, struct reporter *reporter, uint64_t horizon_ns)
{
	const struct tick_report *report;
	while ((report = log_reader__peek(&reporter->ticks)) && report->time_ns <= horizon_ns) {
		vec__push(&ticks->entries, (struct entry){ report->time_ns, ENTRY_TICK, reporter,
							   ticks->batch.len });
		vec__push(&ticks->batch, *report);
		log_reader__advance(&reporter->ticks);
	}
}

static void gather(struct signal_ticks *ticks, const struct registry *registry,
		   struct reporter *reporter)
{
	if (reporter->facts.stamp > registry->horizon.stamp)
		return;
	struct entry entry = { .reporter = reporter };
	if (!reporter->known_to_sampler) {
		/* Like the kernel's record of an exec, it comes before the new image's reports. */
		uint64_t stamp = reporter__start_stamp(reporter);
		entry.time_ns = stamp_clock__to_ns(&registry->clock, stamp) - 1;
		entry.kind = ENTRY_START;
		vec__push(&ticks->entries, entry);
		reporter->known_to_sampler = true;
	}
	gather_ticks(ticks, reporter, registry->horizon.time_ns);
	if (registry__has_ended(registry, reporter)) {
		entry.time_ns = stamp_clock__to_ns(&registry->clock, reporter->end_stamp) - 1;
		entry.kind = reporter__is_leader(reporter) ? ENTRY_LEADER_END : ENTRY_END;
		vec__push(&ticks->entries, entry);
	}
}

static int compare_entries(const void *left, const void *right)
{
	const struct entry *a = left;
	const struct entry *b = right;
	if (a->time_ns != b->time_ns)
		return COMPARE(a->time_ns, b->time_ns);
	return COMPARE(a->kind, b->kind) ?: COMPARE(a->reporter->facts.tid, b->reporter->facts.tid);
}

static struct error *send_comm(const struct reporter *reporter, bool exec, uint64_t time_ns,
			       const struct record_sink *sink)
{
	const struct thread_facts *facts = &reporter->facts;
	struct record record = {
		.kind = RECORD_COMM,
		.time_ns = time_ns,
		.comm = { reporter->member->image.pid, facts->tid, exec, facts->name },
	};
	return record_sink__deliver(sink, &record);
}

static struct error *send_task(enum record_kind kind, const struct reporter *reporter,
			       uint64_t time_ns, const struct record_sink *sink)
{
	const struct image_facts *image = &reporter->member->image;
	int32_t parent = reporter__is_leader(reporter) ? image->parent_pid : image->pid;
	struct record record = {
		.kind = kind,
		.time_ns = time_ns,
		.task = { image->pid, reporter->facts.tid, parent, parent },
	};
	return record_sink__deliver(sink, &record);
}

static struct error *send_start(struct signal_ticks *ticks, const struct reporter *reporter,
				const struct record_sink *sink)
{
	struct image_facts parent = image__parent(&reporter->member->image);
	uint64_t time_ns = ticks->latest_ns;
	if (reporter__is_leader(reporter) && !parent.pid)
		return send_comm(reporter, true, time_ns, sink);

	/* A child may be gone before its maps are read, and then has only what it inherits. */
	struct error *err = NULL;
	if (reporter__is_leader(reporter))
		err = signal_maps__refresh(&ticks->maps, &parent, parent.pid, time_ns, sink);
	if (!err)
		err = send_task(RECORD_FORK, reporter, time_ns, sink);
	return err ? err : send_comm(reporter, false, time_ns, sink);
}

static struct error *send_end(struct signal_ticks *ticks, const struct reporter *reporter,
			      const struct record_sink *sink)
{
	if (reporter__is_leader(reporter))
		signal_maps__forget(&ticks->maps, image__id(&reporter->member->image));
	if (reporter__is_leader(reporter) && reporter->replaced)
		return NULL;
	return send_task(RECORD_EXIT, reporter, ticks->latest_ns, sink);
}

static struct error *send_sample(struct signal_ticks *ticks, const struct reporter *reporter,
				 const struct tick_report *tick, const struct record_sink *sink)
{
	uint64_t values[TICK_MAX_REGS];
	size_t nr_values = 0;
	for (size_t i = 0; i < TICK_MAX_REGS; i++) {
		if (regs__perf_mask(HOST_ARCH) >> i & 1)
			values[nr_values++] = tick->regs[i];
	}
	struct record record = {
		.kind = RECORD_SAMPLE,
		.time_ns = ticks->latest_ns,
		.sample = {
			.present = SAMPLE_IP | SAMPLE_TID | SAMPLE_TIME | SAMPLE_CPU | SAMPLE_PERIOD |
				   SAMPLE_REGS | SAMPLE_STACK | (tick->chain_len ? SAMPLE_CHAIN : 0),
			.cpu_mode = PERF_RECORD_MISC_USER,
			.pid = reporter->member->image.pid,
			.tid = reporter->facts.tid,
			.cpu = (int32_t)((uint32_t)tick->cpu % ticks->nr_cpus),
			.ip = tick->ip,
			.time_ns = ticks->latest_ns,
			.period = ticks->period_ns,
			.chain = tick->chain,
			.chain_len = MIN(tick->chain_len, TICK_MAX_CHAIN),
			.regs_abi = PERF_SAMPLE_REGS_ABI_64,
			.regs = values,
			.stack = tick->stack + TICK_RED_ZONE,
			.stack_size = MIN(tick->stack_size, TICK_MAX_STACK),
		},
	};
	if (tick->probe.nr_reads) {
		ticks->probe.len = 0;
		probe_payload__encode(&tick->probe, &ticks->probe);
		record.sample.present |= SAMPLE_ADDR | SAMPLE_RAW;
		record.sample.vaddr = tick->probed_line;
		record.sample.raw = ticks->probe.bytes;
		record.sample.raw_size = ticks->probe.len;
	}
	return record_sink__deliver(sink, &record);
}

static struct error *send_tick(struct signal_ticks *ticks, struct reporter *reporter,
			       struct tick_report *tick, const struct record_sink *sink)
{
	struct thread_facts *facts = &reporter->facts;
	struct error *err = NULL;
	tick->name[CHANNEL_NAME_SIZE - 1] = '\0';
	if (strcmp(tick->name, facts->name) != 0) {
		memcpy(facts->name, tick->name, CHANNEL_NAME_SIZE);
		err = send_comm(reporter, false, ticks->latest_ns, sink);
	}
	if (!err && !reporter->replaced)
		err = signal_maps__refresh(&ticks->maps, &reporter->member->image, facts->tid,
					   ticks->latest_ns, sink);
	return err ? err : send_sample(ticks, reporter, tick, sink);
}

static struct error *send_entry(struct signal_ticks *ticks, const struct entry *entry,
				const struct record_sink *sink)
{
	/* A thread that was preempted while it reported can be a round late. */
	ticks->latest_ns = MAX(ticks->latest_ns, entry->time_ns);
	switch (entry->kind) {
	case ENTRY_START:
		return send_start(ticks, entry->reporter, sink);
	case ENTRY_TICK:
		return send_tick(ticks, entry->reporter, &ticks->batch.items[entry->tick], sink);
	default:
		return send_end(ticks, entry->reporter, sink);
	}
}

static struct error *send_losses(struct signal_ticks *ticks, uint64_t nr_lost,
				 const struct record_sink *sink)
{
	if (nr_lost <= ticks->nr_lost_sent)
		return NULL;
	struct record record = { .kind = RECORD_LOST,
				 .time_ns = ticks->latest_ns,
				 .nr_lost = nr_lost - ticks->nr_lost_sent };
	ticks->nr_lost_sent = nr_lost;
	return record_sink__deliver(sink, &record);
}

struct error *signal_ticks__send(struct signal_ticks *ticks, struct registry *registry,
				 const struct record_sink *sink)
{
	uint64_t nr_wakeups;
	if (read(ticks->timer_fd, &nr_wakeups, sizeof(nr_wakeups)) < 0 && errno != EAGAIN)
		return error__system(errno, "reading a timer");

	ticks->entries.len = 0;
	ticks->batch.len = 0;
	vec__for_each(reporter, &registry->reporters)
		gather(ticks, registry, *reporter);
	vec__sort(&ticks->entries, compare_entries);
	vec__for_each(entry, &ticks->entries) {
		struct error *err = send_entry(ticks, entry, sink);
		if (err)
			return err;
	}
	return send_losses(ticks, registry->nr_lost_ticks, sink);
}
