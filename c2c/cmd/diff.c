#include <errno.h>

#include "c2c/cmd/commands.h"
#include "c2c/cmd/gate_options.h"
#include "c2c/cmd/output.h"
#include "c2c/view/diff.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "common/session/input_options.h"

enum {
	OPTION_JSON = 0x100,
	OPTION_STDIO,
};

struct diff_options {
	struct input_options input;
	struct gate gate;
	const char *paths[2];
	bool json;
};

static const struct argp_option flags[] = {
	{ "json", OPTION_JSON, NULL, 0, "Print one JSON document", 0 },
	{ "stdio", OPTION_STDIO, NULL, 0, "Print text, which is the default", 0 },
	{ "verbose", 'v', NULL, 0, "Say more about the search for symbols", 0 },
	{ 0 },
};

/* NOLINTNEXTLINE(readability-non-const-parameter): argp fixes the signature. */
static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	struct diff_options *options = state->input;
	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = &options->input;
		state->child_inputs[1] = &options->gate;
		return 0;
	case OPTION_JSON:
	case OPTION_STDIO:
		options->json = key == OPTION_JSON;
		return 0;
	case 'v':
		log__set_level(LOG_LEVEL_DEBUG);
		return 0;
	case ARGP_KEY_ARG:
		if (state->arg_num >= ARRAY_SIZE(options->paths))
			return ARGP_ERR_UNKNOWN;
		options->paths[state->arg_num] = arg;
		return 0;
	case ARGP_KEY_END:
		if (state->arg_num == 1)
			argp_error(state,
				   "name two recordings, or none for perf.data.old and perf.data");
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp parser = {
	.options = flags,
	.parser = parse_option,
	.args_doc = "[BEFORE AFTER]",
	.doc = "Shows which findings are gone, new, better, worse or unchanged. The recordings are "
	       "perf.data.old and perf.data unless named. --fail-on counts only findings that are "
	       "new "
	       "or worse.\vExample: c2c diff before.data after.data",
	.children = (const struct argp_child[]){ { .argp = &input_options__lookup_argp },
						 { .argp = &gate_options__argp },
						 { 0 } },
};

static int apply_gate(const struct gate *gate, const struct diff *diff)
{
	bool rejected = false;
	vec__for_each(change, &diff->changes) {
		/* Against a thin baseline everything looks new. */
		bool regressed = change->kind == CHANGE_WORSE ||
				 (change->kind == CHANGE_NEW && !diff->before->thin);
		if (regressed)
			rejected |= gate__announce(gate, change->after);
	}
	return gate__status(gate, rejected, diff->before, diff->after);
}

/* At once, since reading the first recording may take long. */
static struct error *check_exists(const char *path)
{
	if (text__equals(path, "-") || access(path, F_OK) == 0)
		return NULL;
	return error__advise(error__system(errno, "%s", path),
			     "name two recordings, as in `c2c diff before.data after.data`");
}

static int compare(const struct diff_options *options)
{
	struct analysis_options how = { .machine = options->input.machine,
					.force = options->input.force };
	AUTO(analysis) *before = NULL;
	AUTO(analysis) *after = NULL;
	struct error *err = check_exists(options->paths[0]) ?: check_exists(options->paths[1]);
	if (!err)
		err = output__analyse(options->paths[0], &how, &before);
	if (!err)
		err = output__analyse(options->paths[1], &how, &after);
	if (err)
		return error__report(err);

	CLEANUP(diff__exit) struct diff diff = { 0 };
	diff__init(&diff, analysis__report(before), analysis__report(after));
	if (options->json)
		diff_view__print_json(&diff, stdout);
	else
		diff_view__print_text(&diff, stdout);
	return apply_gate(&options->gate, &diff);
}

int cmd_diff(int argc, char **argv)
{
	struct diff_options options = { .paths = { "perf.data.old", "perf.data" } };
	argp_parse(&parser, argc, argv, 0, NULL, &options);
	int status = compare(&options);
	gate__exit(&options.gate);
	return status;
}
