/* `c2c top`: the recorder feeds the live analysis, whose report is shown at each interval. The
 * analysis has a thread of its own, so that the rings are drained however long it takes. */
#include <pthread.h>
#include <stdatomic.h>
#include <sys/resource.h>

#include "c2c/analysis/live.h"
#include "c2c/cmd/commands.h"
#include "c2c/view/text/text.h"
#include "c2c/view/tui/tui.h"
#include "common/base/clock.h"
#include "common/event/relay.h"
#include "common/record/recorder.h"

#define DEFAULT_INTERVAL_NS NS_PER_SECOND
#define MIN_INTERVAL_NS (100 * NS_PER_MS)
#define FORGET_INTERVAL_NS NS_PER_SECOND
#define POLL_INTERVAL_US 25000

enum {
	KEY_STDIO = 0x100
};

struct top_options {
	struct record_options record;
	uint64_t interval_ns;
	bool stdio;
};

struct top {
	const struct top_options *options;
	struct relay *relay;
	int niceness; /* before the recorder raised its priority */
	pthread_t viewer;
	bool has_viewer;
	_Atomic bool recording_ended;
	_Atomic bool viewer_ended;

	/* The rest is the viewer's while it runs. */
	struct error *failure;
	struct live *live;
	struct tui *tui; /* NULL for text */
	uint64_t next_show_ns;
	uint64_t next_forget_ns;
};

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	struct top_options *options = state->input;
	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = &options->record;
		return 0;
	case 'd':
		options->interval_ns =
			record_options__parse_time(state, "--interval", arg, NS_PER_SECOND);
		if (options->interval_ns < MIN_INTERVAL_NS)
			argp_error(state, "--interval must be at least 100ms");
		return 0;
	case KEY_STDIO:
		options->stdio = true;
		return 0;
	case ARGP_KEY_END:
		if (options->record.estimate)
			argp_error(state, "--estimate needs a whole run; use `c2c run --estimate`");
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp parser = {
	.options =
		(const struct argp_option[]){
			{ "interval", 'd', "SECONDS", .doc = "Time between updates (1)" },
			{ "stdio", KEY_STDIO,
			  .doc = "Print a snapshot at each interval, as when piped" },
			{ 0 },
		},
	.parser = parse_option,
	.args_doc = "COMMAND [ARGUMENT...]\n-p PID\n-a",
	.doc = "Shows contention live, with recent activity weighing most. Writes no file.\v"
	       "Example: c2c top -p $(pidof server)",
	.children = (const struct argp_child[]){ { .argp = &record_options__argp }, { 0 } },
};

static void show(struct top *top, bool more_to_come)
{
	const struct report *report = live__report(top->live);
	if (top->tui) {
		tui__show(top->tui, report, more_to_come);
	} else {
		text_view__print_summary(report, stdout);
		fputs(more_to_come ? "\n" : "", stdout);
		fflush(stdout);
	}
	/* Counted from now, so that a slow analysis still leaves time for the keys. */
	top->next_show_ns = clock__now_ns() + top->options->interval_ns;
}

static struct error *catch_up(struct top *top)
{
	struct record_sink live = live__sink(top->live);
	return relay__forward(top->relay, &live);
}

/* Returns false once the user has quit, or the output is closed. */
static bool update_view(struct top *top)
{
	uint64_t now_ns = clock__now_ns();
	if (now_ns >= top->next_forget_ns) {
		live__forget(top->live);
		top->next_forget_ns = now_ns + FORGET_INTERVAL_NS;
	}
	if (now_ns >= top->next_show_ns && !(top->tui && tui__is_paused(top->tui)))
		show(top, true);
	if (top->tui)
		tui__poll(top->tui);
	return top->tui ? !tui__is_done(top->tui) : !ferror(stdout);
}

static void *view(void *arg)
{
	struct top *top = arg;
	setpriority(PRIO_PROCESS, 0, top->niceness);
	while (!top->recording_ended && !(top->failure = catch_up(top)) && update_view(top))
		usleep(POLL_INTERVAL_US);
	top->viewer_ended = true;
	return NULL;
}

/* The viewer starts here, so that it leaves to the recorder the signals that are blocked by now. */
static struct error *after_round(void *ctx, bool *stop)
{
	struct top *top = ctx;
	int code = top->has_viewer ? 0 : pthread_create(&top->viewer, NULL, view, top);
	if (code)
		return error__advise(error__system(code, "cannot start a thread"),
				     "raise ulimit -u");
	top->has_viewer = true;
	*stop = top->viewer_ended;
	return NULL;
}

static void stop_viewer(void *ctx)
{
	struct top *top = ctx;
	top->recording_ended = true;
	if (top->has_viewer)
		pthread_join(top->viewer, NULL);
}

/* The last report stays on the screen when the target ends by itself. */
static void show_end(struct top *top, const struct recorder *recorder)
{
	if (top->tui && (tui__is_done(top->tui) || recorder__was_interrupted(recorder)))
		return;
	show(top, false);
	if (top->tui)
		tui__run(top->tui);
}

static struct error *watch(const struct top_options *options, int *command_status)
{
	struct perf_options perf_options;
	perf_options__init(&perf_options);
	/* Before the command starts, so that it does not print over the browser. */
	AUTO(tui) *tui = NULL;
	bool browse = !options->stdio && isatty(STDOUT_FILENO);
	struct error *err = browse ? tui__new(&perf_options, &tui) : NULL;

	AUTO(recorder) *recorder = NULL;
	AUTO(live) *live = NULL;
	if (!err)
		err = recorder__new(&options->record, &recorder)
			      ?: live__new(recorder__evlist(recorder), &live);
	if (err)
		return err;

	AUTO(relay) *relay = relay__new(recorder__evlist(recorder));
	struct top top = {
		.options = options,
		.relay = relay,
		.niceness = getpriority(PRIO_PROCESS, 0),
		.live = live,
		.tui = tui,
		/* The browser needs a report at once, even an empty one. */
		.next_show_ns = tui ? 0 : clock__now_ns() + options->interval_ns,
	};
	struct recorder_client client = { relay__sink(relay), after_round, stop_viewer, &top };
	err = recorder__run(recorder, &client);
	*command_status = recorder__command_status(recorder);
	if (err)
		error__free(top.failure);
	else
		err = top.failure ?: catch_up(&top);
	if (!err)
		show_end(&top, recorder);
	return err;
}

int cmd_top(int argc, char **argv)
{
	struct top_options options = { .interval_ns = DEFAULT_INTERVAL_NS };
	record_options__init(&options.record);
	argp_parse(&parser, argc, argv, ARGP_IN_ORDER, NULL, &options);

	int command_status = 0;
	int failure = options.record.list_events ? recorder__main(&options.record, NULL)
						 : error__report(watch(&options, &command_status));
	record_options__exit(&options.record);
	return command_status ?: failure;
}
