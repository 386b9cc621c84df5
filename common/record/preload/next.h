/* The functions that the library's own definitions hide from the program. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>

#include "common/base/compiler.h"

#define EXPORTED __attribute__((visibility("default")))

struct next {
	const char *name;
	void *fallback; /* for a function that the C library may lack */
	void *_Atomic function;
};

void *next__resolve(struct next *next);

/*
 * Call before the first dlopen(). In a program that starts without an operator new or delete, each
 * plugin must find its own, or its runtime's, so the library stops exporting them.
 */
void next__examine_operators(void);

/* Whether they are all the C++ runtime's own, which merely call the next malloc() and free(). */
extern HIDDEN bool next__operators_are_plain;

/* The path that the library was loaded from. */
const char *next__own_path(void);

static inline void *next__get(struct next *next)
{
	void *function = atomic_load_explicit(&next->function, memory_order_relaxed);
	return LIKELY(function) ? function : next__resolve(next);
}

/* The hidden definition of the symbol `symbol`, with the type of `function`. */
#define NEXT_NAMED(function, symbol)                           \
	({                                                     \
		static struct next next_ = { .name = symbol }; \
		(__typeof__(&function))next__get(&next_);      \
	})

#define NEXT(function) NEXT_NAMED(function, #function)

/* The same, or else `substitute`. */
#define NEXT_OR(function, substitute)                                                     \
	({                                                                                \
		static struct next next_ = { .name = #function, .fallback = substitute }; \
		(__typeof__(&function))next__get(&next_);                                 \
	})
