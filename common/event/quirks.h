/* Where a CPU, or the kernel that drives it, fills the data source word wrongly or not at all. */
#pragma once

#include "common/event/evlist.h"

enum quirk {
	/* Intel's E-cores, before Linux 6.12.112 and 6.1.191. */
	QUIRK_STORES_AS_LOADS = 1 << 0,
	/* AMD on Linux 6.1 calls a cache of the same node remote, and gives no hop count. */
	QUIRK_NO_HOPS = 1 << 1,
	/* Before Zen 4, a line from another node's cache has no snoop result. */
	QUIRK_SILENT_FAR_CACHE = 1 << 2,
	/* Zen 3 does not tell another core's cache from the L3 that they share. */
	QUIRK_SILENT_NEAR_CACHE = 1 << 3,
};

/* Whether it has QUIRK_STORES_AS_LOADS if the CPU turns out to be Intel's. */
static inline bool event__may_mislabel_stores(const struct event *event)
{
	const uint64_t event_and_umask = 0xffff;
	const uint64_t e_core_stores = 0x6d0;
	return (event->attr.config & event_and_umask) == e_core_stores;
}

/* A set of enum quirk. */
unsigned int event__quirks(const struct event *event);

/* The word as a CPU and a kernel without those quirks would have given it, as far as is known. */
uint64_t quirks__correct(unsigned int quirks, uint64_t data_src);
