#include "tests/support/scenarios.h"

#include "common/base/clock.h"
#include "common/base/compiler.h"
#include "common/base/hashmap.h"

#define HEAP SCENARIO_HEAP

enum {
	LINE = SCENARIO_LINE,
	WORD = SCENARIO_WORD,
	BLOCK_SIZE = SCENARIO_BLOCK_SIZE,
	/* Threads that swap their data wait this long for each other. */
	BARRIER_US = 35,
};

_Alignas(128) struct board board;

static struct action write_to(const void *address)
{
	return (struct action){ .vaddr = (uintptr_t)address, .writes = true };
}

static struct action read_from(const void *address)
{
	return (struct action){ .vaddr = (uintptr_t)address };
}

uint64_t action__ip(struct action action)
{
	return (action.writes ? (uintptr_t)write_to : (uintptr_t)read_from) + action.site;
}

static struct action write_word(uint64_t word)
{
	return (struct action){ .vaddr = HEAP + word * WORD, .writes = true };
}

static struct action false_sharing(struct moment now)
{
	return write_to(&board.slots[now.thread]);
}

static struct action padded(struct moment now)
{
	return write_to(&board.slots[now.thread * 16]);
}

static struct action private_reads_and_writes(struct moment now)
{
	return now.random % 2 ? padded(now) : read_from(&board.slots[now.thread * 16]);
}

bool scenario__is_serial(uint64_t ms)
{
	return ms % 100 >= 80;
}

/* The stores take as much of the time in parallel as on one CPU, since their cost is hidden. */
static struct action hidden_stores(struct moment now)
{
	bool is_seen = scenario__is_serial(now.ms) || now.random % 5 == 0;
	return is_seen ? false_sharing(now) : (struct action){ 0 };
}

/* In parallel, part of each store's cost lands on a later read of private data. */
static struct action stalling_stores(struct moment now)
{
	bool stalls = !scenario__is_serial(now.ms) && now.random % 3 == 0;
	return stalls ? read_from(&board.slots[(now.thread + 1) * 16]) : false_sharing(now);
}

/* The rest of the program is private atomic work, which keeps its proportions. */
static struct action stores_before_atomics(struct moment now)
{
	struct action atomic = write_to(&board.slots[(now.thread + 1) * 16]);
	atomic.locked = true;
	atomic.site = 1;
	return now.random % 100 < (scenario__is_serial(now.ms) ? 70 : 7) ? atomic
									 : false_sharing(now);
}

static struct action true_sharing(struct moment now UNUSED)
{
	return write_to(&board.total);
}

/* As in a mutex, where a constant word beside the contended one takes many of the misses. */
static struct action lock_like(struct moment now)
{
	struct action read = read_from(&board.limit);
	read.next_vaddr = (uintptr_t)&board.total;
	return now.random % 2 ? write_to(&board.total) : read;
}

/* The same two words, where the constant one is read for its own sake. */
static struct action constant_beside_counter(struct moment now)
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

/* Both threads wait on a word that is written once in 2,000 reads, and fight over another line. */
static struct action polling(struct moment now)
{
	if (now.random % 4 == 0)
		return false_sharing(now);
	return now.random % 2000 == 1 ? write_to(&board.total) : read_from(&board.total);
}

/* Eight words in no known block. Of two instructions, each is the costlier on half of them. */
static struct action untracked_table(struct moment now)
{
	uint64_t slot = now.random % 8;
	bool is_usual = now.random / 8 % 10 < 7;
	return (struct action){ .vaddr = SCENARIO_BRIEF + slot * 16 * SCENARIO_LINE,
				.writes = true,
				.site = slot % 2 == is_usual };
}

static struct action one_pair(struct moment now)
{
	return now.thread < 2 ? false_sharing(now) : padded(now);
}

/* The reader goes on long after the writer has finished. */
static struct action early_writer(struct moment now)
{
	if (now.thread)
		return now.ms % 1000 < 150 ? write_to(&board.total) : padded(now);
	return now.random % 3 ? padded(now) : read_from(&board.limit);
}

static bool is_at_barrier(struct moment now, uint64_t turn_us)
{
	return now.us % turn_us < BARRIER_US;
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
	return write_word(now.random % (BLOCK_SIZE / WORD / 2) * 2 + now.thread);
}

static struct action brief_blocks(struct moment now)
{
	return (struct action){ .vaddr = SCENARIO_BRIEF + (uint64_t)now.thread % 8 * WORD +
					 (uint64_t)now.thread / 8 * LINE,
				.writes = true };
}

static struct action whole_block(struct moment now)
{
	return write_word(now.random % (BLOCK_SIZE / WORD));
}

/* The block's first line is truly shared, and far busier than any other. */
static struct action interleaved_beside_counter(struct moment now)
{
	if (now.random % 10 == 0)
		return write_word(0);
	return write_word(8 + now.random / 10 % 500 * 2 + now.thread);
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
	return write_word(table * 256 + now.random % 128 * 2 + now.thread);
}

/* Five jobs, each on a line of its own, pass between the threads faster than they are sampled. */
static struct action quick_jobs(struct moment now)
{
	return write_to(&board.slots[(hash__pair(now.ms, 0) + now.thread * 2) % 5 * 16]);
}

static struct action swap_tables(struct moment now, uint64_t lines, uint64_t turn_us)
{
	uint64_t table = (now.us / turn_us + now.thread) % 2;
	return write_word((table * lines + now.random % lines) * (LINE / WORD) + now.thread);
}

/* Two tables change hands more often than the threads are sampled. */
static struct action hand_tables_over(struct moment now, uint64_t lines, uint64_t turn_us)
{
	return is_at_barrier(now, turn_us) ? (struct action){ 0 }
					   : swap_tables(now, lines, turn_us);
}

