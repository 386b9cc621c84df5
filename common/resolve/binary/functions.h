/* The bounds of functions by their unwind entries, which stripping leaves in place. */
#pragma once

#include "common/resolve/binary/elf_file.h"

struct function_range {
	uint64_t start;
	uint64_t size;
};

/* All zeroes is an index that has not been read yet. */
struct functions {
	bool loaded;
	/* The linker's sorted table in .eh_frame_hdr, whose entries count from `base`. */
	const uint8_t *table;
	size_t table_len;
	uint64_t base;
	VEC(struct function_range) scanned; /* in place of it, for static programs */
};

void functions__exit(struct functions *functions);
bool functions__find(struct functions *functions, const struct elf_file *file, uint64_t address,
		     struct function_range *range);
