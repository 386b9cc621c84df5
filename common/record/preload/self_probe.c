#include "common/record/preload/self_probe.h"

#include <errno.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/record/probe/line_probe.h"

/* By then the other CPUs' handlers, which began at the same tick, have returned. */
#define HEAD_START_NS (30 * NS_PER_US)
/* A probe that took longer was preempted, perhaps by the thread that changed the line. */
#define MAX_WINDOW_NS (500 * NS_PER_US)

static long first_restrictions;

uint64_t handler__now_ns(void)
{
	struct timespec now;
	syscall(SYS_clock_gettime, CLOCK_MONOTONIC, &now);
	return now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}

/*
 * A filter that was installed without the C library, and so unseen, might answer a probe with
 * SIGSYS. In a container the mode shows no further filter, but a program must give up privileges.
 */
static long restrictions(void)
{
	return syscall(SYS_prctl, PR_GET_SECCOMP, 0L, 0L, 0L, 0L) << 1 |
	       syscall(SYS_prctl, PR_GET_NO_NEW_PRIVS, 0L, 0L, 0L, 0L);
}

void self_probe__init(void)
{
	first_restrictions = restrictions();
}

/*
 * All CPUs tick together, and a rival that is probing writes nothing. So half of them probe, chosen
 * by each bit of their numbers in turn, which sooner or later parts any two.
 */
static bool is_turn_of(const struct tick_report *tick)
{
	/* The scheduler ticks at whole multiples of its period. */
	uint64_t tick_ns = process.settings.tick_ns;
	uint64_t number = (tick->time_ns + tick_ns / 4) / tick_ns;
	uint64_t choice = hash__bits(number, 16);
	bool bit_is_set = tick->cpu & 1 << choice % process.settings.cpu_bits;
	return bit_is_set == (choice > INT16_MAX);
}

static bool predict_access(const struct thread *thread, const struct tick_report *tick,
			   struct probed_access *access)
{
	const uint64_t keys[] = { recipe__key(tick->ip, thread->slot->facts.tid),
				  recipe__key(tick->ip, 0) };
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++) {
		struct recipe recipe = *channel__recipe(process.channel, keys[i]);
		if (recipe.key != keys[i])
			continue;
		if (!recipe.size)
			return false;
		*access = (struct probed_access){ thread->slot->facts.tid, recipe.size,
						  recipe.constant, tick->time_ns };
		if (recipe.base < TICK_MAX_REGS)
			access->vaddr += tick->regs[recipe.base];
		if (recipe.index < TICK_MAX_REGS)
			access->vaddr += tick->regs[recipe.index] << recipe.index_shift % 64;
		return true;
	}
	return false;
}

void self_probe__run(const struct thread *thread, struct tick_report *tick)
{
	struct probed_access access;
	tick->probe.nr_reads = 0;
	if (!process.settings.probe_size || !is_turn_of(tick) ||
	    !predict_access(thread, tick, &access))
		return;
	if ((process.channel->troubles & TROUBLE_NO_PROBES) ||
	    restrictions() != first_restrictions) {
		channel__note_trouble(process.channel, TROUBLE_NO_PROBES);
		return;
	}
	struct line_probe probe;
	line_probe__init(&probe, process.settings.probe_size, handler__now_ns);
	while (handler__now_ns() < tick->time_ns + HEAD_START_NS)
		continue;
	tick->probed_line = line_probe__line_of(&probe, access.vaddr);
	bool done = line_probe__run(&probe, access, &tick->probe);
	if (!done && (errno == EPERM || errno == ENOSYS))
		channel__note_trouble(process.channel, TROUBLE_NO_PROBES);
	if (!done || tick->probe.window_ns > MAX_WINDOW_NS)
		tick->probe.nr_reads = 0;
}
