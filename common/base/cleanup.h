/* Scope-based cleanup. Initialise such a variable where it is declared, and never jump over it. */
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define CLEANUP(function) __attribute__((cleanup(function), unused))

/* Defines `AUTO(type)`'s helper for an object that `type__free()` releases. */
#define DEFINE_AUTO(type)                                      \
	static inline void type##__cleanup(struct type **self) \
	{                                                      \
		type##__free(*self);                           \
	}

/* `AUTO(reader) *reader = NULL;` declares a `struct reader *` that is freed with its scope. */
#define AUTO(type) CLEANUP(type##__cleanup) struct type

#define AUTO_FREE CLEANUP(cleanup__free)
#define AUTO_CLOSE CLEANUP(cleanup__close)
#define AUTO_FCLOSE CLEANUP(cleanup__fclose)

/* Takes a pointer out of a cleanup variable, to hand it to a new owner. */
#define TAKE(pointer)                                   \
	({                                              \
		__typeof__(pointer) taken_ = (pointer); \
		(pointer) = NULL;                       \
		taken_;                                 \
	})

static inline void cleanup__free(void *pointer)
{
	free(*(void **)pointer);
}

static inline void cleanup__close(const int *fd)
{
	if (*fd >= 0)
		close(*fd);
}

static inline void cleanup__fclose(FILE **stream)
{
	if (*stream)
		fclose(*stream);
}
