#include "common/resolve/dwarf/java_types.h"

enum {
	OBJECT_ALIGNMENT = 8
};

static struct member make_member(struct types *types, const struct layout_field *field,
				 uint64_t room)
{
	struct type scalar = { .kind = TYPE_SCALAR,
			       .language = LANGUAGE_JAVA,
			       .name = field->type,
			       .size = field->size,
			       .align = field->size };
	const struct type *type = types__add(types, &scalar);
	if (field->flags & FIELD_IS_ELEMENT)
		type = types__array_of(types, type, room / field->size);
	return (struct member){ .name = field->name,
				.type = type,
				.offset = field->offset,
				.size = type->size,
				.align = field->size,
				.header = field->flags & FIELD_IS_HEADER };
}

const struct type *types__add_class(struct types *types, const struct class_layout *layout,
				    uint64_t size)
{
	struct type type = { .kind = TYPE_STRUCT,
			     .language = LANGUAGE_JAVA,
			     .name = layout->name,
			     .size = size,
			     .align = OBJECT_ALIGNMENT,
			     .library = layout->flags & LAYOUT_LIBRARY,
			     .declared.file = layout->file };
	AUTO_VEC(struct member) members = { 0 };
	uint64_t end = 0;
	vec__for_each(field, &layout->fields) {
		if (!field->size || field->offset < end ||
		    (uint64_t)field->offset + field->size > size)
			continue;
		vec__push(&members, make_member(types, field, size - field->offset));
		end = field->offset + vec__last(&members)->size;
		type.library |= (field->flags & FIELD_IS_ELEMENT) != 0;
	}
	type.members.items = members.items;
	type.members.len = members.len;
	return types__add(types, &type);
}
