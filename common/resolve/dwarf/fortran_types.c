#include "common/resolve/dwarf/fortran_types.h"

enum {
	WORD = 8,
	/* The address, an offset, the element's size and type, and a span. */
	DESCRIPTOR_HEAD_BYTES = 5 * WORD,
	/* A stride and two bounds. */
	DIMENSION_BYTES = 3 * WORD,
};

#define MAX_BLOCK_SIZE (UINT64_C(1) << 48)

const struct type *types__add_descriptor(struct types *types, const struct type *element,
					 size_t rank)
{
	struct type pointer = { .kind = TYPE_POINTER,
				.language = element->language,
				.name = "address",
				.size = WORD,
				.align = WORD,
				.element = types__array_of(types, element, 0) };
	struct member address = { .type = types__add(types, &pointer),
				  .size = WORD,
				  .align = WORD };
	AUTO_FREE char *name = xasprintf("descriptor of %s", pointer.element->name);
	struct type descriptor = { .kind = TYPE_STRUCT,
				   .language = element->language,
				   .name = name,
				   .size = DESCRIPTOR_HEAD_BYTES + rank * DIMENSION_BYTES,
				   .align = WORD,
				   .library = true,
				   .is_descriptor = true,
				   .members = { &address, 1 } };
	return types__add(types, &descriptor);
}

const struct type *types__add_common_block(struct types *types, struct debuginfo *info,
					   Dwarf_Die *block)
{
	struct type type = { .kind = TYPE_STRUCT,
			     .language = LANGUAGE_FORTRAN,
			     .name = "COMMON block",
			     .align = 1,
			     .declared = debuginfo__declaration(info, block),
			     .info = info,
			     .die = *block };
	AUTO_VEC(struct member) members = { 0 };
	uint64_t start = 0;
	die__for_each_child(die, block) {
		uint64_t address;
		if (!die__address(die, &address))
			continue;
		start = start ?: address;
		struct member member = { .name = types__name(types, dwarf_diename(die)),
					 .type = types__of(types, info, die),
					 .offset = address - start,
					 .declared = debuginfo__declaration(info, die) };
		member.size = member.type->size;
		member.align = member.type->align;
		/* EQUIVALENCE gives further names to bytes that already have one. */
		if (!member.size || member.offset < type.size || member.offset > MAX_BLOCK_SIZE)
			continue;
		type.size = member.offset + member.size;
		type.align = MAX(type.align, member.align);
		vec__push(&members, member);
	}
	type.members.items = members.items;
	type.members.len = members.len;
	return types__add(types, &type);
}
