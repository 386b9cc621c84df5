/*
 * A type is read together with everything that it holds by value. What it points to is read only
 * when asked for, which keeps the work small and ends every cycle that sound DWARF can have.
 */
#include "common/resolve/dwarf/types.h"

#include <limits.h>

#include "common/base/strpool.h"
#include "common/base/text.h"
#include "common/resolve/dwarf/fortran_types.h"
#include "common/resolve/dwarf/type_names.h"
#include "common/resolve/dwarf/virtual_bases.h"

enum {
	MAX_NESTING = 96,
	MAX_DIMENSIONS = 15,
	MAX_SCALAR_ALIGN = 16,
	MAX_ALIGN = 1 << 28,
};

#define MAX_TYPE_SIZE (UINT64_C(1) << 48)

struct types {
	struct arena arena;
	struct strpool names;
	struct hashmap indexes; /* by debuginfo */
	struct hashmap read;	/* by DIE */
	struct hashmap arrays;	/* by element and bounds */
	int nesting;
};

struct members {
	VEC(struct member) all;
	struct virtual_bases virtual_bases;
};

static const struct type opaque = { .name = "void", .plain = &opaque, .align = 1 };

struct types *types__new(void)
{
	return xcalloc(1, sizeof(struct types));
}

void types__free(struct types *types)
{
	if (!types)
		return;
	hashmap__for_each(entry, &types->indexes)
		die_index__free(entry->value.pointer);
	hashmap__exit(&types->indexes);
	hashmap__exit(&types->read);
	hashmap__exit(&types->arrays);
	strpool__exit(&types->names);
	arena__exit(&types->arena);
	free(types);
}

struct die_index *types__index(struct types *types, struct debuginfo *info)
{
	union hash_value *value = hashmap__findnew(&types->indexes, (uintptr_t)info, 0);
	if (!value->pointer)
		value->pointer = die_index__new(info);
	return value->pointer;
}

const char *types__name(struct types *types, const char *name)
{
	return strpool__intern_name(&types->names, name);
}

static uint64_t stated_align(Dwarf_Die *die, uint64_t otherwise)
{
	uint64_t align = die__number(die, DW_AT_alignment, 0);
	return align && align <= MAX_ALIGN ? align : otherwise;
}

static struct type *new_type(struct types *types, struct debuginfo *info, Dwarf_Die *die,
			     enum type_kind kind)
{
	AUTO_BUFFER name = { 0 };
	type_name__put(types__index(types, info), die, &name);
	uint64_t size = die__number(die, DW_AT_byte_size, 0);
	struct type *type = arena__new(&types->arena, struct type, 1);
	*type = (struct type){ .kind = kind,
			       .language = die__language(die),
			       .name = types__name(types, buffer__text(&name)),
			       .plain = type,
			       .size = size <= MAX_TYPE_SIZE ? size : 0,
			       .align = MAX(1, MIN(size & -size, MAX_SCALAR_ALIGN)),
			       .info = info,
			       .die = *die };
	return type;
}

const struct type *types__add(struct types *types, const struct type *type)
{
	struct type *kept = arena__copy(&types->arena, type, sizeof(*type));
	kept->name = types__name(types, type->name);
	kept->plain = kept;
	arena__keep(&types->arena, &kept->members, &type->members);
	return kept;
}

const struct type *types__array_with(struct types *types, const struct type *element,
				     struct bounds bounds)
{
	uint64_t count = bounds.count;
	if (!element->size || count > MAX_TYPE_SIZE / element->size)
		return &opaque;
	union hash_value *value =
		hashmap__findnew(&types->arrays, (uintptr_t)element,
				 hash__pair(hash__pair(count, bounds.first), bounds.is_inferred));
	if (value->pointer)
		return value->pointer;
	AUTO_BUFFER name = { 0 };
	type__rules(element)->put_array(element, bounds, &name);
	struct type *array = arena__new(&types->arena, struct type, 1);
	*array = (struct type){ .kind = TYPE_ARRAY,
				.language = element->language,
				.name = types__name(types, buffer__text(&name)),
				.plain = array,
				.size = element->size * count,
				.align = element->align,
				.open = !count,
				.element = element,
				.bounds = bounds };
	value->pointer = array;
	return array;
}

