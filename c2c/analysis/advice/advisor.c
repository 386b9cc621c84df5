#include "c2c/analysis/advice/advisor.h"

#include <inttypes.h>
#include <stdarg.h>

#include "common/base/text.h"

enum {
	MAX_JOINED = 4
};

struct advice *advisor__add(struct advisor *advisor, const char *kind, const char *format, ...)
{
	va_list args;
	va_start(args, format);
	AUTO_FREE char *text = xvasprintf(format, args);
	va_end(args);
	struct advice *advice = vec__append(&advisor->advice);
	advice->kind = kind;
	advice->text = arena__strdup(advisor->namer->arena, text);
	return advice;
}

static void put_remedy(const char *text, uint64_t spacing, uint64_t stride, struct buffer *out)
{
	while (*text) {
		bool is_spacing = text__starts_with(text, SPACING_MARK);
		if (is_spacing || text__starts_with(text, STRIDE_MARK)) {
			buffer__printf(out, "%" PRIu64, is_spacing ? spacing : stride);
			text = strchr(text, '}') + 1;
		} else {
			buffer__put(out, text++, 1);
		}
	}
}

void advisor__add_remedy(struct advisor *advisor, const struct hot_object *object,
			 enum remedy remedy, uint64_t element_size)
{
	const char *how = hot_object__editor(object)->remedies[remedy];
	if (!how)
		return;
	struct advice *advice = vec__last(&advisor->advice);
	AUTO_BUFFER text = { 0 };
	buffer__printf(&text, "%s ", advice->text);
	put_remedy(how, advisor->spacing, (advisor->spacing - 1) / MAX(element_size, 1) + 1, &text);
	advice->text = arena__strdup(advisor->namer->arena, buffer__text(&text));
}

void advisor__set_growth(struct advisor *advisor, uint64_t before, uint64_t after, uint64_t count)
{
	if (after <= before)
		return;
	struct advice *advice = vec__last(&advisor->advice);
	advice->size_before = before;
	advice->size_after = after;
	advice->count = count;
}

bool advisor__has_dealt_with(const struct advisor *advisor, const void *thing)
{
	vec__for_each(earlier, &advisor->dealt_with) {
		if (*earlier == thing)
			return true;
	}
	return false;
}

bool advisor__first_time(struct advisor *advisor, const void *thing)
{
	if (advisor__has_dealt_with(advisor, thing))
		return false;
	vec__push(&advisor->dealt_with, thing);
	return true;
}

const char *advisor__field_name(struct advisor *advisor, const struct object *object,
				const struct field *field)
{
	struct arena *arena = &advisor->namer->scratch;
	const char *variable = object->kind == OBJECT_MAPPING ? NULL : object->name;
	if (!field->path)
		return arena__printf(arena, "offset 0x%" PRIx64 "%s%s", field->offset,
				     variable ? " of " : "", variable ?: "");
	if (field->path[0] && !field_path__starts_with_index(field->path))
		return field->path;
	if (!variable && !field->path[0])
		return arena__printf(arena, "the %s", object->type);
	return arena__printf(arena, "%s%s", variable ?: "", field->path);
}

const char *name_list__join(struct advisor *advisor, struct name_list *names)
{
	const char *shown[MAX_JOINED + 1];
	size_t nr_shown = 0;
	for (size_t i = 0; i < names->all.len && nr_shown <= MAX_JOINED; i++) {
		size_t at = 0;
		while (at < nr_shown && !text__equals(shown[at], names->all.items[i]))
			at++;
		if (at == nr_shown)
			shown[nr_shown++] = names->all.items[i];
	}
	if (nr_shown > MAX_JOINED)
		shown[MAX_JOINED] = "others";
	AUTO_BUFFER text = { 0 };
	for (size_t i = 0; i < nr_shown; i++) {
		const char *joint = i + 1 < nr_shown ? ", " : " and ";
		buffer__printf(&text, "%s%s", i ? joint : "", shown[i]);
	}
	vec__exit(&names->all);
	return arena__strdup(&advisor->namer->scratch, buffer__text(&text));
}

const char *advisor__type_name(struct advisor *advisor, const struct type *type,
			       const char *otherwise)
{
	return strstr(type->name, "{...}") ? otherwise : spell__type(advisor->namer->arena, type);
}

bool ids__overlap(struct ids a, struct ids b)
{
	vec__for_each(id, &a) {
		vec__for_each(other, &b) {
			if (*id == *other)
				return true;
		}
	}
	return false;
}

const struct line *advisor__find_line(struct advisor *advisor, struct memory_key key)
{
	struct hashmap *index = &advisor->line_index;
	if (!index->len) {
		vec__for_each(line, &advisor->lines)
			hashmap__findnew(index, line->key.offset, line->key.backing)->pointer =
				(void *)line;
	}
	const union hash_value *found = hashmap__find(index, key.offset, key.backing);
	return found ? found->pointer : NULL;
}
