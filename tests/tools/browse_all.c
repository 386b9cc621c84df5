/*
 * Prints every screen of the browser.
 *
 * Usage: browse_all RECORDING
 */
#include "c2c/analysis/analysis.h"
#include "tests/support/tour.h"

int main(int argc, char **argv)
{
	if (argc != 2)
		return error__report(error__new("usage: browse_all RECORDING"));
	const struct analysis_options options = { 0 };
	AUTO(analysis) *analysis = NULL;
	struct error *err = analysis__from_file(argv[1], &options, &analysis);
	if (err)
		return error__report(err);
	const struct report *report = analysis__report(analysis);
	tour__browse(report, 120, report->findings.len, stdout);
	return 0;
}
