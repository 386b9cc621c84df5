#include "common/record/pipeline/ledger.h"

#include <sched.h>

#include "common/base/clock.h"
#include "common/base/file.h"
#include "common/base/strpool.h"
#include "common/event/stretch.h"
#include "common/record/cpu_time.h"
#include "common/record/engines/timer.h"
#include "common/record/target/procfs.h"
#include "common/record/target/usage.h"

#define SHORTEST_STRETCH_NS (40 * NS_PER_MS)
/* The user time after which a thread surely has a tick: at a steady pace, and between bursts. */
#define SURE_TICK_NS (100 * NS_PER_MS)
#define SURE_BURST_NS (600 * NS_PER_MS)
/* A reading that is this late shows that the recorder was held up. */
#define STALL_NS (250 * NS_PER_MS)

enum {
	SURE_PERIODS = 10,
	/* A stretch lasts this many times as long as reading it takes, */
	COST_FACTOR = 200,
	/* and at least this fraction of the run so far. */
	STRETCHES_PER_RUN = 64,
	/* CPUs are fully loaded if together they idle for less than this fraction of one. */
	IDLE_FRACTION = 4,
};

struct thread_account {
	struct thread_usage usage;
	uint64_t last_sample_ns;
	uint64_t silent_ns; /* user time since then */
	uint64_t booked_ns; /* the part of it that stretches have given as unsampled */
};

/* The kernel's counts at one moment. */
struct counts {
	uint64_t time_ns;
	struct hashmap threads;	  /* from a TID to its account */
	struct hashmap processes; /* from a PID to its running time */
	struct idle_times idle;
};

/* The change from one reading to the next, as it is added up. */
struct sums {
	struct stretch stretch;
	struct idset cpus;
	uint64_t threads_running_ns;
	uint64_t longest_runnable_ns;
};

struct ledger {
	const struct record_options *options;
	const struct stages *stages;
	const struct workload *command; /* NULL unless it is the target */
	uint64_t start_ns;		/* of the run, or of its newest program */
	uint64_t due_ns;		/* 0 until the first reading has been taken */
	struct counts last;
	uint64_t threads_user_ns; /* as far as readings have seen it */
	uint64_t followed_ns;	  /* the part of that in threads that have had a sample */
	uint64_t user_ns;	  /* both up to the last reading */
	uint64_t ticked_ns;
	bool was_stalled; /* before the last reading */
	uint64_t longest_silence_ns;
	const char *most_silent;     /* that thread's name */
	struct strpool silent_names; /* that have been sent */
};

static uint64_t growth(uint64_t before, uint64_t now)
{
	return now - MIN(before, now);
}

static void counts__exit(struct counts *reading)
{
	hashmap__for_each(entry, &reading->threads)
		free(entry->value.pointer);
	hashmap__exit(&reading->threads);
	hashmap__exit(&reading->processes);
	vec__exit(&reading->idle);
}

static bool has_ticks(const struct ledger *ledger)
{
	return ledger->stages->context.output->own[OWN_TIMER_OTHER];
}

/* Hardware may rightly take no sample of a thread for any length of time. */
static uint64_t longest_innocent_silence_ns(const struct ledger *ledger, const struct task *task)
{
	if (!task)
		return SURE_TICK_NS / 2;
	if (!has_ticks(ledger))
		return UINT64_MAX;
	if (ledger->stages->pacer.bursts.from_ns)
		return SURE_BURST_NS;
	return MAX(SURE_TICK_NS, SURE_PERIODS * timer__period_ns(&ledger->options->sampling));
}

/* A reader needs every name, since it forgives a build's silence and not the program's. */
static void name_silent_thread(struct ledger *ledger, int32_t tid, uint64_t silent_ns)
{
	AUTO_FREE char *comm = file__read_text("/proc/%d/comm", tid);
	if (!comm)
		return;
	size_t nr_sent = ledger->silent_names.index.len;
	const char *name = strpool__intern(&ledger->silent_names, comm);
	if (ledger->silent_names.index.len > nr_sent)
		output__send_info(ledger->stages->context.output, INFO_UNSAMPLED, name);
	if (silent_ns > ledger->longest_silence_ns) {
		ledger->longest_silence_ns = silent_ns;
		ledger->most_silent = name;
	}
}

