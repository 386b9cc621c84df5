/*
 * A path goes all the way down to a scalar, and then hides the steps that mean nothing to the
 * user. A library struct with one member is only wrapping (std::atomic, UnsafeCell), and so is the
 * member by which a library struct holds the user's value (the `data` of Rust's Arc and Mutex).
 * A library's union, such as pthread_mutex_t, is entered only to reach a type that the code has
 * named, as in std::variant.
 */
#include "common/resolve/dwarf/fields.h"

enum {
	/* Nested unions multiply the ways down, so a walk is cut off after this many steps. */
	WALK_BUDGET = 4096
};

struct field_walk {
	struct step steps[PATH_MAX_STEPS];
	size_t depth;
	const struct type *root;
	uint64_t start;
	uint64_t end;
	const struct type *seen_as;
	uint64_t seen_at;
	unsigned budget;
	void (*visit)(void *ctx, const struct field_path *path);
	void *ctx;
};

static bool member_covers(const struct member *member, uint64_t offset)
{
	return offset >= member->offset &&
	       (offset - member->offset < member->size || member->type->open);
}

/* One level down towards the byte at `*offset`, which becomes relative to the result. */
static const struct type *descend(const struct type *type, uint64_t *offset)
{
	if (type->kind == TYPE_ARRAY) {
		if (!type->open && *offset >= type->size)
			return NULL;
		*offset %= type->element->size;
		return type->element;
	}
	/* From the end, because a derived class may reuse the padding at the end of its base. */
	for (size_t i = type->members.len; i-- > 0;) {
		const struct member *member = &type->members.items[i];
		if (member_covers(member, *offset)) {
			*offset -= member->offset;
			return member->type;
		}
	}
	return NULL;
}

const struct type *type__unwrap(const struct type *type)
{
	while (type->library && type->members.len == 1)
		type = type->members.items[0].type;
	return type;
}

bool type__is_simple(const struct type *type)
{
	type = type__unwrap(type);
	return type->kind == TYPE_SCALAR || type->kind == TYPE_POINTER;
}

static const struct type *find_pointer(const struct type *type, uint64_t offset, unsigned *budget)
{
	for (; type && *budget; type = descend(type, &offset)) {
		--*budget;
		if (type->kind == TYPE_POINTER)
			return offset ? NULL : type;
		if (type->kind != TYPE_UNION)
			continue;
		/* Only if one alternative has a pointer there, as in Rust's Option<Box<T>>. */
		const struct type *only = NULL;
		vec__for_each(member, &type->members) {
			const struct type *found =
				member_covers(member, offset)
					? find_pointer(member->type, offset - member->offset,
						       budget)
					: NULL;
			if (found && only)
				return NULL;
			only = found ? found : only;
		}
		return only;
	}
	return NULL;
}

const struct type *type__pointer_at(const struct type *type, uint64_t offset)
{
	unsigned budget = WALK_BUDGET;
	return find_pointer(type, offset, &budget);
}

static bool holds(const struct type *outer, uint64_t offset, const struct type *inner,
		  unsigned *budget)
{
	for (; outer && *budget; outer = descend(outer, &offset)) {
		--*budget;
		if (!offset && type__equals(outer, inner))
			return true;
		if (outer->kind != TYPE_UNION)
			continue;
		vec__for_each(member, &outer->members) {
			if (member_covers(member, offset) &&
			    holds(member->type, offset - member->offset, inner, budget))
				return true;
		}
		return false;
	}
	return false;
}

bool type__holds(const struct type *outer, uint64_t offset, const struct type *inner)
{
	unsigned budget = WALK_BUDGET;
	return holds(outer, offset, inner, &budget);
}

bool type__has_array_at(const struct type *type, uint64_t offset, bool of_bytes)
{
	for (; type; type = descend(type, &offset)) {
		if (type->library && type->kind == TYPE_UNION && type->language != LANGUAGE_RUST &&
		    !strstr(type->name, "aligned_storage"))
			return false;
		if (type->kind == TYPE_ARRAY && (!of_bytes || type__is_byte(type->element)))
			return true;
	}
	return false;
}

