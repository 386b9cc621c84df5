#include <inttypes.h>
#include <stdarg.h>

#include "c2c/analysis/advice/advisor.h"
#include "common/base/text.h"

enum {
	/* Intel's CPUs fetch 64-byte lines in pairs, and Apple's have lines of this size. */
	LINE_PAIR = 128,
	MAX_JOINED = 4,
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

static bool replace_same_line(const struct edit *a, const struct edit *b)
{
	return !a->note && !b->note && a->line == b->line && text__equals(a->file, b->file);
}

void advisor__edit(struct advisor *advisor, struct edit edit)
{
	struct advice *advice = vec__last(&advisor->advice);
	AUTO_VEC(struct edit) edits = { 0 };
	vec__for_each(earlier, &advice->edits) {
		if (!replace_same_line(earlier, &edit))
			vec__push(&edits, *earlier);
	}
	vec__push(&edits, edit);
	arena__keep(advisor->namer->arena, &advice->edits, &edits);
	vec__push(&advisor->edits, edit);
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
	if (field->path[0] && field->path[0] != '[')
		return field->path;
	if (!variable && !field->path[0])
		return arena__printf(arena, "the %s", object->type);
	return arena__printf(arena, "%s%s", variable ?: "", field->path);
}

const char *advisor__join(struct advisor *advisor, const char *const *names, size_t count)
{
	const char *shown[MAX_JOINED + 1];
	size_t nr_shown = 0;
	for (size_t i = 0; i < count && nr_shown <= MAX_JOINED; i++) {
		size_t at = 0;
		while (at < nr_shown && !text__equals(shown[at], names[i]))
			at++;
		if (at == nr_shown)
			shown[nr_shown++] = names[i];
	}
	if (nr_shown > MAX_JOINED)
		shown[MAX_JOINED] = "others";
	AUTO_BUFFER text = { 0 };
	for (size_t i = 0; i < nr_shown; i++) {
		const char *joint = i + 1 < nr_shown ? ", " : " and ";
		buffer__printf(&text, "%s%s", i ? joint : "", shown[i]);
	}
	return arena__strdup(&advisor->namer->scratch, buffer__text(&text));
}

static enum language language_of_file(const char *path)
{
	static const struct {
		const char *suffix;
		enum language language;
	} suffixes[] = {
		{ ".c", LANGUAGE_C },	  { ".cc", LANGUAGE_CXX },  { ".cpp", LANGUAGE_CXX },
		{ ".cxx", LANGUAGE_CXX }, { ".hpp", LANGUAGE_CXX }, { ".rs", LANGUAGE_RUST },
	};
	const char *suffix = path ? strrchr(path, '.') : NULL;
	for (size_t i = 0; suffix && i < ARRAY_SIZE(suffixes); i++) {
		if (text__equals(suffix, suffixes[i].suffix))
			return suffixes[i].language;
	}
	return LANGUAGE_OTHER;
}

enum language subject__language(const struct subject *subject)
{
	if (subject->placement && subject->placement->type->language != LANGUAGE_OTHER)
		return subject->placement->type->language;
	return language_of_file(subject->parts.items->touch->use->code->own->file);
}

static bool overlap(struct ids a, struct ids b)
{
	vec__for_each(id, &a) {
		vec__for_each(other, &b) {
			if (*id == *other)
				return true;
		}
	}
	return false;
}

static void advise_placement(struct advisor *advisor)
{
	const struct finding *finding = advisor->finding;
	struct ids cpus = finding->cpu_nodes;
	struct ids memory = finding->memory_nodes;
	AUTO_FREE char *used_from = idset__format(cpus.items, cpus.len);
	AUTO_FREE char *held_on = idset__format(memory.items, memory.len);
	if (cpus.len && memory.len && !overlap(cpus, memory))
		advisor__add(
			advisor, "place-memory",
			"The memory is on node%s %s but is used only from node%s %s. Let a thread "
			"that uses it write it first, allocate it with numa_alloc_onnode(size, "
			"%" PRId32 "), or run under numactl --membind=%s.",
			text__plural(memory.len), held_on, text__plural(cpus.len), used_from,
			cpus.items[0], used_from);
	if (cpus.len > 1 && finding->verdict != VERDICT_FALSE_SHARING) {
		int32_t node =
			memory.len == 1 && overlap(cpus, memory) ? memory.items[0] : cpus.items[0];
		advisor__add(advisor, "place-threads",
			     "The line travels between nodes %s, which costs more than within one. "
			     "Keep one copy for each node, or keep these threads together, as with "
			     "numactl --cpunodebind=%" PRId32 " --membind=%" PRId32 ".",
			     used_from, node, node);
	}
}

void namer__advise(struct namer *namer, struct finding *finding)
{
	struct advisor advisor = { .namer = namer,
				   .survey = namer__find_survey(namer, finding),
				   .finding = finding,
				   .spacing = MAX(namer->line_size, LINE_PAIR) };
	if (finding->verdict == VERDICT_UNCLEAR) {
		advisor__add(&advisor, "record-longer",
			     "Too few samples fell on this memory to tell false sharing from true. "
			     "Record for longer before changing anything.");
	} else if (advisor.survey) {
		if (finding->verdict != VERDICT_TRUE_SHARING)
			advise__false_sharing(&advisor);
		if (finding->verdict != VERDICT_FALSE_SHARING)
			advise__true_sharing(&advisor);
	}
	advise_placement(&advisor);
	arena__keep(namer->arena, &finding->advice, &advisor.advice);
	vec__exit(&advisor.advice);
	vec__exit(&advisor.edits);
	vec__exit(&advisor.dealt_with);
}
