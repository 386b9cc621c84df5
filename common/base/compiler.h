/* Attributes and the few macros that every module uses. */
#pragma once

#define MUST_CHECK __attribute__((warn_unused_result))
#define HIDDEN __attribute__((visibility("hidden")))
#define UNUSED __attribute__((unused))
#define PRINTF_LIKE(format_at, args_at) __attribute__((format(printf, format_at, args_at)))

#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define ROUND_DOWN(value, unit) ((value) / (unit) * (unit))
#define ROUND_UP(value, unit) ROUND_DOWN((value) + (unit)-1, unit)

/* Pages are a multiple of this on every supported CPU. */
#define SMALLEST_PAGE 4096

/* For comparators: -1, 0 or 1, without the overflow that a subtraction risks. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* MIN and MAX. */
#include <sys/param.h>
