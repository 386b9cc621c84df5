#include <math.h>

#include "c2c/cmd/commands.h"
#include "c2c/cmd/output.h"
#include "c2c/view/listing/dump.h"
#include "common/base/clock.h"
#include "common/base/log.h"
#include "common/base/perf_flag.h"
#include "common/session/input_options.h"
#include "common/ui/usage.h"

enum {
	OPTION_STATS = 0x100,
	OPTION_SHOW_ALL,
	OPTION_FULL_SYMBOLS,
	OPTION_NO_SOURCE,
	OPTION_DOUBLE_CL,
	OPTION_FUNCTION,
	OPTION_PID,
	OPTION_TID,
	OPTION_CPU,
	OPTION_TIME,
	OPTION_WITH_BUILD,
	OPTION_NO_STATS,
	OPTION_NO_SHOW_ALL,
	OPTION_NO_FULL_SYMBOLS,
	OPTION_SOURCE,
	OPTION_NO_DOUBLE_CL,
	OPTION_NO_FUNCTION,
};

#define MAX_PID (1 << 22) /* the kernel's PID_MAX_LIMIT */

struct report_options {
	struct input_options input;
	struct analysis_options analysis;
	struct output_options output;
	bool dump;
};

static const struct argp_option flags[] = {
	{ "dump-raw-trace", 'D', NULL, 0, "Print the file's records instead of a report", 0 },
	{ "double-cl", OPTION_DOUBLE_CL, NULL, 0, "Take each aligned pair of lines as one", 0 },
	{ "verbose", 'v', NULL, 0, "Say more about the search for symbols", 0 },

	{ NULL, 0, NULL, 0, "Filters:", 1 },
	{ "pid", OPTION_PID, "LIST", 0, "Only these processes", 0 },
	{ "tid", OPTION_TID, "LIST", 0, "Only these threads", 0 },
	{ "cpu", OPTION_CPU, "LIST", 0, "Only these CPUs, as in 0-3,8", 0 },
	{ "time", OPTION_TIME, "START,END", 0,
	  "Only this span, in seconds as `c2c script` prints them; either end may be left out", 0 },
	{ "with-build", OPTION_WITH_BUILD, NULL, 0, "Include the build that preceded the program",
	  0 },

	{ NULL, 0, NULL, 0, "perf's tables, for hardware recordings:", 2 },
	{ "display", 'd', "METRIC", 0, "Rank lines by tot, lcl, rmt or peer", 0 },
	{ "coalesce", 'c', "KEYS", 0, "Split a line's rows by pid, tid, iaddr or dso", 0 },
	{ "node-info", 'N', NULL, 0, "Show more about nodes; repeat for CPU lists", 0 },
	{ "call-graph", 'g', "STYLE", OPTION_ARG_OPTIONAL, "How to print call chains", 0 },
	{ "stats", OPTION_STATS, NULL, 0, "Print only a summary and statistics", 0 },
	{ "show-all", OPTION_SHOW_ALL, NULL, 0, "List every line, contended or not", 0 },
	{ "full-symbols", OPTION_FULL_SYMBOLS, NULL, 0, "Do not shorten symbols", 0 },
	{ "no-source", OPTION_NO_SOURCE, NULL, 0, "Leave out source lines", 0 },
	{ "function", OPTION_FUNCTION, NULL, 0, "List readers and writers by function", 0 },

	/* As in perf, a later flag can undo an earlier one. */
	{ "no-stats", OPTION_NO_STATS, .flags = OPTION_HIDDEN },
	{ "no-show-all", OPTION_NO_SHOW_ALL, .flags = OPTION_HIDDEN },
	{ "no-full-symbols", OPTION_NO_FULL_SYMBOLS, .flags = OPTION_HIDDEN },
	{ "source", OPTION_SOURCE, .flags = OPTION_HIDDEN },
	{ "no-double-cl", OPTION_NO_DOUBLE_CL, .flags = OPTION_HIDDEN },
	{ "no-function", OPTION_NO_FUNCTION, .flags = OPTION_HIDDEN },
	{ 0 },
};

static const struct argp_option perf_flags[] = {
	PERF_FLAG_IMPLIED("no-stitch-lbr", 0),
	PERF_FLAG_ADVISED("stitch-lbr", 0, "record chains with -g or --call-graph dwarf"),
	PERF_FLAG_ADVISED("objdump", 0, "c2c disassembles by itself"),
	PERF_FLAG_ADVISED("disassembler-style", 'M', "c2c disassembles by itself"),
	{ 0 },
};

static error_t parse_perf_flag(int key, char *arg UNUSED, struct argp_state *state)
{
	return perf_flag__parse(perf_flags, key, state);
}

static const struct argp perf_flags_argp = { .options = perf_flags, .parser = parse_perf_flag };

/* An empty `text` leaves `time_ns` alone. */
static bool parse_seconds(const char *text, uint64_t *time_ns)
{
	if (!*text)
		return true;
	char *end;
	long double seconds = strtold(text, &end);
	if (*end || !(seconds >= 0 && seconds < (long double)(UINT64_MAX / NS_PER_SECOND)))
		return false;
	*time_ns = roundl(seconds * NS_PER_SECOND);
	return true;
}

