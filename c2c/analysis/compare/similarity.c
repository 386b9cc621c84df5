/* Addresses change from run to run, so data is matched by its identity, its fields and its code. */
#include "c2c/analysis/compare/similarity.h"

#include "common/base/text.h"
#include "common/resolve/dwarf/fields.h"

enum {
	IN_FIRST = 1 << 0,
	IN_SECOND = 1 << 1,
};

static uint64_t key_of(const struct identity *identity)
{
	return hash__text(identity->text);
}

static void mark(struct common_identities *common, const struct report *report, unsigned int side)
{
	for (size_t i = 0; i < report__nr_listed(report); i++)
		vec__for_each(identity, &report__listed(report, i)->identities)
			hashmap__findnew(&common->sides, key_of(identity), 0)->number |= side;
}

struct common_identities common_identities__find(const struct report *a, const struct report *b)
{
	struct common_identities common = { 0 };
	mark(&common, a, IN_FIRST);
	mark(&common, b, IN_SECOND);
	return common;
}

void common_identities__exit(struct common_identities *common)
{
	hashmap__exit(&common->sides);
}

static bool is_common(const struct common_identities *common, const struct identity *identity)
{
	const union hash_value *sides = hashmap__find(&common->sides, key_of(identity), 0);
	return sides && sides->number == (IN_FIRST | IN_SECOND);
}

static bool is_same_object(const struct identity *a, const struct identity *b,
			   const struct common_identities *common)
{
	return text__equals(a->text, b->text) ||
	       (identity__may_be(a, b) && !is_common(common, a) && !is_common(common, b));
}

/* Which elements of an array are sampled is a matter of luck, so indices do not count. */
static bool is_same_path(const char *a, const char *b)
{
	for (; *a && *a == *b; a++, b++) {
		if (field_path__starts_with_index(a) && strpbrk(a, "])") && strpbrk(b, "])")) {
			a = strpbrk(a, "])");
			b = strpbrk(b, "])");
		}
	}
	/* One may name a part of the other. */
	return (!*a && strchr(".%[(", *b)) || (!*b && strchr(".%[(", *a));
}

/* Offsets move when a struct is padded, so a field without a name could be any. */
static bool may_have_field(const struct object *object, const struct field *sought)
{
	bool any_named = false;
	vec__for_each(field, &object->fields) {
		if (!field->path || !sought->path)
			continue;
		if (!*field->path || !*sought->path || is_same_path(field->path, sought->path))
			return true;
		any_named = true;
	}
	return !any_named;
}

static bool may_share_field(const struct object *a, const struct object *b)
{
	bool any_named = false;
	vec__for_each(field, &a->fields) {
		if (field->path && may_have_field(b, field))
			return true;
		any_named |= field->path != NULL;
	}
	return !any_named;
}

/* The part of `a` that lies in data of `b`. */
static double overlap(const struct finding *a, const struct finding *b,
		      const struct common_identities *common)
{
	double weight = 0;
	vec__for_each(x, &a->identities) {
		bool shared = false;
		vec__for_each(y, &b->identities)
			shared = shared || (is_same_object(x, y, common) &&
					    may_share_field(x->object, y->object));
		weight += shared ? x->weight : 0;
	}
	return weight;
}

static bool runs_code(const struct finding *finding, const char *function)
{
	vec__for_each(line, &finding->lines)
		vec__for_each(use, &line->uses)
			if (text__equals(use->code->own->function, function))
				return true;
	return false;
}

/* Going by the code on the busiest line of `a`. */
static bool share_code(const struct finding *a, const struct finding *b)
{
	if (a->lines.len)
		vec__for_each(use, &a->lines.items->uses)
			if (use->share > 0 && runs_code(b, use->code->own->function))
				return true;
	return false;
}

bool finding__is_located(const struct finding *finding)
{
	return finding->identities.len && finding->identities.items->located;
}

enum similarity finding__similarity(const struct finding *a, const struct finding *b,
				    const struct common_identities *common)
{
	if (overlap(a, b, common) >= STEADY_WEIGHT || overlap(b, a, common) >= STEADY_WEIGHT)
		return text__equals(a->identity, b->identity) ? SIMILARITY_IDENTITY
							      : SIMILARITY_OBJECT;
	/* Which objects make up such a sum is a matter of luck. */
	if (a->scattered && b->scattered && a->verdict == b->verdict)
		return SIMILARITY_CODE;
	/* Data in two different places is different data, whatever code uses it. */
	if (finding__is_located(a) && finding__is_located(b))
		return SIMILARITY_NONE;
	return share_code(a, b) || share_code(b, a) ? SIMILARITY_CODE : SIMILARITY_NONE;
}

/* Whether the report may have that field of the object, or with NULL any part of it. */
static bool may_have(const struct report *report, const struct identity *sought,
		     const struct field *field, const struct common_identities *common)
{
	for (size_t i = 0; i < report__nr_listed(report); i++)
		vec__for_each(identity, &report__listed(report, i)->identities)
			if (is_same_object(sought, identity, common) &&
			    (!field || may_have_field(identity->object, field)))
				return true;
	return false;
}

double finding__largest_new_object(const struct finding *finding, const struct report *other,
				   const struct common_identities *common)
{
	vec__for_each(identity, &finding->identities)
		if (identity->located && !may_have(other, identity, NULL, common))
			return identity->weight;
	return 0;
}

double finding__new_false_fields(const struct finding *finding, const struct report *other,
				 const struct common_identities *common)
{
	double share = 0;
	vec__for_each(identity, &finding->identities) {
		if (!is_common(common, identity))
			continue;
		double new_share = 0;
		double object_share = 0;
		vec__for_each(field, &identity->object->fields) {
			object_share += field->share;
			if (!field->same_bytes && !may_have(other, identity, field, common))
				new_share += field->share;
		}
		share += object_share > 0 ? identity->weight * new_share / object_share : 0;
	}
	return share;
}
