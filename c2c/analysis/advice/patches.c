#include "c2c/analysis/advice/patches.h"

#include <inttypes.h>

#include "common/base/text.h"

enum {
	CONTEXT_LINES = 1,
	MAX_BLOCK_SITES = 64,
};

/* The binary that defines the object's type, or else the one whose code uses it. */
static struct debuginfo *find_debuginfo(const struct hot_object *object)
{
	const struct type *type =
		object->placement ? type__without_arrays(object->placement->type) : NULL;
	if (type && type->info && !dso__is_system(debuginfo__dso(type->info)))
		return type->info;
	const struct allocation_site *allocation = object->region->allocation;
	struct dso *dso = hot_object__busiest_use(object)->code->site->place.dso;
	if (allocation && allocation->path.len)
		dso = vec__last(&allocation->path)->place.dso;
	else if (object->region->found.kind == OBJECT_GLOBAL)
		dso = object->region->found.place.dso;
	return dso ? dso__debuginfo(dso) : NULL;
}

struct change advisor__start_change(struct advisor *advisor, const struct hot_object *object)
{
	return (struct change){ .sources = advisor->sources,
				.dialects = &advisor->dialects,
				.arena = &advisor->namer->scratch,
				.object = object,
				.info = find_debuginfo(object),
				.spacing = advisor->spacing,
				.line_size = advisor->namer->line_size };
}

bool change__refuse_language(struct change *change)
{
	return change__refuse(change, (struct source_loc){ 0 }, "%s",
			      change->info || change->object->placement
				      ? "c2c cannot write this change in the program's language"
				      : "the program has no debug information");
}

struct planned_layout change__lay_out(struct change *change, const struct layout_problem *problem)
{
	const struct editor *editor = hot_object__editor(change->object);
	struct planned_layout by_hand = { 0 };
	if (change->refusal)
		return by_hand;
	struct change before = *change;
	for (size_t i = 0; i < editor->nr_methods; i++) {
		struct planned_layout layout;
		if (!layout__plan(problem, editor->methods[i], change->arena, &layout))
			continue;
		by_hand = by_hand.type ? by_hand : layout;
		struct change attempt = before;
		attempt.replacements = (struct replacements){ 0 };
		if (change__can(&attempt, lay_out))
			editor->lay_out(&attempt, &layout);
		change->refusal = attempt.refusal;
		change->refused_at = attempt.refused_at;
		bool made = !attempt.refusal &&
			    replacements__merge(&change->replacements, attempt.replacements.items,
						attempt.replacements.len);
		change__exit(&attempt);
		if (made)
			return layout;
	}
	change__refuse(change, (struct source_loc){ 0 }, "no layout of %s keeps the threads apart",
		       problem->type->name);
	return by_hand;
}

struct planned_layout change__pad_type(struct change *change, const struct type *type)
{
	return change__lay_out(change, &(struct layout_problem){ .type = type,
								 .spacing = change->spacing,
								 .among_others = true });
}

static const char *keep_showable(struct advisor *advisor, const char *text)
{
	AUTO_FREE char *shown = patch__make_showable(text, "    ");
	return arena__strdup(advisor->namer->arena, shown);
}

static uint32_t line_at(const char *text, size_t offset)
{
	uint32_t line = 1;
	for (size_t i = 0; i < offset; i++)
		line += text[i] == '\n';
	return line;
}

/* What the finding's replacements so far make of the line that starts at `start`. */
static const char *rewrite_line(struct advisor *advisor, const struct source *source, size_t start)
{
	size_t end = source__next_line(source->text + start) - source->text;
	AUTO_BUFFER line = { 0 };
	size_t copied = start;
	vec__for_each(each, &advisor->replacements) {
		size_t until = each->offset + strlen(each->expected);
		bool starts_here = each->offset >= start &&
				   (each->offset < end || !source->text[each->offset]) &&
				   each->offset <= end;
		if (!text__equals(each->file, source->path) ||
		    (!starts_here && (each->offset > start || until <= start)))
			continue;
		if (starts_here)
			buffer__printf(&line, "%.*s%s", (int)(each->offset - copied),
				       source->text + copied, each->text);
		copied = MIN(until, end);
	}
	buffer__put(&line, source->text + copied, end - copied);
	const char *text = buffer__text(&line);
	return keep_showable(advisor, text + strspn(text, " \t"));
}

