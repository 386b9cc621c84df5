/*
 * Up to version 20 a class keeps six 16-bit words for each field: access flags, the indices of its
 * name, type and initial value in the constant pool, and two halves of its tagged offset. From 21
 * it keeps packed numbers: two counts, and for each field its name, type, offset, access flags and
 * further flags, three of which each announce one more number. The fields that the JVM adds for
 * itself come last in both, and are left out.
 */
#include "common/record/runtimes/hotspot/layouts.h"

#include "common/base/text.h"
#include "common/record/runtimes/hotspot/packed.h"

enum {
	ACC_STATIC = 0x08,
	ACC_VOLATILE = 0x40,
	OFFSET_TAG_BITS = 2,
	HAS_INITIAL_VALUE = 1 << 0,
	HAS_GENERIC_TYPE = 1 << 2,
	HAS_CONTENTION_GROUP = 1 << 4,
	MAX_TABLE_BYTES = 1 << 20,
	MAX_ANCESTORS = 128,
};

struct declared_field {
	uint32_t access;
	uint32_t name;
	uint32_t descriptor;
	uint32_t offset;
};

struct describer {
	const struct vm *vm;
	struct remote_cursor *remote;
	struct arena *arena;
	bool statics;
	struct layout_payload *layout;
};

static bool has_packed_fields(const struct vm *vm)
{
	return vm->at.klass.field_stream != VM_ABSENT;
}

static struct declared_field next_plain_field(struct cursor *cur)
{
	struct declared_field field;
	field.access = cursor__u16(cur);
	field.name = cursor__u16(cur);
	field.descriptor = cursor__u16(cur);
	cursor__u16(cur);
	field.offset = cursor__u32(cur) >> OFFSET_TAG_BITS;
	return field;
}

static struct declared_field next_packed_field(const struct vm *vm, struct cursor *cur)
{
	struct declared_field field;
	field.name = packed__unsigned(vm, cur);
	field.descriptor = packed__unsigned(vm, cur);
	field.offset = packed__unsigned(vm, cur);
	field.access = packed__unsigned(vm, cur);
	uint32_t flags = packed__unsigned(vm, cur);
	uint32_t extras = flags & (HAS_INITIAL_VALUE | HAS_GENERIC_TYPE | HAS_CONTENTION_GROUP);
	for (int i = 0; i < __builtin_popcount(extras); i++)
		packed__unsigned(vm, cur);
	return field;
}

/* Returns the number of fields, and leaves `cur` at the first. */
static uint32_t open_field_table(const struct describer *describer, uint64_t klass,
				 struct cursor *cur)
{
	const struct vm_structs *at = &describer->vm->at;
	struct remote_cursor *remote = describer->remote;
	bool is_packed = has_packed_fields(describer->vm);
	uint64_t table = remote_cursor__u64(
		remote, klass + (is_packed ? at->klass.field_stream : at->klass.fields));
	uint64_t length = remote_cursor__u32(remote, table + at->array.length);
	size_t size = MIN(is_packed ? length : length * sizeof(uint16_t), MAX_TABLE_BYTES);
	void *bytes = arena__alloc(describer->arena, size + 1);
	remote_cursor__copy(remote, table + (is_packed ? at->array.bytes : at->array.shorts), bytes,
			    size);
	*cur = cursor__over(bytes, size, false);
	if (!is_packed)
		return remote_cursor__u16(remote, klass + at->klass.nr_fields);
	uint32_t count = packed__unsigned(describer->vm, cur);
	packed__unsigned(describer->vm, cur);
	return count;
}

static void add_field(struct layout_payload *layout, struct layout_field field)
{
	if (layout->nr_fields < LAYOUT_MAX_FIELDS)
		layout->fields[layout->nr_fields++] = field;
}

static void add_typed_field(const struct describer *describer, struct layout_field field,
			    const char *descriptor)
{
	field.type = java_name__of_descriptor(descriptor, describer->arena);
	field.size = java_type__size(describer->vm, descriptor);
	field.flags |= java_type__is_reference(descriptor) ? FIELD_IS_REFERENCE : 0;
	describer->remote->failed |= !field.type;
	add_field(describer->layout, field);
}

static const char *pool_text(const struct describer *describer, const struct constant_pool *pool,
			     uint32_t index)
{
	return constant_pool__text(pool, describer->vm, describer->remote, index, describer->arena);
}

static struct constant_pool pool_of(const struct describer *describer, uint64_t klass)
{
	const struct vm *vm = describer->vm;
	uint64_t vaddr = remote_cursor__u64(describer->remote, klass + vm->at.klass.constants);
	return constant_pool__read(vm, describer->remote, vaddr);
}

