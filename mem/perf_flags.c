#include "mem/perf_flags.h"

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/perf_flag.h"
#include "common/base/text.h"

static const struct argp_option flags[] = {
	PERF_FLAG_IMPLIED("show-nr-samples", 'n'),
	/* perf, too, adds up no children in a memory profile, whichever of these is given. */
	PERF_FLAG_IMPLIED("children", 0),
	PERF_FLAG_IMPLIED("no-children", 0),
	PERF_FLAG_IMPLIED("demangle", 0),
	PERF_FLAG_IMPLIED("mem-mode", 0),
	PERF_FLAG_IMPLIED("skip-empty", 0),
	PERF_FLAG_IMPLIED("stdio", 0),
	PERF_FLAG_ADVISED("type-profile", 'T', "`c2c report` names types and fields"),
	PERF_FLAG_ADVISED("fields", 'F', "choose the keys with -s"),
	PERF_FLAG_REFUSED("branch-stack", 'b'),
	PERF_FLAG_REFUSED("comms", 'c'),
	PERF_FLAG_REFUSED("dsos", 'd'),
	PERF_FLAG_REFUSED("call-graph", 'g'),
	PERF_FLAG_REFUSED("inverted", 'G'),
	PERF_FLAG_REFUSED("hierarchy", 'H'),
	PERF_FLAG_REFUSED("show-info", 'I'),
	PERF_FLAG_REFUSED("modules", 'm'),
	PERF_FLAG_REFUSED("disassembler-style", 'M'),
	PERF_FLAG_REFUSED("symbols", 'S'),
	PERF_FLAG_REFUSED("column-widths", 'w'),
	PERF_FLAG_REFUSED("addr2line", 0),
	PERF_FLAG_REFUSED("asm-raw", 0),
	PERF_FLAG_REFUSED("branch-history", 0),
	PERF_FLAG_REFUSED("demangle-kernel", 0),
	PERF_FLAG_REFUSED("disable-order", 0),
	PERF_FLAG_REFUSED("dump-raw-trace", 0),
	PERF_FLAG_REFUSED("exclude-other", 0),
	PERF_FLAG_REFUSED("full-source-path", 0),
	PERF_FLAG_REFUSED("group", 0),
	PERF_FLAG_REFUSED("group-sort-idx", 0),
	PERF_FLAG_REFUSED("gtk", 0),
	PERF_FLAG_REFUSED("ignore-callees", 0),
	PERF_FLAG_REFUSED("ignore-vmlinux", 0),
	PERF_FLAG_REFUSED("inline", 0),
	PERF_FLAG_REFUSED("itrace", 0),
	PERF_FLAG_REFUSED("latency", 0),
	PERF_FLAG_REFUSED("max-stack", 0),
	PERF_FLAG_REFUSED("mmaps", 0),
	PERF_FLAG_REFUSED("no-demangle", 0),
	PERF_FLAG_REFUSED("ns", 0),
	PERF_FLAG_REFUSED("objdump", 0),
	PERF_FLAG_REFUSED("parallelism", 0),
	PERF_FLAG_REFUSED("parent", 0),
	PERF_FLAG_REFUSED("percent-type", 0),
	PERF_FLAG_REFUSED("percentage", 0),
	PERF_FLAG_REFUSED("pid", 0),
	PERF_FLAG_REFUSED("prefix", 0),
	PERF_FLAG_REFUSED("prefix-strip", 0),
	PERF_FLAG_REFUSED("pretty", 0),
	PERF_FLAG_REFUSED("raw-trace", 0),
	PERF_FLAG_REFUSED("samples", 0),
	PERF_FLAG_REFUSED("show-cpu-utilization", 0),
	PERF_FLAG_REFUSED("show-on-off-events", 0),
	PERF_FLAG_REFUSED("show-ref-call-graph", 0),
	PERF_FLAG_REFUSED("show-total-period", 0),
	PERF_FLAG_REFUSED("socket-filter", 0),
	PERF_FLAG_REFUSED("source", 0),
	PERF_FLAG_REFUSED("stats", 0),
	PERF_FLAG_REFUSED("stdio-color", 0),
	PERF_FLAG_REFUSED("stitch-lbr", 0),
	PERF_FLAG_REFUSED("switch-off", 0),
	PERF_FLAG_REFUSED("switch-on", 0),
	PERF_FLAG_REFUSED("symbol-filter", 0),
	PERF_FLAG_REFUSED("tasks", 0),
	PERF_FLAG_REFUSED("threads", 0),
	PERF_FLAG_REFUSED("tid", 0),
	PERF_FLAG_REFUSED("time", 0),
	PERF_FLAG_REFUSED("time-quantum", 0),
	PERF_FLAG_REFUSED("total-cycles", 0),
	PERF_FLAG_REFUSED("tui", 0),
	{ 0 },
};

static error_t parse_flag(int key, char *arg UNUSED, struct argp_state *state)
{
	return perf_flag__parse(flags, key, state);
}

const struct argp mem_perf_flags__argp = { .options = flags, .parser = parse_flag };

void mem__parse_types(struct argp_state *state, const char *text, bool *loads, bool *stores)
{
	AUTO_FREE char *copy = xstrdup(text);
	*loads = *stores = false;
	for (char *rest = copy, *word; (word = strsep(&rest, ","));) {
		if (text__equals(word, "load"))
			*loads = true;
		else if (text__equals(word, "store"))
			*stores = true;
		else
			argp_error(state, "-t takes load, store or load,store, not '%s'", text);
	}
}
