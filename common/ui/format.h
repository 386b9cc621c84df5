/*
 * Numbers for people, the same in every locale. The result is a value, so it can be used in place:
 * printf("%s samples", format__count(n).text).
 */
#pragma once

#include <stdint.h>

struct formatted {
	char text[32];
};

/* "2,391" */
struct formatted format__count(uint64_t count);

/* "71.4%" for 0.714, and "<0.1%" for what would otherwise round to nothing. */
struct formatted format__percent(double fraction);

/* "1.2 s", "340 ms", "12 us", "80 ns" */
struct formatted format__duration(uint64_t ns);

/* "1 kHz", "997 Hz" */
struct formatted format__frequency(uint64_t hz);

/* "340 kB", "1.2 GB" */
struct formatted format__bytes(uint64_t bytes);

/* "4K", "2M", or "N/A" for 0, as perf has them */
struct formatted format__page_size(uint64_t bytes);
