// build: cc -O2 -g -no-pie -fno-builtin -fno-optimize-sibling-calls
// Releases blocks with C23's sized functions, then reuses each behind the tracker's back. Prints
// "function process address size". With -DALLOCATOR it is a library that has those functions.
#include <dlfcn.h>
#include <unistd.h>

#include "busy.h"

void *__libc_malloc(size_t size);
void __libc_free(void *block);

#ifdef ALLOCATOR

void free_sized(void *block, size_t size)
{
	(void)size;
	__libc_free(block);
}

void free_aligned_sized(void *block, size_t alignment, size_t size)
{
	(void)alignment;
	free_sized(block, size);
}

#else

enum {
	ALIGNMENT = 16,
	PLAIN_BYTES = 200,
	ALIGNED_BYTES = 320,
};

static void use(const char *function, void *block, size_t size)
{
	hammer(block, BUSY_MS);
	printf("%s %d %p %zu\n", function, getpid(), block, size);
}

static void reuse(void *released, size_t size)
{
	CHECK(__libc_malloc(size) == released);
	use("nameless", released, size);
}

int main(void)
{
	void (*release)(void *, size_t) = dlsym(RTLD_DEFAULT, "free_sized");
	void (*release_aligned)(void *, size_t, size_t) = dlsym(RTLD_DEFAULT, "free_aligned_sized");
	CHECK(release && release_aligned);

	void *block = malloc(PLAIN_BYTES);
	use(__func__, block, PLAIN_BYTES);
	release(block, PLAIN_BYTES);
	reuse(block, PLAIN_BYTES);

	block = aligned_alloc(ALIGNMENT, ALIGNED_BYTES);
	use(__func__, block, ALIGNED_BYTES);
	release_aligned(block, ALIGNMENT, ALIGNED_BYTES);
	reuse(block, ALIGNED_BYTES);
	return 0;
}

#endif
