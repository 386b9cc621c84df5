/*
 * An identity starts with a stem that is made only of what the source code fixes: names of
 * variables, functions and types. A qualifier follows where the stem could mean another object.
 * Blocks from several calls, or lines of nameless data, can make up one object of a finding, which
 * then has an identity for each.
 */
#include <inttypes.h>

#include "c2c/analysis/naming/qualifiers.h"
#include "common/base/text.h"

/* A finding's identity lists the busiest objects until they have this part of its samples. */
#define LISTED_WEIGHT 0.75

#define DIGITS "0123456789"

enum {
	/* As in "shard-12". Longer numbers are process IDs, times and the like. */
	MAX_INDEX_DIGITS = 2
};

/* An identity in the making. */
struct draft {
	struct namer *namer;
	const struct subject *subject;
	const struct part *part;   /* one of those that it stands for */
	const struct touch *touch; /* of that */
	const char *type;	   /* or NULL */
	struct buffer stem;
	struct qualifier qualifier;
	bool located;
	uint64_t luck; /* a hash of the part that may differ from run to run, or 0 */
};

struct identities {
	VEC(struct identity) all;
};

static void draft__exit(struct draft *draft)
{
	buffer__exit(&draft->stem);
	qualifier__exit(&draft->qualifier);
}

/* Without the offset that stands in for the name of a function in a stripped binary. */
static void put_stable(const char *name, struct buffer *out)
{
	const char *offset = strstr(name, "+0x");
	if (!text__starts_with(name, "0x"))
		buffer__printf(out, ":%.*s", (int)(offset ? (size_t)(offset - name) : strlen(name)),
			       name);
}

/* Temporary files and shared memory segments have numbers in their names that change. */
static void put_without_numbers(const char *name, size_t max_digits, struct buffer *out)
{
	while (*name) {
		size_t digits = strspn(name, DIGITS);
		if (digits <= max_digits)
			buffer__put(out, name, digits ?: 1);
		name += digits ?: 1;
	}
}

static void name_by_file(struct draft *draft)
{
	const char *name = basename(draft->subject->object->name);
	AUTO_BUFFER bare = { 0 };
	AUTO_BUFFER indexed = { 0 };
	put_without_numbers(name, 0, &bare);
	put_without_numbers(name, MAX_INDEX_DIGITS, &indexed);
	buffer__printf(&draft->stem, ":%s", buffer__text(&bare));
	if (indexed.len != bare.len)
		buffer__printf(&draft->qualifier.text, "@%s", buffer__text(&indexed));
}

static void name_by_allocation(struct draft *draft)
{
	const struct region *region = draft->touch->region;
	if (region->allocation->user)
		put_stable(region->allocation->user->function, &draft->stem);
	put_stable(region->allocation->caller->function, &draft->stem);
	qualifier__add_allocation(&draft->qualifier, draft->namer, region, draft->type);

	/* One call may map several files. A deleted one may have had a random name. */
	const char *path = draft->subject->object->name;
	if (!path || region->found.kind != OBJECT_MAPPING ||
	    strstr(region->found.place.map->name, " (deleted)"))
		return;
	buffer__printf(&draft->qualifier.text, "@");
	put_without_numbers(basename(path), MAX_INDEX_DIGITS, &draft->qualifier.text);
	draft->luck = hash__bytes(path, strlen(path));
}

/* Each line may be another variable, unless the finding is spread as over one large array. */
static bool goes_by_line(const struct subject *subject)
{
	const struct region *region = subject->region;
	return !region->name && !subject->placement && !subject->spread &&
	       (region->found.kind == OBJECT_GLOBAL || region->found.kind == OBJECT_TLS);
}

static uint64_t lowest_offset(const struct subject *subject)
{
	uint64_t lowest = UINT64_MAX;
	vec__for_each(part, &subject->parts)
		lowest = MIN(lowest, part->touch->offset);
	return lowest;
}

static void name_by_place(struct draft *draft, bool by_line)
{
	const struct touch *touch = draft->touch;
	const struct data_object *found = &touch->region->found;
	if (found->kind == OBJECT_TLS) {
		uint64_t offset = by_line ? touch->offset : lowest_offset(draft->subject);
		qualifier__add_address(&draft->qualifier,
				       ROUND_DOWN(offset, draft->namer->line_size));
	} else {
		uint64_t vaddr = by_line ? ROUND_DOWN(touch->use->vaddr, draft->namer->line_size)
					 : draft->subject->object->vaddr;
		buffer__printf(&draft->stem, ":%s+0x%" PRIx64, place__object_name(&found->place),
			       map__address_in_binary(found->place.map, vaddr));
		draft->qualifier.by_address = true;
	}
	draft->located = by_line || draft->subject->placement;
}

