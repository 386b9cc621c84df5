/*
 * What the wrappers of the allocation functions call. A block is reported after the allocator has
 * handed it out and before it takes it back, so the reports on one address are in time order.
 */
#pragma once

#include "common/event/payload.h"
#include "common/record/preload/stacks.h"

struct allocation {
	const void *address;
	size_t size;
	size_t alignment;
	enum allocator_call call;
	struct frame wrapper;
	uintptr_t caller;
};

void tracker__report_allocation(const struct allocation *allocation);

/* Use in the exported function itself. Returns `address`, which may be NULL. */
ALWAYS_INLINE void *tracker__allocated(void *address, size_t size, size_t alignment,
				       enum allocator_call call)
{
	struct allocation allocation = {
		.address = address,
		.size = size,
		.alignment = alignment,
		.call = call,
		.wrapper = frame__here(),
		.caller = (uintptr_t)__builtin_return_address(0),
	};
	if (address && size)
		tracker__report_allocation(&allocation);
	return address;
}

/* Call before the allocator takes a block back. Pass the result to tracker__end_release(). */
struct thread *tracker__begin_release(const void *address);

static inline void tracker__end_release(struct thread *thread)
{
	if (thread)
		thread->releasing = NULL;
}

/* For realloc(), which may fail and keep the block: take the time first, report on success. */
uint64_t tracker__now(void);
void tracker__released_since(const void *address, uint64_t stamp);

/* Call before the range is unmapped. */
void tracker__unmapped(const void *address, size_t size);

/* Call last of all, so that no block keeps a name whose end will go unreported. */
void tracker__withdrawn(void);
