#include "c2c/doctor/checks.h"

#include <errno.h>
#include <linux/hw_breakpoint.h>
#include <sys/resource.h>

#include "common/env/sysfs.h"
#include "common/event/tracepoint.h"
#include "common/record/engines/engine.h"
#include "common/record/engines/timer.h"
#include "common/record/engines/tracepoints.h"
#include "common/record/kernel/attr.h"

enum {
	BYTES_PER_KB = 1024,
	/* The kernel's own default for each CPU, which holds a ring of 512 KiB. */
	USUAL_LOCKED_KB = 516,
};

static struct planner new_planner(const struct env *env)
{
	return (struct planner){
		.env = env,
		.host = &host__system,
		.privileges = privileges__read(host__system.root),
	};
}

static struct error *check_hardware(const struct check *check, const struct env *env)
{
	struct planner planner = new_planner(env);
	struct engine_fitness fitness;
	struct error *err = engine__check(engine__find(check->name), &planner, &fitness);
	if (err || !fitness.shortfall)
		return err;
	err = error__new("it yields data addresses, but %s", fitness.shortfall);
	err->code = CHECK_PARTLY_PASSED;
	return err;
}

static struct error *try_open(const struct env *env, const struct perf_event_attr *attr)
{
	struct planner planner = new_planner(env);
	AUTO_CLOSE int fd = planner__open(&planner, attr, -1, -1);
	return fd < 0 ? planner__refusal(&planner, -fd, attr) : NULL;
}

static struct error *check_signal(const struct check *check, const struct env *env)
{
	CLEANUP(plan__exit) struct plan plan = { 0 };
	return plan__choose(&plan, &(struct sampling_options){ .engine = check->name }, env);
}

static struct error *check_timer(const struct check *check UNUSED, const struct env *env)
{
	CLEANUP(planned_event__exit) struct planned_event clock = { 0 };
	struct error *err = timer__plan(&(struct sampling_options){ 0 }, env, &clock);
	return err ? err : try_open(env, &clock.attr);
}

const struct check engine_checks[] = {
	{ "pebs", "measures transfers and latencies with Intel PEBS", check_hardware },
	{ "ibs", "measures transfers and latencies with AMD IBS", check_hardware },
	{ "spe", "measures transfers and latencies with Arm SPE", check_hardware },
	{ "power", "measures transfers and latencies with POWER's marked events", check_hardware },
	{ "timer", "infers contention from where the time goes", check_timer },
	{ "signal", "the timer engine without any permission, for a command that c2c starts",
	  check_signal },
	{ 0 },
};

/* Whether this process may sample itself, in user code or in the kernel too. */
static struct error *try_idle_event(const struct env *env, bool kernel)
{
	struct perf_event_attr attr = attr__dummy();
	attr.exclude_kernel = !kernel;
	return try_open(env, &attr);
}

/* Goes by the privileges, so that asking touches no other process. */
static struct error *check_whole_cpus(const struct check *check UNUSED, const struct env *env)
{
	struct planner planner = new_planner(env);
	planner.options.cpu_wide = true;
	struct error *err = try_idle_event(env, false);
	if (!err && !privileges__allow(&planner.privileges, PARANOID_CPUS))
		return planner__refusal(&planner, EACCES, &(struct perf_event_attr){ 0 });
	return err;
}

static struct error *check_kernel_code(const struct check *check UNUSED, const struct env *env)
{
	return try_idle_event(env, true);
}

static struct error *check_watchpoints(const struct check *check UNUSED, const struct env *env)
{
	static uint64_t watched;
	struct perf_event_attr attr = {
		.type = PERF_TYPE_BREAKPOINT,
		.size = sizeof(attr),
		.sample_period = 1,
		.bp_type = HW_BREAKPOINT_W,
		.bp_addr = (uintptr_t)&watched,
		.bp_len = sizeof(watched),
		.exclude_kernel = 1,
		.exclude_hv = 1,
	};
	return try_open(env, &attr);
}

static struct error *check_tracepoint(const struct env *env, const char *name)
{
	struct planner planner = new_planner(env);
	struct error *err = try_idle_event(env, false);
	return err ? err : planner__check_tracepoint(&planner, name);
}

static struct error *check_lock_waits(const struct check *check UNUSED, const struct env *env)
{
	return check_tracepoint(env, EVENT_FUTEX_ENTER);
}

static struct error *check_migrations(const struct check *check UNUSED, const struct env *env)
{
	return check_tracepoint(env, EVENT_MIGRATION);
}

/* Hidden addresses read as 0, which no function has. */
static struct error *check_kernel_symbols(const struct check *check UNUSED,
					  const struct env *env UNUSED)
{
	AUTO_FCLOSE FILE *symbols = fopen("/proc/kallsyms", "re");
	if (!symbols)
		return error__advise(error__system(errno, "cannot read /proc/kallsyms"),
				     "give `c2c report` the kernel with -k");
	AUTO_FREE char *line = NULL;
	size_t capacity = 0;
	while (getline(&line, &capacity, symbols) > 0)
		if (strstr(line, " T "))
			break;
	if (line && strtoull(line, NULL, 16))
		return NULL;
	return error__new("/proc/kallsyms hides its addresses; run `sudo sysctl "
			  "kernel.kptr_restrict=0 kernel.perf_event_paranoid=%d`",
			  PARANOID_KERNEL);
}

static struct error *check_locked_memory(const struct check *check UNUSED, const struct env *env)
{
	struct rlimit limit = { 0 };
	getrlimit(RLIMIT_MEMLOCK, &limit);
	uint64_t kb = sysfs__number(USUAL_LOCKED_KB, "/proc/sys/kernel/perf_event_mlock_kb") +
		      limit.rlim_cur / BYTES_PER_KB / env->nr_cpus_online;
	if (kb >= USUAL_LOCKED_KB)
		return NULL;
	return error__new("only %llu KiB may be locked for each CPU, so samples may be lost; run "
			  "`sudo sysctl kernel.perf_event_mlock_kb=%d`",
			  (unsigned long long)kb, USUAL_LOCKED_KB);
}

const struct check feature_checks[] = {
	{ "watchpoints", "find the writers that sampling misses", check_watchpoints },
	{ "lock waits", "time asleep on futexes, from tracefs", check_lock_waits },
	{ "migrations", "threads that move between CPUs and nodes, from tracefs",
	  check_migrations },
	{ "whole CPUs", "-a and -C", check_whole_cpus },
	{ "kernel code", "samples in the kernel, and physical addresses (for hardware engines)",
	  check_kernel_code },
	{ "kernel symbols", "from /proc/kallsyms", check_kernel_symbols },
	{ "locked memory", "enough for the sample buffers", check_locked_memory },
	{ 0 },
};