bool type__has_union_at(const struct type *type, uint64_t offset)
{
	while (type && (type->kind != TYPE_UNION || type->members.len < 2))
		type = descend(type, &offset);
	return type;
}

/* The scalar or union that holds the byte at `*offset`, or NULL for padding. */
static const struct type *find_leaf(const struct type *type, uint64_t *offset)
{
	while (type &&
	       (type->kind == TYPE_ARRAY || (type->kind == TYPE_STRUCT && type->members.len)))
		type = descend(type, offset);
	return type && *offset < type->size ? type : NULL;
}

bool type__fits_access(const struct type *type, uint64_t offset, uint64_t size)
{
	const struct type *leaf = find_leaf(type, &offset);
	if (!leaf)
		return false;
	return !type__is_simple(leaf) || (!offset && size >= leaf->size);
}

static bool is_shown(const struct type *owner, const struct member *member)
{
	if (!member->name || (owner->members.len == 1 && owner->library))
		return false;
	const struct language_rules *rules = type__rules(owner);
	return !rules->is_wrapping || !rules->is_wrapping(owner, member);
}

static void report_field(struct field_walk *walk, uint64_t offset, uint64_t size)
{
	struct field_path path = { .steps = { walk->steps, walk->depth },
				   .type = walk->root,
				   .offset = offset,
				   .size = size };
	vec__for_each(step, &path.steps) {
		if (step->shown)
			path.type = step->type;
	}
	walk->visit(walk->ctx, &path);
}

static void walk_type(struct field_walk *walk, const struct type *type, uint64_t offset);

static void walk_member(struct field_walk *walk, const struct type *owner,
			const struct member *member, uint64_t owner_offset)
{
	uint64_t offset = owner_offset + member->offset;
	if (offset >= walk->end || (offset + member->size <= walk->start && !member->type->open))
		return;
	walk->steps[walk->depth++] = (struct step){ .owner = owner,
						    .member = member,
						    .type = member->type,
						    .offset = offset,
						    .shown = is_shown(owner, member) };
	if (member->bit_field)
		report_field(walk, offset, member->size);
	else
		walk_type(walk, member->type, offset);
	walk->depth--;
}

static void walk_array(struct field_walk *walk, const struct type *array, uint64_t offset)
{
	const struct type *element = array->element;
	uint64_t first = walk->start > offset ? (walk->start - offset) / element->size : 0;
	uint64_t end = ROUND_UP(walk->end - offset, element->size) / element->size;
	if (!array->open)
		end = MIN(end, array->bounds.count);
	for (uint64_t index = first; index < end && walk->budget;) {
		struct step *step = &walk->steps[walk->depth++];
		*step = (struct step){ .owner = array,
				       .type = element,
				       .offset = offset + index * element->size,
				       .index = index,
				       .count = type__is_byte(element) ? end - index : 1,
				       .shown = true };
		if (type__is_byte(element))
			report_field(walk, step->offset, step->count);
		else
			walk_type(walk, element, step->offset);
		index += step->count;
		walk->depth--;
	}
}

/* The alternative that the access fits exactly, or NULL if that does not single one out. */
static const struct member *fitting_alternative(const struct field_walk *walk,
						const struct type *type, uint64_t offset)
{
	if (walk->start < offset)
		return NULL;
	const struct member *first = NULL;
	size_t nr_fitting = 0;
	vec__for_each(member, &type->members) {
		if (!member_covers(member, walk->start - offset))
			continue;
		uint64_t within = walk->start - offset - member->offset;
		const struct type *leaf = find_leaf(member->type, &within);
		bool exact = leaf && !within && leaf->size == walk->end - walk->start;
		/* A lock padded by a union with bytes is accessed in parts. */
		if (exact || (leaf && !type__is_simple(leaf))) {
			first = first ? first : member;
			nr_fitting++;
		}
	}
	return nr_fitting == 1 ? first : NULL;
}

/* The only alternative that is more than bytes of padding, or NULL. */
static const struct member *padded_alternative(const struct type *type)
{
	const struct member *only = NULL;
	vec__for_each(member, &type->members) {
		if (member->type->kind == TYPE_ARRAY && type__is_byte(member->type->element))
			continue;
		if (only)
			return NULL;
		only = member;
	}
	return only;
}

