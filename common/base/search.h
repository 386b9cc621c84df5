/* Binary search over anything that has indices. */
#pragma once

#include <stddef.h>

/*
 * The first `index` below `count` for which `is_before` is false, or `count`. The expression must
 * be true for some leading indices and for no others. If it is not, as in a damaged file, the
 * result is still at most `count`.
 *
 * It does not branch on the outcome, which for addresses from samples no predictor could learn.
 */
#define PARTITION_POINT(index, count, is_before)                       \
	({                                                             \
		size_t first_ = 0;                                     \
		for (size_t left_ = (count); left_; left_ /= 2) {      \
			size_t index = first_ + left_ / 2;             \
			first_ += (left_ - left_ / 2) * !!(is_before); \
		}                                                      \
		first_;                                                \
	})
