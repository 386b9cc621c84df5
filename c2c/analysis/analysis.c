#include "c2c/analysis/analysis.h"

#include "c2c/analysis/collect/build_filter.h"
#include "c2c/analysis/conclusion.h"
#include "c2c/analysis/findings/builder.h"

enum {
	FIRST_FORMAT_WITH_END = 2
};

/* A collector with the machine and the session that feed it. */
struct lane {
	struct machine *machine;
	struct collector collector;
	struct session *session;
	struct images images;
	struct build_filter filter;
};

struct analysis {
	const struct analysis_options *options;
	const char *path;
	struct reader *reader;
	struct lane keeper;
	struct lane counter;	   /* only where the keeper does not count too */
	struct build_phase *build; /* that is left out, or NULL */
	struct hashmap mentioned;
	struct conclusion conclusion;
};

static struct error *lane__init(struct lane *lane, struct analysis *analysis,
				enum collect_pass pass)
{
	const struct evlist *evlist = reader__evlist(analysis->reader);
	struct machine_options options = analysis->options->machine;
	options.recording = analysis->path;
	options.reader = analysis->reader;
	options.mentioned = &analysis->mentioned;
	options.skip_symbols = pass == PASS_COUNT;
	lane->machine = machine__new(&evlist->env, &options);
	lane->session = session__new(evlist, lane->machine, collector__handlers, &lane->collector);
	struct error *err =
		collector__init(&lane->collector, evlist, lane->machine, analysis->options);
	lane->collector.pass = pass;
	return error__wrap(err, "%s", analysis->path);
}

static void lane__exit(struct lane *lane)
{
	images__exit(&lane->images);
	session__free(lane->session);
	collector__exit(&lane->collector);
	machine__free(lane->machine);
	*lane = (struct lane){ 0 };
}

static struct error *follow_images(void *ctx, const struct record *record)
{
	struct lane *lane = ctx;
	images__update(&lane->images, record);
	struct record_sink session = session__sink(lane->session);
	return record_sink__deliver(&session, record);
}

/* Filters choose their own samples, and perf's files are reported whole, as perf does. */
static bool may_leave_out_build(const struct analysis *analysis)
{
	return !analysis->options->with_build && !analysis->keeper.collector.filtering &&
	       evlist__find_by_name(reader__evlist(analysis->reader), EVENT_INFO);
}

static struct record_sink sink_of(const struct analysis *analysis, struct lane *lane)
{
	struct record_sink session = session__sink(lane->session);
	if (analysis->build) {
		lane->filter = (struct build_filter){ .phase = analysis->build, .next = session };
		return build_filter__sink(&lane->filter);
	}
	if (lane == &analysis->keeper && may_leave_out_build(analysis))
		return (struct record_sink){ follow_images, lane };
	return session;
}

static struct reading reading_for(const struct analysis *analysis, struct lane *lane,
				  enum read_order order)
{
	return (struct reading){
		.options = { .order = order,
			     .progress = analysis->options->progress,
			     .progress_ctx = analysis->options->progress_ctx },
		.sink = sink_of(analysis, lane),
	};
}

static struct error *keep_everything(struct analysis *analysis)
{
	struct reading reading = reading_for(analysis, &analysis->keeper, ORDER_TIME);
	return reader__read(analysis->reader, &reading.options, &reading.sink);
}

static struct error *count_and_keep_moved(struct analysis *analysis)
{
	struct error *err = lane__init(&analysis->counter, analysis, PASS_COUNT);
	if (err)
		return err;
	analysis->keeper.collector.pass = PASS_KEEP;
	struct reading keeping = reading_for(analysis, &analysis->keeper, ORDER_TIME);
	keeping.options.moved_only = true;
	struct reading counting = reading_for(analysis, &analysis->counter, ORDER_SIDEBAND);
	counting.options.progress = NULL;
	err = reader__read_both(analysis->reader, &keeping, &counting);

	analysis->keeper.collector.tally = analysis->counter.collector.tally;
	analysis->counter.collector.tally = (struct tally){ 0 };
	return err;
}

static struct error *collect(struct analysis *analysis)
{
	struct error *err = lane__init(&analysis->keeper, analysis, PASS_ONLY);
	if (err)
		return err;
	if (analysis->keeper.collector.timer || analysis->options->keep_all_lines)
		return keep_everything(analysis);
	err = count_and_keep_moved(analysis);
	if (err || !analysis->keeper.collector.moved_in_shared_map)
		return err;

	/* Another process may have used the line at an address at which it was not seen to move. */
	lane__exit(&analysis->keeper);
	err = lane__init(&analysis->keeper, analysis, PASS_ONLY);
	return err ? err : keep_everything(analysis);
}

/* Only the whole recording shows what its build was, so that takes a second reading. */
static struct error *leave_out_build(struct analysis *analysis)
{
	struct lane *keeper = &analysis->keeper;
	/* A recording of whole CPUs has no stretches, and no one program. */
	if (keeper->collector.stretches.len)
		analysis->build = build_phase__find(&keeper->images, &keeper->collector);
	if (!analysis->build)
		return NULL;
	lane__exit(keeper);
	lane__exit(&analysis->counter);
	return collect(analysis);
}

/* A stream that breaks off between two records looks whole, but for the recorder's last words. */
static const char *find_damage(struct analysis *analysis)
{
	struct collector *collector = &analysis->keeper.collector;
	uint64_t format;
	bool unfinished = collector__number(collector, INFO_FORMAT, &format) &&
			  format >= FIRST_FORMAT_WITH_END && !collector__info(collector, INFO_END);
	return reader__damage(analysis->reader) ?: unfinished ? UNFINISHED_MESSAGE : NULL;
}

/* Takes the reader. */
static struct error *analyse(struct reader *reader, const char *path,
			     const struct analysis_options *options, struct analysis **result)
{
	AUTO(analysis) *analysis = xcalloc(1, sizeof(*analysis));
	analysis->options = options;
	analysis->path = path;
	analysis->reader = reader;
	struct error *err = collect(analysis) ?: leave_out_build(analysis);
	if (err)
		return err;

	analysis->keeper.collector.damage = find_damage(analysis);
	conclusion__draw(&analysis->conclusion, &analysis->keeper.collector,
			 session__counts(analysis->keeper.session));
	if (analysis->build)
		notes__add(&analysis->conclusion.arena, &analysis->conclusion.report.notes, "%s",
			   analysis->build->note);
	*result = TAKE(analysis);
	return NULL;
}

struct error *analysis__from_file(const char *path, const struct analysis_options *options,
				  struct analysis **analysis)
{
	struct reader *reader = NULL;
	return reader__open(path, options->force, &reader)
		       ?: analyse(reader, path, options, analysis);
}

struct error *analysis__from_fd(const char *path, int fd, const struct analysis_options *options,
				struct analysis **analysis)
{
	struct reader *reader = NULL;
	return reader__open_fd(path, fd, &reader) ?: analyse(reader, path, options, analysis);
}

void analysis__free(struct analysis *analysis)
{
	if (!analysis)
		return;
	conclusion__exit(&analysis->conclusion);
	lane__exit(&analysis->keeper);
	lane__exit(&analysis->counter);
	build_phase__free(analysis->build);
	hashmap__exit(&analysis->mentioned);
	reader__free(analysis->reader);
	free(analysis);
}

const struct report *analysis__report(const struct analysis *analysis)
{
	return &analysis->conclusion.report;
}
