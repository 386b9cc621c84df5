/*
 * Gives chosen heap blocks lines of their own, in a program that has not been rebuilt. They still
 * come from the program's own allocator, so its `free` takes them back. C++ and Rust reach it too,
 * through malloc.
 */
#include "c2c/fix/preload/aligner.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <fcntl.h>
#include <link.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
	MAX_FRAMES = 20,
	SMALLEST_PAGE = 4096,
};

static struct {
	uintptr_t return_address;
	size_t size;
} sites[ALIGNER_MAX_SITES];

static size_t nr_sites;
static size_t spacing;
static const char *proof;
static atomic_flag has_proved = ATOMIC_FLAG_INIT;

/* Unwinding and looking up symbols may allocate. */
static __thread bool is_inside __attribute__((tls_model("initial-exec")));

static void *(*next_malloc)(size_t);
static void *(*next_calloc)(size_t, size_t);

static bool find_allocator(void)
{
	if (!next_calloc && !is_inside) {
		is_inside = true;
		next_malloc = (void *(*)(size_t))dlsym(RTLD_NEXT, "malloc");
		next_calloc = (void *(*)(size_t, size_t))dlsym(RTLD_NEXT, "calloc");
		is_inside = false;
	}
	return next_calloc;
}

__attribute__((constructor)) static void read_settings(void)
{
	char *text = getenv(ALIGNER_SITES);
	const char *alignment = getenv(ALIGNER_SPACING);
	proof = getenv(ALIGNER_PROOF);
	if (!text || !alignment || !proof)
		return;
	spacing = strtoul(alignment, NULL, 10);
	/* The first call loads the unwinder. */
	void *frame;
	backtrace(&frame, 1);
	for (; *text && nr_sites < ALIGNER_MAX_SITES; nr_sites++) {
		sites[nr_sites].return_address = strtoul(text, &text, 16);
		sites[nr_sites].size = strtoul(text, &text, 16);
	}
}

static bool is_at(void *frame, uintptr_t address)
{
	Dl_info info;
	struct link_map *binary;
	return ((uintptr_t)frame - address) % SMALLEST_PAGE == 0 &&
	       dladdr1(frame, &info, (void **)&binary, RTLD_DL_LINKMAP) &&
	       (uintptr_t)frame - binary->l_addr == address;
}

static bool is_chosen(size_t size)
{
	void *frames[MAX_FRAMES];
	int nr_frames = 0;
	for (size_t i = 0; i < nr_sites; i++) {
		if (sites[i].size != size)
			continue;
		nr_frames = nr_frames ?: backtrace(frames, MAX_FRAMES);
		for (int depth = 0; depth < nr_frames; depth++) {
			if (is_at(frames[depth], sites[i].return_address))
				return true;
		}
	}
	return false;
}

/* NULL unless the block is to be set apart. */
static void *allocate_apart(size_t size)
{
	if (is_inside)
		return NULL;
	is_inside = true;
	void *block = NULL;
	if (is_chosen(size) && spacing)
		block = aligned_alloc(spacing, (size + spacing - 1) / spacing * spacing);
	if (block && !atomic_flag_test_and_set(&has_proved))
		close(open(proof, O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
	is_inside = false;
	return block;
}

void *malloc(size_t size)
{
	return find_allocator() ? allocate_apart(size) ?: next_malloc(size) : NULL;
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
void *calloc(size_t count, size_t size)
{
	size_t total;
	if (!find_allocator())
		return NULL;
	void *block = __builtin_mul_overflow(count, size, &total) ? NULL : allocate_apart(total);
	return block ? memset(block, 0, total) : next_calloc(count, size);
}
