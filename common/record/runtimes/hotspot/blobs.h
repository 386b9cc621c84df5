/* The pieces of the code cache. A blob is a stub, or an nmethod: one compilation of a method. */
#pragma once

#include "common/record/runtimes/hotspot/vm.h"

enum {
	BLOB_CACHE_BITS = 11,
	BLOB_NAME_SIZE = 48,
	NR_REPLACED_BLOBS = 32,
};

struct blob {
	uint64_t vaddr;
	uint64_t identity; /* never 0 */
	uint64_t read_ns;
	struct vm_range code;
	uint64_t frame_size;	 /* in bytes, with the return address; or 0 */
	uint64_t frame_complete; /* where the prologue ends */
	uint64_t method;	 /* 0 for a stub */
	bool is_native;		 /* it only calls that method, and has no scopes */
	char name[BLOB_NAME_SIZE];
};

/* All zeroes is empty. */
struct blob_cache {
	struct blob slots[1 << BLOB_CACHE_BITS];
	size_t nr_replaced;
	struct replaced_blob {
		struct vm_range code;
		uint64_t noticed_ns;
	} replaced[NR_REPLACED_BLOBS]; /* the latest */
};

/*
 * The blob whose code holds `vaddr`, as it was read at or after `time_ns`, or as it was last read
 * if the process has gone. NULL if there is none, or if another blob may still have been there at
 * that time. It lasts until the next call.
 */
const struct blob *blob_cache__find(struct blob_cache *cache, const struct vm *vm,
				    struct remote_cursor *remote, uint64_t vaddr, uint64_t time_ns);
