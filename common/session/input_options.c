#include "common/session/input_options.h"

#include <errno.h>
#include <unistd.h>

#include "common/base/status.h"

enum {
	OPTION_KALLSYMS = 0x1000,
	OPTION_SYMFS,
	OPTION_DEBUGINFOD,
};

static const struct argp_option lookup_options[] = {
	{ "force", 'f', NULL, 0, "Read a recording that belongs to another user", 0 },
	{ "vmlinux", 'k', "FILE", 0, "Take kernel symbols from this vmlinux", 0 },
	{ "kallsyms", OPTION_KALLSYMS, "FILE", 0,
	  "Take kernel symbols from this copy of /proc/kallsyms", 0 },
	{ "symfs", OPTION_SYMFS, "DIR", 0, "Look for the recorded binaries below DIR", 0 },
	{ "debuginfod", OPTION_DEBUGINFOD, NULL, 0,
	  "Fetch missing debug information from the servers in $DEBUGINFOD_URLS", 0 },
	{ 0 },
};

/* A mistyped path would otherwise only cost the names, without a word about why. */
static const char *readable(const char *option, const char *path, const struct argp_state *state)
{
	if (access(path, R_OK) != 0)
		argp_failure(state, STATUS_FAILED, errno, "%s: cannot read %s", option, path);
	return path;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): argp fixes the signature. */
static error_t parse_lookup_option(int key, char *arg, struct argp_state *state)
{
	struct input_options *options = state->input;
	switch (key) {
	case 'f':
		options->force = true;
		return 0;
	case 'k':
		options->machine.vmlinux = readable("--vmlinux", arg, state);
		return 0;
	case OPTION_KALLSYMS:
		options->machine.kallsyms = readable("--kallsyms", arg, state);
		return 0;
	case OPTION_SYMFS:
		options->machine.symfs = readable("--symfs", arg, state);
		return 0;
	case OPTION_DEBUGINFOD:
		options->machine.debuginfod = true;
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

const struct argp input_options__lookup_argp = {
	.options = lookup_options,
	.parser = parse_lookup_option,
};

static const struct argp_option file_options[] = {
	{ "input", 'i', "FILE", 0,
	  "Read this recording or archive (default perf.data; - for standard input)", 0 },
	{ 0 },
};

/* NOLINTNEXTLINE(readability-non-const-parameter): argp fixes the signature. */
static error_t parse_file_option(int key, char *arg, struct argp_state *state)
{
	struct input_options *options = state->input;
	switch (key) {
	case ARGP_KEY_INIT:
		options->path = options->machine.recording = "perf.data";
		state->child_inputs[0] = options;
		return 0;
	case 'i':
		options->path = options->machine.recording = arg;
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

const struct argp input_options__argp = {
	.options = file_options,
	.parser = parse_file_option,
	.children = (const struct argp_child[]){ { .argp = &input_options__lookup_argp }, { 0 } },
};