/* The only alternative that holds the type through which the code reaches it, or NULL. */
static const struct member *seen_alternative(const struct field_walk *walk, const struct type *type,
					     uint64_t offset)
{
	const struct member *only = NULL;
	vec__for_each(member, &type->members) {
		uint64_t start = offset + member->offset;
		if (!walk->seen_as || walk->seen_at < start ||
		    !type__holds(member->type, walk->seen_at - start, walk->seen_as))
			continue;
		if (only)
			return NULL;
		only = member;
	}
	return only;
}

static const struct member *choose_alternative(const struct field_walk *walk,
					       const struct type *type, uint64_t offset)
{
	if (type->members.len == 1)
		return type->members.items;
	const struct member *member = seen_alternative(walk, type, offset);
	if (member || type->library)
		return member;
	member = fitting_alternative(walk, type, offset);
	if (member)
		return member;
	member = padded_alternative(type);
	return member && walk->start < offset + member->size ? member : NULL;
}

static void walk_union(struct field_walk *walk, const struct type *type, uint64_t offset)
{
	const struct member *member = choose_alternative(walk, type, offset);
	const struct member *entered_by = walk->depth ? walk->steps[walk->depth - 1].member : NULL;
	if (member) {
		walk_member(walk, type, member, offset);
	} else if (!type->library && entered_by && !entered_by->name) {
		/* The members of an anonymous union are the only names that its bytes have. */
		vec__for_each(alternative, &type->members)
			walk_member(walk, type, alternative, offset);
	} else {
		report_field(walk, offset, type->size);
	}
}

static bool is_sealed(const struct type *type)
{
	return type->library && type__rules(type)->is_sealed && type__rules(type)->is_sealed(type);
}

static void walk_type(struct field_walk *walk, const struct type *type, uint64_t offset)
{
	if (!walk->budget)
		return;
	walk->budget--;
	bool leaf = type->kind != TYPE_ARRAY && !type->members.len;
	if (leaf || walk->depth == PATH_MAX_STEPS || is_sealed(type)) {
		if (offset + type->size > walk->start)
			report_field(walk, offset, type->size);
	} else if (type->kind == TYPE_ARRAY) {
		walk_array(walk, type, offset);
	} else if (type->kind == TYPE_UNION) {
		walk_union(walk, type, offset);
	} else {
		vec__for_each(member, &type->members)
			walk_member(walk, type, member, offset);
	}
}

void type__visit_fields(const struct type *type, struct byte_range bytes,
			void (*visit)(void *ctx, const struct field_path *path), void *ctx)
{
	if (!bytes.size || (bytes.offset >= type->size && !type->open))
		return;
	struct field_walk walk = { .root = type,
				   .start = bytes.offset,
				   .end = bytes.offset + bytes.size,
				   .seen_as = bytes.seen_as,
				   .seen_at = bytes.seen_at,
				   .budget = WALK_BUDGET,
				   .visit = visit,
				   .ctx = ctx };
	walk_type(&walk, type, 0);
}

void field_path__put(const struct field_path *path, uint32_t folded, struct buffer *out)
{
	const struct step *steps = path->steps.items;
	size_t start = out->len;
	for (size_t i = 0, count; i < path->steps.len; i += MAX(count, 1)) {
		const struct language_rules *rules = type__rules(steps[i].owner);
		const struct member *member = steps[i].member;
		for (count = 0; i + count < path->steps.len && !steps[i + count].member;)
			count++;
		if (count)
			rules->put_indices(&steps[i], count, folded >> i, out);
		else if (steps[i].shown)
			buffer__printf(out, "%s%s", out->len > start ? rules->member_mark : "",
				       rules->name_member ? rules->name_member(member->name)
							  : member->name);
	}
}

const struct member *field_path__own_member(const struct field_path *path)
{
	const struct member *own = NULL;
	vec__for_each(step, &path->steps) {
		if (step->shown && step->member && !step->owner->library)
			own = step->member;
	}
	return own;
}