static const struct type *read_array(struct types *types, struct debuginfo *info, Dwarf_Die *die)
{
	struct bounds dimensions[MAX_DIMENSIONS];
	size_t rank = 0;
	die__for_each_child(subrange, die) {
		if (rank == MAX_DIMENSIONS)
			return &opaque;
		dimensions[rank++] = subrange__bounds(subrange);
	}
	const struct type *type = types__of(types, info, die);
	if (dwarf_hasattr(die, DW_AT_data_location))
		return types__add_descriptor(types, type, rank);
	bool is_column_major = language__rules(die__language(die))->is_column_major;
	for (size_t i = 0; i < rank; i++) {
		/* Rows of unknown length make one run of elements. */
		if (type->open && type->kind == TYPE_ARRAY && is_column_major)
			return types__array_of(types, type->element, 0);
		type = types__array_with(types, type,
					 dimensions[is_column_major ? i : rank - 1 - i]);
	}
	return type;
}

static bool read_member_offset(Dwarf_Die *die, uint64_t *offset)
{
	Dwarf_Attribute location;
	Dwarf_Op *ops;
	size_t nr_ops;
	*offset = 0;
	if (!dwarf_attr(die, DW_AT_data_member_location, &location))
		return true;
	if (dwarf_getlocation(&location, &ops, &nr_ops) || nr_ops != 1 ||
	    ops->atom != DW_OP_plus_uconst)
		return false;
	*offset = ops->number;
	return true;
}

static void place_bit_field(Dwarf_Die *die, uint64_t bits, struct member *member)
{
	uint64_t first = die__number(die, DW_AT_data_bit_offset, member->offset * CHAR_BIT);
	if (dwarf_hasattr(die, DW_AT_bit_offset)) {
		/* The older form counts from the top of a little-endian storage unit. */
		uint64_t unit = die__number(die, DW_AT_byte_size, member->type->size);
		first += unit * CHAR_BIT - die__number(die, DW_AT_bit_offset, 0) - bits;
	}
	member->bit_field = true;
	member->offset = first / CHAR_BIT;
	member->size = ROUND_UP(first % CHAR_BIT + bits, CHAR_BIT) / CHAR_BIT;
}

/* In order by insertion, so that members at one offset stay as they were declared. */
static void insert_member(struct members *members, struct member member)
{
	vec__push(&members->all, member);
	struct member *at = vec__last(&members->all);
	for (; at > members->all.items && at[-1].offset > member.offset; at--)
		at[0] = at[-1];
	*at = member;
}

static const struct type *type_of_member(struct types *types, const struct type *owner,
					 Dwarf_Die *die, uint64_t offset)
{
	const struct type *type = types__of(types, owner->info, die);
	if (dwarf_tag(die) == DW_TAG_inheritance)
		return type__as_base(type);
	/* rustc describes a slice at the end of a struct, as in Arc<[T]>, by one element. */
	if (owner->language == LANGUAGE_RUST && offset + type->size > owner->size)
		return types__array_of(types, type, 0);
	return type;
}

static void read_member(struct types *types, const struct type *owner, Dwarf_Die *die,
			struct members *members)
{
	struct member member = { .base_class = dwarf_tag(die) == DW_TAG_inheritance };
	bool is_virtual = die__number(die, DW_AT_virtuality, DW_VIRTUALITY_none);
	if (member.base_class)
		virtual_bases__inherit(&members->virtual_bases, types__of(types, owner->info, die),
				       is_virtual);
	if (is_virtual || dwarf_hasattr(die, DW_AT_declaration) ||
	    !read_member_offset(die, &member.offset))
		return;
	member.type = type_of_member(types, owner, die, member.offset);
	member.size = member.type->size;
	member.align = stated_align(die, member.type->align);
	uint64_t bits = die__number(die, DW_AT_bit_size, 0);
	if (bits)
		place_bit_field(die, bits, &member);
	if (member.type->empty || (!member.size && !member.type->open) ||
	    member.offset > owner->size || member.size > owner->size - member.offset)
		return;
	member.name = types__name(types, dwarf_diename(die));
	member.vtable = member.name && text__starts_with(member.name, "_vptr");
	if (member.vtable)
		member.name = "vptr";
	else
		member.declared = debuginfo__declaration(owner->info, die);
	insert_member(members, member);
}

