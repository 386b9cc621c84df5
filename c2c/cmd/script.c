#include "c2c/cmd/commands.h"
#include "c2c/view/listing/sample_fields.h"
#include "c2c/view/listing/sample_line.h"
#include "common/base/log.h"
#include "common/base/status.h"
#include "common/base/text.h"
#include "common/event/payload.h"
#include "common/event/runtime_payload.h"
#include "common/resolve/runtime_names.h"
#include "common/session/input_options.h"
#include "common/session/session.h"
#include "common/ui/format.h"
#include "common/ui/usage.h"

enum {
	OPTION_JSON = 0x100
};

struct script {
	struct input_options input;
	void (*print)(const struct sample_line *line, FILE *out);
	struct machine *machine;
};

/* Takes over `fields`. */
static struct error *print(const struct script *script, const struct event *event,
			   const struct sample *sample, const struct location *loc, json_t *fields)
{
	if (event->is_recorder_note)
		runtime_names__add(machine__runtime_names(script->machine), event, sample,
				   loc->thread);
	script->print(&(struct sample_line){ script->machine, event, sample, loc, fields }, stdout);
	json_decref(fields);
	return ferror(stdout) ? error__new("cannot print") : NULL;
}

#define DEFINE_HANDLER(name, fields)                                                       \
	static struct error *name(void *ctx, const struct event *event,                    \
				  const struct sample *sample, const struct location *loc) \
	{                                                                                  \
		return print(ctx, event, sample, loc, fields);                             \
	}

DEFINE_HANDLER(print_access, sample_fields__access(sample))
DEFINE_HANDLER(print_probe, sample_fields__probe(sample))
DEFINE_HANDLER(print_info, sample_fields__info(sample))
DEFINE_HANDLER(print_block, sample_fields__block(sample))
DEFINE_HANDLER(print_layout, sample_fields__layout(sample))
DEFINE_HANDLER(print_jit_code, sample_fields__jit_code(sample))
DEFINE_HANDLER(print_thread_name, sample_fields__thread_name(sample))
DEFINE_HANDLER(print_shape, sample_fields__shape(sample))
DEFINE_HANDLER(print_time, sample_fields__time(sample))
DEFINE_HANDLER(print_node, sample_fields__node(sample))
DEFINE_HANDLER(print_area, sample_fields__area(sample))
DEFINE_HANDLER(print_frames, sample_fields__frames(sample))
DEFINE_HANDLER(print_other, sample_fields__tracepoint(event, sample))

static const struct handler handlers[] = {
	{ EVENT_TIMER_LOADS, .handle = print_access },
	{ EVENT_TIMER_STORES, .handle = print_access },
	{ EVENT_TIMER_OTHER, .handle = print_access },
	{ EVENT_WATCH_HIT, .handle = print_access },
	{ EVENT_PROBE, .handle = print_probe },
	{ EVENT_INFO, .handle = print_info },
	{ EVENT_HEAP_BLOCK, .handle = print_block },
	{ EVENT_HEAP_FREE, .handle = print_time },
	{ EVENT_WATCH_BURST, .handle = print_time },
	{ EVENT_SERIAL_WINDOW, .handle = print_time },
	{ EVENT_PAGE_NODE, .handle = print_node },
	{ EVENT_THREAD_AREA, .handle = print_area },
	{ EVENT_STACK_FRAMES, .handle = print_frames },
	{ EVENT_LAYOUT, .handle = print_layout },
	{ EVENT_JIT_CODE, .handle = print_jit_code },
	{ EVENT_THREAD_NAME, .handle = print_thread_name },
	{ EVENT_ARRAY_SHAPE, .handle = print_shape },
	{ "**", .handle = print_other },
	{ 0 },
};

static void warn_of_gaps(const struct session_counts *counts)
{
	if (counts->lost)
		log__warn("the recorder lost %s sample%s; a larger -m would keep them",
			  format__count(counts->lost).text, text__plural(counts->lost));
	if (counts->throttled)
		log__warn("the kernel throttled sampling %s time%s; a lower -F would avoid that",
			  format__count(counts->throttled).text, text__plural(counts->throttled));
}

static struct error *run(struct script *script)
{
	AUTO(reader) *reader = NULL;
	struct error *err = reader__open(script->input.path, script->input.force, &reader);
	if (err)
		return err;
	const struct evlist *evlist = reader__evlist(reader);
	script->input.machine.reader = reader;
	AUTO(machine) *machine = machine__new(&evlist->env, &script->input.machine);
	script->machine = machine;
	AUTO(session) *session = session__new(evlist, machine, handlers, script);
	struct record_sink sink = session__sink(session);
	struct read_options options = session__read_options(session);
	err = reader__read(reader, &options, &sink);
	if (!err)
		warn_of_gaps(session__counts(session));
	return err;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): argp fixes the signature. */
static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	struct script *script = state->input;
	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = &script->input;
		return 0;
	case 'v':
		log__set_level(LOG_LEVEL_DEBUG);
		return 0;
	case OPTION_JSON:
		script->print = sample_line__print_json;
		return 0;
	case ARGP_KEY_ARG:
		return usage__refuse_argument(state, arg);
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

int cmd_script(int argc, char **argv)
{
	static const struct argp_option options[] = {
		{ "json", OPTION_JSON, NULL, 0, "Print each sample as one line of JSON", 0 },
		{ "verbose", 'v', NULL, 0, "Say more about what could not be found", 0 },
		{ 0 },
	};
	static const struct argp_child children[] = { { .argp = &input_options__argp }, { 0 } };
	static const struct argp argp = {
		.options = options,
		.parser = parse_option,
		.doc = "Prints every sample of a recording, in time order.\vExample: c2c script "
		       "--json | jq .data",
		.children = children,
	};
	struct script script = { .print = sample_line__print_text };
	argp_parse(&argp, argc, argv, 0, NULL, &script);

	AUTO(error) *err = run(&script);
	/* main() deals with output that could not be written. */
	return ferror(stdout) ? STATUS_DONE : error__report(TAKE(err));
}
