/*
 * The way from a report back to the recorded processes and their binaries, for what is too costly
 * to look up unless it is shown. Only the analysis looks inside. An answer may fill the machine's
 * caches, so one thread at a time may ask.
 */
#pragma once

#include "c2c/analysis/access.h"

struct lookup {
	struct machine *machine;
};

/* The instruction's address in its binary. Fails if the binary is not to be had. */
static inline bool site__find_elf_address(const struct site *site, uint64_t *address)
{
	return site->place.dso && map__to_elf(site->place.map, site->ip, address);
}
