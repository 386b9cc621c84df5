#include "common/base/log.h"
#include "common/base/status.h"
#include "common/base/text.h"
#include "common/ui/format.h"
#include "common/ui/usage.h"
#include "mem/commands.h"
#include "mem/dump.h"
#include "mem/header.h"
#include "mem/perf_flags.h"
#include "mem/print.h"

#define DEFAULT_KEYS "sym,dso,object,dso_daddr,node"

enum {
	OVERVIEW_ROWS = 10,
	KEY_PAGE_SIZE = 0x100,
	KEY_PERCENT_LIMIT,
	KEY_HEADER,
	KEY_HEADER_ONLY,
};

struct options {
	struct input_options input;
	struct profile_filter filter;
	const char *sort;
	struct dump dump; /* its separator and columns apply to the tables too */
	double min_share;
	bool raw;
	bool quiet;
	bool header;
	bool header_only;
};

struct section {
	const char *subject; /* NULL if the keys name it */
	struct breakdown breakdown;
};

struct sections {
	const struct profile *profile;
	VEC(struct section) list;
};

static void sections__exit(struct sections *sections)
{
	vec__for_each(section, &sections->list)
		breakdown__exit(&section->breakdown);
	vec__exit(&sections->list);
}

static struct error *add_section(struct sections *sections, const char *subject, const char *list)
{
	struct section *section = vec__append(&sections->list);
	section->subject = subject;
	return keys__parse(&section->breakdown.keys, list);
}

/* So that a script written for hardware samples still gets what a timer recording knows. */
static struct error *drop_hardware_keys(struct keys *keys, const char *path)
{
	struct keys kept = { 0 };
	for (size_t i = 0; i < keys->len; i++) {
		if (keys->items[i]->needs_hardware)
			log__note("'%s' needs hardware samples, so it is left out",
				  keys->items[i]->name);
		else
			kept.items[kept.len++] = keys->items[i];
	}
	if (!kept.len)
		return error__new("%s has timer samples; sort by sym, object or node instead",
				  path);
	*keys = kept;
	return NULL;
}

/* The one table of -s or -x. As in perf, -p and --data-page-size add their keys to it. */
static struct error *choose_table(struct sections *sections, const struct options *options)
{
	bool timer = sections->profile->timer;
	const char *list = timer ? DEFAULT_KEYS : "mem," DEFAULT_KEYS;
	AUTO_FREE char *all =
		xasprintf("%s%s%s", options->sort ?: list, options->dump.paddr ? ",phys_daddr" : "",
			  options->dump.page_size ? ",data_page_size" : "");
	struct error *err = add_section(sections, NULL, all);
	if (err || !timer)
		return err;
	return drop_hardware_keys(&sections->list.items->breakdown.keys, options->input.path);
}

static struct error *choose_overview(struct sections *sections, const struct options *options)
{
	const struct {
		const char *subject;
		const char *keys;
		bool wanted;
	} overview[] = {
		{ "memory level", "mem,snoop", !sections->profile->timer },
		{ "symbol", "sym,dso", true },
		{ "data object", "object", true },
		{ "mapping", "dso_daddr", true },
		{ "node", "cpu_node,node", sections->profile->env->nodes.len },
		{ "physical address", "phys_daddr", options->dump.paddr },
		{ "page size", "data_page_size", options->dump.page_size },
	};
	struct error *err = NULL;
	for (size_t i = 0; i < ARRAY_SIZE(overview) && !err; i++)
		if (overview[i].wanted)
			err = add_section(sections, overview[i].subject, overview[i].keys);
	return err;
}

static void add_access(void *ctx, const struct mem_access *access)
{
	struct sections *sections = ctx;
	vec__for_each(section, &sections->list)
		breakdown__add(&section->breakdown, sections->profile, access);
}

static struct error *print_tables(struct profile *profile, const struct options *options)
{
	CLEANUP(sections__exit) struct sections sections = { .profile = profile };
	const char *separator = options->dump.separator;
	struct error *err = options->sort || separator ? choose_table(&sections, options)
						       : choose_overview(&sections, options);
	if (!err)
		err = profile__read(profile, &options->filter, false, add_access, &sections);
	if (err)
		return err;
	vec__for_each(section, &sections.list)
		breakdown__finish(&section->breakdown, profile);

	struct breakdown *first = &sections.list.items->breakdown;
	if (separator) {
		print__separated(profile, first, options->min_share, separator, stdout);
		return NULL;
	}
	if (!options->quiet)
		print__preamble(profile, first, stdout);
	struct row_limits limits = { .rows = options->sort ? 0 : OVERVIEW_ROWS,
				     .min_share = options->min_share };
	for (enum memory_op op = MEMORY_OP_LOAD; op <= MEMORY_OP_STORE; op++)
		vec__for_each(section, &sections.list)
			print__table(profile, &section->breakdown, op, section->subject, limits,
				     stdout);
	return NULL;
}

