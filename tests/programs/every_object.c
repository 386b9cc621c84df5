// build: cc -O2 -g -fcf-protection=none
/*
 * Holds one object of every kind, says where they are, and waits for the end of its input. With
 * -DLIBRARY it is its own library. -DPREFIX changes every name, and nothing else.
 */
#include "every_object.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#ifndef PREFIX
#define PREFIX original_
#endif
#define PASTE(a, b) a##b
#define JOIN(a, b) PASTE(a, b)
#define NAME(name) JOIN(PREFIX, name)

#define TALLY struct NAME(tally)
#define DEPTH (1 << 14)

struct __attribute__((aligned(64))) NAME(tally) {
	long NAME(arrivals);
	long NAME(departures);
	unsigned int open : 1, phase : 9;
	union {
		int whole;
		char bytes[4];
	};
	pthread_mutex_t lock;
	struct {
		short low;
		long high;
	} slots[12];
};

TALLY *NAME(library_object)(int deep);
long NAME(read)(const TALLY *tally);

#ifdef LIBRARY

static TALLY NAME(library_data) = { .whole = 1 };
static TALLY NAME(library_table)[DEPTH];

TALLY *NAME(library_object)(int deep)
{
	return deep ? &NAME(library_table)[DEPTH - 2] : &NAME(library_data);
}

long NAME(read)(const TALLY *tally)
{
	return tally->NAME(departures);
}

#else

static TALLY NAME(data) = { .whole = 1 };
static TALLY NAME(zeroed);
static TALLY NAME(table)[DEPTH];
static __thread TALLY NAME(per_thread);

/* Objects that the same code contends for would make one finding. */
#define WRITERS(object)                                  \
	static void NAME(arrive_##object)(TALLY * tally) \
	{                                                \
		tally->NAME(arrivals) += 1 + (object);   \
	}                                                \
	static void NAME(depart_##object)(TALLY * tally) \
	{                                                \
		tally->NAME(departures) += 1 + (object); \
	}

WRITERS(IN_DATA)
WRITERS(IN_BSS)
WRITERS(DEEP_IN_BSS)
WRITERS(IN_LIBRARY_DATA)
WRITERS(DEEP_IN_LIBRARY_BSS)
WRITERS(ON_HEAP)
WRITERS(ON_STACK)
WRITERS(THREAD_LOCAL)
WRITERS(IN_ANONYMOUS_MAP)
WRITERS(IN_SHARED_MAP)
WRITERS(IN_FILE_MAP)

static void NAME(fill)(TALLY *tally, long index)
{
	(&tally->NAME(arrivals))[index] = 1;
}

static struct layout layout;

__attribute__((noinline)) static void *allocate(void)
{
	layout.after_malloc = (uintptr_t)__builtin_return_address(0);
	return aligned_alloc(64, sizeof(TALLY));
}

__attribute__((noinline)) static void *map(int flags, int fd)
{
	if (flags & MAP_PRIVATE)
		layout.after_mmap = (uintptr_t)__builtin_return_address(0);
	return mmap(NULL, sizeof(TALLY), PROT_READ | PROT_WRITE, flags, fd, 0);
}

__attribute__((noinline)) static void note_stack_pointer(void)
{
	layout.stack_pointer = (uintptr_t)__builtin_dwarf_cfa();
}

static void note(enum layout_object object, TALLY *tally, uintptr_t arrive, uintptr_t depart)
{
	layout.objects[object] = (uintptr_t)tally;
	uint64_t *functions = layout.functions[object];
	functions[WRITES_FIRST_WORD] = arrive;
	functions[WRITES_SECOND_WORD] = depart;
	functions[READS_IN_LIBRARY] = (uintptr_t)NAME(read);
	functions[WRITES_ELEMENT] = (uintptr_t)NAME(fill);
}

#define NOTE(object, tally) \
	note(object, tally, (uintptr_t)NAME(arrive_##object), (uintptr_t)NAME(depart_##object))

int main(void)
{
	TALLY NAME(local) = { 0 };
	char path[] = "counters-XXXXXX";
	int fd = mkstemp(path);
	NOTE(IN_DATA, &NAME(data));
	NOTE(IN_BSS, &NAME(zeroed));
	NOTE(DEEP_IN_BSS, &NAME(table)[DEPTH - 2]);
	NOTE(IN_LIBRARY_DATA, NAME(library_object)(0));
	NOTE(DEEP_IN_LIBRARY_BSS, NAME(library_object)(1));
	NOTE(ON_HEAP, allocate());
	NOTE(ON_STACK, &NAME(local));
	NOTE(THREAD_LOCAL, &NAME(per_thread));
	NOTE(IN_ANONYMOUS_MAP, map(MAP_PRIVATE | MAP_ANONYMOUS, -1));
	NOTE(IN_SHARED_MAP, map(MAP_SHARED | MAP_ANONYMOUS, -1));
	NOTE(IN_FILE_MAP, map(MAP_SHARED, fd));
	unlink(path);
	layout.object_size = sizeof(TALLY);
	layout.thread_pointer = (uintptr_t)__builtin_thread_pointer();
	layout.frame_address = (uintptr_t)__builtin_dwarf_cfa();
	note_stack_pointer();

	char end;
	return write(STDOUT_FILENO, &layout, sizeof(layout)) != sizeof(layout) ||
	       read(STDIN_FILENO, &end, 1) != 0;
}

#endif
