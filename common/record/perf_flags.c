#include "common/record/perf_flags.h"

#include "common/base/compiler.h"

/* Keys for the flags without a letter. A refused one needs its own, to be named in the message. */
#define IMPLIED(name, letter)                                         \
	{                                                             \
		name, (letter) ?: KEY_IMPLIED, .flags = OPTION_HIDDEN \
	}
#define REFUSED(name, letter)                                        \
	{                                                            \
		name, (letter) ?: KEY_IMPLIED + __LINE__, "VALUE",   \
			.flags = OPTION_HIDDEN | OPTION_ARG_OPTIONAL \
	}

enum {
	KEY_IMPLIED = 0x2000
};

static const struct argp_option flags[] = {
	IMPLIED("data", 'd'),
	IMPLIED("weight", 'W'),
	IMPLIED("timestamp", 'T'),
	IMPLIED("period", 'P'),
	IMPLIED("sample-cpu", 0),
	IMPLIED("sample-identifier", 0),
	IMPLIED("sample-mem-info", 0),
	IMPLIED("phys-data", 0),
	IMPLIED("data-mmap", 0),
	IMPLIED("no-bpf-event", 0),
	REFUSED("branch-any", 'b'),
	REFUSED("no-buildid", 'B'),
	REFUSED("cgroup", 'G'),
	REFUSED("no-inherit", 'i'),
	REFUSED("intr-regs", 'I'),
	REFUSED("branch-filter", 'j'),
	REFUSED("no-samples", 'n'),
	REFUSED("realtime", 'r'),
	REFUSED("raw-samples", 'R'),
	REFUSED("stat", 's'),
	REFUSED("snapshot", 'S'),
	REFUSED("affinity", 0),
	REFUSED("aio", 0),
	REFUSED("all-cgroups", 0),
	REFUSED("aux-sample", 0),
	REFUSED("buildid-all", 0),
	REFUSED("buildid-mmap", 0),
	REFUSED("clockid", 0),
	REFUSED("code-page-size", 0),
	REFUSED("control", 0),
	REFUSED("data-page-size", 0),
	REFUSED("debuginfod", 0),
	REFUSED("dry-run", 0),
	REFUSED("exclude-perf", 0),
	REFUSED("filter", 0),
	REFUSED("group", 0),
	REFUSED("kcore", 0),
	REFUSED("kernel-callchains", 0),
	REFUSED("latency", 0),
	REFUSED("max-size", 0),
	REFUSED("mmap-flush", 0),
	REFUSED("namespaces", 0),
	REFUSED("no-buffering", 0),
	REFUSED("num-thread-synthesize", 0),
	REFUSED("off-cpu", 0),
	REFUSED("overwrite", 0),
	REFUSED("per-thread", 0),
	REFUSED("proc-map-timeout", 0),
	REFUSED("running-time", 0),
	REFUSED("strict-freq", 0),
	REFUSED("switch-events", 0),
	REFUSED("switch-max-files", 0),
	REFUSED("switch-output", 0),
	REFUSED("switch-output-event", 0),
	REFUSED("synth", 0),
	REFUSED("tail-synthesize", 0),
	REFUSED("threads", 0),
	REFUSED("timestamp-boundary", 0),
	REFUSED("timestamp-filename", 0),
	REFUSED("transaction", 0),
	REFUSED("uid", 0),
	REFUSED("user-callchains", 0),
	REFUSED("user-regs", 0),
	REFUSED("vmlinux", 0),
	{ 0 },
};

static error_t parse_flag(int key, char *arg UNUSED, struct argp_state *state)
{
	const struct argp_option *flag = flags;
	while (flag->name && flag->key != key)
		flag++;
	if (!flag->name)
		return ARGP_ERR_UNKNOWN;
	if (flag->arg && key < KEY_IMPLIED)
		argp_error(state, "perf's -%c (--%s) is not supported", key, flag->name);
	else if (flag->arg)
		argp_error(state, "perf's --%s is not supported", flag->name);
	return 0;
}

const struct argp perf_flags__argp = { .options = flags, .parser = parse_flag };
