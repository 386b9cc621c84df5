#include "c2c/cmd/commands.h"
#include "common/record/recorder.h"

static error_t share_options(int key, char *arg UNUSED, struct argp_state *state)
{
	if (key == ARGP_KEY_INIT)
		state->child_inputs[0] = state->child_inputs[1] = state->input;
	return ARGP_ERR_UNKNOWN;
}

static const struct argp parser = {
	.parser = share_options,
	.args_doc = "COMMAND [ARGUMENT...]\n-p PID [--duration SECONDS]",
	.doc = "Samples a program's loads and stores into perf.data, for `c2c report`.\v"
	       "Example: c2c record ./app --threads 8",
	.children = (const struct argp_child[]){ { .argp = &record_options__argp },
						 { .argp = &record_options__file_argp },
						 { 0 } },
};

int cmd_record(int argc, char **argv)
{
	CLEANUP(record_options__exit) struct record_options options;
	record_options__init(&options);
	options.output = "perf.data";
	argp_parse(&parser, argc, argv, ARGP_IN_ORDER, NULL, &options);
	return recorder__main(&options, "c2c report");
}
