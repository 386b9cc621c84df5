#include "c2c/fix/fix.h"

#include "c2c/cmd/commands.h"
#include "c2c/fix/apply.h"
#include "c2c/fix/job.h"
#include "c2c/view/fix.h"
#include "common/base/clock.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "common/record/options.h"
#include "common/session/input_options.h"

enum {
	OPTION_BUILD = 0x100,
	OPTION_APPLY,
	OPTION_ROOT,
	OPTION_METRIC,
	OPTION_MORE_IS_BETTER,
	OPTION_BUDGET,
	OPTION_JSON,
};

struct command_options {
	struct input_options input;
	struct fix_options fix;
	regex_t metric;
	bool apply;
	bool json;
};

static const struct argp_option flags[] = {
	{ "build", OPTION_BUILD, "COMMAND", 0,
	  "Build with this shell command, in a copy of the project, and measure the patch", 0 },
	{ "apply", OPTION_APPLY, NULL, 0,
	  "Also change the source, unless the patch was measured not to pay", 0 },
	{ "root", OPTION_ROOT, "DIR", 0,
	  "The project's folder (default: the top of the git work tree, else this folder)", 0 },
	{ "metric", OPTION_METRIC, "REGEX", 0,
	  "Compare the number that this matches in the command's output, not its time", 0 },
	{ "more-is-better", OPTION_MORE_IS_BETTER, NULL, 0,
	  "The metric is a rate or a score, not a time", 0 },
	{ "budget", OPTION_BUDGET, "TIME", 0,
	  "Time for running the command (default: 35 s, or 35 runs if that is more)", 0 },
	{ "json", OPTION_JSON, NULL, 0, "Print one JSON document", 0 },
	{ 0 },
};

static void compile_metric(struct argp_state *state, struct command_options *options,
			   const char *pattern)
{
	if (options->fix.metric)
		regfree(&options->metric);
	int code = regcomp(&options->metric, pattern, REG_EXTENDED | REG_NEWLINE);
	char reason[128];
	regerror(code, NULL, reason, sizeof(reason));
	/* POSIX would take \d for a plain d. */
	if (code || strstr(pattern, "\\d"))
		argp_error(state,
			   "--metric: %s; write it as for `grep -E`, such as '([0-9.]+) ops'",
			   code ? reason : "there is no \\d");
	options->fix.metric = &options->metric;
}

static void check_together(struct argp_state *state, const struct command_options *options)
{
	const struct fix_options *fix = &options->fix;
	if (!fix->command && (fix->build || fix->metric || fix->budget_ns))
		argp_error(state, "measuring needs the command to run, as in `c2c fix --build make "
				  "-- ./app`");
	if (fix->more_is_better && !fix->metric)
		argp_error(state, "--more-is-better needs --metric");
	if (fix->command && !text__equals(options->input.path, "perf.data"))
		argp_error(state, "give a recording with -i or a command to record, not both");
}

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	struct command_options *options = state->input;
	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = &options->input;
		return 0;
	case OPTION_BUILD:
		options->fix.build = arg;
		return 0;
	case OPTION_APPLY:
		options->apply = true;
		return 0;
	case OPTION_ROOT:
		options->fix.root = arg;
		return 0;
	case OPTION_METRIC:
		compile_metric(state, options, arg);
		return 0;
	case OPTION_MORE_IS_BETTER:
		options->fix.more_is_better = true;
		return 0;
	case OPTION_BUDGET:
		options->fix.budget_ns =
			MAX(record_options__parse_time(state, "--budget", arg, NS_PER_SECOND), 1);
		return 0;
	case OPTION_JSON:
		options->json = true;
		return 0;
	case ARGP_KEY_ARGS:
		options->fix.command = state->argv + state->next;
		state->next = state->argc;
		return 0;
	case ARGP_KEY_END:
		check_together(state, options);
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp parser = {
	.options = flags,
	.parser = parse_option,
	.args_doc = "[[--] COMMAND [ARGUMENT...]]",
	.doc = "Prints a patch for the false sharing in a recording. Given a command, records that "
	       "first; with --build, also rebuilds it and measures what the patch gains. Only "
	       "--apply changes your files.\vExample: c2c fix --build 'make -j' -- ./app",
	.children = (const struct argp_child[]){ { .argp = &input_options__argp }, { 0 } },
};

static struct error *fix(const struct command_options *options)
{
	CLEANUP(fix_result__exit) struct fix_result result = { 0 };
	struct error *err = fix__run(&options->fix, &result);
	if (err)
		return err;
	if (options->apply)
		err = fix_result__apply(&result, &options->fix);
	if (options->json)
		fix_view__print_json(&result, stdout);
	else
		fix_view__print_text(&result, &options->fix, stdout);
	fflush(stdout);
	return err;
}

int cmd_fix(int argc, char **argv)
{
	struct command_options options = { 0 };
	argp_parse(&parser, argc, argv, ARGP_IN_ORDER, NULL, &options);
	options.fix.input = options.input.path;
	options.fix.analysis = (struct analysis_options){ .machine = options.input.machine,
							  .force = options.input.force };
	int status = error__report(fix(&options));
	if (options.fix.metric)
		regfree(&options.metric);
	interruption__deliver();
	return status;
}
