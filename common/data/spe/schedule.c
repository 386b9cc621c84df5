#include "common/data/spe/schedule.h"

#include "common/base/cursor.h"
#include "common/base/search.h"
#include "common/event/abi.h"

/* From this time on, the thread has the CPU. */
struct turn {
	int32_t cpu;
	int32_t tid;
	uint64_t time_ns;
};

void schedule__exit(struct schedule *schedule)
{
	vec__exit(&schedule->turns);
	hashmap__exit(&schedule->pids);
}

static void add_thread(struct schedule *schedule, int32_t pid, int32_t tid)
{
	hashmap__findnew(&schedule->pids, tid, 0)->number = (uint32_t)pid;
}

static void add_turn(struct schedule *schedule, const struct record *record, int32_t pid,
		     int32_t tid, int delay_ns)
{
	add_thread(schedule, pid, tid);
	if (sample__has(&record->sample, SAMPLE_CPU | SAMPLE_TIME))
		vec__push(&schedule->turns,
			  (struct turn){ record->sample.cpu, tid, record->time_ns + delay_ns });
}

void schedule__add(struct schedule *schedule, const struct record *record, bool swap)
{
	bool leaves = record->misc & PERF_RECORD_MISC_SWITCH_OUT;
	if (record->kind == RECORD_COMM) {
		add_thread(schedule, record->comm.pid, record->comm.tid);
	} else if (record->kind == RECORD_FORK) {
		add_thread(schedule, record->task.pid, record->task.tid);
	} else if (record->type == PERF_RECORD_ITRACE_START ||
		   (record->type == PERF_RECORD_SWITCH_CPU_WIDE && leaves)) {
		/* The body names the thread that comes next. */
		struct cursor body = cursor__over(record->bytes, record->size, swap);
		cursor__take(&body, RECORD_HEADER_SIZE);
		int32_t pid = cursor__u32(&body);
		if (leaves)
			add_turn(schedule, record, record->sample.pid, record->sample.tid, -1);
		add_turn(schedule, record, pid, cursor__u32(&body), 0);
	} else if (record->type == PERF_RECORD_SWITCH ||
		   record->type == PERF_RECORD_SWITCH_CPU_WIDE) {
		add_turn(schedule, record, record->sample.pid, record->sample.tid, 0);
	}
}

static int compare_turns(const void *first, const void *second)
{
	const struct turn *a = first;
	const struct turn *b = second;
	if (a->cpu != b->cpu)
		return COMPARE(a->cpu, b->cpu);
	return a->time_ns != b->time_ns ? COMPARE(a->time_ns, b->time_ns) : COMPARE(a->tid, b->tid);
}

void schedule__finish(struct schedule *schedule)
{
	vec__sort(&schedule->turns, compare_turns);
}

int32_t schedule__find_tid(const struct schedule *schedule, int32_t cpu, uint64_t time_ns)
{
	const struct turn *turns = schedule->turns.items;
	const struct turn key = { .cpu = cpu, .tid = INT32_MAX, .time_ns = time_ns };
	size_t low = PARTITION_POINT(i, schedule->turns.len, compare_turns(&turns[i], &key) <= 0);
	if (low && turns[low - 1].cpu == cpu)
		return turns[low - 1].tid;
	/* Before a CPU's first switch, the thread that the switch is about was running. */
	return low < schedule->turns.len && turns[low].cpu == cpu ? turns[low].tid : -1;
}

int32_t schedule__find_pid(const struct schedule *schedule, int32_t tid)
{
	const union hash_value *pid = hashmap__find(&schedule->pids, tid, 0);
	return pid ? (int32_t)pid->number : -1;
}
