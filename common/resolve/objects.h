/* Which variable, heap block, stack or mapping an address belonged to at a given moment. */
#pragma once

#include "common/resolve/machine.h"

enum object_kind {
	OBJECT_UNKNOWN,
	OBJECT_GLOBAL, /* always has `place.dso` */
	OBJECT_HEAP,
	OBJECT_STACK,
	OBJECT_TLS,
	OBJECT_MAPPING,
	OBJECT_KERNEL,
};

struct data_object {
	enum object_kind kind;
	uint64_t vaddr;
	uint64_t size; /* 0 if unknown */
	/* Equal for one variable, or for all blocks from one call stack; 0 if nothing is known. */
	uint64_t origin;
	struct place place;
	const struct block_payload *block; /* for a tracked block or mapping */
	const struct class_layout *layout; /* of a Java object, or NULL */
	const struct thread *owner;	   /* of a stack or a thread-local, or the allocating one */
	/* On a stack: the frame around the address, if the owner was unwound near that moment. */
	const struct stack_frame *frame;
	bool innermost_frame;
};

static inline bool data_object__is_heap_block(const struct data_object *object)
{
	return object->kind == OBJECT_HEAP && object->block;
}

/* Whether a runtime with a garbage collector placed it, so that no call stack is known. */
static inline bool data_object__is_collected(const struct data_object *object)
{
	return object->block &&
	       (object->block->call == ALLOCATOR_JVM || object->block->call == ALLOCATOR_GO);
}

static inline bool data_object__holds(const struct data_object *object, uint64_t vaddr)
{
	return vaddr - object->vaddr < object->size;
}

struct object_index;

struct object_index *object_index__new(struct machine *machine);
void object_index__free(struct object_index *index);
DEFINE_AUTO(object_index)

/* One for each of the recorder's events of that name. */
void object_index__add_block(struct object_index *index, const struct sample *sample,
			     const struct location *loc);
void object_index__add_free(struct object_index *index, const struct sample *sample,
			    const struct location *loc);
void object_index__add_thread_area(struct object_index *index, const struct sample *sample,
				   const struct location *loc);
void object_index__add_stack_frames(struct object_index *index, const struct sample *sample,
				    const struct location *loc);

/* A kernel heap object, from the kmem tracepoints. */
void object_index__add_kernel_block(struct object_index *index, uint64_t vaddr, uint64_t size,
				    uint64_t call_site, uint64_t time_ns);
void object_index__add_kernel_free(struct object_index *index, uint64_t vaddr, uint64_t time_ns);

/* Reads no debug information. */
struct data_object object_index__find(struct object_index *index, const struct process *process,
				      uint64_t vaddr, uint64_t time_ns);

/* For putting its objects into words. It lives as long as the index. */
struct symbolizer *object_index__symbolizer(struct object_index *index);

/* "global", "heap" and so on, as in JSON. */
const char *object_kind__key(enum object_kind kind);
