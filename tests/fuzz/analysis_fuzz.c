/*
 * Any bytes as the doings of a real program, through the analysis and into every view. fuzz.mk
 * builds that program beside this one, with and without its symbols.
 */
#include <libgen.h>

#include "common/base/log.h"
#include "tests/support/analysis_trial.h"

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const char *const variants[] = { "whole", "stripped" };
static struct specimen specimens[ARRAY_SIZE(variants)];
static size_t nr_inputs;
static size_t nr_with_findings;

static void print_yield(void)
{
	fprintf(stderr, "stat::inputs_with_a_finding:    %zu of %zu\n", nr_with_findings,
		nr_inputs);
}

/* NOLINTNEXTLINE(readability-non-const-parameter): libFuzzer fixes the signature. */
int LLVMFuzzerInitialize(int *argc UNUSED, char ***argv)
{
	log__set_level(LOG_LEVEL_ERROR);
	AUTO_FREE char *self = xstrdup(**argv);
	const char *folder = dirname(self);
	for (size_t i = 0; i < ARRAY_SIZE(variants); i++) {
		AUTO_FREE char *program = xasprintf("%s/%s/every_object", folder, variants[i]);
		if (error__report(specimen__init(&specimens[i], program)))
			exit(1);
	}
	if (!freopen("/dev/null", "w", stdout))
		exit(1);
	return atexit(print_yield);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	nr_inputs++;
	nr_with_findings += analysis_trial__run(specimens, ARRAY_SIZE(specimens), data, size);
	return 0;
}
