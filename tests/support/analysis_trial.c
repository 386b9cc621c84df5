#include "tests/support/analysis_trial.h"

#include <sys/mman.h>

#include "c2c/analysis/analysis.h"
#include "c2c/cmd/commands.h"
#include "c2c/view/export/json.h"
#include "c2c/view/export/pprof.h"
#include "c2c/view/html/html.h"
#include "c2c/view/perf/tables.h"
#include "c2c/view/text/text.h"
#include "common/base/status.h"
#include "mem/mem.h"
#include "tests/support/fuzzed_recording.h"
#include "tests/support/tour.h"

#define ROUNDING 1e-6

enum view {
	VIEW_TEXT,
	VIEW_JSON,
	VIEW_HTML,
	VIEW_PPROF,
	VIEW_BROWSER,
	VIEW_PERF,
	VIEW_DIFF,
	VIEW_SCRIPT,
	VIEW_MEM,
	NR_VIEWS,
};

static void succeed(struct error *err)
{
	if (error__report(err))
		abort();
}

static bool is_fraction(double number)
{
	return number >= 0 && number <= 1 + ROUNDING;
}

static void check_figures(const struct report *report)
{
	assert(is_fraction(report->detection_limit));
	vec__for_each(finding, &report->findings) {
		assert(is_fraction(finding->share));
		assert(is_fraction(finding->probability));
		assert(finding->lines.len && *finding->title && *finding->identity);
	}
}

static void print_perf_tables(const struct report *report, uint8_t style)
{
	struct perf_options options;
	perf_options__init(&options);
	options.node_info = style % 3;
	options.functions = style & 4;
	options.chains.style = (style >> 3) % CHAIN_NONE;
	if (!report->engine->measures_transfers)
		return;
	struct perf_query query = perf_options__query(&options);
	AUTO(perf_tables) *tables = perf_tables__new(report, &query);
	perf_view__print(report, tables, &options, stdout);
}

static void run_command(int (*command)(int argc, char **argv), char **argv)
{
	int argc = 0;
	while (argv[argc])
		argc++;
	assert(command(argc, argv) != STATUS_USAGE);
}

/* The last three views read the recording by themselves. */
static void show(const struct report *report, char *path, enum view view, uint8_t style)
{
	switch (view) {
	case VIEW_TEXT:
		text_view__print(report, stdout);
		break;
	case VIEW_JSON:
		json_view__print(report, stdout);
		break;
	case VIEW_HTML:
		succeed(html_view__write(report, "/dev/null"));
		break;
	case VIEW_PPROF:
		succeed(pprof_view__write(report, "/dev/null"));
		break;
	case VIEW_BROWSER:
		tour__browse(report, 20 + style, 1, stdout);
		break;
	case VIEW_PERF:
		print_perf_tables(report, style);
		break;
	case VIEW_DIFF:
		run_command(cmd_diff,
			    (char *[]){ "diff", path, path, style & 1 ? "--json" : NULL, NULL });
		break;
	case VIEW_SCRIPT:
		run_command(cmd_script,
			    (char *[]){ "script", "-i", path, style & 1 ? "--json" : NULL, NULL });
		break;
	default:
		run_command(cmd_mem, (char *[]){ "mem", "report", "-i", path, NULL });
	}
}

bool analysis_trial__run(const struct specimen *specimens, size_t nr_specimens,
			 const uint8_t *bytes, size_t size)
{
	struct cursor input = cursor__over(bytes, size, false);
	const struct specimen *specimen = &specimens[cursor__u8(&input) % nr_specimens];
	enum view view = cursor__u8(&input) % NR_VIEWS;
	uint8_t style = cursor__u8(&input);
	AUTO(recording) *recording = fuzzed_recording__new(specimen, &input);
	AUTO_CLOSE int fd = memfd_create("perf.data", MFD_CLOEXEC);
	AUTO_FREE char *path = xasprintf("/proc/self/fd/%d", fd);
	succeed(recording__save(recording, &(struct writer_options){ .path = path }));

	const struct analysis_options options = { .double_lines = style >> 6 == 3 };
	AUTO(analysis) *analysis = NULL;
	/* A recording may have no samples that the report can use. */
	AUTO(error) *refusal = analysis__from_file(path, &options, &analysis);
	if (refusal)
		return false;
	const struct report *report = analysis__report(analysis);
	check_figures(report);
	show(report, path, view, style);
	return report->findings.len;
}
