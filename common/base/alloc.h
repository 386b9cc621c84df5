/*
 * Allocation that ends the program when memory runs out. Check a size that comes from a file
 * against the bytes remaining before passing it here.
 *
 * The signatures are libiberty's, whose demangler calls the same functions.
 */
#pragma once

#include <stddef.h>

#include "common/base/compiler.h"

#define NEVER_NULL __attribute__((returns_nonnull))

NEVER_NULL void *xmalloc(size_t size);
NEVER_NULL void *xcalloc(size_t count, size_t size);
NEVER_NULL void *xrealloc(void *memory, size_t size);
NEVER_NULL void *xreallocarray(void *memory, size_t count, size_t size);
NEVER_NULL char *xstrdup(const char *text);
NEVER_NULL char *xstrndup(const char *text, size_t max_length);
NEVER_NULL char *xasprintf(const char *format, ...) PRINTF_LIKE(1, 2);
NEVER_NULL char *xvasprintf(const char *format, __builtin_va_list args) PRINTF_LIKE(1, 0);
