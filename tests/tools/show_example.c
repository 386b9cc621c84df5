/* Shows the example report in one of the views, for tests that need no recording. */
#include <getopt.h>
#include <locale.h>

#include "c2c/view/export/json.h"
#include "c2c/view/export/pprof.h"
#include "c2c/view/html/html.h"
#include "c2c/view/text/text.h"
#include "c2c/view/tui/tui.h"
#include "common/base/text.h"
#include "tests/support/example_report.h"

#define USAGE                                                                           \
	"usage: show_example [-Hq] [-s SOURCE] [-n FUNCTION] [-f FINDINGS] [-l LINES] " \
	"[-t THREADS] text|json|browse|html FILE|pprof FILE"

static struct error *browse(const struct report *report)
{
	struct perf_options options;
	perf_options__init(&options);
	return tui__browse(report, &options);
}

static struct error *show(const struct report *report, const char *view, const char *path)
{
	if (text__equals(view, "text"))
		text_view__print(report, stdout);
	else if (text__equals(view, "json"))
		json_view__print(report, stdout);
	else if (text__equals(view, "browse"))
		return browse(report);
	else if (text__equals(view, "html") && path)
		return html_view__write(report, path);
	else if (text__equals(view, "pprof") && path)
		return pprof_view__write(report, path);
	else
		return error__new(USAGE);
	return NULL;
}

int main(int argc, char **argv)
{
	setlocale(LC_CTYPE, "");
	struct example_options options = { 0 };
	for (int flag; (flag = getopt(argc, argv, "Hqs:n:f:l:t:")) != -1;) {
		switch (flag) {
		case 'H':
			options.hardware = true;
			break;
		case 'q':
			options.silent = true;
			break;
		case 's':
			options.source = optarg;
			break;
		case 'n':
			options.function = optarg;
			break;
		case 'f':
			options.extra_findings = atoi(optarg);
			break;
		case 'l':
			options.extra_lines = atoi(optarg);
			break;
		case 't':
			options.extra_threads = atoi(optarg);
			break;
		default:
			return error__report(error__new(USAGE));
		}
	}
	if (optind == argc)
		return error__report(error__new(USAGE));
	AUTO(example_report) *example = example_report__new(&options);
	return error__report(show(&example->report, argv[optind], argv[optind + 1]));
}