static void read_variants(struct types *types, struct type *type, Dwarf_Die *part,
			  struct members *members)
{
	type->kind = TYPE_UNION;
	die__for_each_child(variant, part) {
		if (dwarf_tag(variant) != DW_TAG_variant)
			continue;
		/* A variant without data, such as None, has no bytes to name. */
		die__for_each_child(die, variant) {
			if (types__of(types, type->info, die)->members.len)
				read_member(types, type, die, members);
		}
	}
}

/* libstdc++ keeps the value of a shared pointer or a container's node in raw bytes. */
static void reveal_stored_value(struct types *types, const struct type *type,
				struct members *members)
{
	if (!type->tag || members->all.len != 1 ||
	    !(text__starts_with(type->tag, "__aligned_buffer<") ||
	      text__starts_with(type->tag, "__aligned_membuf<")))
		return;
	const struct type *value = types__first_argument(types, type);
	if (value->size == members->all.items[0].size)
		members->all.items[0].type = value;
}

static const struct type *read_type(struct types *types, struct debuginfo *info, Dwarf_Die *die);

static const struct type *read_aggregate(struct types *types, struct debuginfo *info,
					 Dwarf_Die *die)
{
	Dwarf_Die definition;
	if (die__follow(die, DW_AT_signature, &definition))
		return read_type(types, info, &definition);
	if (dwarf_hasattr(die, DW_AT_declaration)) {
		if (die_index__find_definition(types__index(types, info), die, &definition))
			return read_type(types, info, &definition);
		return new_type(types, info, die, TYPE_OPAQUE);
	}
	/* gcc gives the size of what an OpenMP region shares, but not its members. */
	if (text__starts_with(dwarf_diename(die) ?: "", ".omp_data"))
		return &opaque;
	struct type *type = new_type(
		types, info, die, dwarf_tag(die) == DW_TAG_union_type ? TYPE_UNION : TYPE_STRUCT);
	type->tag = types__name(types, dwarf_diename(die));
	type->declared = debuginfo__declaration(info, die);
	const struct language_rules *rules = type__rules(type);
	type->library = rules->is_library_type && rules->is_library_type(type);
	type->is_descriptor = rules->is_descriptor && rules->is_descriptor(type);

	struct members members = { 0 };
	die__for_each_child(child, die) {
		int tag = dwarf_tag(child);
		if (tag == DW_TAG_member || tag == DW_TAG_inheritance)
			read_member(types, type, child, &members);
		else if (tag == DW_TAG_variant_part)
			read_variants(types, type, child, &members);
	}
	reveal_stored_value(types, type, &members);
	arena__keep(&types->arena, &type->members, &members.all);
	vec__exit(&members.all);

	uint64_t align = 1;
	vec__for_each(member, &type->members)
		align = MAX(align, member->align);
	type->align = stated_align(die, align);
	type->empty = !type->members.len && type->size <= 1;
	type->open = type->members.len && vec__last(&type->members)->type->open;
	virtual_bases__lay_out(&members.virtual_bases, type, &types->arena);
	vec__exit(&members.virtual_bases.all);
	return type;
}

static const struct type *read_typedef(struct types *types, struct debuginfo *info, Dwarf_Die *die)
{
	const struct type *target = types__of(types, info, die);
	AUTO_BUFFER name = { 0 };
	type_name__put(types__index(types, info), die, &name);
	/* A template's aliases, such as vector<T>::value_type, say less than the type itself. */
	if (strstr(buffer__text(&name), ">::"))
		return target;
	struct type *alias = arena__copy(&types->arena, target, sizeof(*target));
	alias->name = types__name(types, buffer__text(&name));
	alias->align = stated_align(die, target->align);
	return alias;
}

