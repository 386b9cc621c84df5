/*
 * What stays the same for the life of one JVM, so that any thread may use it. HotSpot's terms: an
 * oop is a reference to an object, a Klass describes a class, and a class's mirror is its
 * java.lang.Class object, which also holds its static fields.
 */
#pragma once

#include "common/record/runtimes/hotspot/structs.h"

enum {
	VM_WORD = 8,
	VM_MAX_CODE_HEAPS = 8,
};

enum collector {
	COLLECTOR_UNKNOWN,
	COLLECTOR_PAUSING, /* moves objects only while the program stands still */
	COLLECTOR_ZGC,
	COLLECTOR_GENERATIONAL_ZGC,
};

struct vm_range {
	uint64_t start;
	uint64_t size;
};

struct code_heap {
	struct vm_range range;
	uint64_t segment_map;
	uint8_t segment_shift;
};

/* pointer = base + (narrow << shift) */
struct compression {
	bool is_on;
	uint8_t shift;
	uint64_t base;
};

struct vm {
	struct vm_structs at;
	enum arch arch;
	uint32_t version;
	bool describes_all_code; /* -XX:+DebugNonSafepoints */

	enum collector collector;
	uint64_t collected_heap;
	struct vm_range heap; /* empty under an unknown collector */
	/* Where ZGC keeps the variables that say what a reference means at present. */
	uint64_t zgc_good_mask;
	uint64_t zgc_bad_mask;
	uint64_t zgc_shift;

	struct compression oops;
	struct compression klasses;
	bool has_compact_headers;
	uint32_t alignment;
	uint32_t header_size; /* an array's length comes next */

	uint64_t object_klass;
	uint64_t class_klass;
	uint64_t string_klass;
	uint64_t thread_klass;
	uint32_t mirror_klass_offset;
	uint32_t mirror_size_offset;

	struct vm_range interpreter;
	size_t nr_code_heaps;
	struct code_heap code_heaps[VM_MAX_CODE_HEAPS];
};

/* Fails for an unknown version, and for a JVM that has not got far enough to run Java code. */
bool vm__init(struct vm *vm, struct remote_cursor *remote, const struct vm_symbols *symbols,
	      uint64_t bias, enum arch arch);

/* As the operation in runtime.h. */
bool vm__read_epoch(const struct vm *vm, struct remote_cursor *remote, uint64_t *epoch);

/*
 * The object that a field or an OopHandle refers to, or 0 if that is null or unknown. The result
 * means something only if the epoch is the same before and after its use.
 */
uint64_t vm__follow_field(const struct vm *vm, struct remote_cursor *remote, uint64_t field);
uint64_t vm__follow_handle(const struct vm *vm, struct remote_cursor *remote, uint64_t handle);

/* NULL if `vaddr` is not in generated code. */
const struct code_heap *vm__find_code_heap(const struct vm *vm, uint64_t vaddr);

static inline bool vm_range__holds(const struct vm_range *range, uint64_t vaddr)
{
	return vaddr - range->start < range->size;
}

static inline uint64_t compression__expand(const struct compression *compression, uint32_t narrow)
{
	return narrow ? compression->base + ((uint64_t)narrow << compression->shift) : 0;
}
