/*
 * Writes the timer recording of a simulated program, whose truth is therefore known. The code and
 * the globals in it are this tool's own, so that they have names.
 *
 * Usage: synth_timer SCENARIO OUTPUT [TICKS [THREADS [PERCENT [SEED]]]]
 * PERCENT of the ticks fall on the scenario's accesses.
 */
#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/event/payload.h"
#include "common/record/target/procfs.h"
#include "tests/support/recording.h"

#define PERIOD_NS NS_PER_MS
#define START_NS (100 * NS_PER_SECOND)
#define HEAP UINT64_C(0x100000000000)

enum {
	PID = 5000,
	LINE = 64,
	WORD = 8,
	BLOCK_SIZE = 256 * LINE,
	NR_BLOCKS = 16,
	HEAP_SIZE = 1 << 28,
};

static _Alignas(128) struct {
	uint64_t slots[512];
	uint64_t total;
	uint64_t limit;
	uint64_t own[2];
} board;

/* What a thread is doing at a tick. An address of 0 is no access. */
struct action {
	uint64_t vaddr;
	bool writes;
};

struct moment {
	unsigned int thread;
	uint64_t ms; /* since the start */
	uint64_t us;
	uint64_t random;
};

static struct action write_to(const void *address)
{
	return (struct action){ (uintptr_t)address, true };
}

static struct action read_from(const void *address)
{
	return (struct action){ (uintptr_t)address, false };
}

static struct action false_sharing(struct moment now)
{
	return write_to(&board.slots[now.thread]);
}

static struct action padded(struct moment now)
{
	return write_to(&board.slots[now.thread * 16]);
}

static struct action true_sharing(struct moment now UNUSED)
{
	return write_to(&board.total);
}

/* As in a mutex, where a constant word beside the contended one takes many of the misses. */
static struct action lock_like(struct moment now)
{
	return now.random % 2 ? write_to(&board.total) : read_from(&board.limit);
}

static struct action mixed(struct moment now)
{
	return write_to(now.random % 2 ? &board.total : &board.own[now.thread % 2]);
}

static struct action read_only(struct moment now)
{
	return read_from(&board.slots[now.thread]);
}

static struct action reader(struct moment now)
{
	return now.thread ? (struct action){ 0 } : read_from(&board.limit);
}

static struct action phases(struct moment now)
{
	return write_to(&board.slots[(now.ms / 20 + now.thread) % 2 * 16 + now.thread]);
}

static struct action moving_tasks(struct moment now)
{
	return write_to(&board.slots[(now.ms / 20 + now.thread) % 4]);
}

/* A pool's threads take turns of 2 ms at each of `jobs` jobs, and board.total is the first. */
static bool has_first_job(struct moment now, uint64_t jobs)
{
	return (now.ms / 2 + (1 - now.thread) * (jobs / 2)) % jobs == 0;
}

static struct action many_jobs(struct moment now)
{
	return has_first_job(now, 10) ? write_to(&board.total) : padded(now);
}

static struct action two_stages(struct moment now)
{
	if (!has_first_job(now, 5))
		return padded(now);
	return write_to(now.thread ? &board.total : &board.limit);
}

static struct action interleaved(struct moment now)
{
	return (struct action){
		HEAP + (now.random % (BLOCK_SIZE / WORD / 2) * 2 + now.thread) * WORD, true
	};
}

static struct action whole_block(struct moment now)
{
	return (struct action){ HEAP + now.random % (BLOCK_SIZE / WORD) * WORD, true };
}

static struct action swapped_blocks(struct moment now)
{
	struct action action = interleaved(now);
	action.vaddr += (now.ms / 100 + now.thread) % 2 * BLOCK_SIZE;
	return action;
}

/* Two small tables change hands every 6 ms. */
static struct action quick_swaps(struct moment now)
{
	uint64_t table = (now.ms / 6 + now.thread) % 2;
	uint64_t word = table * 256 + now.random % 128 * 2 + now.thread;
	return (struct action){ HEAP + word * WORD, true };
}

/* Five jobs, each on a line of its own, pass between the threads faster than they are sampled. */
static struct action quick_jobs(struct moment now)
{
	return write_to(&board.slots[(hash__pair(now.ms, 0) + now.thread * 2) % 5 * 16]);
}

