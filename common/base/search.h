/* Binary search over anything that has indices. */
#pragma once

#include <stddef.h>

/*
 * A short array, such as a set of CPUs, is asked about samples in an order that no predictor could
 * learn, so its search has no branch on the outcome. A long one is faster with the branch, which
 * lets the CPU fetch the next item early.
 */
enum {
	MAX_BRANCHLESS_SEARCH = 1024
};

/*
 * The first `index` below `count` for which `is_before` is false, or `count`. The expression must
 * be true for some leading indices and for no others. If it is not, as in a damaged file, the
 * result is still at most `count`.
 */
#define PARTITION_POINT(index, count, is_before)                               \
	({                                                                     \
		size_t first_ = 0;                                             \
		size_t end_ = (count);                                         \
		if (end_ <= MAX_BRANCHLESS_SEARCH) {                           \
			for (size_t left_ = end_; left_; left_ /= 2) {         \
				size_t index = first_ + left_ / 2;             \
				first_ += (left_ - left_ / 2) * !!(is_before); \
			}                                                      \
		} else {                                                       \
			while (first_ < end_) {                                \
				size_t index = first_ + (end_ - first_) / 2;   \
				if (is_before)                                 \
					first_ = index + 1;                    \
				else                                           \
					end_ = index;                          \
			}                                                      \
		}                                                              \
		first_;                                                        \
	})
