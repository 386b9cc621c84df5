#include <argp.h>
#include <errno.h>
#include <locale.h>

#include "c2c/cmd/commands.h"
#include "common/base/error.h"
#include "common/base/log.h"
#include "common/base/status.h"
#include "common/base/text.h"
#include "common/base/version.h"
#include "common/ui/usage.h"
#include "mem/mem.h"

static const struct command {
	const char *name;
	int (*run)(int argc, char **argv);
	const char *summary;
} commands[] = {
	{ "record", cmd_record, "Sample a program's memory accesses into perf.data" },
	{ "report", cmd_report, "Show which data the cores fight over, and how to fix it" },
	{ "run", cmd_run, "Record and report in one step" },
	{ "fix", cmd_fix, "Write the patch, rebuild, and measure what it gains" },
	{ "top", cmd_top, "Watch contention live" },
	{ "diff", cmd_diff, "Compare the findings of two recordings" },
	{ "mem", cmd_mem, "Profile loads and stores by memory level, symbol and object" },
	{ "script", cmd_script, "Print every sample of a recording" },
	{ "archive", cmd_archive,
	  "Pack a recording with its binaries, to read on another machine" },
	{ "cache", cmd_cache, "List or prune the binaries that are kept in ~/.debug" },
	{ "doctor", cmd_doctor, "Show what this machine can sample, and what blocks the rest" },
};

static void print_usage(FILE *out)
{
	fputs("Usage: c2c COMMAND [OPTION...]\n"
	      "Finds the cachelines that a program's threads fight over.\n\n",
	      out);
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		fprintf(out, "  %-9s%s\n", commands[i].name, commands[i].summary);
	fputs("\nStart with `c2c record ./app`, then `c2c report`.\n"
	      "`c2c COMMAND --help` lists a command's options.\n",
	      out);
}

/* As in perf, three letters are enough: `c2c rec`, `c2c rep`. */
static const struct command *find_command(const char *word)
{
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		if (strlen(word) >= 3 && text__starts_with(commands[i].name, word))
			return &commands[i];
	return NULL;
}

static int run_command(int argc, char **argv)
{
	const struct command *command = find_command(argv[0]);
	if (!command) {
		log__print(LOG_LEVEL_ERROR, "'%s' is not a command; %s", argv[0],
			   argv[0][0] == '-' ? "options go after the command" : "try `c2c --help`");
		return STATUS_USAGE;
	}
	static char name[32];
	snprintf(name, sizeof(name), "c2c %s", command->name);
	argv[0] = name;
	usage__allow_dash_h(argc, argv);
	return command->run(argc, argv);
}

static int dispatch(int argc, char **argv)
{
	if (argc < 2) {
		print_usage(stderr);
		return STATUS_USAGE;
	}
	bool help = text__equals(argv[1], "help");
	if (help && argc > 2)
		return run_command(2, (char *[]){ argv[2], "--help", NULL });
	if (help || text__equals(argv[1], "--help") || text__equals(argv[1], "-h")) {
		print_usage(stdout);
		return STATUS_DONE;
	}
	if (text__equals(argv[1], "--version") || text__equals(argv[1], "version")) {
		puts("c2c " C2C_VERSION);
		return STATUS_DONE;
	}
	return run_command(argc - 1, argv + 1);
}

int main(int argc, char **argv)
{
	/* Only the character set follows the locale, so numbers read the same everywhere. */
	setlocale(LC_CTYPE, "");
	argp_err_exit_status = STATUS_USAGE;

	int status = dispatch(argc, argv);
	if ((fflush(stdout) != 0 || ferror(stdout)) && errno != EPIPE)
		return error__report(error__system(errno, "cannot write to standard output"));
	return status;
}