/* Two tables change hands more often than the threads are sampled. */
static struct action swap_tables(struct moment now, uint64_t lines, uint64_t turn_us)
{
	uint64_t table = (now.us / turn_us + now.thread) % 2;
	uint64_t line = table * lines + now.random % lines;
	return (struct action){ HEAP + line * LINE + now.thread * WORD, true };
}

static struct action brief_turns(struct moment now)
{
	return swap_tables(now, 1, 230);
}

static struct action brief_table_turns(struct moment now)
{
	return swap_tables(now, 32, 570);
}

/* So many lines move at each turn that the misses fill it. */
static struct action costly_turns(struct moment now)
{
	return swap_tables(now, 2048, 570);
}

/* The same code also writes a third line of the block, which both threads use all the time. */
static struct action contention_amid_turns(struct moment now)
{
	if (now.random % 3)
		return swap_tables(now, 1, 570);
	return (struct action){ HEAP + 2 * LINE + now.thread * WORD, true };
}

/* For benchmarks: globals, heap blocks and much private memory. */
static struct action server(struct moment now)
{
	uint64_t pick = now.random / 10;
	if (now.random % 10 == 0)
		return false_sharing(now);
	if (now.random % 10 == 1)
		return (struct action){
			HEAP + pick % NR_BLOCKS * BLOCK_SIZE + now.thread % 8 * WORD, true
		};
	uint64_t private = HEAP + HEAP_SIZE / 2 + (uint64_t)now.thread * (1 << 20);
	return (struct action){ private + pick % 16384 * WORD, pick % 3 == 0 };
}

static const struct scenario {
	const char *name;
	struct action (*act)(struct moment now);
	uint64_t hit_gap_ns; /* between watchpoint hits of thread 1 on board.total */
	uint64_t leg_ns;     /* two threads run in turns this long, each waking the other */
	bool naps;	     /* no thread runs for a whole period at a time */
	bool sets_flag;	     /* thread 1 is once caught writing board.limit */
	bool ticks_together; /* on all CPUs, as the signal sampler's do */
	bool one_cpu;
	bool loses_addresses;
	bool serial_windows;
} scenarios[] = {
	{ .name = "false", .act = false_sharing },
	{ .name = "padded", .act = padded },
	{ .name = "true", .act = true_sharing },
	{ .name = "lock", .act = lock_like },
	{ .name = "mixed", .act = mixed },
	{ .name = "read-only", .act = read_only },
	{ .name = "phases", .act = phases },
	{ .name = "moving-tasks", .act = moving_tasks },
	{ .name = "interleaved", .act = interleaved },
	{ .name = "whole-block", .act = whole_block },
	{ .name = "swapped-blocks", .act = swapped_blocks },
	{ .name = "quick-swaps", .act = quick_swaps, .ticks_together = true },
	{ .name = "quick-jobs", .act = quick_jobs, .ticks_together = true },
	{ .name = "brief-turns", .act = brief_turns },
	{ .name = "brief-table-turns", .act = brief_table_turns },
	{ .name = "costly-turns", .act = costly_turns },
	{ .name = "contention-amid-turns", .act = contention_amid_turns },
	{ .name = "hidden-writer", .act = reader, .hit_gap_ns = 15 * NS_PER_US },
	{ .name = "stop-flag", .act = reader, .hit_gap_ns = 15 * NS_PER_US, .sets_flag = true },
	{ .name = "rare-writer", .act = reader, .hit_gap_ns = 2 * NS_PER_MS },
	{ .name = "many-jobs", .act = many_jobs, .hit_gap_ns = 15 * NS_PER_US },
	{ .name = "two-stages", .act = two_stages, .hit_gap_ns = 15 * NS_PER_US },
	{ .name = "relay", .act = false_sharing, .leg_ns = 3140 * NS_PER_US },
	{ .name = "quick-relay", .act = false_sharing, .leg_ns = 130 * NS_PER_US },
	{ .name = "naps", .act = false_sharing, .naps = true },
	{ .name = "one-cpu", .act = false_sharing, .one_cpu = true },
	{ .name = "lost-addresses", .act = padded, .loses_addresses = true },
	{ .name = "estimate", .act = false_sharing, .serial_windows = true },
	{ .name = "server", .act = server },
};

