/* The descriptor of an array, as gfortran 8 and later lay it out in a 64-bit program. */
#pragma once

#include "common/event/runtime_payload.h"

struct descriptor {
	uint64_t vaddr; /* of the elements */
	uint64_t size;
	bool has_derived_type;
	struct shape_payload shape;
};

/* Fails unless the words start with the descriptor of an array that has no gaps. */
bool descriptor__parse(struct descriptor *descriptor, const uint64_t *words, size_t nr_words);
