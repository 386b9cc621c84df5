/*
 * DWARF leaves the place of a virtual base to the running program's vtable. The Itanium C++ ABI
 * puts each after the rest of the object, in the order of a depth-first walk of the bases. Whether
 * the padding at the end of a base is reused depends on what DWARF does not record, so a base is
 * left out where that would matter, and all are if they do not add up to the object's size.
 */
#include "common/resolve/dwarf/virtual_bases.h"

enum {
	MAX_VIRTUAL_BASES = 64
};

/* The next base starts after one of these. */
struct ends {
	uint64_t of_data;
	uint64_t of_padding;
};

static void add_once(struct virtual_bases *bases, const struct type *base)
{
	vec__for_each(known, &bases->all) {
		if (type__equals(*known, base))
			return;
	}
	if (bases->all.len < MAX_VIRTUAL_BASES)
		vec__push(&bases->all, base);
}

void virtual_bases__inherit(struct virtual_bases *bases, const struct type *base, bool is_virtual)
{
	if (is_virtual)
		add_once(bases, base);
	vec__for_each(inherited, &base->virtual_bases)
		add_once(bases, *inherited);
}

static struct ends ends_of(const struct member *member)
{
	struct ends ends = { .of_padding = member->offset + member->size };
	for (; member->base_class && member->type->members.len;
	     member = vec__last(&member->type->members))
		ends.of_data += member->offset;
	ends.of_data += member->offset + member->size;
	return ends;
}

/* An interface has only a vtable pointer, which it shares with a class that derives from it. */
static bool has_data(const struct type *type)
{
	while (type->members.len == 1 && type->members.items->base_class)
		type = type->members.items->type;
	return type->members.len > 1 || (type->members.len && !type->members.items->vtable);
}

static struct member base_at(const struct type *base, uint64_t offset)
{
	return (struct member){ .type = base,
				.offset = offset,
				.size = base->size,
				.align = base->align,
				.base_class = true };
}

static const struct type *copy_as_base(const struct type *type, struct arena *arena)
{
	struct type *base = arena__copy(arena, type, sizeof(*type));
	base->plain = base;
	/* Its only data may be a vtable pointer that DWARF lists under a virtual base. */
	base->size = type->members.len ? ends_of(vec__last(&type->members)).of_padding
				       : MIN(type->size, sizeof(uint64_t));
	return base;
}

void virtual_bases__lay_out(const struct virtual_bases *bases, struct type *type,
			    struct arena *arena)
{
	if (!bases->all.len)
		return;
	type->as_base = copy_as_base(type, arena);
	arena__keep(arena, &type->virtual_bases, &bases->all);

	AUTO_VEC(struct member) members = { 0 };
	vec__push(&members, base_at(type->as_base, 0));
	bool whole = true;
	vec__for_each(each, &bases->all) {
		const struct type *base = type__as_base(*each);
		if (base->kind != TYPE_OPAQUE && !has_data(base))
			continue;
		struct ends ends = ends_of(vec__last(&members));
		uint64_t offset = ROUND_UP(ends.of_padding, base->align);
		whole = base->size && offset == ROUND_UP(ends.of_data, base->align) &&
			offset + base->size <= type->size;
		if (!whole)
			break;
		vec__push(&members, base_at(base, offset));
		type->align = MAX(type->align, base->align);
	}
	if (whole && ROUND_UP(ends_of(vec__last(&members)).of_padding, type->align) != type->size)
		members.len = 1;
	arena__keep(arena, &type->members, &members);
}