struct simulation {
	const struct scenario *scenario;
	uint64_t ticks;
	uint64_t threads;
	uint64_t percent;
	uint64_t seed;
	struct recording *recording;
	struct buffer payload;
};

/* Adds a sample with the payload that has just been encoded. */
static void emit(struct simulation *sim, const char *event, struct sample sample)
{
	sample.pid = PID;
	sample.raw = sim->payload.bytes;
	sample.raw_size = sim->payload.len;
	recording__add_sample(sim->recording, evlist__find_by_name(sim->recording->evlist, event),
			      sample);
	sim->payload.len = 0;
}

static struct error *add_own_map(void *ctx, const struct record *record)
{
	struct mmap_record map = record->mmap;
	map.pid = map.tid = PID;
	recording__add_mmap(ctx, map);
	return NULL;
}

static struct error *start_process(struct simulation *sim)
{
	static const char *const events[] = {
		EVENT_TIMER_LOADS, EVENT_TIMER_STORES, EVENT_TIMER_OTHER,
		EVENT_WATCH_HIT,   EVENT_HEAP_BLOCK,   EVENT_SERIAL_WINDOW,
	};
	for (size_t i = 0; i < ARRAY_SIZE(events); i++)
		recording__add_event(sim->recording, events[i], PAYLOAD_SAMPLE);
	recording__add_process(sim->recording, PID, "simulated");
	recording__add_mmap(sim->recording, (struct mmap_record){ .pid = PID,
								  .start = HEAP,
								  .size = HEAP_SIZE,
								  .path = "//anon" });
	struct error *err = procfs__send_maps(getpid(), 0,
					      &(struct record_sink){ add_own_map, sim->recording });
	for (uint64_t thread = 1; thread < sim->threads; thread++)
		recording__add_thread(sim->recording, PID, PID + thread);

	for (uint64_t i = 0; i < NR_BLOCKS; i++) {
		struct block_payload block = { .size = BLOCK_SIZE,
					       .allocated_ns = 1,
					       .nr_frames = 1 };
		block.frames[0] = (uintptr_t)start_process + 1;
		block_payload__encode(&block, &sim->payload);
		emit(sim, EVENT_HEAP_BLOCK,
		     (struct sample){ .tid = PID, .vaddr = HEAP + i * BLOCK_SIZE });
	}
	return err;
}

static void emit_access(struct simulation *sim, const char *event, struct sample sample,
			uint8_t flags)
{
	struct access_payload access = { .size = WORD,
					 .flags = flags,
					 .base_register = REGISTER_NONE };
	access.ip = sample.ip = flags & ACCESS_WRITE ? (uintptr_t)write_to : (uintptr_t)read_from;
	access_payload__encode(&access, &sim->payload);
	emit(sim, event, sample);
}

static bool in_serial_window(const struct simulation *sim, uint64_t ms)
{
	return sim->scenario->serial_windows && ms % 100 >= 80;
}

/* Each CPU's timer drifts against the others', as the recorder's do. */
static uint64_t offset_ns(uint64_t thread, uint64_t round)
{
	return (round * thread * 13700 + thread * 7919) % PERIOD_NS;
}

static int compare_offsets(const void *a, const void *b, void *round)
{
	uint64_t x = offset_ns(*(const unsigned int *)a, *(uint64_t *)round);
	uint64_t y = offset_ns(*(const unsigned int *)b, *(uint64_t *)round);
	return COMPARE(x, y);
}

/* A thread's clock stops while it waits for its leg, and while it is being woken. */
static uint64_t relay_time_ns(uint64_t cpu_time_ns, unsigned int thread, uint64_t leg_ns)
{
	const uint64_t wake_up_ns = 20 * NS_PER_US;
	uint64_t legs_before = cpu_time_ns / leg_ns * 2 + thread;
	return legs_before * (leg_ns + wake_up_ns) + cpu_time_ns % leg_ns;
}

