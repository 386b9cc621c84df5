#include "common/record/options.h"

#include <errno.h>
#include <math.h>

#include "common/base/clock.h"
#include "common/base/file.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "common/record/perf_flags.h"

enum {
	KEY_CALL_GRAPH = 0x1000,
	KEY_DURATION,
	KEY_ENGINE,
	KEY_NO_HEAP,
	KEY_NO_WATCH,
	KEY_NO_PROBE,
	KEY_ESTIMATE,
};

enum {
	MAX_PID = 1 << 22,
	MAX_RING_BYTES = 1 << 30,
	MAX_ZSTD_LEVEL = 22,
	MAX_SECONDS = 1000000000,
	MAX_LOAD_LATENCY = 65535,
	DEFAULT_UNWOUND_BYTES = 8192,
	MAX_UNWOUND_BYTES = 65528, /* a record's size has 16 bits */
	/* argp merges the groups of sibling parsers by number. */
	FILE_HELP_GROUP = 10,
};

void record_options__init(struct record_options *options)
{
	*options = (struct record_options){
		.sampling = { .load_latency = -1,
			      .loads = true,
			      .stores = true,
			      .probes = true,
			      .tracepoints = true },
	};
}

void record_options__exit(struct record_options *options)
{
	vec__exit(&options->sampling.events);
	idset__exit(&options->target.pids);
	idset__exit(&options->target.tids);
	idset__exit(&options->target.cpus);
}

static uint64_t parse_number(struct argp_state *state, const char *flag, const char *text,
			     uint64_t min, uint64_t max)
{
	uint64_t value = 0;
	if (!text__to_u64(text, max, &value) || value < min)
		argp_error(state, "%s takes a number from %llu to %llu, not '%s'", flag,
			   (unsigned long long)min, (unsigned long long)max, text);
	return value;
}

static void parse_ids(struct argp_state *state, const char *flag, const char *list, int32_t max,
		      struct idset *ids)
{
	AUTO(error) *err = idset__parse(ids, list, max);
	if (err || !ids->len)
		argp_error(state, "%s: %s", flag, err ? err->message : "the list is empty");
}

uint64_t record_options__parse_time(struct argp_state *state, const char *flag, const char *text,
				    uint64_t unit_ns)
{
	char *unit;
	double count = strtod(text, &unit);
	if (text__equals(unit, "ms"))
		unit_ns = NS_PER_MS;
	else if (text__equals(unit, "s"))
		unit_ns = NS_PER_SECOND;
	else if (text__equals(unit, "m"))
		unit_ns = 60 * NS_PER_SECOND;
	else if (*unit)
		count = NAN;
	double ns = count * (double)unit_ns;
	if (unit != text && ns >= 0 && ns <= (double)(MAX_SECONDS * NS_PER_SECOND))
		return (uint64_t)ns;
	argp_error(state, "%s takes a time such as 500ms, 2.5s or 1m, not '%s'", flag, text);
	return 0;
}

/* As in perf: pages, or bytes with B, K, M or G, rounded up to a power of two. */
static size_t parse_pages(struct argp_state *state, const char *text)
{
	static const char units[] = "BKMG";
	char *end;
	double count = strtod(text, &end);
	const char *unit = *end ? strchr(units, *end) : NULL;
	double bytes = unit ? ldexp(count, 10 * (int)(unit - units)) : count * getpagesize();
	if (end[unit ? 1 : 0] || !(bytes >= 1 && bytes <= MAX_RING_BYTES)) {
		argp_error(state, "-m takes pages, or a size such as 4M up to 1G, not '%s'", text);
		return 0;
	}
	size_t pages = 1;
	while ((double)pages * getpagesize() < bytes)
		pages *= 2;
	return pages;
}

/* "RING", "RING,AUX" or ",AUX". */
static void parse_buffer_sizes(struct argp_state *state, const char *text,
			       struct buffer_sizes *sizes)
{
	AUTO_FREE char *copy = xstrdup(text);
	char *aux = copy;
	const char *ring = strsep(&aux, ",");
	if (*ring || !aux)
		sizes->ring_pages = parse_pages(state, ring);
	if (aux)
		sizes->aux_pages = parse_pages(state, aux);
}

static uint32_t parse_frequency(struct argp_state *state, const char *text)
{
	AUTO_FREE char *limit = file__read_text("/proc/sys/kernel/perf_event_max_sample_rate");
	if (limit && text__equals(text, "max"))
		text = limit;
	return parse_number(state, "-F", text, 1, INT32_MAX);
}

