/*
 * VEC(type) is a growable array that owns its items; all zeroes is an empty one. Growing moves the
 * items. SPAN(type) is a fixed array that somebody else owns, usually an arena.
 */
#pragma once

#include <assert.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#define VEC(type)                \
	struct {                 \
		type *items;     \
		size_t len;      \
		size_t capacity; \
	}

#define SPAN(type)           \
	struct {             \
		type *items; \
		size_t len;  \
	}

/* Returns the items, moved to where at least `needed` fit. */
__attribute__((returns_nonnull)) void *vec__grow(void *items, size_t *capacity, size_t needed,
						 size_t item_size);

/* Makes room for `extra` more items. */
#define vec__reserve(vec, extra)                                                   \
	((vec)->items && (vec)->len + (extra) <= (vec)->capacity                   \
		 ? (void)0                                                         \
		 : (void)((vec)->items = vec__grow((vec)->items, &(vec)->capacity, \
						   (vec)->len + (extra), sizeof(*(vec)->items))))

#define vec__push(vec, ...)                               \
	do {                                              \
		vec__reserve(vec, 1);                     \
		(vec)->items[(vec)->len] = (__VA_ARGS__); \
		(vec)->len++;                             \
	} while (0)

/* Adds a zeroed item and returns its address. */
#define vec__append(vec)       \
	(vec__reserve(vec, 1), \
	 (__typeof__((vec)->items))memset(&(vec)->items[(vec)->len++], 0, sizeof(*(vec)->items)))

#define vec__exit(vec) (free((vec)->items), (vec)->items = NULL, (vec)->len = (vec)->capacity = 0)

/* `AUTO_VEC(int) numbers = { 0 };` is freed with its scope. */
#define AUTO_VEC(type) __attribute__((cleanup(vec__cleanup))) VEC(type)

static inline void vec__cleanup(void *vec)
{
	void *items;
	memcpy(&items, vec, sizeof(items));
	free(items);
}

/* The rest work on spans too. `item` is declared as a pointer to each item in turn. */
#define vec__for_each(item, vec)                             \
	for (__typeof__(*(vec)->items) *item = (vec)->items; \
	     item && item < (vec)->items + (vec)->len; item++)

#define vec__sort(vec, compare) \
	((vec)->len > 1 ? qsort((vec)->items, (vec)->len, sizeof(*(vec)->items), compare) : (void)0)

/* For an index that was kept elsewhere, as in a hashmap. */
#define vec__at(vec, index) (assert((index) < (vec)->len), &(vec)->items[index])

#define vec__last(vec) (&(vec)->items[(vec)->len - 1])
