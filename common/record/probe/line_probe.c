#include "common/record/probe/line_probe.h"

#include <sys/syscall.h>
#include <unistd.h>

#include "common/base/compiler.h"

enum {
	/* The control line is in the same page, so the kernel does the same work to reach it. */
	CONTROL_DISTANCE = 2048,
	/* A miss to another core takes 30 to 250 ns. */
	MISS_NS = 100,
	/* Batches of reads of two quiet lines differ by less than this. */
	MIN_DELAY_NS = 150,
	/* Batches slower than this, as under an emulator, vary by more than any miss. */
	MAX_TIMED_BATCH_NS = 8000,
	/* A delay counts only if it shows in this many rounds in a row. */
	TIMED_ROUNDS = 3,
};

/* The kernel copies with `rep movsb`, which on Intel loads 128 bytes. Zen 4 shows no sign of it. */
static bool copies_may_read_ahead(void)
{
#ifdef __x86_64__
	return !__builtin_cpu_is("amd");
#else
	return false;
#endif
}

void line_probe__init(struct line_probe *probe, uint32_t line_size, uint64_t (*now_ns)(void))
{
	probe->now_ns = now_ns;
	probe->line_size = line_size;
	probe->reads_ahead = copies_may_read_ahead();
}

/* One system call that reads the line `count` times. Returns its duration, or 0 if it failed. */
static int64_t read_batch(struct line_probe *probe, int32_t tid, uint64_t line, size_t count,
			  void *to)
{
	for (size_t i = 0; i < count; i++)
		probe->sources[i] = (struct iovec){ (void *)(uintptr_t)line, probe->line_size };
	struct iovec copies = { to, count * probe->line_size };
	uint64_t start_ns = probe->now_ns();
	long got = syscall(SYS_process_vm_readv, tid, &copies, 1UL, probe->sources, count, 0UL);
	int64_t duration_ns = probe->now_ns() - start_ns;
	return got == (long)copies.iov_len ? MAX(duration_ns, 1) : 0;
}

struct round {
	int64_t control_ns;
	int64_t line_ns;
};

/* Leaves the line's copies after the first, with no gaps between them. */
static bool run_round(struct line_probe *probe, int32_t tid, uint64_t line, struct round *round)
{
	void *copies = probe->copies[1];
	round->control_ns = read_batch(probe, tid, line ^ CONTROL_DISTANCE, PROBE_READS, copies);
	round->line_ns = round->control_ns ? read_batch(probe, tid, line, PROBE_READS, copies) : 0;
	return round->line_ns;
}

static void compare_copies(const struct line_probe *probe, byte_mask own,
			   struct probe_payload *result)
{
	const uint8_t *before = probe->copies[0];
	const uint8_t *after = (const uint8_t *)probe->copies + PROBE_MAX_BYTES;
	for (size_t i = 0; i < PROBE_READS; i++, before = after, after += probe->line_size) {
		byte_mask changed = 0;
		for (size_t at = 0; at < probe->line_size; at++)
			if (before[at] != after[at])
				changed |= (byte_mask)1 << at;
		result->nr_changes += changed != 0;
		result->nr_own_changes += (changed & own) != 0;
		result->changed |= changed;
	}
}

static int64_t delay_of(struct round round)
{
	return round.control_ns <= MAX_TIMED_BATCH_NS ? round.line_ns - round.control_ns : 0;
}

/* A copy that reads ahead also waits for the next line, so a delay may be that line's. */
static bool next_line_is_slow(struct line_probe *probe, int32_t tid, uint64_t line,
			      struct round round)
{
	uint64_t next = line + probe->line_size;
	if (!probe->reads_ahead || next % SMALLEST_PAGE == 0)
		return false;
	round.line_ns = read_batch(probe, tid, next, PROBE_READS, probe->copies[1]);
	return delay_of(round) >= MIN_DELAY_NS;
}

/* The part of a delay that shows in every round, and is the line's own. */
static int64_t confirm_delay(struct line_probe *probe, int32_t tid, uint64_t line, int64_t delay_ns)
{
	for (int i = 1; i < TIMED_ROUNDS && delay_ns >= MIN_DELAY_NS; i++) {
		struct round round;
		if (!run_round(probe, tid, line, &round) ||
		    next_line_is_slow(probe, tid, line, round))
			return 0;
		delay_ns = MIN(delay_ns, delay_of(round));
	}
	return delay_ns;
}

static uint8_t count_slow_reads(int64_t delay_ns)
{
	return delay_ns < MIN_DELAY_NS ? 0 : MIN((delay_ns + MISS_NS / 2) / MISS_NS, PROBE_READS);
}

bool line_probe__run(struct line_probe *probe, struct probed_access access,
		     struct probe_payload *result)
{
	int32_t tid = access.tid;
	uint64_t line = line_probe__line_of(probe, access.vaddr);
	struct round round;
	if (!read_batch(probe, tid, line, 1, probe->copies[0]))
		return false;
	uint64_t first_ns = probe->now_ns();
	if (!run_round(probe, tid, line, &round))
		return false;
	*result = (struct probe_payload){
		.nr_reads = PROBE_READS,
		.window_ns = MIN(MAX(probe->now_ns() - first_ns, 1), UINT32_MAX),
	};
	compare_copies(probe, byte_mask__range(access.vaddr - line, access.size), result);

	/* Most lines are quiet and take one round. So do those whose changes leave no doubt. */
	int64_t delay_ns = delay_of(round);
	if (2 * result->nr_changes < PROBE_READS)
		delay_ns = confirm_delay(probe, tid, line, delay_ns);
	result->nr_slow = count_slow_reads(delay_ns);
	result->paused_ns = MIN(probe->now_ns() - access.tick_ns, UINT32_MAX);
	return true;
}
