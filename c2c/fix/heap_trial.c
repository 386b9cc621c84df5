#include "c2c/fix/heap_trial.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>

#include "c2c/fix/preload/aligner.h"
#include "common/base/embed.h"
#include "common/base/file.h"
#include "common/base/log.h"

EMBED(aligner_library, BUILD_DIR "/libc2c-aligner.so");

/* Fails if the patch does more than set blocks apart. */
static bool list_sites(const struct fix_result *result, struct buffer *sites)
{
	vec__for_each(proposal, &result->proposals) {
		if (proposal->disposition == DISPOSITION_KEPT && !proposal->advice->blocks.len)
			return false;
		vec__for_each(site, &proposal->advice->blocks)
			buffer__printf(sites, " %" PRIx64 " %" PRIx64, site->return_address,
				       site->size);
	}
	return sites->len;
}

static struct error *write_library(const char *path)
{
	AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0700);
	if (fd < 0)
		return error__system(errno, "%s", path);
	return file__write_all(fd, aligner_library, aligner_library_end - aligner_library);
}

struct settings {
	const char *library;
	const char *sites;
	const char *proof;
};

/* The number has a fixed width, since the size of the environment moves the stack. */
static struct job preload_into(const struct job *command, const struct settings *settings,
			       uint32_t spacing)
{
	struct job job = { .folder = command->folder ? xstrdup(command->folder) : NULL };
	vec__for_each(word, &command->words)
		paths__take(&job.words, xstrdup(*word));
	vec__for_each(setting, &command->environment)
		paths__take(&job.environment, xstrdup(*setting));
	paths__take(&job.environment,
		    xasprintf("LD_PRELOAD=%s %s", settings->library, getenv("LD_PRELOAD") ?: ""));
	paths__take(&job.environment, xasprintf(ALIGNER_SITES "=%s", settings->sites));
	paths__take(&job.environment, xasprintf(ALIGNER_PROOF "=%s", settings->proof));
	paths__take(&job.environment, xasprintf(ALIGNER_SPACING "=%04" PRIu32, spacing));
	return job;
}

struct error *heap_trial__run(struct fix_result *result, const struct fix_options *options,
			      const struct job *command, const char *scratch, struct budget *budget)
{
	AUTO_BUFFER sites = { 0 };
	if (!list_sites(result, &sites))
		return NULL;
	struct settings settings = { arena__printf(&result->arena, "%s/aligner.so", scratch),
				     buffer__text(&sites),
				     arena__printf(&result->arena, "%s/aligned", scratch) };
	uint32_t spacing = advice__spacing(result->proposals.items->report->line_size);
	CLEANUP(job__exit) struct job plain = preload_into(command, &settings, 0);
	CLEANUP(job__exit) struct job aligned = preload_into(command, &settings, spacing);
	struct comparison comparison = { options,	   budget,	     result->status,
					 PRECISION_FIGURE, { &plain, NULL }, { &aligned, NULL } };
	log__note("timing the program with its heap blocks as they are, then set apart");
	struct error *err =
		write_library(settings.library)
			?: comparison__run(&comparison, &result->arena, &result->measurement);
	if (err)
		return err;
	if (result->measurement.problem || access(settings.proof, F_OK) == 0) {
		result->measurement.method = "allocator";
		return NULL;
	}
	result->measurement = (struct measurement){ 0 };
	fix_result__say(result, notes,
			"Nothing was measured, because the blocks did not come through malloc with "
			"the recorded size in the later runs.");
	return NULL;
}