/* "fp", "dwarf" or "dwarf,BYTES". */
static void parse_call_graph(struct argp_state *state, const char *text,
			     struct sampling_options *sampling)
{
	static const char sized[] = "dwarf,";
	uint32_t bytes = 0;
	if (text__equals(text, "dwarf"))
		bytes = DEFAULT_UNWOUND_BYTES;
	else if (text__starts_with(text, sized))
		bytes = parse_number(state, "--call-graph dwarf", text + strlen(sized), 1,
				     MAX_UNWOUND_BYTES);
	else if (!text__equals(text, "fp"))
		argp_error(state, "--call-graph %s is not supported; use fp or dwarf", text);
	sampling->call_chains = true;
	sampling->unwound_bytes = ROUND_UP(bytes, sizeof(uint64_t));
}

static void check_combination(struct argp_state *state, struct record_options *options)
{
	const struct target *target = &options->target;
	struct sampling_options *sampling = &options->sampling;
	sampling->cpu_wide = target__is_cpus(target);
	sampling->attached = target__is_attached(target);
	if (options->list_events)
		return;
	if (target__is_command(target) && !target->command)
		argp_error(state, "name a command to run, or a target with -p, -t, -a or -C");
	if (target__is_cpus(target) && target__is_attached(target))
		argp_error(state, "-p and -t cannot be combined with -a or -C");
	if (sampling->frequency_hz && sampling->period)
		argp_error(state, "-F and -c both set the rate; give one of them");
	if (sampling->user_only && sampling->kernel_only)
		argp_error(state, "-u and -k exclude each other");
	if (options->estimate && (target__is_cpus(target) || target->tids.len))
		argp_error(state, "--estimate needs a command or -p");
}

/* NOLINTNEXTLINE(readability-non-const-parameter): argp fixes the signature. */
static error_t share_input(int key, char *arg UNUSED, struct argp_state *state)
{
	struct record_options *options = state->input;
	if (key == ARGP_KEY_INIT) {
		state->child_inputs[1] = options;
		if (options->output)
			state->child_inputs[2] = options;
	}
	return ARGP_ERR_UNKNOWN;
}

/*
 * perf hands the words after `--` to `perf record`. So they are parsed without the command's own
 * flags, and `c2c mem record -- -p 1` names a process.
 */
static void parse_after_dashes(struct argp_state *state, struct record_options *options)
{
	const struct argp_child children[] = {
		{ .argp = &perf_flags__letters_argp },
		{ .argp = &record_options__argp },
		{ .argp = options->output ? &record_options__file_argp : NULL },
		{ 0 },
	};
	const struct argp parser = { .parser = share_input, .children = children };
	int dashes = state->quoted - 1;
	state->argv[dashes] = state->argv[0];
	argp_parse(&parser, state->argc - dashes, state->argv + dashes, ARGP_IN_ORDER, NULL,
		   options);
}

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	struct record_options *options = state->input;
	struct sampling_options *sampling = &options->sampling;
	switch (key) {
	case 'p':
		parse_ids(state, "-p", arg, MAX_PID, &options->target.pids);
		break;
	case 't':
		parse_ids(state, "-t", arg, MAX_PID, &options->target.tids);
		break;
	case 'a':
		options->target.all_cpus = true;
		break;
	case 'C':
		parse_ids(state, "-C", arg, ENV_MAX_CPUS - 1, &options->target.cpus);
		break;
	case 'D':
		options->delay_ns = record_options__parse_time(state, "--delay", arg, NS_PER_MS);
		break;
	case KEY_DURATION:
		options->duration_ns =
			record_options__parse_time(state, "--duration", arg, NS_PER_SECOND);
		if (!options->duration_ns)
			argp_error(state, "--duration must be more than 0");
		break;
	case KEY_ENGINE:
		sampling->engine = arg;
		break;
	case 'e':
		if (text__equals(arg, "list"))
			options->list_events = true;
		else
			vec__push(&sampling->events, arg);
		break;
	case 'F':
		sampling->frequency_hz = parse_frequency(state, arg);
		break;
	case 'c':
		sampling->period = parse_number(state, "-c", arg, 1, INT64_MAX);
		break;
	case 'l':
		sampling->load_latency =
			(int32_t)parse_number(state, "-l", arg, 0, MAX_LOAD_LATENCY);
		break;
	case 'u':
		sampling->user_only = true;
		break;
	case 'k':
		sampling->kernel_only = true;
		break;
	case KEY_CALL_GRAPH:
		parse_call_graph(state, arg, sampling);
		break;
	case 'g':
		sampling->call_chains = true;
		break;
	case 'm':
		parse_buffer_sizes(state, arg, &sampling->buffers);
		break;
	case KEY_NO_HEAP:
		options->no_heap = true;
		break;
	case KEY_NO_WATCH:
		options->no_watch = true;
		break;
	case KEY_NO_PROBE:
		sampling->probes = false;
		break;
	case KEY_ESTIMATE:
		options->estimate = true;
		sampling->steady_rate = true;
		break;
	case 'v':
		log__set_level(LOG_LEVEL_DEBUG);
		break;
	case 'q':
		log__set_level(LOG_LEVEL_ERROR);
		break;
	case ARGP_KEY_ARG:
		if (state->quoted && arg[0] == '-')
			parse_after_dashes(state, options);
		else
			options->target.command = &state->argv[state->next - 1];
		state->next = state->argc;
		break;
	case ARGP_KEY_END:
		check_combination(state, options);
		break;
	default:
		return ARGP_ERR_UNKNOWN;
	}
	return 0;
}