static struct action brief_turns(struct moment now)
{
	return hand_tables_over(now, 1, 230);
}

/* It leaves room for turns. */
static struct action light_false_sharing(struct moment now)
{
	return now.random % 5 < 2 ? false_sharing(now) : (struct action){ 0 };
}

static struct action clock_turns(struct moment now)
{
	return swap_tables(now, 1, 230);
}

static struct action brief_table_turns(struct moment now)
{
	return hand_tables_over(now, 32, 570);
}

/* The same code also writes a third line of the block, which both threads use all the time. */
static struct action contention_amid_turns(struct moment now)
{
	return now.random % 3 ? hand_tables_over(now, 1, 570)
			      : write_word(2 * LINE / WORD + now.thread);
}

/* For 5 ms at a time, each of 200 lines in no known object is fought over by code of its own. */
static struct action many_small(struct moment now)
{
	uint64_t number = now.ms / 5 % 200;
	struct action action = write_word(
		(SCENARIO_NR_BLOCKS * BLOCK_SIZE + number * 2 * LINE) / WORD + now.thread);
	action.site = number;
	return action;
}

/* For benchmarks: globals, heap blocks and much private memory. */
static struct action server(struct moment now)
{
	uint64_t pick = now.random / 10;
	if (now.random % 10 == 0)
		return false_sharing(now);
	if (now.random % 10 == 1)
		return write_word(pick % SCENARIO_NR_BLOCKS * BLOCK_SIZE / WORD + now.thread);
	uint64_t private = HEAP + SCENARIO_HEAP_SIZE / 2 + (uint64_t)now.thread * (1 << 20);
	return (struct action){ .vaddr = private + pick % 16384 * WORD, .writes = pick % 3 == 0 };
}

const struct scenario scenarios[] = {
	{ .name = "false", .act = false_sharing },
	{ .name = "padded", .act = padded },
	{ .name = "true", .act = true_sharing },
	{ .name = "lock", .act = lock_like },
	{ .name = "constant-beside-counter", .act = constant_beside_counter },
	{ .name = "mixed", .act = mixed, .in_pairs = true },
	{ .name = "read-only", .act = read_only },
	{ .name = "one-pair", .act = one_pair },
	{ .name = "early-writer", .act = early_writer, .in_pairs = true },
	{ .name = "polling", .act = polling, .in_pairs = true },
	{ .name = "same-values", .act = false_sharing, .same_values = true },
	{ .name = "waiting-rival", .act = false_sharing, .rivals_wait = true },
	{ .name = "full-queue", .act = light_false_sharing, .in_pairs = true, .fills_queue = true },
	{ .name = "small-queue",
	  .act = light_false_sharing,
	  .in_pairs = true,
	  .fills_queue = true,
	  .fills_early = true },
	{ .name = "phases", .act = phases, .in_pairs = true },
	{ .name = "moving-tasks", .act = moving_tasks, .in_pairs = true },
	{ .name = "interleaved", .act = interleaved, .in_pairs = true },
	{ .name = "interleaved-beside-counter",
	  .act = interleaved_beside_counter,
	  .in_pairs = true },
	{ .name = "whole-block", .act = whole_block, .in_pairs = true },
	{ .name = "swapped-blocks", .act = swapped_blocks, .in_pairs = true },
	{ .name = "quick-swaps", .act = quick_swaps, .in_pairs = true, .ticks_together = true },
	{ .name = "quick-jobs", .act = quick_jobs, .in_pairs = true, .ticks_together = true },
	{ .name = "brief-turns", .act = brief_turns, .in_pairs = true },
	{ .name = "clock-turns", .act = clock_turns, .in_pairs = true, .by_the_clock = true },
	{ .name = "brief-table-turns", .act = brief_table_turns, .in_pairs = true },
	{ .name = "contention-amid-turns", .act = contention_amid_turns, .in_pairs = true },
	{ .name = "many-small", .act = many_small, .in_pairs = true },
	{ .name = "untracked-table", .act = untracked_table },
	{ .name = "hidden-writer", .act = reader, .in_pairs = true, .write_gap_ns = 200 },
	{ .name = "stop-flag",
	  .act = reader,
	  .in_pairs = true,
	  .write_gap_ns = 200,
	  .sets_flag = true },
	{ .name = "rare-writer", .act = reader, .in_pairs = true, .write_gap_ns = 40 * NS_PER_US },
	{ .name = "many-jobs", .act = many_jobs, .in_pairs = true },
	{ .name = "two-stages", .act = two_stages, .in_pairs = true },
	{ .name = "relay", .act = false_sharing, .in_pairs = true, .leg_ns = 3140 * NS_PER_US },
	{ .name = "quick-relay",
	  .act = false_sharing,
	  .in_pairs = true,
	  .leg_ns = 130 * NS_PER_US },
	{ .name = "naps", .act = false_sharing, .naps = true },
	{ .name = "one-cpu", .act = false_sharing, .one_cpu = true },
	{ .name = "lost-addresses", .act = padded, .loses_addresses = true },
	{ .name = "own-tables", .act = padded, .loses_addresses = true, .own_tables = true },
	{ .name = "unprobed-reader", .act = private_reads_and_writes, .unprobed_reads = true },
	{ .name = "estimate", .act = false_sharing, .serial_windows = true },
	{ .name = "estimate-hidden", .act = hidden_stores, .serial_windows = true },
	{ .name = "estimate-locks", .act = stores_before_atomics, .serial_windows = true },
	{ .name = "estimate-stalls", .act = stalling_stores, .serial_windows = true },
	{ .name = "estimate-true", .act = true_sharing, .serial_windows = true },
	{ .name = "brief-blocks", .act = brief_blocks, .brief_blocks = true },
	{ .name = "server", .act = server },
	{ 0 },
};
