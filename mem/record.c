#include "common/record/recorder.h"
#include "mem/commands.h"
#include "mem/perf_flags.h"

/* These hide the recorder's -t and -p, as they do in perf. --tid and --pid remain. */
static const struct argp_option flags[] = {
	{ "type", 't', "TYPES", .doc = "load, store or load,store (the default)" },
	{ "phys-data", 'p', .doc = "Implied: physical addresses are recorded where permitted" },
	{ NULL, 'U', .doc = "The same as --all-user" },
	{ NULL, 'K', .doc = "The same as --all-kernel" },
	{ "force", 'f', .flags = OPTION_HIDDEN },
	{ 0 },
};

/* NOLINTNEXTLINE(readability-non-const-parameter): argp fixes the signature. */
static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	struct record_options *options = state->input;
	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = state->child_inputs[1] = options;
		return 0;
	case 't':
		mem__parse_types(state, arg, &options->sampling.loads, &options->sampling.stores);
		return 0;
	case 'U':
		options->sampling.user_only = true;
		return 0;
	case 'K':
		options->sampling.kernel_only = true;
		return 0;
	case 'p':
	case 'f':
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp parser = {
	.options = flags,
	.parser = parse_option,
	.args_doc = "COMMAND [ARGUMENT...]\n--pid PID [--duration SECONDS]",
	.doc = "Samples a program's loads and stores into perf.data, for `c2c mem report`.\v"
	       "Example: c2c mem record -t load ./app",
	.children = (const struct argp_child[]){ { .argp = &record_options__argp },
						 { .argp = &record_options__file_argp },
						 { 0 } },
};

int cmd_mem_record(int argc, char **argv)
{
	CLEANUP(record_options__exit) struct record_options options;
	record_options__init(&options);
	options.output = "perf.data";
	/* A profile needs neither transfers between caches, nor hidden writers, nor lock waits. */
	options.sampling.levels_suffice = true;
	options.sampling.tracepoints = false;
	options.sampling.probes = false;
	options.sampling.steady_rate = true;
	options.no_watch = true;
	argp_parse(&parser, argc, argv, ARGP_IN_ORDER, NULL, &options);
	return recorder__main(&options, "c2c mem report");
}
