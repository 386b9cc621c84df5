#include "common/record/runtimes/hotspot/classes.h"

#include "common/base/buffer.h"
#include "common/base/hashmap.h"
#include "common/base/text.h"

#define PLATFORM_LOADER "jdk/internal/loader/ClassLoaders$PlatformClassLoader"

enum {
	/* The low bits of a mark word. */
	LOCK_MASK = 3,
	UNLOCKED = 1,
	FORWARDED = 3,
	BIASED = 4,
	POINTER_BITS = 48,
	NR_PRIMARY_SUPERS = 8,
	/* An array's layout helper is negative. Its bytes, from the lowest, are the logarithm of an
	 * element's size, the element's type, the offset of the first element, and a tag. */
	HELPER_START_SHIFT = 16,
	MAX_ELEMENT_SHIFT = 3,
};

static const struct primitive {
	char letter;
	uint8_t size;
	const char *name;
} primitives[] = {
	{ 'Z', 1, "boolean" }, { 'B', 1, "byte" },  { 'C', 2, "char" }, { 'S', 2, "short" },
	{ 'I', 4, "int" },     { 'F', 4, "float" }, { 'J', 8, "long" }, { 'D', 8, "double" },
};

/* A class lists its ancestors from Object down to itself, unless there are too many. */
static bool is_own_subclass(const struct vm *vm, struct remote_cursor *remote, uint64_t klass)
{
	const struct vm_structs *at = &vm->at;
	if (remote_cursor__u64(remote, klass + at->klass.primary_supers) != vm->object_klass)
		return false;
	uint32_t slot = remote_cursor__u32(remote, klass + at->klass.super_check_offset);
	if (slot == at->klass.secondary_super_cache)
		return true;
	return slot - at->klass.primary_supers < NR_PRIMARY_SUPERS * VM_WORD &&
	       remote_cursor__u64(remote, klass + slot) == klass;
}

bool klass__read(struct klass *klass, const struct vm *vm, struct remote_cursor *remote,
		 uint64_t vaddr)
{
	if (vaddr % VM_WORD || remote->failed)
		return false;
	remote_cursor__prefetch(remote, vaddr, vm->at.klass.size);
	if (!remote->window_size || !is_own_subclass(vm, remote, vaddr))
		return false;
	uint32_t helper = remote_cursor__u32(remote, vaddr + vm->at.klass.layout_helper);
	uint64_t name = remote_cursor__u64(remote, vaddr + vm->at.klass.name);
	*klass = (struct klass){ .vaddr = vaddr,
				 .tag = hash__pair(name, helper),
				 .is_array = (int32_t)helper < 0,
				 .size = ROUND_DOWN(helper, VM_WORD) };
	if (!klass->is_array)
		return klass->size >= vm->header_size;
	klass->size = (uint8_t)(helper >> HELPER_START_SHIFT);
	klass->element_shift = (uint8_t)helper;
	return klass->size > vm->header_size && klass->element_shift <= MAX_ELEMENT_SHIFT;
}

/* A locked or biased mark may be a pointer. Any other has nothing above its hash. */
static bool is_plain_mark(const struct vm *vm, uint64_t mark)
{
	bool is_unlocked = (mark & (LOCK_MASK | BIASED)) == UNLOCKED;
	uint64_t nr_bits = vm->at.mark.hash_shift + vm->at.mark.hash_bits;
	return !(mark >> (is_unlocked ? nr_bits : POINTER_BITS));
}

uint64_t klass__in_header(const struct vm *vm, const uint64_t head[OBJECT_HEAD_WORDS])
{
	uint64_t mark = head[0];
	if ((mark & LOCK_MASK) == FORWARDED)
		return 0;
	if (vm->has_compact_headers)
		return compression__expand(&vm->klasses, mark >> vm->at.mark.klass_shift);
	if (!is_plain_mark(vm, mark))
		return 0;
	return vm->klasses.is_on ? compression__expand(&vm->klasses, head[1]) : head[1];
}

uint64_t klass__of_object(const struct vm *vm, struct remote_cursor *remote, uint64_t object)
{
	uint64_t head[OBJECT_HEAD_WORDS];
	return remote_cursor__try(remote, object, head, sizeof(head)) ? klass__in_header(vm, head)
								      : 0;
}

static const char *read_symbol(const struct vm *vm, struct remote_cursor *remote, uint64_t symbol,
			       struct arena *arena)
{
	size_t length = remote_cursor__u16(remote, symbol + vm->at.symbol.length);
	char *text = arena__alloc(arena, length + 1);
	remote_cursor__copy(remote, symbol + vm->at.symbol.body, text, length);
	/* Java's form of UTF-8 has no zero byte. */
	remote->failed |= !length || strlen(text) != length;
	return remote->failed ? "" : text;
}

