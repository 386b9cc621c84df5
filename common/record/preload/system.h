/*
 * What the library asks of the kernel. It is first called from inside an allocator or a sanitizer
 * that is still starting, so it makes raw system calls.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/stat.h>

/* `where` may be NULL, and is only a hint. Returns NULL on failure. */
void *system__map(void *where, size_t size, int flags, int fd);

/* Zeroed memory that is not the program's. Returns NULL on failure. */
void *system__map_private(size_t size);

/* Whether the word at `address` can be read. */
bool system__can_read(uintptr_t address);

/* All zeroes on failure. */
struct stat system__status_of(const char *path);

uint64_t system__limit_of(int resource);
