#include "common/ui/format.h"

#include <inttypes.h>
#include <stdio.h>

#include "common/base/clock.h"

struct formatted format__count(uint64_t count)
{
	char digits[24];
	int length = snprintf(digits, sizeof(digits), "%" PRIu64, count);
	struct formatted result = { 0 };
	char *next = result.text;
	for (int i = 0; i < length; i++) {
		if (i && (length - i) % 3 == 0)
			*next++ = ',';
		*next++ = digits[i];
	}
	return result;
}

struct formatted format__percent(double fraction)
{
	struct formatted result = { "<0.1%" };
	if (fraction <= 0 || fraction >= 0.0005)
		snprintf(result.text, sizeof(result.text), "%.1f%%", fraction * 100);
	return result;
}

struct formatted format__duration(uint64_t ns)
{
	struct formatted result;
	size_t size = sizeof(result.text);
	if (ns >= NS_PER_SECOND)
		snprintf(result.text, size, "%.1f s", (double)ns / NS_PER_SECOND);
	else if (ns >= NS_PER_MS)
		snprintf(result.text, size, "%" PRIu64 " ms", ns / NS_PER_MS);
	else if (ns >= NS_PER_US)
		snprintf(result.text, size, "%" PRIu64 " us", ns / NS_PER_US);
	else
		snprintf(result.text, size, "%" PRIu64 " ns", ns);
	return result;
}

struct formatted format__frequency(uint64_t hz)
{
	struct formatted result;
	if (hz >= 1000)
		snprintf(result.text, sizeof(result.text), "%.3g kHz", (double)hz / 1000);
	else
		snprintf(result.text, sizeof(result.text), "%" PRIu64 " Hz", hz);
	return result;
}

struct formatted format__bytes(uint64_t bytes)
{
	struct formatted result;
	size_t size = sizeof(result.text);
	if (bytes >= 1000000000)
		snprintf(result.text, size, "%.1f GB", (double)bytes / 1e9);
	else if (bytes >= 1000000)
		snprintf(result.text, size, "%.1f MB", (double)bytes / 1e6);
	else
		snprintf(result.text, size, "%" PRIu64 " kB", (bytes + 999) / 1000);
	return result;
}

struct formatted format__page_size(uint64_t bytes)
{
	const char *unit = "BKMG";
	for (; bytes >= 1024 && unit[1]; bytes /= 1024)
		unit++;
	struct formatted result = { "N/A" };
	if (bytes)
		snprintf(result.text, sizeof(result.text), "%" PRIu64 "%c", bytes, *unit);
	return result;
}
