#include "c2c/cmd/output.h"

#include <sys/stat.h>

#include "c2c/cmd/gate_options.h"
#include "c2c/view/export/json.h"
#include "c2c/view/export/pprof.h"
#include "c2c/view/html/html.h"
#include "c2c/view/text/text.h"
#include "c2c/view/tui/tui.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "common/ui/progress.h"

enum {
	OPTION_STDIO = 0x2100,
	OPTION_JSON,
	OPTION_HTML,
	OPTION_PPROF,
	OPTION_WITH_ARGUMENTS,
};

static const struct argp_option flags[] = {
	{ "stdio", OPTION_STDIO, NULL, 0, "Print text, even on a terminal", 0 },
	{ "json", OPTION_JSON, NULL, 0, "Print one JSON document", 0 },
	{ "html", OPTION_HTML, "FILE", 0, "Write a self-contained web page", 0 },
	{ "pprof", OPTION_PPROF, "FILE", 0, "Write a profile of contention for pprof", 0 },
	{ "with-arguments", OPTION_WITH_ARGUMENTS, NULL, 0,
	  "Put the whole command in the page and the profile, which otherwise name only the "
	  "program",
	  0 },
	{ 0 },
};

void output_options__init(struct output_options *options)
{
	*options = (struct output_options){ 0 };
	perf_options__init(&options->tables);
}

void output_options__exit(struct output_options *options)
{
	gate__exit(&options->gate);
}

/* When the name is forgotten, argp takes the next flag for it. */
static const char *take_path(const struct argp_state *state, const char *flag, const char *arg)
{
	if (!*arg || *arg == '-')
		argp_error(state, "%s needs the name of a file to write, not '%s'", flag, arg);
	return arg;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): argp fixes the signature. */
static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	struct output_options *options = state->input;
	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = &options->gate;
		return 0;
	case OPTION_STDIO:
		options->stdio = true;
		return 0;
	case OPTION_JSON:
		options->json = true;
		return 0;
	case OPTION_HTML:
		options->html_path = take_path(state, "--html", arg);
		return 0;
	case OPTION_PPROF:
		options->pprof_path = take_path(state, "--pprof", arg);
		return 0;
	case OPTION_WITH_ARGUMENTS:
		options->with_arguments = true;
		return 0;
	case ARGP_KEY_END:
		if (options->html_path && options->pprof_path &&
		    text__equals(options->html_path, options->pprof_path))
			argp_error(state, "--html and --pprof need a file each");
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

const struct argp output_options__argp = {
	.options = flags,
	.parser = parse_option,
	.children = (const struct argp_child[]){ { .argp = &gate_options__argp }, { 0 } },
};

static struct error *analyse(const char *path, int fd, struct analysis_options *options,
			     struct analysis **analysis)
{
	struct progress progress = progress__start("Reading the recording");
	options->progress = progress__update;
	options->progress_ctx = &progress;
	struct error *err = fd < 0 ? analysis__from_file(path, options, analysis)
				   : analysis__from_fd(path, fd, options, analysis);
	options->progress = options->progress_ctx = NULL;
	progress__finish(&progress);
	return err;
}

struct error *output__analyse(const char *path, struct analysis_options *options,
			      struct analysis **analysis)
{
	return analyse(path, -1, options, analysis);
}

static struct error *check_not_input(const char *output, const char *input)
{
	struct stat out;
	struct stat in;
	if (output && stat(output, &out) == 0 && stat(input, &in) == 0 && out.st_dev == in.st_dev &&
	    out.st_ino == in.st_ino)
		return error__new("%s is the recording itself; name another file to write", output);
	return NULL;
}

static struct error *write_file(const struct report *report, const char *path,
				struct error *(*write)(const struct report *, const char *))
{
	if (!path)
		return NULL;
	struct error *err = write(report, path);
	if (!err)
		log__note("wrote %s", path);
	return err;
}

static void print_perf_tables(const struct report *report, const struct perf_options *options)
{
	struct perf_query query = perf_options__query(options);
	AUTO(perf_tables) *tables = perf_tables__new(report, &query);
	perf_view__print(report, tables, options, stdout);
}

static void print_text(const struct report *report, const struct perf_options *tables)
{
	if (tables->stats_only)
		text_view__print_summary(report, stdout);
	else
		text_view__print(report, stdout);
	if (report->engine->measures_transfers) {
		putchar('\n');
		print_perf_tables(report, tables);
	} else if (tables->functions || tables->show_all || tables->stats_only) {
		log__note("perf's tables need hardware samples, and this is a timer recording");
	}
}

static struct error *show(const struct report *report, const struct output_options *options)
{
	/* These files are made to be passed on, and arguments may hold passwords. */
	struct report shared = *report;
	if (!options->with_arguments)
		shared.target = report->program;
	struct error *err = write_file(&shared, options->html_path, html_view__write);
	if (!err)
		err = write_file(&shared, options->pprof_path, pprof_view__write);
	if (err)
		return err;

	bool wrote_file = options->html_path || options->pprof_path;
	bool wants_text = options->stdio || options->gate.verdicts || options->tables.stats_only ||
			  options->tables.functions;
	if (options->json)
		json_view__print(report, stdout);
	else if (wants_text || (!wrote_file && !isatty(STDOUT_FILENO)))
		print_text(report, &options->tables);
	else if (!wrote_file)
		return tui__browse(report, &options->tables);
	return NULL;
}

int output__report(const char *path, int fd, struct analysis_options *analysis_options,
		   const struct output_options *options)
{
	AUTO(analysis) *analysis = NULL;
	struct error *err = check_not_input(options->html_path, path);
	if (!err)
		err = check_not_input(options->pprof_path, path);
	if (!err)
		err = analyse(path, fd, analysis_options, &analysis);
	if (!err)
		err = show(analysis__report(analysis), options);
	if (err)
		return error__report(err);

	const struct report *report = analysis__report(analysis);
	bool rejected = gate__announce_report(&options->gate, report);
	return gate__status(&options->gate, rejected, NULL, report);
}