/* Returns the user time that has now turned out to be unsampled. */
static uint64_t book_silence(struct ledger *ledger, int32_t tid, struct thread_account *account,
			     uint64_t user_ns)
{
	const struct task *task = tasks__find(&ledger->stages->context.tasks, tid);
	if (task && task->last_sample_ns > account->last_sample_ns) {
		account->last_sample_ns = task->last_sample_ns;
		account->silent_ns = account->booked_ns = 0;
		return 0;
	}
	account->silent_ns += user_ns;
	if (account->silent_ns <= longest_innocent_silence_ns(ledger, task))
		return 0;
	name_silent_thread(ledger, tid, account->silent_ns);
	uint64_t unbooked_ns = account->silent_ns - account->booked_ns;
	account->booked_ns = account->silent_ns;
	return unbooked_ns;
}

static void add_allowed_cpus(int32_t tid, struct idset *cpus)
{
	cpu_set_t mask[ENV_MAX_CPUS / CPU_SETSIZE];
	if (sched_getaffinity(tid, sizeof(mask), mask) != 0)
		return;
	for (int cpu = 0, left = CPU_COUNT_S(sizeof(mask), mask); left; cpu++) {
		if (CPU_ISSET_S(cpu, sizeof(mask), mask)) {
			idset__add(cpus, cpu);
			left--;
		}
	}
}

/* Returns whether the thread has been awake. */
static bool read_thread(struct ledger *ledger, int32_t tid, struct counts *now, struct sums *sums)
{
	struct thread_usage usage;
	if (hashmap__find(&now->threads, tid, 0) || !usage__read_thread(tid, &usage))
		return false;
	const union hash_value *known = hashmap__find(&ledger->last.threads, tid, 0);
	struct thread_account *account = xcalloc(1, sizeof(*account));
	if (known)
		*account = *(const struct thread_account *)known->pointer;
	hashmap__findnew(&now->threads, tid, 0)->pointer = account;

	uint64_t length_ns = now->time_ns - ledger->last.time_ns;
	uint64_t running_ns = growth(account->usage.running_ns, usage.running_ns);
	uint64_t waiting_ns = growth(account->usage.waiting_ns, usage.waiting_ns);
	uint64_t user_ns = growth(account->usage.user_ns, usage.user_ns);
	/* The kernel has not yet counted a wait that still goes on. */
	if (account->usage.runnable && usage.runnable && usage.running_ns && !running_ns)
		waiting_ns = length_ns;
	waiting_ns = MIN(waiting_ns, growth(running_ns, length_ns));
	account->usage = usage;
	if (!running_ns && !waiting_ns && !user_ns)
		return false;

	ledger->threads_user_ns += user_ns;
	/*
	 * What was used before the first reading is nothing that sampling missed. A thread's task,
	 * and with it the time of its last sample, goes when it starts to exit.
	 */
	bool is_first_reading = !ledger->due_ns;
	if (!is_first_reading && !usage.exiting)
		sums->stretch.unsampled_ns += book_silence(ledger, tid, account, user_ns);
	ledger->followed_ns += account->last_sample_ns ? user_ns : 0;
	sums->stretch.waiting_ns += waiting_ns;
	sums->threads_running_ns += running_ns;
	sums->longest_runnable_ns = MAX(sums->longest_runnable_ns, running_ns + waiting_ns);
	add_allowed_cpus(tid, &sums->cpus);
	return true;
}

