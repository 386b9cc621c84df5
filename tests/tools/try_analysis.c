/*
 * Gives the analysis fuzzer's trial COUNT random inputs, the same each time, and prints their
 * views. The last line is the number of inputs that had a finding.
 *
 * Usage: try_analysis PROGRAM COUNT
 */
#include "common/base/log.h"
#include "common/base/text.h"
#include "tests/support/analysis_trial.h"

int main(int argc, char **argv)
{
	uint64_t count;
	if (argc != 3 || !text__to_u64(argv[2], UINT32_MAX, &count))
		return error__report(error__new("usage: try_analysis PROGRAM COUNT"));
	log__set_level(LOG_LEVEL_ERROR);
	CLEANUP(specimen__exit) struct specimen specimen;
	if (error__report(specimen__init(&specimen, argv[1])))
		return 1;

	size_t nr_with_findings = 0;
	for (uint64_t number = 0; number < count; number++) {
		uint8_t input[160];
		for (size_t i = 0; i < sizeof(input); i++)
			input[i] = hash__pair(number, i + 1);
		nr_with_findings += analysis_trial__run(&specimen, 1, input, sizeof(input));
	}
	printf("\n%zu\n", nr_with_findings);
	return 0;
}
