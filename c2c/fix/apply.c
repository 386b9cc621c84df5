#include "c2c/fix/apply.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "common/base/file.h"
#include "common/base/paths.h"
#include "common/base/text.h"

static const char *reason_against(const struct fix_result *result,
				  const struct fix_options *options)
{
	if (result->measurement.behaves_differently)
		return "the program behaves differently with it";
	if (result->outcome == OUTCOME_UNMEASURED && options->build)
		return "it could not be measured";
	if (result->outcome == OUTCOME_SLOWER)
		return "it makes the program slower";
	return result->outcome == OUTCOME_NO_CHANGE ? "it showed no gain" : NULL;
}

/* Writes the new text beside the file, with the same owner and mode. */
static struct error *prepare(const char *path, const struct patched_file *file,
			     struct paths *drafts)
{
	AUTO_CLOSE int fd = open(path, O_RDWR | O_CLOEXEC | O_NOFOLLOW);
	struct stat status;
	if (fd < 0 || fstat(fd, &status) != 0)
		return error__system(errno, "cannot be written");
	AUTO_BUFFER present = { 0 };
	struct error *err = file__read_all(fd, &present);
	if (err || !text__equals(buffer__text(&present), file->before))
		return err ?: error__new("it has changed since c2c read it");
	AUTO_FREE char *name = xasprintf("%s.c2c-XXXXXX", path);
	AUTO_CLOSE int draft = mkostemp(name, O_CLOEXEC);
	if (draft < 0)
		return error__system(errno, "cannot write beside it");
	paths__take(drafts, TAKE(name));
	if ((fchown(draft, status.st_uid, status.st_gid) != 0 && errno != EPERM) ||
	    fchmod(draft, status.st_mode) != 0)
		return error__system(errno, "cannot keep its mode");
	err = file__write_all(draft, file->after, strlen(file->after));
	return err ?: fsync(draft) ? error__system(errno, "cannot be written") : NULL;
}

struct error *fix_result__apply(struct fix_result *result, const struct fix_options *options)
{
	AUTO_FREE char *patch = fix_result__patch(result);
	const char *reason = reason_against(result, options);
	if (*patch && reason)
		fix_result__say(result, notes, "The patch was not applied, because %s.", reason);
	if (!*patch || reason)
		return NULL;

	AUTO_PATHS targets = { 0 };
	AUTO_PATHS drafts = { 0 };
	struct error *err = NULL;
	vec__for_each(file, &result->files) {
		if (err || text__equals(file->before, file->after))
			continue;
		paths__take(&targets, xasprintf("%s/%s", result->root, file->path));
		err = error__wrap(prepare(*vec__last(&targets), file, &drafts),
				  "the patch was not applied to any file: %s", file->path);
	}
	for (size_t i = 0; i < drafts.len; i++) {
		if (!err && rename(drafts.items[i], targets.items[i]) != 0)
			err = error__system(errno,
					    "the patch was applied only to the files before %s",
					    targets.items[i]);
		if (err)
			unlink(drafts.items[i]);
	}
	result->applied = !err;
	return err;
}