/* Of a command, also its descendants, since the sampler knows nothing of those that it lost. */
static void read_processes(struct ledger *ledger, const struct idset *roots, struct counts *now,
			   struct sums *sums)
{
	AUTO_IDSET children = { 0 };
	vec__for_each(pid, roots) {
		AUTO_IDSET tids = { 0 };
		if (!hashmap__find(&now->processes, *pid, 0))
			procfs__list_threads(*pid, &tids);
		if (!tids.len)
			continue;
		const union hash_value *before = hashmap__find(&ledger->last.processes, *pid, 0);
		uint64_t running_ns = usage__process_running_ns(*pid);
		hashmap__findnew(&now->processes, *pid, 0)->number = running_ns;
		sums->stretch.running_ns += growth(before ? before->number : 0, running_ns);
		vec__for_each(tid, &tids)
			if (read_thread(ledger, *tid, now, sums) && ledger->command)
				procfs__list_children(*tid, &children);
	}
	if (children.len)
		read_processes(ledger, &children, now, sums);
}

static void read_target(struct ledger *ledger, struct counts *now, struct sums *sums)
{
	const struct target *target = &ledger->options->target;
	if (target->tids.len && !target->pids.len) {
		vec__for_each(tid, &target->tids)
			read_thread(ledger, *tid, now, sums);
		sums->stretch.running_ns = sums->threads_running_ns;
		return;
	}
	AUTO_IDSET pids = { 0 };
	if (ledger->command && !ledger->command->exited)
		idset__add(&pids, ledger->command->pid);
	hashmap__for_each(entry, &ledger->last.processes)
		idset__add(&pids, (int32_t)entry->key[0]);
	hashmap__for_each(entry, &ledger->stages->context.tasks.by_tid)
		idset__add(&pids, ((const struct task *)entry->value.pointer)->pid);
	/* The other threads of such a process are not meant to be sampled. */
	vec__for_each(tid, &target->tids) {
		int32_t pid = procfs__process_of(*tid);
		if (!idset__contains(&target->pids, pid))
			hashmap__findnew(&now->processes, pid, 0);
	}
	read_processes(ledger, &pids, now, sums);
}

static bool were_fully_loaded(const struct idset *cpus, const struct counts *before,
			      const struct counts *now)
{
	uint64_t idle_ns = 0;
	vec__for_each(cpu, cpus) {
		if ((size_t)*cpu >= MIN(before->idle.len, now->idle.len))
			return false;
		idle_ns += growth(before->idle.items[*cpu], now->idle.items[*cpu]);
	}
	return cpus->len && idle_ns * IDLE_FRACTION < now->time_ns - before->time_ns;
}

static uint64_t waiting_beside_rivals_ns(const struct sums *sums, bool fully_loaded)
{
	/* A thread that is alone in wanting a CPU would have had no rival on it either. */
	const struct stretch *stretch = &sums->stretch;
	uint64_t rivals_ns =
		sums->threads_running_ns + stretch->waiting_ns - sums->longest_runnable_ns;
	/*
	 * Threads that came and went took their counts along. With no CPU free, they had to wait.
	 */
	uint64_t ended_ns = growth(sums->threads_running_ns, stretch->running_ns);
	return MIN(stretch->waiting_ns, rivals_ns) + (fully_loaded ? ended_ns : 0);
}

/*
 * With all that it has started, since parents inherit the time of the children that they wait for.
 * 0 if that would include time in which nothing was to be sampled.
 */
static uint64_t command_user_ns(const struct ledger *ledger)
{
	if (!ledger->command || ledger->options->delay_ns)
		return 0;
	uint64_t user_ns = ledger->command->user_ns;
	hashmap__for_each(entry, &ledger->last.processes)
		user_ns += usage__process_user_ns((int32_t)entry->key[0]);
	return user_ns;
}

static struct stretch take_reading(struct ledger *ledger)
{
	uint64_t cost_from_ns = cpu_time__of_thread_ns();
	struct counts now = { .time_ns = clock__now_ns() };
	struct sums sums = { .stretch = { .from_ns = ledger->last.time_ns,
					  .until_ns = now.time_ns } };
	usage__read_idle(&now.idle);
	read_target(ledger, &now, &sums);
	sums.stretch.nr_cpus = sums.cpus.len;
	sums.stretch.waiting_ns =
		waiting_beside_rivals_ns(&sums, were_fully_loaded(&sums.cpus, &ledger->last, &now));
	idset__exit(&sums.cpus);
	counts__exit(&ledger->last);
	ledger->last = now;
	ledger->user_ns = MAX(ledger->threads_user_ns, command_user_ns(ledger));

