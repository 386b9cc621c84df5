/* The fields of a class. */
#pragma once

#include "common/event/runtime_payload.h"
#include "common/record/runtimes/hotspot/classes.h"

/*
 * Fills a zeroed `layout`, but for its ID: that of the class's objects, or with `statics` that of
 * its mirror. Fails if the fields overlap or lie outside the object.
 */
bool klass__describe(const struct klass *klass, const struct vm *vm, struct remote_cursor *remote,
		     bool statics, struct arena *arena, struct layout_payload *layout);

/* The offset of an instance field, or 0. */
uint32_t klass__find_field(const struct vm *vm, struct remote_cursor *remote, uint64_t klass,
			   const char *name);