static const struct argp_option sampling_flags[] = {
	{ .doc = "What to sample, if not the command:" },
	{ "pid", 'p', "PID,...", .doc = "Running processes, which are left running" },
	{ "tid", 't', "TID,...", .doc = "Only these running threads" },
	{ "all-cpus", 'a', .doc = "Everything, on every CPU" },
	{ "cpu", 'C', "CPUS", .doc = "Everything on these CPUs, as in 0-3,8" },
	{ .doc = "When:" },
	{ "delay", 'D', "MS", .doc = "Start sampling after this many milliseconds" },
	{ "duration", KEY_DURATION, "SECONDS", .doc = "Stop after sampling for this long" },
	{ .doc = "How:" },
	{ "engine", KEY_ENGINE, "NAME",
	  .doc = "auto (the default), timer, signal, pebs, ibs, spe or power" },
	{ "event", 'e', "EVENT", .doc = "A memory event or a tracepoint; `-e list` shows them" },
	{ "freq", 'F', "HZ", .doc = "Samples a second for each thread (timer: 1000)" },
	{ "count", 'c', "PERIOD", .doc = "Events between samples (timer: nanoseconds)" },
	{ "ldlat", 'l', "CYCLES", .doc = "Sample only loads that take this long (hardware)" },
	{ "all-user", 'u', .doc = "Sample only user code" },
	{ "all-kernel", 'k', .doc = "Sample only kernel code (hardware)" },
	{ NULL, 'g', .doc = "Record whole call chains, by frame pointers" },
	{ "call-graph", KEY_CALL_GRAPH, "METHOD",
	  .doc = "fp, which is -g; or dwarf[,BYTES], which needs no frame pointers" },
	{ "mmap-pages", 'm', "SIZE[,AUX]",
	  .doc = "Each CPU's buffer and SPE's area, in pages or as in 4M" },
	{ "no-heap", KEY_NO_HEAP, .doc = "Do not track heap blocks" },
	{ "no-probe", KEY_NO_PROBE, .doc = "Do not watch sampled lines for changes" },
	{ "no-watch", KEY_NO_WATCH, .doc = "Do not look for hidden writers with watchpoints" },
	{ "estimate", KEY_ESTIMATE,
	  .doc = "Estimate what a fix is worth, by holding the program to one CPU for a fifth of "
		 "the time" },
	{ .doc = "Messages:" },
	{ "verbose", 'v', .doc = "Say more about what is opened and tried" },
	{ "quiet", 'q', .doc = "Print only errors" },
	{ 0 },
};

const struct argp record_options__argp = {
	.options = sampling_flags,
	.parser = parse_option,
	.children = (const struct argp_child[]){ { .argp = &perf_flags__argp }, { 0 } },
};

static error_t parse_file_option(int key, char *arg, struct argp_state *state)
{
	struct record_options *options = state->input;
	switch (key) {
	case 'o':
		options->output = arg;
		break;
	case 'z':
		options->compression_level =
			arg ? (int)parse_number(state, "-z", arg, 0, MAX_ZSTD_LEVEL) : 1;
		break;
	case 'N':
		options->no_cache = true;
		break;
	default:
		return ARGP_ERR_UNKNOWN;
	}
	return 0;
}

static const struct argp_option file_flags[] = {
	{ .doc = "The file:", .group = FILE_HELP_GROUP },
	{ "output", 'o', "FILE", .doc = "Where to write the recording; - is standard output" },
	{ "compression-level", 'z', "LEVEL", OPTION_ARG_OPTIONAL, .doc = "Compress it with zstd" },
	{ "no-buildid-cache", 'N', .doc = "Do not keep sampled binaries in ~/.debug" },
	{ 0 },
};

const struct argp record_options__file_argp = { .options = file_flags,
						.parser = parse_file_option };