/* An edit for each line that a replacement touches. */
static void list_edits(struct advisor *advisor, struct advice *advice)
{
	AUTO_VEC(struct edit) edits = { 0 };
	struct hashmap listed = { 0 };
	vec__for_each(each, &advice->replacements) {
		const struct source *source = sources__recall(advisor->sources, each->file);
		const char *first = source->text + each->offset;
		const char *start = source__line_start(source, *first ? first : first - 1);
		do {
			size_t offset = start - source->text;
			if (!hashmap__findnew(&listed, (uintptr_t)start, 0)->number++)
				vec__push(&edits,
					  (struct edit){ keep_showable(advisor, source->path),
							 line_at(source->text, offset),
							 rewrite_line(advisor, source, offset),
							 NULL });
			start = source__next_line(start);
		} while (start < first + strlen(each->expected));
	}
	hashmap__exit(&listed);
	arena__keep(advisor->namer->arena, &advice->edits, &edits);
}

static const char *show_patch(struct advisor *advisor, const struct replacements *replacements)
{
	AUTO_BUFFER patch = { 0 };
	struct hashmap shown = { 0 };
	vec__for_each(each, replacements) {
		const struct source *source = sources__recall(advisor->sources, each->file);
		AUTO_BUFFER after = { 0 };
		if (hashmap__findnew(&shown, (uintptr_t)source, 0)->number++ ||
		    !replacements__apply(replacements, each->file, source->text, &after))
			continue;
		buffer__printf(&patch, "+++ %s\n", basename(source->path));
		patch__put_hunks(&patch, source->text, buffer__text(&after), CONTEXT_LINES);
	}
	hashmap__exit(&shown);
	return keep_showable(advisor, buffer__text(&patch));
}

static void adopt(struct advisor *advisor, struct advice *advice, const struct change *change)
{
	struct arena *arena = advisor->namer->arena;
	arena__keep(arena, &advice->replacements, &change->replacements);
	vec__for_each(each, &advice->replacements) {
		each->file = arena__strdup(arena, each->file);
		each->expected = arena__strdup(arena, each->expected);
		each->text = arena__strdup(arena, each->text);
	}
	advice->patch = show_patch(advisor, &change->replacements);
	advice->binary = dso__path(debuginfo__dso(change->info));
	list_edits(advisor, advice);
}

static void explain_refusal(struct advisor *advisor, struct advice *advice,
			    const struct change *change, const char *to_align)
{
	const char *const *alignment = hot_object__editor(change->object)->alignment;
	const char *file = change->refused_at.file;
	struct edit *edit = arena__new(advisor->namer->arena, struct edit, 1);
	edit->file = file ? advisor__printf(advisor, "%s", file) : NULL;
	edit->line = change->refused_at.line;
	edit->note = advisor__printf(advisor, "There is no patch, because %s.", change->refusal);
	if (to_align && alignment[0]) {
		edit->note = advisor__printf(
			advisor,
			"%s To do it by hand, align %s with this, and allocate it to match:",
			edit->note, to_align);
		edit->code = advisor__printf(advisor, "%s%" PRIu32 "%s", alignment[0],
					     advisor->spacing, alignment[1]);
	}
	advice->edits.items = edit;
	advice->edits.len = 1;
}

void advisor__finish_change(struct advisor *advisor, struct change *change, const char *to_align)
{
	const struct replacements *made = &change->replacements;
	if (!made->len)
		change__refuse(change, (struct source_loc){ 0 },
			       "the source already asks for this layout");
	if (!change->refusal &&
	    !replacements__merge(&advisor->replacements, made->items, made->len))
		change__refuse(change, (struct source_loc){ 0 },
			       "it would overlap the change above");
	if (change->refusal)
		explain_refusal(advisor, vec__last(&advisor->advice), change, to_align);
	else
		adopt(advisor, vec__last(&advisor->advice), change);
	change__exit(change);
}

void advisor__list_blocks(struct advisor *advisor, const struct hot_object *object)
{
	struct advice *advice = vec__last(&advisor->advice);
	AUTO_VEC(struct block_site) sites = { 0 };
	vec__for_each(known, &advice->blocks)
		vec__push(&sites, *known);
	vec__for_each(part, &object->parts) {
		const struct region *region = part->ref->region;
		const struct allocation_site *allocation = region->allocation;
		if (region->found.kind != OBJECT_HEAP || !allocation ||
		    allocation->nr_wrappers >= allocation->path.len)
			continue;
		const struct call_level *call = &allocation->path.items[allocation->nr_wrappers];
		if (!call->place.map || sites.len == MAX_BLOCK_SITES)
			continue;
		struct block_site site = { map__address_in_binary(call->place.map, call->return_ip),
					   region->found.size };
		if (!sites.len ||
		    !memmem(sites.items, sites.len * sizeof(site), &site, sizeof(site)))
			vec__push(&sites, site);
	}
	arena__keep(advisor->namer->arena, &advice->blocks, &sites);
}