static const struct type *read_pointer(struct types *types, struct debuginfo *info, Dwarf_Die *die)
{
	struct type *type = new_type(types, info, die, TYPE_POINTER);
	Dwarf_Die unit;
	uint8_t address_size;
	if (!type->size && dwarf_diecu(die, &unit, &address_size, NULL) && address_size)
		type->size = type->align = address_size;
	return type;
}

static const struct type *read_new_type(struct types *types, struct debuginfo *info, Dwarf_Die *die)
{
	int tag = dwarf_tag(die);
	if (die__language(die) == LANGUAGE_OTHER)
		return &opaque;
	switch (tag) {
	case DW_TAG_base_type:
	case DW_TAG_string_type:
	case DW_TAG_enumeration_type:
	case DW_TAG_ptr_to_member_type:
		return new_type(types, info, die, TYPE_SCALAR);
	case DW_TAG_subroutine_type: /* which has a size only in Go, where it is a value */
		return dwarf_hasattr(die, DW_AT_byte_size) ? new_type(types, info, die, TYPE_SCALAR)
							   : &opaque;
	case DW_TAG_pointer_type:
	case DW_TAG_reference_type:
	case DW_TAG_rvalue_reference_type:
		return read_pointer(types, info, die);
	case DW_TAG_structure_type:
	case DW_TAG_class_type:
	case DW_TAG_union_type:
		return read_aggregate(types, info, die);
	case DW_TAG_array_type:
		return read_array(types, info, die);
	case DW_TAG_common_block:
		return types__add_common_block(types, info, die);
	case DW_TAG_typedef:
		return read_typedef(types, info, die);
	default:
		return tag__is_qualifier(tag) ? types__of(types, info, die) : &opaque;
	}
}

static const struct type *read_type(struct types *types, struct debuginfo *info, Dwarf_Die *die)
{
	union hash_value *known = hashmap__find(&types->read, (uintptr_t)die->addr, 0);
	if (known)
		return known->pointer;
	if (types->nesting >= MAX_NESTING)
		return &opaque;
	/* In damaged DWARF a type can hold itself, and then finds this entry. */
	hashmap__findnew(&types->read, (uintptr_t)die->addr, 0)->pointer = (void *)&opaque;
	types->nesting++;
	const struct type *type = read_new_type(types, info, die);
	types->nesting--;
	hashmap__findnew(&types->read, (uintptr_t)die->addr, 0)->pointer = (void *)type;
	return type;
}

const struct type *types__of(struct types *types, struct debuginfo *info, Dwarf_Die *die)
{
	if (dwarf_tag(die) == DW_TAG_common_block)
		return read_type(types, info, die);
	Dwarf_Die type;
	return die__follow(die, DW_AT_type, &type) ? read_type(types, info, &type) : &opaque;
}

const struct type *types__pointee(struct types *types, const struct type *pointer)
{
	Dwarf_Die die = pointer->die;
	return pointer->element ?: types__of(types, pointer->info, &die);
}

const struct type *types__first_argument(struct types *types, const struct type *type)
{
	Dwarf_Die parent = type->die;
	die__for_each_child(die, &parent) {
		if (dwarf_tag(die) == DW_TAG_template_type_parameter)
			return types__of(types, type->info, die);
	}
	return &opaque;
}

/* Tells anonymous structs apart, wherever each binary's headers declared them. */
static bool have_same_member_names(const struct type *a, const struct type *b)
{
	if (a->members.len != b->members.len)
		return false;
	for (size_t i = 0; i < a->members.len; i++) {
		if (a->members.items[i].name != b->members.items[i].name)
			return false;
	}
	return true;
}

bool type__equals(const struct type *a, const struct type *b)
{
	a = a->plain;
	b = b->plain;
	if (a == b)
		return true;
	if (a->kind != b->kind || a->size != b->size)
		return false;
	if (a->kind == TYPE_ARRAY)
		return type__equals(a->element, b->element);
	/* Names are interned. */
	return a->name == b->name && (a->tag || have_same_member_names(a, b));
}
