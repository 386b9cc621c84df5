#include <sys/stat.h>

#include "c2c/archive/listing.h"
#include "c2c/archive/needed.h"
#include "c2c/cmd/commands.h"
#include "common/base/log.h"
#include "common/data/archive/archive.h"
#include "common/data/archive/pack.h"
#include "common/data/draft.h"
#include "common/session/input_options.h"
#include "common/ui/format.h"
#include "common/ui/usage.h"

#define DEFAULT_RECORDING "perf.data"
#define SUFFIX ".tar.zst"

struct archive_options {
	struct input_options input;
	const char *output;
	bool list;
};

static const struct argp_option flags[] = {
	{ "output", 'o', "FILE", 0,
	  "Write FILE (default: the recording's name and " SUFFIX "; - for standard output)", 0 },
	{ "list", 'l', NULL, 0, "Check an archive and say what it holds", 0 },
	{ 0 },
};

/* NOLINTNEXTLINE(readability-non-const-parameter): argp fixes the signature. */
static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	struct archive_options *options = state->input;
	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = &options->input;
		return 0;
	case 'o':
		if (!*arg)
			argp_error(state, "-o needs the name of a file");
		options->output = arg;
		return 0;
	case 'l':
		options->list = true;
		return 0;
	case ARGP_KEY_ARG:
		if (!options->list || state->arg_num)
			return usage__refuse_argument(state, arg);
		options->input.path = arg;
		return 0;
	case ARGP_KEY_END:
		if (options->list && options->output)
			argp_error(state, "--list writes no file for -o");
		if (options->list && !state->arg_num &&
		    text__equals(options->input.path, DEFAULT_RECORDING))
			options->input.path = DEFAULT_RECORDING SUFFIX;
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp parser = {
	.options = flags,
	.parser = parse_option,
	.args_doc = "\n--list [ARCHIVE]",
	.doc = "Packs a recording with the binaries, debug files and perf maps that it needs into "
	       "one file, which report, diff, mem report and script read on any machine.\v"
	       "Example: c2c archive && c2c report -i " DEFAULT_RECORDING SUFFIX,
	.children = (const struct argp_child[]){ { .argp = &input_options__argp }, { 0 } },
};

static struct error *list(const struct input_options *options)
{
	if (!text__equals(options->path, "-") && access(options->path, F_OK) != 0)
		return error__new("there is no %s; make it with `c2c archive`, or name another",
				  options->path);
	CLEANUP(input__exit) struct input input;
	AUTO(archive) *archive = NULL;
	struct error *err = input__init(&input, options->path, options->force)
				    ?: archive__unwrap(&input, &archive);
	if (err)
		return err;
	if (!archive)
		return error__new("%s is a recording, not an archive; pack it with `c2c archive`",
				  options->path);
	listing__print(archive__index(archive), stdout);
	return NULL;
}

static char *default_output(const char *recording)
{
	if (text__equals(recording, "-") || text__starts_with(recording, "/dev/"))
		recording = DEFAULT_RECORDING;
	size_t length = strlen(recording);
	while (length > 1 && recording[length - 1] == '/')
		length--;
	return xasprintf("%.*s" SUFFIX, (int)length, recording);
}

static bool is_file(int fd, const struct stat *file)
{
	struct stat status;
	return fstat(fd, &status) == 0 && status.st_dev == file->st_dev &&
	       status.st_ino == file->st_ino;
}

static struct error *spare_recording(const struct input *input, const char *output)
{
	struct stat status;
	if (stat(output, &status) != 0)
		return NULL;
	vec__for_each(file, &input->files)
		if (is_file(file->fd, &status))
			return error__new("%s is the recording itself; choose another file with -o",
					  output);
	return NULL;
}

/* The archive takes it over, since a report quotes no source that is newer than its input. */
static struct timespec time_of_recording(const char *path, const struct input *input)
{
	struct stat status = { 0 };
	if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
		fstat(input->files.items->fd, &status);
	return status.st_mtim;
}

static void announce(const struct archive_index *index, const struct draft *draft, uint64_t size)
{
	struct stat status;
	bool takes_stdout = fstat(STDOUT_FILENO, &status) == 0 && is_file(draft->fd, &status);
	listing__print(index, takes_stdout ? stderr : stdout);
	fflush(stdout);
	if (!draft->stream.is_stream)
		log__note("wrote %s (%s); read it with `c2c report -i %s`", draft->path,
			  format__bytes(size).text, draft->path);
}

static struct error *fill(const struct draft *draft, struct reader *reader,
			  const struct input_options *input)
{
	struct machine_options lookup = input->machine;
	lookup.reader = reader;
	lookup.skip_symbols = true;
	AUTO(machine) *machine = machine__new(&reader__evlist(reader)->env, &lookup);
	CLEANUP(archive_index__exit) struct archive_index index = { 0 };
	struct error *err = needed__list(reader, machine, &index);
	if (err)
		return err;

	struct timespec recorded = time_of_recording(input->path, reader__input(reader));
	uint64_t size = 0;
	err = error__wrap(archive__pack(&index, recorded.tv_sec, draft->fd, &size), "%s",
			  draft->stream.path ?: draft->path);
	if (!err)
		err = draft__publish(draft, recorded);
	if (!err)
		announce(&index, draft, size);
	return err;
}

static struct error *pack(const struct input_options *input, const char *output)
{
	AUTO(reader) *reader = NULL;
	struct error *err = reader__open(input->path, input->force, &reader)
				    ?: spare_recording(reader__input(reader), output);
	if (err)
		return err;
	CLEANUP(draft__exit) struct draft draft;
	return draft__init(&draft, output) ?: fill(&draft, reader, input);
}

int cmd_archive(int argc, char **argv)
{
	struct archive_options options = { 0 };
	argp_parse(&parser, argc, argv, 0, NULL, &options);
	if (options.list)
		return error__report(list(&options.input));
	AUTO_FREE char *usual = default_output(options.input.path);
	return error__report(pack(&options.input, options.output ?: usual));
}
