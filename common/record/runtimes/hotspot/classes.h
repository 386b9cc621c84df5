/* A Klass: whether an address holds one, the size of its objects, and its names. */
#pragma once

#include "common/base/arena.h"
#include "common/record/runtimes/hotspot/vm.h"

enum {
	OBJECT_HEAD_WORDS = 2,
};

struct klass {
	uint64_t vaddr;
	uint64_t tag; /* differs for another class that takes its place after it is unloaded */
	bool is_array;
	uint32_t size; /* of an instance, or of an array's part before its elements */
	uint8_t element_shift;
};

struct constant_pool {
	uint64_t vaddr;
	uint32_t length;
};

/* Fails unless `vaddr` is the start of a Klass. Leaves `remote` usable either way. */
bool klass__read(struct klass *klass, const struct vm *vm, struct remote_cursor *remote,
		 uint64_t vaddr);

/* Where the first words of an object say that its Klass is; 0 if they are no live header. */
uint64_t klass__in_header(const struct vm *vm, const uint64_t head[OBJECT_HEAD_WORDS]);
uint64_t klass__of_object(const struct vm *vm, struct remote_cursor *remote, uint64_t object);

/* "java/util/Map$Entry" or "[J". These functions give "" when they fail the cursor. */
const char *klass__internal_name(const struct vm *vm, struct remote_cursor *remote, uint64_t klass,
				 struct arena *arena);

/* Whether the boot loader or the platform loader defined it. */
bool klass__is_library(const struct vm *vm, struct remote_cursor *remote, uint64_t klass);

struct constant_pool constant_pool__read(const struct vm *vm, struct remote_cursor *remote,
					 uint64_t vaddr);
const char *constant_pool__text(const struct constant_pool *pool, const struct vm *vm,
				struct remote_cursor *remote, uint32_t index, struct arena *arena);

/* Without a folder. It is "" too for a class that has none. */
const char *constant_pool__source_file(const struct constant_pool *pool, const struct vm *vm,
				       struct remote_cursor *remote, struct arena *arena);

/* From "java/util/Map$Entry" to "java.util.Map$Entry", and from "[J" to "long[]". */
const char *java_name__of_class(const char *internal_name, struct arena *arena);

/* From "Ljava/lang/String;" to "java.lang.String". NULL if it is no type's descriptor. */
const char *java_name__of_descriptor(const char *descriptor, struct arena *arena);

/* The bytes that a field of that type takes. */
uint8_t java_type__size(const struct vm *vm, const char *descriptor);

static inline bool java_type__is_reference(const char *descriptor)
{
	return *descriptor == 'L' || *descriptor == '[';
}
