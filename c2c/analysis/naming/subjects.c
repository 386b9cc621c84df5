/* Groups the touches into the finding's objects, and splits each along the fields of its type. */
#include "c2c/analysis/naming/survey.h"

struct splitter {
	struct namer *namer;
	const struct touch *touch;
};

/* Bytes of no known type stay with the type at the start of their region, as its unnamed rest. */
static const struct placement *home_of(const struct touch *touch)
{
	const struct region *region = touch->region;
	if (touch->placement || !region->found.size || region->placements.len != 1)
		return touch->placement;
	const struct placement *only = region->placements.items[0];
	return only->offset || only->type->library ? NULL : only;
}

static struct subject *findnew_subject(struct namer *namer, struct survey *survey,
				       struct hashmap *known, const struct touch *touch)
{
	const struct placement *home = home_of(touch);
	union hash_value *value = hashmap__findnew(known, touch->region->family,
						   home ? (uintptr_t)home->type->plain->name : 0);
	if (!value->pointer) {
		struct subject subject = { .region = touch->region,
					   .placement = home,
					   .spread = survey->finding->spread };
		if (home)
			subject.offset = home->offset;
		else if (!touch->region->found.size)
			subject.offset = UINT64_MAX;
		value->pointer = arena__copy(&namer->scratch, &subject, sizeof(subject));
		vec__push(&survey->subjects, value->pointer);
	}
	return value->pointer;
}

static void add_typed_part(void *ctx, const struct field_path *path)
{
	struct splitter *splitter = ctx;
	struct part part = { .touch = splitter->touch, .typed = true, .path = *path };
	arena__keep(&splitter->namer->scratch, &part.path.steps, &path->steps);
	vec__push(&splitter->touch->subject->parts, part);
}

static void split(struct namer *namer, const struct touch *touch)
{
	struct subject *subject = touch->subject;
	const struct placement *placement = touch->placement;
	const struct use *use = touch->use;
	uint64_t offset = touch->offset - (placement ? placement->offset : subject->offset);
	size_t before = subject->parts.len;
	if (placement) {
		/* A guessed width must not blame the field next door. */
		uint64_t size = use->flags & ACCESS_SIZE_UNKNOWN ? 1 : use->size;
		struct splitter splitter = { namer, touch };
		type__visit_fields(placement->type, touch__bytes(touch, size), add_typed_part,
				   &splitter);
	}
	if (subject->parts.len == before)
		vec__push(&subject->parts,
			  (struct part){ .touch = touch,
					 .path = { .offset = offset, .size = MAX(use->size, 1) } });
}

static int compare_subjects(const void *left, const void *right)
{
	const struct subject *a = *(struct subject *const *)left;
	const struct subject *b = *(struct subject *const *)right;
	if (a->share != b->share)
		return COMPARE(b->share, a->share);
	if (a->samples != b->samples)
		return COMPARE(b->samples, a->samples);
	return COMPARE(a->region->found.vaddr + a->offset, b->region->found.vaddr + b->offset);
}

/* An object that is moved turns up in several places, so only neighbours are surely others. */
static void count_instance(struct subject *subject, const struct touch *touch,
			   struct hashmap *on_line)
{
	const struct line *line = touch->region->found.layout ? touch->line->line : NULL;
	size_t count = ++hashmap__findnew(on_line, (uintptr_t)subject, (uintptr_t)line)->number;
	subject->nr_instances = MAX(subject->nr_instances, count);
}

void survey__find_subjects(struct namer *namer, struct survey *survey)
{
	struct hashmap known = { 0 };
	struct hashmap instances = { 0 };
	struct hashmap on_line = { 0 };
	vec__for_each(touch, &survey->touches) {
		struct subject *subject = findnew_subject(namer, survey, &known, touch);
		touch->subject = subject;
		subject->share += touch->use->share;
		subject->samples += touch->use->samples;
		/* Where the region has no known start, offsets count from the first line. */
		if (!subject->placement && !touch->region->found.size)
			subject->offset =
				MIN(subject->offset,
				    touch->offset - MIN(touch->offset, touch->use->offset));
		union hash_value *seen = hashmap__findnew(&instances, (uintptr_t)touch->region,
							  (uintptr_t)home_of(touch));
		if (!seen->number++)
			count_instance(subject, touch, &on_line);
	}
	hashmap__exit(&on_line);
	hashmap__exit(&instances);
	hashmap__exit(&known);

	vec__sort(&survey->subjects, compare_subjects);
	struct finding *finding = survey->finding;
	finding->objects.len = survey->subjects.len;
	finding->objects.items = arena__new(namer->arena, struct object, survey->subjects.len);
	for (size_t i = 0; i < survey->subjects.len; i++)
		survey->subjects.items[i]->object = &finding->objects.items[i];
	vec__for_each(touch, &survey->touches) {
		touch->use->object = touch->subject->object;
		split(namer, touch);
	}
}

const struct use *subject__busiest_use(const struct subject *subject)
{
	const struct use *busiest = subject->parts.items->touch->use;
	vec__for_each(part, &subject->parts) {
		if (part->touch->use->samples > busiest->samples)
			busiest = part->touch->use;
	}
	return busiest;
}

enum language subject__language(const struct subject *subject)
{
	if (subject->placement && subject->placement->type->language != LANGUAGE_UNSTATED)
		return subject->placement->type->language;
	return subject__busiest_use(subject)->code->own->language;
}
