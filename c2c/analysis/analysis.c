#include "c2c/analysis/analysis.h"

#include "c2c/analysis/conclusion.h"
#include "c2c/analysis/findings/builder.h"

struct analysis {
	const struct analysis_options *options;
	struct reader *reader;
	struct machine *machine;
	struct collector collector;
	struct conclusion conclusion;
};

/* Two passes show as one stretch of progress. */
static void on_progress(void *ctx, double fraction)
{
	const struct analysis *analysis = ctx;
	enum collect_pass pass = analysis->collector.pass;
	if (pass != PASS_ONLY)
		fraction = (fraction + (pass == PASS_KEEP)) / 2;
	analysis->options->progress(analysis->options->progress_ctx, fraction);
}

static struct error *read_pass(struct analysis *analysis, enum collect_pass pass,
			       struct session_counts *counts)
{
	struct collector *collector = &analysis->collector;
	collector->pass = pass;
	struct read_options options = {
		.order = pass == PASS_COUNT ? ORDER_SIDEBAND : ORDER_TIME,
		.select = pass == PASS_KEEP ? collector__wants : NULL,
		.select_ctx = collector,
		.progress = analysis->options->progress ? on_progress : NULL,
		.progress_ctx = analysis,
	};
	AUTO(session) *session =
		session__new(collector->evlist, analysis->machine, collector__handlers, collector);
	struct record_sink sink = session__sink(session);
	struct error *err = reader__read(analysis->reader, &options, &sink);
	if (pass & PASS_COUNT)
		*counts = *session__counts(session);
	return err;
}

static struct error *collect(struct analysis *analysis, struct session_counts *counts)
{
	if (!analysis->collector.hardware || analysis->options->keep_all_lines)
		return read_pass(analysis, PASS_ONLY, counts);

	struct error *err = read_pass(analysis, PASS_COUNT, counts);
	if (err)
		return err;
	machine__rewind(analysis->machine);
	hashmap__exit(&analysis->collector.page_nodes);
	return read_pass(analysis, PASS_KEEP, counts);
}

static struct error *analyse(struct analysis *analysis, const char *path)
{
	const struct analysis_options *options = analysis->options;
	struct error *err = reader__open(path, options->force, &analysis->reader);
	if (err)
		return err;
	const struct evlist *evlist = reader__evlist(analysis->reader);
	struct machine_options machine_options = options->machine;
	machine_options.recording = path;
	analysis->machine = machine__new(&evlist->env, &machine_options);

	err = collector__init(&analysis->collector, evlist, analysis->machine, options);
	if (err)
		return error__wrap(err, "%s", path);
	struct session_counts counts = { 0 };
	err = collect(analysis, &counts);
	if (err)
		return err;

	struct conclusion *conclusion = &analysis->conclusion;
	conclusion__draw(conclusion, &analysis->collector, &counts);
	const char *damage = reader__damage(analysis->reader);
	if (damage)
		notes__add(&conclusion->arena, &conclusion->report.notes,
			   "This report is partial: %s.", damage);
	return NULL;
}

struct error *analysis__from_file(const char *path, const struct analysis_options *options,
				  struct analysis **result)
{
	AUTO(analysis) *analysis = xcalloc(1, sizeof(*analysis));
	analysis->options = options;
	struct error *err = analyse(analysis, path);
	if (!err)
		*result = TAKE(analysis);
	return err;
}

void analysis__free(struct analysis *analysis)
{
	if (!analysis)
		return;
	conclusion__exit(&analysis->conclusion);
	collector__exit(&analysis->collector);
	machine__free(analysis->machine);
	reader__free(analysis->reader);
	free(analysis);
}

const struct report *analysis__report(const struct analysis *analysis)
{
	return &analysis->conclusion.report;
}
