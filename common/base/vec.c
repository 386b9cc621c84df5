#include "common/base/vec.h"

#include "common/base/alloc.h"

enum {
	FIRST_CAPACITY = 8
};

void *vec__grow(void *items, size_t *capacity, size_t needed, size_t item_size)
{
	*capacity = MAX(MAX(needed, *capacity * 2), FIRST_CAPACITY);
	return xreallocarray(items, *capacity, item_size);
}
