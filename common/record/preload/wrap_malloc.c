/* The C allocation functions, which Rust's system allocator also calls, and mmap(). */

/* Otherwise the headers rename mmap() to mmap64(), and both are needed. */
#undef _FILE_OFFSET_BITS

#include <dlfcn.h>
#include <malloc.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#include "common/record/preload/next.h"
#include "common/record/preload/tracker.h"

EXPORTED void *malloc(size_t size)
{
	return tracker__allocated(NEXT(malloc)(size), size, 0, ALLOCATOR_MALLOC);
}

EXPORTED void *calloc(size_t count, size_t size)
{
	return tracker__allocated(NEXT(calloc)(count, size), count * size, 0, ALLOCATOR_CALLOC);
}

EXPORTED void *realloc(void *old, size_t size)
{
	uint64_t before = tracker__now();
	void *block = NEXT(realloc)(old, size);
	if (block || !size)
		tracker__released_since(old, before);
	return tracker__allocated(block, size, 0, ALLOCATOR_REALLOC);
}

EXPORTED void *reallocarray(void *old, size_t count, size_t size)
{
	uint64_t before = tracker__now();
	void *block = NEXT(reallocarray)(old, count, size);
	if (block || !count || !size)
		tracker__released_since(old, before);
	return tracker__allocated(block, count * size, 0, ALLOCATOR_REALLOC);
}

EXPORTED void *aligned_alloc(size_t alignment, size_t size)
{
	void *block = NEXT(aligned_alloc)(alignment, size);
	return tracker__allocated(block, size, alignment, ALLOCATOR_ALIGNED);
}

EXPORTED void *memalign(size_t alignment, size_t size)
{
	void *block = NEXT(memalign)(alignment, size);
	return tracker__allocated(block, size, alignment, ALLOCATOR_ALIGNED);
}

EXPORTED int posix_memalign(void **block, size_t alignment, size_t size)
{
	int error = NEXT(posix_memalign)(block, alignment, size);
	if (!error)
		tracker__allocated(*block, size, alignment, ALLOCATOR_ALIGNED);
	return error;
}

EXPORTED void *valloc(size_t size)
{
	return tracker__allocated(NEXT(valloc)(size), size, getauxval(AT_PAGESZ),
				  ALLOCATOR_ALIGNED);
}

EXPORTED void *pvalloc(size_t size)
{
	size_t page = getauxval(AT_PAGESZ);
	void *block = NEXT(pvalloc)(size);
	return tracker__allocated(block, ROUND_UP(size, page), page, ALLOCATOR_ALIGNED);
}

EXPORTED void free(void *block)
{
	struct thread *thread = tracker__begin_release(block);
	NEXT(free)(block);
	tracker__end_release(thread);
}

ALWAYS_INLINE void *mapped(void *address, size_t size, int flags)
{
	if (address == MAP_FAILED)
		return address;
	/* What it replaces is gone even if the new mapping is an allocator's, and not reported. */
	if (flags & MAP_FIXED)
		tracker__unmapped(address, size);
	return tracker__allocated(address, size, 0, ALLOCATOR_MMAP);
}

EXPORTED void *mmap(void *hint, size_t size, int protection, int flags, int fd, off_t offset)
{
	return mapped(NEXT(mmap)(hint, size, protection, flags, fd, offset), size, flags);
}

EXPORTED void *mmap64(void *hint, size_t size, int protection, int flags, int fd, off64_t offset)
{
	return mapped(NEXT(mmap64)(hint, size, protection, flags, fd, offset), size, flags);
}

EXPORTED int munmap(void *address, size_t size)
{
	tracker__unmapped(address, size);
	return NEXT(munmap)(address, size);
}

EXPORTED void *mremap(void *old, size_t old_size, size_t size, int flags, ...)
{
	va_list args;
	va_start(args, flags);
	void *target = va_arg(args, void *);
	va_end(args);
	tracker__unmapped(old, old_size);
	void *address = NEXT(mremap)(old, old_size, size, flags, target);
	return mapped(address, size, flags & MREMAP_FIXED ? MAP_FIXED : 0);
}

/* Code that is loaded later may take the same addresses. */
EXPORTED int dlclose(void *handle)
{
	int result = NEXT(dlclose)(handle);
	next__forget_late();
	stacks__forget_code();
	return result;
}
