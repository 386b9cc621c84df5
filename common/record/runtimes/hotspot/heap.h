/* From an address in the Java heap to the object around it. */
#pragma once

#include "common/record/runtimes/hotspot/classes.h"
#include "common/record/runtimes/runtime.h"

enum {
	KLASS_CACHE_BITS = 8,
	/* Set in an object's type if it is the mirror of that Klass. */
	TYPE_IS_MIRROR = 1,
};

/* What addresses turned out to be. One that is no Klass has a size of 0. All zeroes is empty. */
struct klass_cache {
	struct klass slots[1 << KLASS_CACHE_BITS];
};

bool java_heap__find_object(const struct vm *vm, struct klass_cache *cache,
			    struct remote_cursor *remote, const struct thread_state *thread_state,
			    uint64_t vaddr, struct heap_object *object);