static void add_declared_fields(const struct describer *describer, uint64_t klass)
{
	const struct vm *vm = describer->vm;
	struct constant_pool pool = pool_of(describer, klass);
	struct cursor cur;
	uint32_t count = open_field_table(describer, klass, &cur);
	for (uint32_t i = 0; i < count && describer->layout->nr_fields < LAYOUT_MAX_FIELDS; i++) {
		struct declared_field declared = has_packed_fields(vm) ? next_packed_field(vm, &cur)
								       : next_plain_field(&cur);
		describer->remote->failed |= cur.overrun;
		if (describer->remote->failed)
			return;
		if (!!(declared.access & ACC_STATIC) != describer->statics)
			continue;
		struct layout_field field = {
			.name = pool_text(describer, &pool, declared.name),
			.offset = declared.offset,
			.flags = declared.access & ACC_VOLATILE ? FIELD_IS_VOLATILE : 0,
		};
		add_typed_field(describer, field, pool_text(describer, &pool, declared.descriptor));
	}
}

static void add_instance_fields(const struct describer *describer, uint64_t klass)
{
	for (int depth = 0; klass && depth < MAX_ANCESTORS; depth++) {
		add_declared_fields(describer, klass);
		klass = remote_cursor__u64(describer->remote,
					   klass + describer->vm->at.klass.super);
	}
	describer->remote->failed |= klass != 0;
}

static void add_header(const struct vm *vm, struct layout_payload *layout)
{
	add_field(layout, (struct layout_field){ "(header)", "", 0, VM_WORD, FIELD_IS_HEADER });
	if (vm->header_size > VM_WORD)
		add_field(layout,
			  (struct layout_field){ "(class)", "", VM_WORD, vm->header_size - VM_WORD,
						 FIELD_IS_HEADER });
}

static void add_array_fields(const struct describer *describer, const struct klass *klass,
			     const char *internal_name)
{
	struct layout_field length = { "length", "int", describer->vm->header_size,
				       sizeof(uint32_t), FIELD_IS_HEADER };
	struct layout_field element = { .name = "",
					.offset = klass->size,
					.flags = FIELD_IS_ELEMENT };
	const char *descriptor = *internal_name == '[' ? internal_name + 1 : "";
	add_field(describer->layout, length);
	add_typed_field(describer, element, descriptor);
	describer->remote->failed |=
		java_type__size(describer->vm, descriptor) != 1 << klass->element_shift;
}

static int compare_fields(const void *left, const void *right)
{
	const struct layout_field *a = left, *b = right;
	return COMPARE(a->offset, b->offset);
}

static bool fields_fit(const struct layout_payload *layout, uint64_t size)
{
	uint64_t end = 0;
	for (size_t i = 0; i < layout->nr_fields; i++) {
		const struct layout_field *field = &layout->fields[i];
		if (field->offset < end)
			return false;
		end = (uint64_t)field->offset + field->size;
	}
	return end <= size;
}

bool klass__describe(const struct klass *klass, const struct vm *vm, struct remote_cursor *remote,
		     bool statics, struct arena *arena, struct layout_payload *layout)
{
	struct describer describer = { vm, remote, arena, statics, layout };
	const char *internal_name = klass__internal_name(vm, remote, klass->vaddr, arena);
	layout->name = java_name__of_class(internal_name, arena);
	layout->file = "";
	layout->flags = (klass__is_library(vm, remote, klass->vaddr) ? LAYOUT_LIBRARY : 0) |
			(statics ? LAYOUT_STATICS : 0);
	add_header(vm, layout);
	if (klass->is_array) {
		add_array_fields(&describer, klass, internal_name);
	} else {
		struct constant_pool pool = pool_of(&describer, klass->vaddr);
		layout->file = constant_pool__source_file(&pool, vm, remote, arena);
		if (statics)
			add_declared_fields(&describer, klass->vaddr);
		else
			add_instance_fields(&describer, klass->vaddr);
	}
	qsort(layout->fields, layout->nr_fields, sizeof(*layout->fields), compare_fields);
	bool is_bounded = !klass->is_array && !statics;
	return !remote->failed && fields_fit(layout, is_bounded ? klass->size : UINT64_MAX);
}

uint32_t klass__find_field(const struct vm *vm, struct remote_cursor *remote, uint64_t klass,
			   const char *name)
{
	CLEANUP(arena__exit) struct arena arena = { 0 };
	struct layout_payload *layout = arena__new(&arena, struct layout_payload, 1);
	add_declared_fields(&(struct describer){ vm, remote, &arena, false, layout }, klass);
	for (size_t i = 0; !remote->failed && i < layout->nr_fields; i++)
		if (text__equals(layout->fields[i].name, name))
			return layout->fields[i].offset;
	return 0;
}
