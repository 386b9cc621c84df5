/*
 * A binary heap in a VEC, with the first item at index 0. `precedes` takes pointers to two items.
 * These are macros so that the comparison is inlined.
 */
#pragma once

#include "common/base/vec.h"

#define binheap__push(vec, item, precedes)                                      \
	do {                                                                    \
		__typeof__(*(vec)->items) rising_ = (item);                     \
		vec__reserve(vec, 1);                                           \
		size_t at_ = (vec)->len++;                                      \
		for (; at_ && precedes(&rising_, &(vec)->items[(at_ - 1) / 2]); \
		     at_ = (at_ - 1) / 2)                                       \
			(vec)->items[at_] = (vec)->items[(at_ - 1) / 2];        \
		(vec)->items[at_] = rising_;                                    \
	} while (0)

/* Takes out the first item and adds `item`, at the cost of only one of those steps. */
#define binheap__replace_first(vec, item, precedes)                                              \
	do {                                                                                     \
		__typeof__((vec)->items) items_ = (vec)->items;                                  \
		__typeof__(*items_) sinking_ = (item);                                           \
		size_t len_ = (vec)->len;                                                        \
		size_t at_ = 0;                                                                  \
		for (size_t child_ = 1; child_ < len_; at_ = child_, child_ = 2 * at_ + 1) {     \
			if (child_ + 1 < len_ && precedes(&items_[child_ + 1], &items_[child_])) \
				child_++;                                                        \
			if (!precedes(&items_[child_], &sinking_))                               \
				break;                                                           \
			items_[at_] = items_[child_];                                            \
		}                                                                                \
		items_[at_] = sinking_;                                                          \
	} while (0)

#define binheap__remove_first(vec, precedes)                                     \
	do {                                                                     \
		(vec)->len--;                                                    \
		binheap__replace_first(vec, (vec)->items[(vec)->len], precedes); \
	} while (0)
