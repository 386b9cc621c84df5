#include "c2c/fix/fix.h"

#include "c2c/fix/heap_trial.h"
#include "c2c/fix/proposals.h"
#include "c2c/fix/recording.h"
#include "c2c/fix/scratch.h"
#include "c2c/fix/search.h"
#include "common/base/log.h"

static void propose_in_place(struct fix_result *result)
{
	char *root = (char *)result->root;
	proposals__add_round(result, &(struct paths){ &root, 1, 1 });
	proposals__drop_guesses(result,
				"This is left out of the patch unless --build can measure it.");
}

static struct error *fix_recording(const struct fix_options *options, struct fix_result *result)
{
	struct error *err = fix_result__analyse(result, options->input, &options->analysis);
	if (!err)
		propose_in_place(result);
	return err;
}

static struct error *fix_without_building(const struct fix_options *options, const char *scratch,
					  struct fix_result *result)
{
	CLEANUP(job__exit) struct job command = { 0 };
	for (char **word = options->command; *word; word++)
		paths__take(&command.words, xstrdup(*word));
	uint64_t run_ns;
	log__note("recording the program, which runs in this folder and not in a copy");
	struct error *err = fix_result__record(result, &command, scratch, &run_ns);
	if (err)
		return err;
	propose_in_place(result);
	struct budget budget = budget__start(options, run_ns);
	return heap_trial__run(result, options, &command, scratch, &budget);
}

static struct error *fix_command(const struct fix_options *options, const struct project *project,
				 struct fix_result *result)
{
	interruption__catch();
	CLEANUP(scratch__exit) struct scratch scratch = { 0 };
	struct error *err = scratch__init(&scratch);
	if (err || !options->build)
		return err ?: fix_without_building(options, scratch.path, result);
	CLEANUP(workspace__exit) struct workspace workspace;
	workspace__init(&workspace, project, scratch.path, options);
	return search__run(result, options, &workspace);
}

struct error *fix__run(const struct fix_options *options, struct fix_result *result)
{
	CLEANUP(project__exit) struct project project;
	struct error *err = project__init(&project, options->root);
	if (err)
		return err;
	result->root = arena__strdup(&result->arena, project.root);
	err = options->command ? fix_command(options, &project, result)
			       : fix_recording(options, result);
	if (result->measurement.problem)
		vec__push(&result->warnings, result->measurement.problem);
	else if (result->measurement.speedup.is_known && !result->measurement.output_compared)
		fix_result__say(result, notes,
				"The program prints no result that is the same in every run, so "
				"c2c could not check that the change keeps its results.");
	result->outcome = interval__outcome(result->measurement.speedup);
	if (result->outcome == OUTCOME_UNMEASURED && !proposals__count_kept(result))
		result->outcome = OUTCOME_NO_FIX;
	return err ?: interruption__check();
}
