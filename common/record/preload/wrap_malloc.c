/* The C allocation functions, which Rust's system allocator also calls, and mmap(). */

/* Otherwise the headers rename mmap() to mmap64(), and both are needed. */
#undef _FILE_OFFSET_BITS

#include <dlfcn.h>
#include <errno.h>
#include <malloc.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#include "common/record/preload/next.h"
#include "common/record/preload/tracker.h"
#include "common/record/preload/withdraw.h"

/* The library's own mappings must not be the reason why a call fails. */
#define WITH_ROOM(call, failure)                                                               \
	({                                                                                     \
		void *result_ = call;                                                          \
		if (UNLIKELY(result_ == (failure)) && errno == ENOMEM && process__make_room()) \
			result_ = call;                                                        \
		result_;                                                                       \
	})

#define ALLOCATE(call, size, alignment, kind) \
	tracker__allocated(WITH_ROOM(call, NULL), size, alignment, kind)

EXPORTED void *malloc(size_t size)
{
	return ALLOCATE(NEXT(malloc)(size), size, 0, ALLOCATOR_MALLOC);
}

EXPORTED void *calloc(size_t count, size_t size)
{
	return ALLOCATE(NEXT(calloc)(count, size), count * size, 0, ALLOCATOR_CALLOC);
}

/* If it fails, the old block lives on without a name. With a size of 0, NULL is no failure. */
EXPORTED void *realloc(void *old, size_t size)
{
	tracker__releasing(old);
	if (!size)
		return NEXT(realloc)(old, size);
	return ALLOCATE(NEXT(realloc)(old, size), size, 0, ALLOCATOR_REALLOC);
}

EXPORTED void *reallocarray(void *old, size_t count, size_t size)
{
	tracker__releasing(old);
	if (!count || !size)
		return NEXT(reallocarray)(old, count, size);
	return ALLOCATE(NEXT(reallocarray)(old, count, size), count * size, 0, ALLOCATOR_REALLOC);
}

EXPORTED void *aligned_alloc(size_t alignment, size_t size)
{
	return ALLOCATE(NEXT(aligned_alloc)(alignment, size), size, alignment, ALLOCATOR_ALIGNED);
}

EXPORTED void *memalign(size_t alignment, size_t size)
{
	return ALLOCATE(NEXT(memalign)(alignment, size), size, alignment, ALLOCATOR_ALIGNED);
}

EXPORTED int posix_memalign(void **block, size_t alignment, size_t size)
{
	int error = NEXT(posix_memalign)(block, alignment, size);
	if (error == ENOMEM && process__make_room())
		error = NEXT(posix_memalign)(block, alignment, size);
	if (!error)
		tracker__allocated(*block, size, alignment, ALLOCATOR_ALIGNED);
	return error;
}

EXPORTED void *valloc(size_t size)
{
	return ALLOCATE(NEXT(valloc)(size), size, getauxval(AT_PAGESZ), ALLOCATOR_ALIGNED);
}

EXPORTED void *pvalloc(size_t size)
{
	size_t page = getauxval(AT_PAGESZ);
	return ALLOCATE(NEXT(pvalloc)(size), ROUND_UP(size, page), page, ALLOCATOR_ALIGNED);
}

static void free_slowly(void *block);

static void (*_Atomic next_free)(void *) = free_slowly;

static __attribute__((noinline)) void free_slowly(void *block)
{
	tracker__releasing(block);
	if (next_free == free_slowly)
		next_free = NEXT(free);
	next_free(block);
}

/* The usual case needs no frame. */
EXPORTED void free(void *block)
{
	if (tracker__end_if_unreported(block))
		atomic_load_explicit(&next_free, memory_order_relaxed)(block);
	else
		free_slowly(block);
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
	void *address =
		WITH_ROOM(NEXT(mmap)(hint, size, protection, flags, fd, offset), MAP_FAILED);
	return mapped(address, size, flags);
}

EXPORTED void *mmap64(void *hint, size_t size, int protection, int flags, int fd, off64_t offset)
{
	void *address =
		WITH_ROOM(NEXT(mmap64)(hint, size, protection, flags, fd, offset), MAP_FAILED);
	return mapped(address, size, flags);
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
	void *address = WITH_ROOM(NEXT(mremap)(old, old_size, size, flags, target), MAP_FAILED);
	return mapped(address, size, flags & MREMAP_FIXED ? MAP_FIXED : 0);
}

/* Code that is loaded later may take the same addresses. */
EXPORTED int dlclose(void *handle)
{
	int result = NEXT(dlclose)(handle);
	stacks__forget_code();
	sites__forget_code();
	return result;
}
