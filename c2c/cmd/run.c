#include <fcntl.h>
#include <signal.h>

#include "c2c/cmd/commands.h"
#include "c2c/cmd/output.h"
#include "common/base/log.h"
#include "common/base/status.h"
#include "common/base/text.h"
#include "common/record/recorder.h"

struct run_options {
	struct record_options record;
	struct output_options output;
};

/* NOLINTNEXTLINE(readability-non-const-parameter): argp fixes the signature. */
static error_t parse_option(int key, char *arg UNUSED, struct argp_state *state)
{
	struct run_options *options = state->input;
	if (key == ARGP_KEY_INIT) {
		state->child_inputs[0] = &options->output;
		state->child_inputs[1] = state->child_inputs[2] = &options->record;
	}
	if (key == ARGP_KEY_END && text__equals(options->record.output, "-"))
		argp_error(state, "the report needs standard output; give -o a file");
	return ARGP_ERR_UNKNOWN;
}

static const struct argp parser = {
	.parser = parse_option,
	.args_doc = "COMMAND [ARGUMENT...]",
	.doc = "Records a program into perf.data and reports on it. With --json, the program's own "
	       "output goes to standard error.\vExample: c2c run --fail-on false-sharing ./app",
	.children = (const struct argp_child[]){ { .argp = &output_options__argp },
						 { .argp = &record_options__argp },
						 { .argp = &record_options__file_argp },
						 { 0 } },
};

/* The workload inherits its streams when the recorder is made. */
static struct error *start(const struct run_options *options, struct recorder **recorder)
{
	if (!options->output.json)
		return recorder__new(&options->record, recorder);
	AUTO_CLOSE int output = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
	dup2(STDERR_FILENO, STDOUT_FILENO);
	struct error *err = recorder__new(&options->record, recorder);
	dup2(output, STDOUT_FILENO);
	return err;
}

struct outcome {
	int fd; /* of the recording, whose name another run may have taken by now */
	int status;
	bool interrupted;
	bool owes_interrupt;
};

static struct error *record(const struct run_options *options, struct outcome *outcome)
{
	AUTO(recorder) *recorder = NULL;
	struct error *err = start(options, &recorder);
	if (err)
		return err;
	err = recorder__run(recorder, NULL);
	outcome->status = recorder__command_status(recorder);
	outcome->interrupted = recorder__was_interrupted(recorder);
	outcome->owes_interrupt = outcome->interrupted && recorder__owes_interrupt(recorder);
	if (!err)
		outcome->fd = recorder__reopen_file(recorder);
	return err;
}

static int report(const struct run_options *options, const struct outcome *outcome)
{
	AUTO_CLOSE int fd = outcome->fd;
	struct analysis_options analysis = { 0 };
	int status = output__report(options->record.output, fd, &analysis, &options->output);
	fflush(stdout);
	if (!outcome->status)
		return status;
	log__print(LOG_LEVEL_ERROR,
		   "the command %s with status %d; the report covers what it did until then",
		   outcome->interrupted ? "was interrupted and ended" : "failed", outcome->status);
	return STATUS_FAILED;
}

static int run(const struct run_options *options)
{
	if (options->record.list_events)
		return recorder__main(&options->record, NULL);
	struct outcome outcome = { .fd = -1 };
	struct error *err = record(options, &outcome);
	int status = err ? error__report(err) : report(options, &outcome);
	if (outcome.owes_interrupt)
		raise(SIGINT);
	return status;
}

int cmd_run(int argc, char **argv)
{
	struct run_options options;
	record_options__init(&options.record);
	output_options__init(&options.output);
	options.record.output = "perf.data";
	argp_parse(&parser, argc, argv, ARGP_IN_ORDER, NULL, &options);
	int status = run(&options);
	record_options__exit(&options.record);
	output_options__exit(&options.output);
	return status;
}