/* Which function is the busiest can change from run to run, so this is the first of the busy. */
static const struct code_location *steady_code(const struct subject *subject)
{
	const struct use *busiest = subject__busiest_use(subject);
	const struct code_location *first = busiest->code;
	vec__for_each(part, &subject->parts) {
		const struct use *use = part->touch->use;
		if (use->samples >= STEADY_WEIGHT * busiest->samples &&
		    strcmp(use->code->own->function, first->own->function) < 0)
			first = use->code;
	}
	return first;
}

/* From the stack pointer, which a frame's variables keep their distance from. */
static void add_place_in_frame(struct draft *draft)
{
	const struct region *region = draft->touch->region;
	const struct stack_frame *frame = region->found.frame;
	uint64_t ip = frame->ip - !region->found.innermost_frame;
	struct place code =
		machine__find_place(draft->namer->machine, region->process, ip, region->time_ns);
	qualifier__add_code(&draft->qualifier, &code, ip);

	int64_t lowest = INT64_MAX;
	vec__for_each(part, &draft->subject->parts) {
		const struct touch *touch = part->touch;
		lowest = MIN(lowest, (int64_t)(touch->use->vaddr - touch->region->found.frame->sp));
	}
	buffer__printf(&draft->qualifier.text, "@sp%+" PRId64, lowest);
	draft->qualifier.by_address = true;
}

static void name_by_use(struct draft *draft)
{
	const struct subject *subject = draft->subject;
	const struct code_location *code = steady_code(subject);
	draft->located = false;
	if (!subject->placement)
		put_stable(code->own->function, &draft->stem);
	if (draft->touch->region->found.frame) {
		add_place_in_frame(draft);
	} else if (!subject->placement && text__starts_with(code->own->function, "0x")) {
		qualifier__add_address(&draft->qualifier, subject->object->vaddr);
		draft->luck = subject->object->vaddr;
	} else if (!subject->placement && code->own == code->frames.items) {
		qualifier__add_code(&draft->qualifier, &code->site->place, code->site->ip);
	} else if (!subject->placement && strstr(code->own->function, "+0x")) {
		qualifier__add_address(&draft->qualifier,
				       strtoull(strrchr(code->own->function, '+'), NULL, 16));
	}
}

/* A class of the platform's serves many purposes, so the code that uses it tells which. */
static void name_by_class(struct draft *draft)
{
	const struct type *class = draft->touch->region->type;
	const struct member *field = field_path__own_member(&draft->part->path);
	put_stable(class->name, &draft->stem);
	if (field)
		buffer__printf(&draft->stem, ".%s", field->name);
	else if (class->library && !draft->touch->use->code->own->system)
		put_stable(draft->touch->use->code->own->function, &draft->stem);
}

static void write_draft(struct draft *draft, bool by_line)
{
	const struct subject *subject = draft->subject;
	const struct region *region = draft->touch->region;
	buffer__printf(&draft->stem, "%s", object_kind__key(region->found.kind));
	if (region->function)
		put_stable(region->function, &draft->stem);
	if (region->name) {
		put_stable(region->name, &draft->stem);
		qualifier__add_variable(&draft->qualifier, draft->namer, region);
	} else if (region->allocation && region->allocation->caller) {
		name_by_allocation(draft);
	} else if (region->found.layout) {
		name_by_class(draft);
		return;
	} else if (subject->object->name && region->found.kind == OBJECT_MAPPING) {
		name_by_file(draft);
	} else if (subject->object->name && type__is_simple(subject->placement->type->element)) {
		put_stable(subject->object->name, &draft->stem);
	} else if (region->found.kind == OBJECT_GLOBAL || region->found.kind == OBJECT_TLS) {
		name_by_place(draft, by_line);
	} else {
		name_by_use(draft);
	}
	if (draft->type && !(region->name && subject__is_whole(subject)))
		put_stable(draft->type, &draft->stem);
}

static uint64_t hash_build(struct dso *dso)
{
	const struct build_id *id = dso ? dso__build_id(dso) : NULL;
	return id ? hash__bytes(id->bytes, id->size) : 0;
}

/* Of the program, and of the binary that declares or allocates the object. */
static uint64_t build_of(const struct region *region)
{
	const struct allocation *allocation = region->allocation;
	struct dso *home = region->found.kind == OBJECT_GLOBAL ? region->found.place.dso : NULL;
	if (allocation && allocation->caller)
		home = allocation->path.items[allocation->nr_wrappers].place.dso;
	return hash__pair(hash_build(region->process->executable), hash_build(home));
}

