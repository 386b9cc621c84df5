/* What every_object.c writes to its standard output, for tests/support/specimen.c. */
#pragma once

#include <stdint.h>

enum layout_object {
	IN_DATA,
	IN_BSS,
	DEEP_IN_BSS,
	IN_LIBRARY_DATA,
	DEEP_IN_LIBRARY_BSS,
	ON_HEAP,
	ON_STACK,
	THREAD_LOCAL,
	IN_ANONYMOUS_MAP,
	IN_SHARED_MAP,
	IN_FILE_MAP,
	NR_LAYOUT_OBJECTS,
};

enum layout_function {
	WRITES_FIRST_WORD,
	WRITES_SECOND_WORD,
	READS_IN_LIBRARY,
	WRITES_ELEMENT,
	NR_LAYOUT_FUNCTIONS,
};

struct layout {
	uint64_t objects[NR_LAYOUT_OBJECTS];
	uint64_t object_size;
	/* Each starts with its access, through a pointer to the object in its first argument. */
	uint64_t functions[NR_LAYOUT_OBJECTS][NR_LAYOUT_FUNCTIONS];
	uint64_t after_malloc; /* return addresses in main() */
	uint64_t after_mmap;
	uint64_t thread_pointer;
	uint64_t stack_pointer; /* of main() */
	uint64_t frame_address;
};
