#include "common/base/paths.h"

#include <dirent.h>
#include <errno.h>
#include <sys/stat.h>

#include "common/base/text.h"

void paths__exit(struct paths *paths)
{
	vec__for_each(path, paths)
		free(*path);
	vec__exit(paths);
}

void paths__take(struct paths *paths, char *path)
{
	if (path)
		vec__push(paths, path);
}

void paths__add_entries(struct paths *paths, const char *folder)
{
	const char *slash = text__equals(folder, "/") ? "" : "/";
	struct dirent **entries = NULL;
	int count = scandir(folder, &entries, NULL, alphasort);
	for (int i = 0; i < count; i++) {
		const char *name = entries[i]->d_name;
		if (!text__equals(name, ".") && !text__equals(name, ".."))
			paths__take(paths, xasprintf("%s%s%s", folder, slash, name));
		free(entries[i]);
	}
	free(entries);
}

char *path__folder(const char *path)
{
	const char *slash = strrchr(path, '/');
	return slash ? xstrndup(path, slash - path) : xstrdup(".");
}

const char *path__below(const char *path, const char *folder)
{
	size_t length = strlen(folder);
	bool is_below =
		strncmp(path, folder, length) == 0 && (!path[length] || path[length] == '/');
	return is_below ? path + length : NULL;
}

struct error *path__make_parents(const char *path)
{
	AUTO_FREE char *copy = xstrdup(path);
	for (char *slash = strchr(copy + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
		*slash = '\0';
		if (mkdir(copy, 0755) != 0 && errno != EEXIST)
			return error__system(errno, "cannot create %s", copy);
		*slash = '/';
	}
	return NULL;
}