	uint64_t affordable_ns = (cpu_time__of_thread_ns() - cost_from_ns) * COST_FACTOR;
	uint64_t useful_ns = (now.time_ns - ledger->start_ns) / STRETCHES_PER_RUN;
	ledger->due_ns = now.time_ns + MAX(SHORTEST_STRETCH_NS, MAX(affordable_ns, useful_ns));
	return sums.stretch;
}

struct ledger *ledger__new(const struct record_options *options, const struct workload *workload,
			   const struct stages *stages)
{
	struct ledger *ledger = xcalloc(1, sizeof(*ledger));
	ledger->options = options;
	ledger->stages = stages;
	ledger->command = target__is_command(&options->target) ? workload : NULL;
	ledger->start_ns = ledger->last.time_ns = clock__now_ns();
	take_reading(ledger);
	ledger->threads_user_ns = ledger->user_ns = 0;
	ledger->due_ns = ledger->start_ns + SHORTEST_STRETCH_NS;
	return ledger;
}

void ledger__free(struct ledger *ledger)
{
	if (!ledger)
		return;
	counts__exit(&ledger->last);
	strpool__exit(&ledger->silent_names);
	free(ledger);
}

/* A recorder that is held up between two bursts leaves the clocks off, and no record is lost. */
static uint64_t missed_in_stall_ns(const struct ledger *ledger, uint64_t user_ns)
{
	uint64_t ticked_ns = ledger->stages->ticked_ns - ledger->ticked_ns;
	return ledger->stages->pacer.bursts.from_ns && ticked_ns < user_ns / 2 ? user_ns - ticked_ns
									       : 0;
}

/* They follow each stretch, so that a reader can take any part of the run by itself. */
static void write_totals(const struct ledger *ledger)
{
	struct output *output = ledger->stages->context.output;
	output__send_number(output, INFO_USER_TIME, ledger->user_ns);
	output__send_number(output, INFO_FOLLOWED_TIME, ledger->followed_ns);
	if (has_ticks(ledger))
		output__send_number(output, INFO_TICKED_TIME, ledger->ticked_ns);
}

static void write_stretch(struct ledger *ledger)
{
	bool stalled = clock__now_ns() > ledger->due_ns + STALL_NS;
	uint64_t earlier_user_ns = ledger->user_ns;
	struct stretch stretch = take_reading(ledger);
	uint64_t user_ns = growth(earlier_user_ns, ledger->user_ns);
	/* The time of a child that is being reaped shows only at the next reading. */
	if (stalled || (ledger->was_stalled && user_ns > STALL_NS))
		stretch.unsampled_ns =
			MAX(stretch.unsampled_ns, missed_in_stall_ns(ledger, user_ns));
	ledger->was_stalled = stalled;
	ledger->ticked_ns = ledger->stages->ticked_ns;
	AUTO_FREE char *text = stretch__format(&stretch);
	output__send_info(ledger->stages->context.output, INFO_STRETCH, text);
	write_totals(ledger);
}

/* After a long build, one stretch could hold both the end of it and all of the program. */
static void follow_restart(struct ledger *ledger, uint64_t now_ns)
{
	uint64_t restarted_ns = ledger->stages->pacer.restarted_ns;
	if (restarted_ns <= ledger->start_ns)
		return;
	ledger->start_ns = restarted_ns;
	uint64_t soonest_ns = MAX(now_ns, ledger->last.time_ns + SHORTEST_STRETCH_NS);
	ledger->due_ns = MIN(ledger->due_ns, soonest_ns);
}

void ledger__advance(struct ledger *ledger)
{
	uint64_t now_ns = clock__now_ns();
	follow_restart(ledger, now_ns);
	if (now_ns >= ledger->due_ns)
		write_stretch(ledger);
}

void ledger__finish(struct ledger *ledger)
{
	write_stretch(ledger);
	if (ledger->most_silent)
		output__send_info(ledger->stages->context.output, INFO_UNSAMPLED,
				  ledger->most_silent);
}
