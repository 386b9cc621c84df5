#include "common/record/target/signals.h"

#include <errno.h>
#include <sys/signalfd.h>

static const struct signal_rule {
	int number;
	bool stops;
	bool passes_on;
} rules[] = {
	{ SIGINT, .stops = true, .passes_on = true },
	{ SIGTERM, .stops = true, .passes_on = true },
	{ SIGHUP, .stops = true, .passes_on = true },
	{ SIGQUIT, .passes_on = true },
	{ SIGUSR1, .passes_on = true },
	{ SIGUSR2, .passes_on = true },
	/* It only wakes the loop. */
	{ .number = SIGCHLD },
	/* While these are blocked, the write fails with an error instead. */
	{ .number = SIGPIPE },
	{ .number = SIGXFSZ },
};

static bool runs_under_nohup(void)
{
	struct sigaction action;
	return sigaction(SIGHUP, NULL, &action) == 0 && action.sa_handler == SIG_IGN;
}

struct error *signals__init(struct signals *signals)
{
	sigset_t mask;
	sigemptyset(&mask);
	for (size_t i = 0; i < ARRAY_SIZE(rules); i++)
		sigaddset(&mask, rules[i].number);
	if (runs_under_nohup())
		sigdelset(&mask, SIGHUP);

	*signals = (struct signals){ .fd = signalfd(-1, &mask, SFD_CLOEXEC | SFD_NONBLOCK) };
	if (signals->fd < 0)
		return error__system(errno, "cannot watch for signals");
	sigprocmask(SIG_BLOCK, &mask, &signals->previous_mask);
	return NULL;
}

void signals__exit(struct signals *signals, struct workload *workload)
{
	signals__handle(signals, workload);
	close(signals->fd);
	sigprocmask(SIG_SETMASK, &signals->previous_mask, NULL);
}

bool signals__is_stop(int number)
{
	for (size_t i = 0; i < ARRAY_SIZE(rules); i++)
		if (rules[i].number == number)
			return rules[i].stops;
	return false;
}

static void apply(struct signals *signals, const struct signal_rule *rule,
		  const struct signalfd_siginfo *info, struct workload *workload)
{
	signals->got_interrupt |= rule->number == SIGINT;
	signals->late_interrupt |= rule->number == SIGINT && workload->exited;
	/* A key at the terminal signals the whole process group, so the command has it already. */
	bool delivered = info->ssi_code == SI_KERNEL && rule->number != SIGHUP &&
			 getpgid(workload->pid) == getpgrp();
	if (rule->passes_on && !delivered)
		workload__signal(workload, rule->number);
	signals->nr_stops += rule->stops;
}

void signals__handle(struct signals *signals, struct workload *workload)
{
	struct signalfd_siginfo info;
	while (read(signals->fd, &info, sizeof(info)) == sizeof(info))
		for (size_t i = 0; i < ARRAY_SIZE(rules); i++)
			if (rules[i].number == (int)info.ssi_signo)
				apply(signals, &rules[i], &info, workload);
}
