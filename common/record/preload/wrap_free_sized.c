/*
 * C23's sized forms of free(). glibc has them from 2.43 on, and other allocators had them earlier.
 * Those do not call free(), so the release would go unseen.
 *
 * A program that tests for these functions at run time finds them here even if no allocator has
 * them. The block then goes to free(), which may be the program's own. This file is apart from
 * wrap_malloc.c so that the compiler cannot bind that call to the library's free().
 */
#include <stdlib.h>

#include "common/record/preload/next.h"
#include "common/record/preload/tracker.h"

EXPORTED void free_sized(void *block, size_t size);
EXPORTED void free_aligned_sized(void *block, size_t alignment, size_t size);

static void ignore_size(void *block, size_t size UNUSED)
{
	free(block);
}

static void ignore_alignment_and_size(void *block, size_t alignment UNUSED, size_t size UNUSED)
{
	free(block);
}

void free_sized(void *block, size_t size)
{
	tracker__releasing(block);
	NEXT_OR(free_sized, ignore_size)(block, size);
}

void free_aligned_sized(void *block, size_t alignment, size_t size)
{
	tracker__releasing(block);
	NEXT_OR(free_aligned_sized, ignore_alignment_and_size)(block, alignment, size);
}
