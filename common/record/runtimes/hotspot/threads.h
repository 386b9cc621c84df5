/* The names of Java's threads. */
#pragma once

#include "common/base/hashmap.h"
#include "common/event/runtime_payload.h"
#include "common/record/runtimes/hotspot/vm.h"

/* All zeroes has read nothing yet. */
struct java_threads {
	struct hashmap by_tid; /* the address of each JavaThread */
	uint64_t next_listing_ns;
	uint32_t name_offset;  /* in a Thread */
	uint32_t value_offset; /* in a String */
	uint32_t coder_offset;
};

void java_threads__exit(struct java_threads *threads);

/* Gives the name in UTF-8, cut to fit. */
bool java_threads__find_name(struct java_threads *threads, const struct vm *vm,
			     struct remote_cursor *remote, int32_t tid,
			     char name[RUNTIME_MAX_NAME]);
