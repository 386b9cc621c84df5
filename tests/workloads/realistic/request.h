/* The work that the realistic programs do between their uses of shared data. */
#pragma once

#include <stdint.h>

#define NOINLINE __attribute__((noinline))

// Formats a key and hashes it byte by byte, as a request handler would.
static NOINLINE uint64_t hash_request(uint64_t id, int length)
{
	unsigned char text[512];
	for (int i = 0; i < length; i++)
		text[i] = (unsigned char)('a' + ((id >> (i & 31)) & 15));
	uint64_t h = 1469598103934665603u ^ id;
	for (int i = 0; i < length; i++)
		h = (h ^ text[i]) * 1099511628211u;
	return h ^ h >> 29;
}
