#include "mem/mem.h"

#include <stdio.h>

#include "common/base/compiler.h"
#include "common/base/log.h"
#include "common/base/status.h"
#include "common/base/text.h"
#include "common/ui/usage.h"
#include "mem/commands.h"

static const char usage[] =
	"Usage: c2c mem record [OPTION...] COMMAND [ARGUMENT...]\n"
	"  or:  c2c mem report [OPTION...]\n"
	"Profiles loads and stores by memory level, symbol, data object, mapping and node.\n\n"
	"`c2c mem record --help` and `c2c mem report --help` list the options.\n";

/* As in perf, three letters are enough. */
static bool abbreviates(const char *word, const char *command)
{
	return strlen(word) >= 3 && text__starts_with(command, word);
}

static bool takes_next_word(const char *flag)
{
	static const char *const flags[] = { "-t",	"--type",	  "-C", "--cpu",
					     "-i",	"--input",	  "-x", "--field-separator",
					     "-s",	"--sort",	  "-e", "--event",
					     "--ldlat", "--percent-limit" };
	for (size_t i = 0; i < ARRAY_SIZE(flags); i++)
		if (text__equals(flag, flags[i]))
			return true;
	return false;
}

/* perf takes flags before the subcommand too, as in `perf mem -t load record`. */
static int find_subcommand(int argc, char **argv)
{
	int at = 1;
	while (at < argc && argv[at][0] == '-')
		at += takes_next_word(argv[at]) ? 2 : 1;
	return at;
}

int cmd_mem(int argc, char **argv)
{
	int at = find_subcommand(argc, argv);
	if (at >= argc) {
		bool help = argc > 1 && text__equals(argv[1], "--help");
		fputs(usage, help ? stdout : stderr);
		return help ? STATUS_DONE : STATUS_USAGE;
	}
	bool record = abbreviates(argv[at], "record");
	if (!record && !abbreviates(argv[at], "report")) {
		log__print(LOG_LEVEL_ERROR, "'mem %s' is not a command; use record or report",
			   argv[at]);
		return STATUS_USAGE;
	}
	memmove(argv + 2, argv + 1, (at - 1) * sizeof(*argv));
	argv[1] = record ? "c2c mem record" : "c2c mem report";
	usage__allow_dash_h(argc - 1, argv + 1);
	return (record ? cmd_mem_record : cmd_mem_report)(argc - 1, argv + 1);
}