const char *klass__internal_name(const struct vm *vm, struct remote_cursor *remote, uint64_t klass,
				 struct arena *arena)
{
	return read_symbol(vm, remote, remote_cursor__u64(remote, klass + vm->at.klass.name),
			   arena);
}

/* Returns 0 if a collection got in the way. */
static uint64_t find_loader_class(const struct vm *vm, struct remote_cursor *remote,
				  uint64_t handle)
{
	uint64_t before, after;
	if (!vm__read_epoch(vm, remote, &before))
		return 0;
	uint64_t klass = klass__of_object(vm, remote, vm__follow_handle(vm, remote, handle));
	return vm__read_epoch(vm, remote, &after) && after == before ? klass : 0;
}

bool klass__is_library(const struct vm *vm, struct remote_cursor *remote, uint64_t klass)
{
	uint64_t loader_data = remote_cursor__u64(remote, klass + vm->at.klass.loader_data);
	uint64_t handle = loader_data + vm->at.klass.loader;
	if (!remote_cursor__u64(remote, handle))
		return true;
	CLEANUP(arena__exit) struct arena arena = { 0 };
	uint64_t loader = find_loader_class(vm, remote, handle);
	if (loader)
		return text__equals(klass__internal_name(vm, remote, loader, &arena),
				    PLATFORM_LOADER);
	/* No other loader may define a class in this package. */
	return text__starts_with(klass__internal_name(vm, remote, klass, &arena), "java/");
}

struct constant_pool constant_pool__read(const struct vm *vm, struct remote_cursor *remote,
					 uint64_t vaddr)
{
	return (struct constant_pool){ vaddr,
				       remote_cursor__u32(remote, vaddr + vm->at.pool.length) };
}

const char *constant_pool__text(const struct constant_pool *pool, const struct vm *vm,
				struct remote_cursor *remote, uint32_t index, struct arena *arena)
{
	remote->failed |= !index || index >= pool->length;
	uint64_t slot = pool->vaddr + vm->at.pool.size + (uint64_t)index * VM_WORD;
	return read_symbol(vm, remote, remote_cursor__u64(remote, slot), arena);
}

const char *constant_pool__source_file(const struct constant_pool *pool, const struct vm *vm,
				       struct remote_cursor *remote, struct arena *arena)
{
	uint16_t index = remote_cursor__u16(remote, pool->vaddr + vm->at.pool.source_file);
	const char *path = index ? constant_pool__text(pool, vm, remote, index, arena) : "";
	const char *slash = strrchr(path, '/');
	return slash ? slash + 1 : path;
}

/* A hidden class's name ends in its address, which would make it differ between runs. */
static void put_dotted(struct buffer *out, const char *name, size_t length)
{
	const char *address = memmem(name, length, "+0x", strlen("+0x"));
	for (const char *at = name; at < (address ?: name + length); at++)
		buffer__put(out, *at == '/' ? "." : at, 1);
}

static const struct primitive *find_primitive(char letter)
{
	for (size_t i = 0; i < ARRAY_SIZE(primitives); i++)
		if (primitives[i].letter == letter)
			return &primitives[i];
	return NULL;
}

const char *java_name__of_descriptor(const char *descriptor, struct arena *arena)
{
	size_t nr_dimensions = strspn(descriptor, "[");
	const char *element = descriptor + nr_dimensions;
	size_t length = strlen(element);
	const struct primitive *primitive = length == 1 ? find_primitive(*element) : NULL;
	AUTO_BUFFER name = { 0 };
	if (primitive)
		buffer__printf(&name, "%s", primitive->name);
	else if (length > 2 && *element == 'L' && element[length - 1] == ';')
		put_dotted(&name, element + 1, length - 2);
	else
		return NULL;
	for (size_t i = 0; i < nr_dimensions; i++)
		buffer__printf(&name, "[]");
	return arena__strdup(arena, buffer__text(&name));
}

const char *java_name__of_class(const char *internal_name, struct arena *arena)
{
	if (*internal_name == '[')
		return java_name__of_descriptor(internal_name, arena) ?: "";
	AUTO_BUFFER name = { 0 };
	put_dotted(&name, internal_name, strlen(internal_name));
	return arena__strdup(arena, buffer__text(&name));
}

uint8_t java_type__size(const struct vm *vm, const char *descriptor)
{
	const struct primitive *primitive = find_primitive(*descriptor);
	if (primitive)
		return primitive->size;
	return vm->oops.is_on ? sizeof(uint32_t) : VM_WORD;
}
