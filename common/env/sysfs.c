#include "common/env/sysfs.h"

#include <dirent.h>
#include <stdarg.h>

#include "common/base/file.h"
#include "common/base/text.h"

void names__exit(struct names *names)
{
	vec__for_each(name, names)
		free(*name);
	vec__exit(names);
}

struct names sysfs__list(const char *path_format, ...)
{
	va_list args;
	va_start(args, path_format);
	AUTO_FREE char *path = xvasprintf(path_format, args);
	va_end(args);

	struct names names = { 0 };
	AUTO_FREE struct dirent **entries = NULL;
	int count = scandir(path, &entries, NULL, versionsort);
	for (int i = 0; i < count; i++) {
		if (entries[i]->d_name[0] != '.')
			vec__push(&names, xstrdup(entries[i]->d_name));
		free(entries[i]);
	}
	return names;
}

int64_t sysfs__number(int64_t fallback, const char *path_format, ...)
{
	va_list args;
	va_start(args, path_format);
	AUTO_FREE char *path = xvasprintf(path_format, args);
	va_end(args);

	AUTO_FREE char *text = file__read_text("%s", path);
	if (!text)
		return fallback;
	bool negative = text[0] == '-';
	uint64_t size;
	if (!text__to_u64(text + negative, INT64_MAX, &size))
		return fallback;
	return negative ? -(int64_t)size : (int64_t)size;
}

char *sysfs__find_value(const char *text, const char *key)
{
	for (const char *line = text; line && *line; line += strspn(line, "\n")) {
		const char *end = strchrnul(line, '\n');
		if (text__starts_with(line, key)) {
			const char *colon = line + strlen(key);
			colon += strspn(colon, " \t");
			if (*colon == ':') {
				const char *value = colon + 1 + strspn(colon + 1, " \t");
				return xstrndup(value, end - value);
			}
		}
		line = end;
	}
	return NULL;
}
