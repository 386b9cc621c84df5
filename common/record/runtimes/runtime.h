/*
 * A runtime is the part of a program that manages its heap, and may compile its code: HotSpot, or
 * Go's. Each has one table of operations, which read it from outside while it runs.
 * docs/runtimes.md gives the method. An operation that is in any doubt fails.
 */
#pragma once

#include <stdatomic.h>

#include "common/base/arena.h"
#include "common/event/payload.h"
#include "common/event/runtime_payload.h"
#include "common/record/runtimes/epochs.h"
#include "common/record/runtimes/remote_cursor.h"
#include "common/resolve/machine.h"

enum {
	PAUSED_READS_MAX_OBJECTS = 6,
};

struct heap_object {
	uint64_t vaddr;
	uint64_t size;
	/*
	 * What describe_type() needs, or 0. The tag tells apart the types that an address has held.
	 */
	uint64_t type;
	uint64_t type_tag;
	bool is_fresh;	/* its header may not be written yet, so that an older one shows */
	bool is_vacant; /* these bytes are known to hold no object */
};

static inline bool heap_object__holds(const struct heap_object *object, uint64_t vaddr)
{
	return vaddr - object->vaddr < object->size;
}

static inline bool heap_object__equals(const struct heap_object *a, const struct heap_object *b)
{
	return a->vaddr == b->vaddr && a->size == b->size && a->type == b->type &&
	       a->type_tag == b->type_tag;
}

struct goroutine {
	uint64_t vaddr; /* of its descriptor, which a later goroutine may get */
	uint64_t id;	/* or 0 */
};

/* What a prober read while a tick's thread was paused. All zeroes is nothing. */
struct paused_reads {
	uint32_t runtime_id;
	uint8_t nr_objects;
	uint64_t epoch; /* of the tick, if there are objects */
	struct heap_object objects[PAUSED_READS_MAX_OBJECTS];
	struct goroutine goroutine;
};

/* A thread at a sample. All but the sample may be NULL. */
struct thread_state {
	const struct sample *sample;
	const struct regs *regs;
	const struct code *code; /* around the sample's `ip` */
	const struct paused_reads *paused_reads;
};

/* A runtime's binary in one process. */
struct runtime_image {
	const void *binary; /* from load() */
	uint64_t bias;	    /* vaddr = ELF address + bias */
	enum arch arch;
	struct decoder *decoder; /* the writer's */
};

/* `vm` is what open() returned. The operations that a runtime has no use for are NULL. */
struct runtime_ops {
	enum allocator_call allocator;
	bool moves_objects;
	size_t scratch_size;

	/* By the map's name and place alone, since it is asked of every executable map. */
	bool (*may_be_in)(const struct process *process, const struct map *map);
	/*
	 * Reads what all processes of the binary share, for free(). NULL if it is no such runtime.
	 */
	void *(*load)(struct dso *dso);
	/* NULL if the runtime is of an unknown make, or is still starting. */
	void *(*open)(const struct runtime_image *image, struct remote_cursor *remote);
	void (*close)(void *vm);

	/* Any thread may call these four. */
	bool (*may_hold)(const void *vm, uint64_t vaddr);
	/* Fails during a collection. Epoch 0 lasts from the runtime's start. */
	bool (*read_epoch)(const void *vm, struct remote_cursor *remote, uint64_t *epoch);
	/* `scratch` is the calling thread's own, and is zeroed for each epoch. */
	bool (*find_object)(const void *vm, void *scratch, struct remote_cursor *remote,
			    const struct thread_state *thread_state, uint64_t vaddr,
			    struct heap_object *object);
	struct goroutine (*find_goroutine)(const void *vm, struct remote_cursor *remote,
					   const struct regs *regs);

	/* The rest need the writer's lock. Strings last with `arena`, or until the next call. */
	bool (*describe_type)(void *vm, struct remote_cursor *remote,
			      const struct heap_object *object, struct arena *arena,
			      struct layout_payload *layout);
	/* Finds the bounds of the piece of generated code around `vaddr`. */
	bool (*bound_code)(void *vm, struct remote_cursor *remote, uint64_t vaddr, uint64_t time_ns,
			   uint64_t *start, uint64_t *end);
	/* A number that changes when other code takes that place, or 0 if there is none. */
	uint64_t (*identify_code)(void *vm, struct remote_cursor *remote, uint64_t vaddr,
				  uint64_t time_ns);
	/* Follows an identify_code() that gave a number. With `in_call`, `vaddr` is a return
	 * address less one. */
	void (*describe_code)(void *vm, struct remote_cursor *remote, uint64_t vaddr, bool in_call,
			      struct jit_payload *code);
	/* Replaces the frames above the first one of generated code. Returns how many there are. */
	size_t (*unwind)(void *vm, struct remote_cursor *remote,
			 const struct thread_state *thread_state, struct stack_frame *frames,
			 size_t nr_frames, size_t max_frames);
	/* `tid` is the thread's ID as its own process sees it. */
	bool (*name_thread)(void *vm, struct remote_cursor *remote, int32_t tid,
			    char name[RUNTIME_MAX_NAME]);
};

/* The runtime of one process, which the writer and the probers share. */
struct runtime {
	const struct runtime_ops *ops;
	void *vm;
	uint32_t id; /* from 1, and unique in the recording */
	int32_t pid;
	struct memory_reader memory;
	_Atomic unsigned int references;
	struct epochs epochs;
};

/* Has one reference, reads the live process, and is not yet open. */
struct runtime *runtime__new(const struct runtime_ops *ops, uint32_t id, int32_t pid);
struct runtime *runtime__hold(struct runtime *runtime);
void runtime__release(struct runtime *runtime);

/* Reads the present epoch, and notes it. */
bool runtime__observe(struct runtime *runtime, bool may_wait, uint64_t *epoch);

/* The goroutine that the registers point to, as it is now. */
struct goroutine runtime__find_goroutine(const struct runtime *runtime, const struct regs *regs);
