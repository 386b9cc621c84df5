#include "c2c/fix/recording.h"

#include <errno.h>

#include "common/record/target/workload.h"

struct error *fix_result__analyse(struct fix_result *result, const char *path,
				  const struct analysis_options *options)
{
	struct analysis *analysis;
	struct error *err = analysis__from_file(path, options, &analysis);
	if (!err)
		vec__push(&result->analyses, analysis);
	return err;
}

static void note_first_run(struct fix_result *result, struct job_result *ran)
{
	result->status = ran->status;
	if (ran->status) {
		job_result__print_failure(ran);
		fix_result__say(result, warnings,
				"The command ends with status %d before any change.", ran->status);
	}
	if (job__would_lose_input())
		fix_result__say(result, warnings,
				"The command ran without input, since a pipe can be read only "
				"once. Save the input to a file, and redirect that with <.");
}

struct error *fix_result__record(struct fix_result *result, const struct job *command,
				 const char *scratch, uint64_t *run_ns)
{
	AUTO_FREE char *self = realpath("/proc/self/exe", NULL);
	if (!self)
		return error__system(errno, "cannot find c2c itself in /proc");
	char *path = arena__printf(&result->arena, "%s/%zu.data", scratch, result->analyses.len);
	/* The copies' binaries are of no later use, so they stay out of the cache. */
	char *const words[] = { self, "record", "-N", "-o", path, "--" };
	struct job job = { .environment = command->environment,
			   .folder = command->folder,
			   .limit_ns = command->limit_ns };
	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		vec__push(&job.words, words[i]);
	vec__for_each(word, &command->words)
		vec__push(&job.words, *word);
	CLEANUP(job_result__exit) struct job_result ran = { 0 };
	struct error *err = job__run(&job, &ran);
	vec__exit(&job.words);
	if (err)
		return err;
	*run_ns = ran.wall_ns;
	if (ran.timed_out)
		return NULL;
	if (ran.status == STATUS_CANNOT_RUN || ran.status == STATUS_NOT_FOUND ||
	    access(path, F_OK) != 0) {
		job_result__print_failure(&ran);
		return error__new("%s could not be recorded", command->words.items[0]);
	}
	if (!result->analyses.len)
		note_first_run(result, &ran);
	static const struct analysis_options options = { .advise_suspects = true };
	return fix_result__analyse(result, path, &options);
}
