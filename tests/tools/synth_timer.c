/*
 * Writes the timer recording of a simulated program, with one thread on each CPU.
 *
 * Usage: synth_timer SCENARIO OUTPUT [TICKS [THREADS [PERCENT [SEED [PROBES]]]]]
 * PERCENT of the ticks fall on the scenario's accesses. With PROBES of 0 it holds what format 1
 * did. Without arguments, it lists the scenarios.
 */
#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/event/payload.h"
#include "common/record/engines/timer.h"
#include "common/record/target/procfs.h"
#include "tests/support/recording.h"
#include "tests/support/scenarios.h"

#define PERIOD_NS NS_PER_MS
#define START_NS (100 * NS_PER_SECOND)

/* The times are those of a virtual machine. */
enum {
	PID = 5000,
	WAKE_UP_NS = 20000,
	WINDOW_NS = 6400,
	PAUSE_NS = 30000,
	TRAP_NS = 15000,
	READS = 8,
	RIVAL_ACCESSES_PER_READ = 4,
	HITS_PER_BURST = 8,
	/* Each pair but the first has a copy of the heap's start and of the board, in one block. */
	COPY_BYTES = 1 << 20,
	BOARD_IN_COPY = COPY_BYTES / 2,
};

struct simulation {
	const struct scenario *scenario;
	uint64_t ticks;
	uint64_t threads;
	uint64_t percent;
	uint64_t seed;
	uint64_t probes;
	struct recording *recording;
	struct buffer payload;
	uint64_t paused_at_ns[SCENARIO_MAX_THREADS]; /* each thread's latest probed tick */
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

static void add_block(struct simulation *sim, uint64_t offset, uint64_t size)
{
	struct block_payload block = { .size = size, .allocated_ns = 1, .nr_frames = 1 };
	block.frames[0] = (uintptr_t)add_block + 1;
	block_payload__encode(&block, &sim->payload);
	emit(sim, EVENT_HEAP_BLOCK, (struct sample){ .tid = PID, .vaddr = SCENARIO_HEAP + offset });
}

static struct error *start_process(struct simulation *sim)
{
	static const char *const events[] = {
		EVENT_TIMER_LOADS, EVENT_TIMER_STORES, EVENT_TIMER_OTHER,   EVENT_PROBE,
		EVENT_WATCH_HIT,   EVENT_HEAP_BLOCK,   EVENT_SERIAL_WINDOW, EVENT_HEAP_FREE,
	};
	for (size_t i = 0; i < ARRAY_SIZE(events); i++)
		recording__add_event(sim->recording, events[i], PAYLOAD_SAMPLE);
	recording__add_process(sim->recording, PID, "simulated");
	recording__add_mmap(sim->recording, (struct mmap_record){ .pid = PID,
								  .start = SCENARIO_HEAP,
								  .size = SCENARIO_HEAP_SIZE,
								  .path = "//anon" });
	struct error *err = procfs__send_maps(getpid(), 0,
					      &(struct record_sink){ add_own_map, sim->recording });
	for (uint64_t thread = 1; thread < sim->threads; thread++)
		recording__add_thread(sim->recording, PID, PID + thread);
	for (uint64_t i = 0; i < SCENARIO_NR_BLOCKS; i++)
		add_block(sim, i * SCENARIO_BLOCK_SIZE, SCENARIO_BLOCK_SIZE);
	if (sim->scenario->in_pairs && sim->threads > 2)
		add_block(sim, COPY_BYTES, COPY_BYTES * SCENARIO_MAX_THREADS / 2);
	return err;
}

static uint64_t address_for(const struct simulation *sim, unsigned int thread, uint64_t vaddr)
{
	if (!vaddr || !sim->scenario->in_pairs || thread < 2)
		return vaddr;
	uint64_t copy = (uint64_t)thread / 2 * COPY_BYTES;
	bool in_heap = vaddr - SCENARIO_HEAP < SCENARIO_HEAP_SIZE;
	return copy + (in_heap ? vaddr : SCENARIO_HEAP + BOARD_IN_COPY + vaddr - (uintptr_t)&board);
}

static bool in_serial_window(const struct simulation *sim, uint64_t ms)
{
	return sim->scenario->serial_windows && scenario__is_serial(ms);
}

static struct action act(const struct simulation *sim, unsigned int thread, uint64_t time_ns,
			 uint64_t draw)
{
	uint64_t random = hash__pair(hash__pair(time_ns, thread), hash__pair(sim->seed, draw));
	uint64_t us = (time_ns - START_NS) / NS_PER_US;
	if (random % 100 >= (in_serial_window(sim, us / 1000) ? sim->percent / 4 : sim->percent))
		return (struct action){ 0 };
	struct action action = sim->scenario->act((struct moment){
		.thread = sim->scenario->in_pairs ? thread % 2 : thread,
		.ms = us / 1000,
		.us = us,
		.random = random / 100,
	});
	action.vaddr = address_for(sim, thread, action.vaddr);
	action.next_vaddr = address_for(sim, thread, action.next_vaddr);
	return action;
}

static void emit_access(struct simulation *sim, const char *event, struct sample sample,
			struct action action, uint8_t flags)
{
	struct access_payload access = { .size = SCENARIO_WORD,
					 .flags = flags,
					 .base_register = REGISTER_NONE };
	access.ip = sample.ip = action__ip(action);
	sample.vaddr = action.vaddr;
	access_payload__encode(&access, &sim->payload);
	emit(sim, event, sample);
}

static void emit_without_address(struct simulation *sim, struct sample tick)
{
	struct access_payload access = { .base_register = REGISTER_NONE };
	access.ip = tick.ip = action__ip((struct action){ 0 });
	if (sim->scenario->loses_addresses)
		access.flags = ACCESS_ADDRESS_LOST;
	if (sim->scenario->own_tables) {
		access.flags |= ACCESS_INDEXED;
		access.table = SCENARIO_HEAP + (uint64_t)(tick.tid - PID) * SCENARIO_BLOCK_SIZE;
	}
	access_payload__encode(&access, &sim->payload);
	emit(sim, EVENT_TIMER_OTHER, tick);
}

/* One of the threads that may share a line with this one: its pair, or its seven neighbours. */
static unsigned int rival_of(const struct simulation *sim, unsigned int thread, uint64_t random)
{
	uint64_t team = sim->scenario->in_pairs ? 2 : MIN(sim->threads, 8);
	return ROUND_DOWN(thread, team) + (thread + 1 + random % (team - 1)) % team;
}

/* The bytes of the line that rivals write before one of a probe's reads. */
static byte_mask rival_writes(const struct simulation *sim, const struct sample *tick,
			      uint64_t line, unsigned int read)
{
	const struct scenario *scenario = sim->scenario;
	unsigned int thread = tick->tid - PID;
	uint64_t time_ns = tick->time_ns + (scenario->by_the_clock ? WAKE_UP_NS : 0);
	byte_mask written = 0;
	for (unsigned int i = 0; i < RIVAL_ACCESSES_PER_READ; i++) {
		uint64_t draw = 1 + read * RIVAL_ACCESSES_PER_READ + i;
		struct action rival =
			act(sim, rival_of(sim, thread, hash__pair(time_ns, draw)), time_ns, draw);
		written |= rival.writes ? byte_mask__range(rival.vaddr - line, SCENARIO_WORD) : 0;
	}
	if (scenario->write_gap_ns &&
	    (hash__pair(time_ns, 0) / 2 + read * WINDOW_NS / READS) % scenario->write_gap_ns <
		    WINDOW_NS / READS)
		written |= byte_mask__range(
			address_for(sim, thread, (uintptr_t)&board.total) - line, SCENARIO_WORD);
	return written;
}

static void emit_probe(struct simulation *sim, struct sample tick, struct action action, bool alone)
{
	struct probe_payload probe = { .nr_reads = READS,
				       .window_ns = WINDOW_NS,
				       .paused_ns = PAUSE_NS };
	tick.vaddr = ROUND_DOWN(action.vaddr, SCENARIO_LINE);
	byte_mask own = byte_mask__range(action.vaddr - tick.vaddr, SCENARIO_WORD);
	for (unsigned int read = 0; read < READS && !alone && !sim->scenario->rivals_wait; read++) {
		byte_mask written = rival_writes(sim, &tick, tick.vaddr, read) &
				    byte_mask__range(0, SCENARIO_LINE);
		probe.nr_slow += written != 0;
		byte_mask changed = sim->scenario->same_values ? 0 : written;
		probe.nr_changes += changed != 0;
		probe.nr_own_changes += (changed & own) != 0;
		probe.changed |= changed;
	}
	if (sim->scenario->fills_queue && !alone && hash__pair(tick.time_ns, 1) % 100) {
		probe.nr_slow = !sim->scenario->fills_early;
		probe.nr_changes = probe.nr_own_changes = 0;
		probe.changed = 0;
	}
	/* Real probes of quiet lines are slow about this often. */
	if (hash__pair(tick.time_ns, sim->seed) % 200 == 0)
		probe.nr_slow = MAX(probe.nr_slow, 2);
	if (probe_payload__moved(&probe))
		probe.needed =
			own | byte_mask__range(action.next_vaddr - tick.vaddr, SCENARIO_WORD);
	probe_payload__encode(&probe, &sim->payload);
	emit(sim, EVENT_PROBE, tick);
}

/* A thread's clock stops while it waits for its leg, which no paused thread hands over. */
static uint64_t relay_time_ns(const struct simulation *sim, uint64_t cpu_time_ns,
			      unsigned int thread)
{
	uint64_t leg_ns = sim->scenario->leg_ns;
	uint64_t gap_ns = WAKE_UP_NS + (sim->probes ? PAUSE_NS : 0);
	uint64_t legs_before = cpu_time_ns / leg_ns * 2 + thread % 2;
	return legs_before * (leg_ns + gap_ns) + cpu_time_ns % leg_ns + thread / 2 * 7919;
}

struct planned_tick {
	uint64_t time_ns;
	unsigned int thread;
};

/* Each CPU's timer drifts against the others', as the recorder's do. */
static struct planned_tick plan_tick(const struct simulation *sim, unsigned int thread,
				     uint64_t round)
{
	uint64_t time_ns = round * PERIOD_NS;
	if (!sim->scenario->ticks_together)
		time_ns = round * timer__period_on_cpu(PERIOD_NS, thread) +
			  hash__pair(thread, sim->seed) % PERIOD_NS;
	if (sim->scenario->leg_ns)
		time_ns = relay_time_ns(sim, time_ns, thread);
	return (struct planned_tick){ START_NS + time_ns, thread };
}

static int compare_ticks(const void *a, const void *b)
{
	const struct planned_tick *x = a;
	const struct planned_tick *y = b;
	return COMPARE(x->time_ns, y->time_ns) ?: COMPARE(x->thread, y->thread);
}

static bool is_waiting(const struct simulation *sim, struct planned_tick planned)
{
	uint64_t lag_ns = planned.time_ns - sim->paused_at_ns[planned.thread ^ 1];
	return sim->scenario->rivals_wait && lag_ns > PAUSE_NS / 3 && lag_ns < PAUSE_NS;
}

static void add_tick(struct simulation *sim, struct planned_tick planned)
{
	const struct scenario *scenario = sim->scenario;
	bool one_cpu = scenario->one_cpu ||
		       in_serial_window(sim, (planned.time_ns - START_NS) / NS_PER_MS);
	struct sample tick = { .tid = PID + planned.thread,
			       .cpu = one_cpu ? 0 : planned.thread,
			       .time_ns = planned.time_ns,
			       .period = PERIOD_NS };
	struct action action = act(sim, planned.thread, planned.time_ns, 0);
	if (!action.vaddr || is_waiting(sim, planned)) {
		emit_without_address(sim, tick);
		return;
	}
	emit_access(sim, action.writes ? EVENT_TIMER_STORES : EVENT_TIMER_LOADS, tick, action,
		    (action.writes ? ACCESS_WRITE : ACCESS_READ) | ACCESS_CHARGED |
			    (action.locked ? ACCESS_LOCKED : 0));
	if (!sim->probes || (!action.writes && scenario->unprobed_reads))
		return;
	emit_probe(sim, tick, action, one_cpu || scenario->leg_ns || sim->threads == 1);
	sim->paused_at_ns[planned.thread] = planned.time_ns;
}

/* Watches board.total in the odd threads, if they are writing it now. */
static void add_burst(struct simulation *sim, uint64_t now_ns, bool first)
{
	const struct scenario *scenario = sim->scenario;
	for (unsigned int thread = 1; thread < sim->threads && scenario->in_pairs; thread += 2) {
		struct action write = { .vaddr = address_for(sim, thread, (uintptr_t)&board.total),
					.writes = true };
		struct action doing = act(sim, thread, now_ns, 0);
		if (!scenario->write_gap_ns && !(doing.writes && doing.vaddr == write.vaddr))
			continue;
		for (uint64_t hit = 0; hit < HITS_PER_BURST; hit++) {
			if (scenario->sets_flag && first && hit == HITS_PER_BURST - 1)
				write.vaddr += SCENARIO_WORD;
			struct sample sample = { .tid = PID + thread,
						 .cpu = thread,
						 .time_ns = now_ns + hit * (scenario->write_gap_ns +
									    TRAP_NS) };
			emit_access(sim, EVENT_WATCH_HIT, sample, write, ACCESS_WRITE);
		}
	}
}

/* As from a busy site: some blocks go unreported, and others keep only their innermost frames. */
static void add_brief_block(struct simulation *sim, uint64_t ms)
{
	uint64_t fate = hash__pair(ms / 16, sim->seed) % 4;
	if (fate == 0)
		return;
	struct time_payload life = { START_NS + ms * NS_PER_MS,
				     START_NS + (ms + 1) * NS_PER_MS - 1 };
	struct block_payload block = {
		.size = SCENARIO_MAX_THREADS * SCENARIO_WORD,
		.allocated_ns = life.start_ns,
		.nr_frames = fate == 1 ? 1 : 2,
		.frames = { (uintptr_t)add_brief_block + 1, (uintptr_t)add_block + 1 },
	};
	struct sample sample = { .tid = PID, .vaddr = SCENARIO_BRIEF, .time_ns = life.start_ns };
	block_payload__encode(&block, &sim->payload);
	emit(sim, EVENT_HEAP_BLOCK, sample);
	time_payload__encode(&life, &sim->payload);
	emit(sim, EVENT_HEAP_FREE, sample);
}

static void add_recorder_events(struct simulation *sim, uint64_t ms)
{
	uint64_t now_ns = START_NS + ms * NS_PER_MS;
	if (sim->scenario->brief_blocks)
		add_brief_block(sim, ms);
	if (ms % 102 == 50)
		add_burst(sim, now_ns, ms == 50);
	if (in_serial_window(sim, ms) && !in_serial_window(sim, ms - 1)) {
		time_payload__encode(&(struct time_payload){ now_ns, now_ns + 20 * PERIOD_NS },
				     &sim->payload);
		emit(sim, EVENT_SERIAL_WINDOW, (struct sample){ .tid = PID, .time_ns = now_ns });
	}
}

static struct error *simulate(struct simulation *sim, const char *path)
{
	struct error *err = start_process(sim);
	AUTO_VEC(struct planned_tick) ticks = { 0 };
	for (uint64_t round = 0; round < sim->ticks / sim->threads;
	     round += 1 + sim->scenario->naps)
		for (unsigned int thread = 0; thread < sim->threads; thread++)
			vec__push(&ticks, plan_tick(sim, thread, round));
	vec__sort(&ticks, compare_ticks);
	uint64_t ms = 0;
	vec__for_each(tick, &ticks) {
		for (; START_NS + ms * NS_PER_MS <= tick->time_ns; ms++)
			add_recorder_events(sim, ms);
		add_tick(sim, *tick);
	}
	return err ?: recording__save(sim->recording, &(struct writer_options){ .path = path });
}

int main(int argc, char **argv)
{
	struct simulation sim = {
		.ticks = 2000, .threads = 2, .percent = 80, .seed = 1, .probes = 1
	};
	uint64_t *numbers[] = { &sim.ticks, &sim.threads, &sim.percent, &sim.seed, &sim.probes };
	bool understood = argc >= 3 && argc <= 3 + (int)ARRAY_SIZE(numbers);
	for (int i = 3; understood && i < argc; i++)
		understood = text__to_u64(argv[i], UINT32_MAX, numbers[i - 3]);
	for (const struct scenario *scenario = scenarios; scenario->name; scenario++) {
		if (argc == 1)
			puts(scenario->name);
		else if (understood && text__equals(argv[1], scenario->name))
			sim.scenario = scenario;
	}
	if (argc == 1)
		return 0;
	if (!sim.scenario || !sim.threads || sim.threads > SCENARIO_MAX_THREADS)
		return error__report(error__new("usage: synth_timer SCENARIO OUTPUT [TICKS "
						"[THREADS [PERCENT [SEED [PROBES]]]]]"));

	sim.recording = recording__new();
	struct error *err = simulate(&sim, argv[2]);
	recording__free(sim.recording);
	buffer__exit(&sim.payload);
	return error__report(err);
}