static struct error *parse_time(const char *text, struct sample_filter *filter)
{
	AUTO_FREE char *copy = xstrdup(text);
	char *end = copy;
	const char *start = strsep(&end, ",");
	if (!end || !parse_seconds(start, &filter->start_ns) ||
	    !parse_seconds(end, &filter->end_ns))
		return error__new("'%s' is not START,END in seconds, such as 812.5,814", text);
	if (*end && filter->end_ns <= filter->start_ns)
		return error__new("'%s' ends before it starts", text);
	return NULL;
}

/* As in perf, the value of -g may also be the next word. */
static const char *take_optional_value(const char *arg, struct argp_state *state)
{
	if (!arg && state->next < state->argc && state->argv[state->next][0] != '-')
		return state->argv[state->next++];
	return arg;
}

static error_t parse_table_option(int key, const char *arg, struct argp_state *state,
				  struct perf_options *tables)
{
	switch (key) {
	case 'd':
		return usage__check(state, "-d", perf_options__parse_display(tables, arg));
	case 'c':
		return usage__check(state, "-c", perf_options__parse_keys(tables, arg));
	case 'g':
		return usage__check(
			state, "-g",
			perf_options__parse_chains(tables, take_optional_value(arg, state)));
	case 'N':
		tables->node_info++;
		return 0;
	case OPTION_STATS:
	case OPTION_NO_STATS:
		tables->stats_only = key == OPTION_STATS;
		return 0;
	case OPTION_SHOW_ALL:
	case OPTION_NO_SHOW_ALL:
		tables->show_all = key == OPTION_SHOW_ALL;
		return 0;
	case OPTION_FULL_SYMBOLS:
	case OPTION_NO_FULL_SYMBOLS:
		tables->full_symbols = key == OPTION_FULL_SYMBOLS;
		return 0;
	case OPTION_NO_SOURCE:
	case OPTION_SOURCE:
		tables->no_source = key == OPTION_NO_SOURCE;
		return 0;
	case OPTION_DOUBLE_CL:
	case OPTION_NO_DOUBLE_CL:
		tables->double_lines = key == OPTION_DOUBLE_CL;
		return 0;
	case OPTION_FUNCTION:
	case OPTION_NO_FUNCTION:
		tables->functions = key == OPTION_FUNCTION;
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

/* Above all, a gate must not seem to have passed when it was never applied. */
static void check_dump(const struct argp_state *state, const struct report_options *options)
{
	const struct output_options *output = &options->output;
	if (options->dump &&
	    (output->gate.verdicts || output->json || output->html_path || output->pprof_path))
		argp_error(state, "-D makes no report for --fail-on, --json, --html or --pprof");
}

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	struct report_options *options = state->input;
	struct sample_filter *filter = &options->analysis.filter;
	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = &options->input;
		state->child_inputs[1] = &options->output;
		return 0;
	case 'D':
		options->dump = true;
		return 0;
	case 'v':
		log__set_level(LOG_LEVEL_DEBUG);
		return 0;
	case OPTION_PID:
		return usage__check(state, "--pid", idset__parse(&filter->pids, arg, MAX_PID));
	case OPTION_TID:
		return usage__check(state, "--tid", idset__parse(&filter->tids, arg, MAX_PID));
	case OPTION_CPU:
		return usage__check(state, "--cpu", idset__parse(&filter->cpus, arg, ENV_MAX_CPUS));
	case OPTION_TIME:
		return usage__check(state, "--time", parse_time(arg, filter));
	case OPTION_WITH_BUILD:
		options->analysis.with_build = true;
		return 0;
	case ARGP_KEY_ARG:
		return usage__refuse_argument(state, arg);
	case ARGP_KEY_END:
		check_dump(state, options);
		return usage__check(state, "conflicting flags",
				    perf_options__check(&options->output.tables));
	default:
		return parse_table_option(key, arg, state, &options->output.tables);
	}
}

static const struct argp parser = {
	.options = flags,
	.parser = parse_option,
	.doc = "Shows which data the cores fight over, and how to fix it. On a terminal it opens a "
	       "browser; otherwise it prints text.\v"
	       "Example: c2c record ./app && c2c report --stdio",
	.children = (const struct argp_child[]){ { .argp = &input_options__argp },
						 { .argp = &output_options__argp },
						 { .argp = &perf_flags_argp },
						 { 0 } },
};

static void report_options__exit(struct report_options *options)
{
	idset__exit(&options->analysis.filter.pids);
	idset__exit(&options->analysis.filter.tids);
	idset__exit(&options->analysis.filter.cpus);
	output_options__exit(&options->output);
}

static struct error *dump(const struct input_options *input)
{
	AUTO(reader) *reader = NULL;
	struct error *err = reader__open(input->path, input->force, &reader);
	return err ? err : dump__records(reader, stdout);
}

int cmd_report(int argc, char **argv)
{
	CLEANUP(report_options__exit) struct report_options options = { 0 };
	output_options__init(&options.output);
	argp_parse(&parser, argc, argv, ARGP_IN_ORDER, NULL, &options);
	if (options.dump)
		return error__report(dump(&options.input));

	options.analysis.machine = options.input.machine;
	options.analysis.force = options.input.force;
	options.analysis.double_lines = options.output.tables.double_lines;
	options.analysis.keep_all_lines = options.output.tables.show_all;
	return output__report(options.input.path, -1, &options.analysis, &options.output);
}
