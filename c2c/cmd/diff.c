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
	.doc = "Shows which findings are gone, new, better, worse, unchanged or unknown. The "
	       "recordings are perf.data.old and perf.data unless named. --fail-on counts only "
	       "findings that are new or worse.\vExample: c2c diff before.data after.data",
	.children = (const struct argp_child[]){ { .argp = &input_options__lookup_argp },
						 { .argp = &gate_options__argp },
						 { 0 } },
};

/* Several earlier findings may have become one. */
static void add_once(struct finding_list *findings, const struct finding *finding)
{
	vec__for_each(known, &findings->all)
		if (*known == finding)
			return;
	vec__push(&findings->all, finding);
}

static bool announce_regressions(const struct gate *gate, const struct diff *diff)
{
	CLEANUP(finding_list__exit) struct finding_list findings = { 0 };
	vec__for_each(change, &diff->changes)
		if (change->kind == CHANGE_NEW || change->kind == CHANGE_WORSE)
			add_once(&findings, change->after);
	return gate__announce(gate, &findings);
}

static bool announce_unknowns(const struct gate *gate, const struct diff *diff)
{
	CLEANUP(finding_list__exit) struct finding_list findings = { 0 };
	vec__for_each(change, &diff->changes)
		if (change->may_hide && !finding__is_suspect(change->after))
			add_once(&findings, change->after);
	gate__keep_rejected(gate, &findings);
	vec__for_each(finding, &findings.all)
		log__print(LOG_LEVEL_ERROR,
			   "cannot tell whether %s in %s is new or worse; record the same work "
			   "with the same engine",
			   verdict__key((*finding)->verdict), (*finding)->title);
	return findings.all.len;
}

static int apply_gate(const struct gate *gate, const struct diff *diff)
{
	gate__warn_of_unused(gate, diff->before, diff->after);
	bool rejected = announce_regressions(gate, diff);
	enum status status = gate__status(gate, rejected, diff->before, diff->after);
	return status == STATUS_DONE && announce_unknowns(gate, diff) ? STATUS_TOO_THIN : status;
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
