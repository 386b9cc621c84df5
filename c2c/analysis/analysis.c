#include "c2c/analysis/analysis.h"

#include "c2c/analysis/collect/build_filter.h"
#include "c2c/analysis/conclusion.h"
#include "c2c/analysis/findings/builder.h"

enum {
	FIRST_FORMAT_WITH_END = 2
};

struct analysis {
	const struct analysis_options *options;
	const char *path;
	struct reader *reader;
	struct machine *machine;
	struct collector collector;
	struct session *session;
	struct images images;
	struct build_phase *build; /* that is left out, or NULL */
	struct hashmap mentioned;
	struct conclusion conclusion;
};

static struct error *start_collecting(struct analysis *analysis)
{
	const struct evlist *evlist = reader__evlist(analysis->reader);
	struct machine_options options = analysis->options->machine;
	options.recording = analysis->path;
	options.reader = analysis->reader;
	options.mentioned = &analysis->mentioned;
	analysis->machine = machine__new(&evlist->env, &options);
	struct error *err =
		collector__init(&analysis->collector, evlist, analysis->machine, analysis->options)
			?: collector__start_session(&analysis->collector, &analysis->session);
	if (!err && !analysis->options->keep_all_lines)
		session__set_shared_lines(analysis->session,
					  reader__shared_lines(analysis->reader));
	return error__wrap(err, "%s", analysis->path);
}

static void forget_collected(struct analysis *analysis)
{
	images__exit(&analysis->images);
	session__free(TAKE(analysis->session));
	collector__exit(&analysis->collector);
	machine__free(TAKE(analysis->machine));
}

static struct error *follow_images(void *ctx, const struct record *record)
{
	struct analysis *analysis = ctx;
	images__update(&analysis->images, record);
	struct record_sink session = session__sink(analysis->session);
	return record_sink__deliver(&session, record);
}

/* Filters choose their own samples, and perf's files are reported whole, as perf does. */
static bool may_leave_out_build(const struct analysis *analysis)
{
	return !analysis->options->with_build && !analysis->collector.filtering &&
	       evlist__find_by_name(reader__evlist(analysis->reader), EVENT_INFO);
}

static struct error *collect(struct analysis *analysis)
{
	struct error *err = start_collecting(analysis);
	if (err)
		return err;
	struct record_sink sink = session__sink(analysis->session);
	struct build_filter filter = { .phase = analysis->build, .next = sink };
	if (analysis->build)
		sink = build_filter__sink(&filter);
	else if (may_leave_out_build(analysis))
		sink = (struct record_sink){ follow_images, analysis };

	struct read_options options = session__read_options(analysis->session);
	/* What shards take would not pass through the filter. */
	if (analysis->build)
		options.shards = NULL;
	options.progress = analysis->options->progress;
	options.progress_ctx = analysis->options->progress_ctx;
	return reader__read(analysis->reader, &options, &sink);
}

/* Only the whole recording shows what its build was, so that takes a second reading. */
static struct error *leave_out_build(struct analysis *analysis)
{
	/* A recording of whole CPUs has no stretches, and no one program. */
	if (analysis->collector.stretches.len)
		analysis->build = build_phase__find(&analysis->images, &analysis->collector);
	if (!analysis->build)
		return NULL;
	forget_collected(analysis);
	return collect(analysis);
}

/* A stream that breaks off between two records looks whole, but for the recorder's last words. */
static const char *find_damage(struct analysis *analysis)
{
	struct collector *collector = &analysis->collector;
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

	analysis->collector.damage = find_damage(analysis);
	conclusion__draw(&analysis->conclusion, &analysis->collector, analysis->session);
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
	forget_collected(analysis);
	build_phase__free(analysis->build);
	hashmap__exit(&analysis->mentioned);
	reader__free(analysis->reader);
	free(analysis);
}

const struct report *analysis__report(const struct analysis *analysis)
{
	return &analysis->conclusion.report;
}
