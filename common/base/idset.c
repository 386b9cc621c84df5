#include "common/base/idset.h"

#include <ctype.h>

#include "common/base/buffer.h"
#include "common/base/search.h"
#include "common/base/vec.h"

void idset__exit(struct idset *set)
{
	vec__exit(set);
}

/* The position of the first member that is at least `id`. */
static size_t position_of(const struct idset *set, int32_t id)
{
	return PARTITION_POINT(i, set->len, set->items[i] < id);
}

void idset__add(struct idset *set, int32_t id)
{
	size_t at = position_of(set, id);
	if (at < set->len && set->items[at] == id)
		return;
	vec__reserve(set, 1);
	memmove(&set->items[at + 1], &set->items[at], (set->len - at) * sizeof(id));
	set->items[at] = id;
	set->len++;
}

bool idset__contains(const struct idset *set, int32_t id)
{
	size_t at = position_of(set, id);
	return at < set->len && set->items[at] == id;
}

static const char *skip_spaces(const char *text)
{
	return text + strspn(text, " \t\r\n");
}

static bool parse_number(const char **text, long *number)
{
	const char *start = skip_spaces(*text);
	if (!isdigit((unsigned char)*start))
		return false;
	char *end;
	*number = strtol(start, &end, 10);
	*text = skip_spaces(end);
	return true;
}

static bool parse_range(const char **text, long *first, long *last)
{
	if (!parse_number(text, first))
		return false;
	*last = *first;
	if (**text == '-') {
		++*text;
		if (!parse_number(text, last))
			return false;
	}
	if (**text == ',')
		++*text;
	return *first <= *last;
}

struct error *idset__parse(struct idset *set, const char *list, int32_t max)
{
	for (const char *next = skip_spaces(list); *next; next = skip_spaces(next)) {
		long first;
		long last;
		if (!parse_range(&next, &first, &last))
			return error__new("'%s' is not a list of numbers such as 0-3,8", list);
		if (last > max)
			return error__new("%ld is above the limit of %d", last, max);
		for (long id = first; id <= last; id++)
			idset__add(set, id);
	}
	return NULL;
}

char *idset__format(const int32_t *ids, size_t len)
{
	AUTO_BUFFER list = { 0 };
	for (size_t first = 0, last = 0; first < len; first = ++last) {
		while (last + 1 < len && ids[last + 1] - 1 == ids[last])
			last++;
		buffer__printf(&list, "%s%d", first ? "," : "", ids[first]);
		if (last > first)
			buffer__printf(&list, "-%d", ids[last]);
	}
	return xstrdup(buffer__text(&list));
}
