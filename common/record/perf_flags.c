#include "common/record/perf_flags.h"

#include "common/base/compiler.h"
#include "common/base/perf_flag.h"

static const struct argp_option flags[] = {
	PERF_FLAG_IMPLIED("data", 'd'),
	PERF_FLAG_IMPLIED("weight", 'W'),
	PERF_FLAG_IMPLIED("timestamp", 'T'),
	PERF_FLAG_IMPLIED("period", 'P'),
	PERF_FLAG_IMPLIED("sample-cpu", 0),
	PERF_FLAG_IMPLIED("sample-identifier", 0),
	PERF_FLAG_IMPLIED("sample-mem-info", 0),
	PERF_FLAG_IMPLIED("phys-data", 0),
	PERF_FLAG_IMPLIED("data-mmap", 0),
	PERF_FLAG_IMPLIED("no-bpf-event", 0),
	PERF_FLAG_IMPLIED("no-buildid-mmap", 0),
	PERF_FLAG_REFUSED("branch-any", 'b'),
	PERF_FLAG_REFUSED("no-buildid", 'B'),
	PERF_FLAG_REFUSED("cgroup", 'G'),
	PERF_FLAG_REFUSED("no-inherit", 'i'),
	PERF_FLAG_REFUSED("intr-regs", 'I'),
	PERF_FLAG_REFUSED("branch-filter", 'j'),
	PERF_FLAG_REFUSED("no-samples", 'n'),
	PERF_FLAG_REFUSED("realtime", 'r'),
	PERF_FLAG_REFUSED("raw-samples", 'R'),
	PERF_FLAG_REFUSED("stat", 's'),
	PERF_FLAG_REFUSED("snapshot", 'S'),
	PERF_FLAG_REFUSED("affinity", 0),
	PERF_FLAG_REFUSED("aio", 0),
	PERF_FLAG_REFUSED("all-cgroups", 0),
	PERF_FLAG_REFUSED("aux-sample", 0),
	PERF_FLAG_REFUSED("buildid-all", 0),
	PERF_FLAG_REFUSED("buildid-mmap", 0),
	PERF_FLAG_REFUSED("clockid", 0),
	PERF_FLAG_REFUSED("code-page-size", 0),
	PERF_FLAG_REFUSED("control", 0),
	PERF_FLAG_REFUSED("data-page-size", 0),
	PERF_FLAG_REFUSED("debuginfod", 0),
	PERF_FLAG_REFUSED("dry-run", 0),
	PERF_FLAG_REFUSED("exclude-perf", 0),
	PERF_FLAG_REFUSED("filter", 0),
	PERF_FLAG_REFUSED("group", 0),
	PERF_FLAG_REFUSED("kcore", 0),
	PERF_FLAG_REFUSED("kernel-callchains", 0),
	PERF_FLAG_REFUSED("latency", 0),
	PERF_FLAG_REFUSED("max-size", 0),
	PERF_FLAG_REFUSED("mmap-flush", 0),
	PERF_FLAG_REFUSED("namespaces", 0),
	PERF_FLAG_REFUSED("no-buffering", 0),
	PERF_FLAG_REFUSED("no-data-mmap", 0),
	PERF_FLAG_REFUSED("no-switch-events", 0),
	PERF_FLAG_REFUSED("num-thread-synthesize", 0),
	PERF_FLAG_REFUSED("off-cpu", 0),
	PERF_FLAG_REFUSED("off-cpu-thresh", 0),
	PERF_FLAG_REFUSED("overwrite", 0),
	PERF_FLAG_REFUSED("per-thread", 0),
	PERF_FLAG_REFUSED("proc-map-timeout", 0),
	PERF_FLAG_REFUSED("running-time", 0),
	PERF_FLAG_REFUSED("setup-filter", 0),
	PERF_FLAG_REFUSED("strict-freq", 0),
	PERF_FLAG_REFUSED("switch-events", 0),
	PERF_FLAG_REFUSED("switch-max-files", 0),
	PERF_FLAG_REFUSED("switch-output", 0),
	PERF_FLAG_REFUSED("switch-output-event", 0),
	PERF_FLAG_REFUSED("synth", 0),
	PERF_FLAG_REFUSED("tail-synthesize", 0),
	PERF_FLAG_REFUSED("threads", 0),
	PERF_FLAG_REFUSED("timestamp-boundary", 0),
	PERF_FLAG_REFUSED("timestamp-filename", 0),
	PERF_FLAG_REFUSED("transaction", 0),
	PERF_FLAG_REFUSED("uid", 0),
	PERF_FLAG_REFUSED("user-callchains", 0),
	PERF_FLAG_REFUSED("user-regs", 0),
	PERF_FLAG_REFUSED("vmlinux", 0),
	{ 0 },
};

static error_t parse_flag(int key, char *arg UNUSED, struct argp_state *state)
{
	return perf_flag__parse(flags, key, state);
}

const struct argp perf_flags__argp = { .options = flags, .parser = parse_flag };

static const struct argp_option letters[] = {
	PERF_FLAG_ADVISED("clockid", 'k', "for kernel code, put -k before --"),
	PERF_FLAG_ADVISED("uid", 'u', "for user code, put -u before --"),
	{ 0 },
};

static error_t parse_letter(int key, char *arg UNUSED, struct argp_state *state)
{
	return perf_flag__parse(letters, key, state);
}

const struct argp perf_flags__letters_argp = { .options = letters, .parser = parse_letter };
