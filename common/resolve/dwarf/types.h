/*
 * The layout of a program's types, read from DWARF. A type lives as long as the table that read it,
 * and its names are safe to show. Damaged or missing information gives an opaque type.
 */
#pragma once

#include "common/resolve/dwarf/die_index.h"

enum type_kind {
	TYPE_OPAQUE, /* void, a function, or a type without a definition */
	TYPE_SCALAR,
	TYPE_POINTER, /* also a reference */
	TYPE_STRUCT,
	TYPE_UNION, /* also a Rust enum with data */
	TYPE_ARRAY,
};

struct member {
	const char *name; /* NULL for a base class and an anonymous member */
	const struct type *type;
	uint64_t offset;
	uint64_t size; /* of a bit-field: the bytes that hold its bits */
	uint64_t align;
	bool base_class;
	bool bit_field;
	bool vtable;
	bool header; /* the runtime's own, as are the first words of a Java object */
	struct source_frame declared;
};

struct type {
	enum type_kind kind;
	enum language language;
	const char *name;	  /* as the program wrote it: "struct pool", "uint64_t[4]" */
	const char *tag;	  /* of a struct or union, bare: "pool"; or NULL */
	const struct type *plain; /* without typedefs */
	uint64_t size;
	uint64_t align;
	bool library;	    /* part of a standard library, so not the user's to change */
	bool empty;	    /* a struct without data */
	bool open;	    /* an array of unknown length, or a struct that ends in one */
	bool is_descriptor; /* of an array, to which its first member points, as a slice is */
	struct source_frame declared;
	const struct type *element; /* of an array; or what a pointer without a DIE leads to */
	struct bounds bounds;
	SPAN(struct member) members; /* by offset */
	/* Only for a class with virtual bases: those, and the part of it that a subclass holds. */
	SPAN(const struct type *) virtual_bases;
	const struct type *as_base;
	struct debuginfo *info;
	Dwarf_Die die;
};

struct types;

struct types *types__new(void);
void types__free(struct types *types);

struct die_index *types__index(struct types *types, struct debuginfo *info);

/* Makes a name from DWARF safe to show. NULL gives NULL. */
const char *types__name(struct types *types, const char *name);

/* The type of a variable, a COMMON block, a member or a function's result. Never NULL. */
const struct type *types__of(struct types *types, struct debuginfo *info, Dwarf_Die *die);

const struct type *types__pointee(struct types *types, const struct type *pointer);

/* The T of a struct such as Holder<T>. Never NULL. */
const struct type *types__first_argument(struct types *types, const struct type *type);

/* A count of 0 gives an open array. */
const struct type *types__array_with(struct types *types, const struct type *element,
				     struct bounds bounds);

/* The same for an array that is only inferred from the memory that it fills. */
static inline const struct type *types__array_of(struct types *types, const struct type *element,
						 uint64_t count)
{
	return types__array_with(types, element,
				 (struct bounds){ .count = count, .is_inferred = true });
}

/* Keeps a copy of a type that has no DIE of its own, and of its members. */
const struct type *types__add(struct types *types, const struct type *type);

/* Whether two types, perhaps from different units or binaries, are the same. */
bool type__equals(const struct type *a, const struct type *b);

static inline const struct language_rules *type__rules(const struct type *type)
{
	return language__rules(type->language);
}

/* The element of an array in all its dimensions; else the type itself. */
static inline const struct type *type__without_arrays(const struct type *type)
{
	while (type->kind == TYPE_ARRAY)
		type = type->element;
	return type;
}

/* A char, or the like: what raw storage is made of. */
static inline bool type__is_byte(const struct type *type)
{
	return type->kind == TYPE_SCALAR && type->size == 1;
}

/* What a pointer to `type` is sure to lead to, even inside an object of a derived class. */
static inline const struct type *type__as_base(const struct type *type)
{
	return type->as_base ?: type;
}