static struct identity identify(struct namer *namer, const struct subject *subject,
				const struct part *part, bool by_line)
{
	const struct touch *touch = part->touch;
	const struct placement *placement = subject->placement;
	CLEANUP(draft__exit)
	struct draft draft = { .namer = namer,
			       .subject = subject,
			       .part = part,
			       .touch = touch,
			       .type = placement ? type__element_name(placement->type) : NULL,
			       .located = true };
	write_draft(&draft, by_line);
	struct identity identity = {
		.stem = arena__strdup(namer->arena, buffer__text(&draft.stem)),
		.text = arena__printf(namer->arena, "%s%s", buffer__text(&draft.stem),
				      buffer__text(&draft.qualifier.text)),
		.stem_suffices = !draft.qualifier.needed,
		.located = draft.located,
		.object = subject->object,
		.kin = hash__bytes(draft.stem.bytes, draft.stem.len),
		.basis = draft.qualifier.basis + draft.luck,
		.build = build_of(touch->region) + draft.luck,
	};
	if (draft.qualifier.by_address) {
		/* The stem may have nothing but the binary's name, so the size must agree too. */
		const struct data_object *found = &touch->region->found;
		identity.kin = hash__pair(found->kind, found->block ? found->size : 0);
		identity.basis = identity.build;
	}
	return identity;
}

static int compare_texts(const void *left, const void *right)
{
	return strcmp(((const struct identity *)left)->text,
		      ((const struct identity *)right)->text);
}

static int compare_weights(const void *left, const void *right)
{
	const struct identity *a = left;
	const struct identity *b = right;
	return COMPARE(b->weight, a->weight) ?: compare_texts(a, b);
}

/* Joins those with the same text, and leaves them busiest first with weights that add up to 1. */
static void identities__merge(struct identities *identities)
{
	vec__sort(&identities->all, compare_texts);
	struct identity *items = identities->all.items;
	size_t kept = 0;
	double total = 0;
	vec__for_each(each, &identities->all) {
		total += each->weight;
		if (kept && text__equals(items[kept - 1].text, each->text))
			items[kept - 1].weight += each->weight;
		else
			items[kept++] = *each;
	}
	identities->all.len = kept;
	vec__for_each(each, &identities->all)
		each->weight = total > 0 ? each->weight / total : 1.0 / kept;
	vec__sort(&identities->all, compare_weights);
}

/* Which is the busiest can change from run to run, so they go in sorted. Uses up the list. */
static const char *identities__join(struct identities *identities, struct arena *arena)
{
	double listed = 0;
	size_t count = 0;
	vec__for_each(each, &identities->all) {
		if (listed >= LISTED_WEIGHT && each->weight < STEADY_WEIGHT)
			break;
		listed += each->weight;
		count++;
	}
	identities->all.len = count;
	vec__sort(&identities->all, compare_texts);
	AUTO_BUFFER text = { 0 };
	vec__for_each(each, &identities->all)
		buffer__printf(&text, "%s%s", text.len ? "+" : "", each->text);
	vec__exit(&identities->all);
	return arena__strdup(arena, buffer__text(&text));
}

/* Differs between the parts of one allocation that may have other identities. */
static uint64_t distinction_of(const struct part *part, bool by_line)
{
	if (part->touch->region->found.layout)
		return hash__pair(part->field, (uintptr_t)part->touch->use->code);
	return by_line ? (uintptr_t)part->touch->line : 0;
}

const char *subject__identify(struct namer *namer, struct subject *subject)
{
	bool by_line = goes_by_line(subject);
	struct identities identities = { 0 };
	struct hashmap numbers = { 0 };
	vec__for_each(part, &subject->parts) {
		const struct touch *touch = part->touch;
		if (part > subject->parts.items && part[-1].touch == touch)
			continue;
		union hash_value *number =
			hashmap__findnew(&numbers, (uintptr_t)touch->region->allocation,
					 distinction_of(part, by_line));
		if (!number->number) {
			vec__push(&identities.all, identify(namer, subject, part, by_line));
			number->number = identities.all.len;
		}
		vec__at(&identities.all, number->number - 1)->weight += touch->use->samples;
	}
	hashmap__exit(&numbers);
	arena__keep(&namer->scratch, &subject->identities, &identities.all);
	identities__merge(&identities);
	return identities__join(&identities, namer->arena);
}

const char *survey__identify(struct namer *namer, const struct survey *survey)
{
	struct identities identities = { 0 };
	vec__for_each(subject, &survey->subjects)
		vec__for_each(identity, &(*subject)->identities)
			vec__push(&identities.all, *identity);
	identities__merge(&identities);
	arena__keep(namer->arena, &survey->finding->identities, &identities.all);
	return identities__join(&identities, namer->arena);
}
