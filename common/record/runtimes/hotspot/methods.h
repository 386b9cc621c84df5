/* A Java method's name, source file and lines. */
#pragma once

#include "common/base/hashmap.h"
#include "common/event/runtime_payload.h"
#include "common/record/runtimes/hotspot/classes.h"

#define NO_BCI UINT32_MAX

/* The methods that have been read. All zeroes is none. */
struct methods {
	struct hashmap by_address;
	struct arena arena;
};

void methods__exit(struct methods *methods);

/* Forgets them all if they have grown too many. Their strings last until then. */
void methods__trim(struct methods *methods);

/*
 * Describes the bytecode with index `bci` of the Method at `vaddr`. `owner` must change whenever
 * another method may have taken that address.
 */
bool methods__describe(struct methods *methods, const struct vm *vm, struct remote_cursor *remote,
		       uint64_t vaddr, uint64_t owner, uint32_t bci, struct jit_frame *frame);

/* Where its bytecodes lie, and a value for `owner`. Fails if `vaddr` holds no Method. */
bool method__locate(const struct vm *vm, struct remote_cursor *remote, uint64_t vaddr,
		    struct vm_range *bytecodes, uint64_t *owner);