static void add_tick(struct simulation *sim, unsigned int thread, uint64_t round)
{
	struct sample sample = {
		.tid = PID + thread,
		.cpu = sim->scenario->one_cpu || in_serial_window(sim, round) ? 0 : thread,
		.time_ns = START_NS + round * PERIOD_NS,
		.period = PERIOD_NS,
	};
	if (!sim->scenario->ticks_together)
		sample.time_ns += offset_ns(thread, round);
	if (sim->scenario->leg_ns)
		sample.time_ns = START_NS + relay_time_ns(sample.time_ns - START_NS, thread,
							  sim->scenario->leg_ns);
	if (sim->scenario->naps && round % 2)
		return;
	uint64_t random = hash__pair(round * sim->threads + thread, sim->seed);
	uint64_t percent = in_serial_window(sim, round) ? sim->percent / 4 : sim->percent;
	struct action action = sim->scenario->act((struct moment){
		.thread = thread,
		.ms = round,
		.us = (sample.time_ns - START_NS) / NS_PER_US,
		.random = random / 100,
	});
	sample.vaddr = random % 100 < percent ? action.vaddr : 0;

	if (!sample.vaddr)
		emit_access(sim, EVENT_TIMER_OTHER, sample,
			    sim->scenario->loses_addresses ? ACCESS_ADDRESS_LOST : 0);
	else if (action.writes)
		emit_access(sim, EVENT_TIMER_STORES, sample, ACCESS_WRITE | ACCESS_CHARGED);
	else
		emit_access(sim, EVENT_TIMER_LOADS, sample, ACCESS_READ | ACCESS_CHARGED);
}

static void add_recorder_events(struct simulation *sim, uint64_t round)
{
	uint64_t now_ns = START_NS + round * PERIOD_NS;
	for (uint64_t hit = 0; sim->scenario->hit_gap_ns && round % 200 == 100 && hit < 8; hit++) {
		struct sample sample = { .tid = PID + 1,
					 .cpu = 1,
					 .vaddr = (uintptr_t)&board.total };
		if (sim->scenario->sets_flag && round == 100 && hit == 7)
			sample.vaddr = (uintptr_t)&board.limit;
		sample.time_ns = now_ns + hit * sim->scenario->hit_gap_ns;
		emit_access(sim, EVENT_WATCH_HIT, sample, ACCESS_WRITE);
	}
	if (in_serial_window(sim, round) && !in_serial_window(sim, round - 1)) {
		time_payload__encode(&(struct time_payload){ now_ns, now_ns + 20 * PERIOD_NS },
				     &sim->payload);
		emit(sim, EVENT_SERIAL_WINDOW, (struct sample){ .tid = PID, .time_ns = now_ns });
	}
}

static struct error *simulate(struct simulation *sim, const char *path)
{
	uint64_t rounds = sim->ticks / sim->threads;
	struct error *err = start_process(sim);
	AUTO_VEC(unsigned int) threads = { 0 };
	vec__reserve(&threads, sim->threads);
	while (threads.len < sim->threads)
		vec__push(&threads, threads.len);
	for (uint64_t round = 0; !err && round < rounds; round++) {
		add_recorder_events(sim, round);
		/* The recorder writes its ticks in time order. */
		qsort_r(threads.items, threads.len, sizeof(*threads.items), compare_offsets,
			&round);
		vec__for_each(thread, &threads)
			add_tick(sim, *thread, round);
	}
	return err ? err
		   : recording__save(sim->recording, &(struct writer_options){ .path = path });
}

int main(int argc, char **argv)
{
	struct simulation sim = { .ticks = 2000, .threads = 2, .percent = 80, .seed = 1 };
	uint64_t *numbers[] = { &sim.ticks, &sim.threads, &sim.percent, &sim.seed };
	bool understood = argc >= 3 && argc <= 3 + (int)ARRAY_SIZE(numbers);
	for (int i = 3; understood && i < argc; i++)
		understood = text__to_u64(argv[i], UINT32_MAX, numbers[i - 3]);
	for (size_t i = 0; understood && i < ARRAY_SIZE(scenarios); i++)
		if (text__equals(argv[1], scenarios[i].name))
			sim.scenario = &scenarios[i];
	if (!sim.scenario || !sim.threads)
		return error__report(error__new(
			"usage: synth_timer SCENARIO OUTPUT [TICKS [THREADS [PERCENT [SEED]]]]"));

	sim.recording = recording__new();
	struct error *err = simulate(&sim, argv[2]);
	recording__free(sim.recording);
	buffer__exit(&sim.payload);
	return error__report(err);
}