static struct error *run(struct options *options)
{
	CLEANUP(profile__exit) struct profile profile;
	struct error *err = profile__init(&profile, &options->input);
	if (err)
		return err;
	if (options->header || options->header_only)
		header__print(reader__evlist(profile.reader), stdout);
	if (options->header_only)
		return NULL;
	if (options->raw) {
		dump__print_titles(&options->dump);
		err = profile__read(&profile, &options->filter, true, dump__print_access,
				    &options->dump);
	} else {
		err = print_tables(&profile, options);
	}
	uint64_t lost = profile.counts.lost;
	if (lost)
		log__warn("the recorder lost %s sample%s; a larger -m would keep them",
			  format__count(lost).text, text__plural(lost));
	return err;
}

static const struct argp_option flags[] = {
	{ "type", 't', "TYPES", .doc = "load, store or load,store (the default)" },
	{ "sort", 's', "KEYS",
	  .doc = "One whole table by these keys, such as mem,sym,object,node" },
	{ "cpu", 'C', "CPUS", .doc = "Only the samples of these CPUs, as in 0-3,8" },
	{ "hide-unresolved", 'U', .doc = "Only the samples whose code has a symbol" },
	{ "phys-data", 'p', .doc = "Show physical addresses too" },
	{ "data-page-size", KEY_PAGE_SIZE, .doc = "Show page sizes too" },
	{ "dump-raw-samples", 'D', .doc = "Print a line for each sample" },
	{ "field-separator", 'x', "TEXT",
	  .doc = "Separate the fields with TEXT, and do not align" },
	{ "percent-limit", KEY_PERCENT_LIMIT, "PERCENT",
	  .doc = "Leave out rows with a smaller share" },
	{ "header", KEY_HEADER, .doc = "First say where and how the recording was made" },
	{ "header-only", KEY_HEADER_ONLY, .doc = "Say only that" },
	{ "verbose", 'v', .doc = "Say more about what could not be found" },
	{ "quiet", 'q', .doc = "Print only the tables and errors" },
	{ 0 },
};

static double parse_share(const struct argp_state *state, const char *text)
{
	char *end;
	double percent = strtod(text, &end);
	if (end == text || *end || !(percent >= 0 && percent <= 100))
		argp_error(state, "--percent-limit takes a number from 0 to 100, not '%s'", text);
	return percent / 100;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): argp fixes the signature. */
static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	struct options *options = state->input;
	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = &options->input;
		break;
	case 't':
		mem__parse_types(state, arg, &options->filter.loads, &options->filter.stores);
		break;
	case 's':
		usage__check(state, "-s", keys__parse(&(struct keys){ 0 }, arg));
		options->sort = arg;
		break;
	case 'C':
		usage__check(state, "-C",
			     idset__parse(&options->filter.samples.cpus, arg, ENV_MAX_CPUS - 1));
		break;
	case 'U':
		options->filter.resolved_only = true;
		break;
	case 'p':
		options->dump.paddr = true;
		break;
	case KEY_PAGE_SIZE:
		options->dump.page_size = true;
		break;
	case 'D':
		options->raw = true;
		break;
	case 'x':
		if (!*arg)
			argp_error(state, "-x needs a separator, as in -x,");
		options->dump.separator = arg;
		break;
	case 'v':
		log__set_level(LOG_LEVEL_DEBUG);
		break;
	case 'q':
		options->quiet = true;
		log__set_level(LOG_LEVEL_ERROR);
		break;
	case KEY_PERCENT_LIMIT:
		options->min_share = parse_share(state, arg);
		break;
	case KEY_HEADER:
		options->header = true;
		break;
	case KEY_HEADER_ONLY:
		options->header_only = true;
		break;
	case ARGP_KEY_ARG:
		return usage__refuse_argument(state, arg);
	default:
		return ARGP_ERR_UNKNOWN;
	}
	return 0;
}

int cmd_mem_report(int argc, char **argv)
{
	static const struct argp_child children[] = { { .argp = &input_options__argp },
						      { .argp = &mem_perf_flags__argp },
						      { 0 } };
	static const struct argp parser = {
		.options = flags,
		.parser = parse_option,
		.doc = "Shows a recording's loads and stores by memory level, symbol, data object, "
		       "mapping and node.\vExample: c2c mem report -t load -s mem,object",
		.children = children,
	};
	struct options options = { .filter = { .loads = true, .stores = true },
				   .dump.out = stdout };
	argp_parse(&parser, argc, argv, 0, NULL, &options);
	int status = error__report(run(&options));
	idset__exit(&options.filter.samples.cpus);
	return status;
}
