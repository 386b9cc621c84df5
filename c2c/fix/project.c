#include "c2c/fix/project.h"

#include <errno.h>

#include "common/base/file.h"
#include "common/base/paths.h"
#include "common/base/text.h"

static bool has_entry(const char *folder, const char *name)
{
	AUTO_FREE char *path = xasprintf("%s/%s", folder, name);
	return access(path, F_OK) == 0;
}

static bool go_up(char *folder)
{
	char *slash = strrchr(folder, '/');
	if (slash == folder)
		return false;
	*slash = '\0';
	return true;
}

/* Widens `root` until it holds the source folder of the CMake build in it. */
static void include_cmake_source(char *root)
{
	static const char key[] = "\nCMAKE_HOME_DIRECTORY:INTERNAL=";
	AUTO_FREE char *cache = file__read_text("%s/CMakeCache.txt", root);
	char *value = cache ? strstr(cache, key) : NULL;
	if (!value)
		return;
	value += strlen(key);
	AUTO_FREE char *source = realpath(strsep(&value, "\n"), NULL);
	while (source && !path__below(source, root) && go_up(root))
		continue;
}

/* Some keep their whole home folder in git, which is no project. */
static char *find_root(const char *here)
{
	char *root = xstrdup(here);
	AUTO_FREE char *folder = xstrdup(here);
	do {
		if (text__equals(folder, getenv("HOME") ?: ""))
			break;
		bool is_top = has_entry(folder, ".git");
		if (is_top || has_entry(folder, "Cargo.toml"))
			root[strlen(folder)] = '\0';
		if (is_top)
			break;
	} while (go_up(folder));
	include_cmake_source(root);
	return root;
}

static char *find_alias(const struct project *project, const char *here)
{
	const char *spelt = getenv("PWD") ?: here;
	size_t tail = strlen(project->inside);
	if (strlen(spelt) <= tail || text__equals(spelt, here))
		return NULL;
	AUTO_FREE char *alias = xstrndup(spelt, strlen(spelt) - tail);
	AUTO_FREE char *real = realpath(alias, NULL);
	return real && text__equals(real, project->root) ? TAKE(alias) : NULL;
}

struct error *project__init(struct project *project, const char *root)
{
	*project = (struct project){ 0 };
	AUTO_FREE char *here = realpath(".", NULL);
	if (!here)
		return error__system(errno, "cannot find the current folder");
	project->root = root ? realpath(root, NULL) : find_root(here);
	if (!project->root)
		return error__system(errno, "--root %s", root);
	if (text__equals(project->root, "/"))
		return error__new(
			"/ is no project; run c2c in the project's folder, or name it with --root");
	const char *inside = path__below(here, project->root);
	if (!inside)
		return error__new("the current folder is not inside %s; run c2c from there",
				  project->root);
	project->inside = xstrdup(inside);
	project->alias = find_alias(project, here);
	return NULL;
}

void project__exit(struct project *project)
{
	free(project->root);
	free(project->alias);
	free(project->inside);
}
