/*
 * The machine that a recording was made on. It is filled from this system or from a file's header,
 * and knows nothing of files. What a file lacks stays unknown: NULL, 0 or empty.
 */
#pragma once

#include <stdint.h>

#include "common/base/error.h"
#include "common/base/idset.h"
#include "common/base/search.h"
#include "common/base/strpool.h"
#include "common/base/vec.h"

enum {
	ENV_MAX_CPUS = 16384,
	ENV_MAX_NODES = 1024,
	ENV_MAX_MEMORY_RANGES = 65536,
	NODE_UNKNOWN = -1,
};

enum arch {
	ARCH_OTHER,
	ARCH_X86_64,
	ARCH_ARM64,
	ARCH_POWER,
};

struct numa_node {
	int32_t id; /* IDs may be sparse */
	uint64_t total_kb;
	uint64_t free_kb;
	struct idset cpus;
};

struct memory_range {
	uint64_t paddr;
	uint64_t size;
	int32_t node;
};

struct pmu_mapping {
	uint32_t type;
	const char *name;
};

/* Where a CPU sits. Each number is -1 if it is unknown, as it is for an offline CPU. */
struct cpu_place {
	int32_t core;
	int32_t package;
};

struct env {
	struct strpool strings; /* owns every string below, each safe to show */
	const char *hostname;
	const char *os_release;
	const char *arch_name; /* as from uname */
	const char *cpu_description;
	const char *cpuid; /* in perf's notation */
	VEC(const char *) command_line;
	enum arch arch;
	uint32_t nr_cpus_available; /* one more than the highest CPU number */
	uint32_t nr_cpus_online;
	uint32_t line_size;
	uint32_t page_size;
	uint64_t total_memory_kb;
	struct idset online_cpus;	  /* known for this system only */
	VEC(struct cpu_place) cpu_places; /* by CPU number */
	VEC(const char *) package_cpus;	  /* a list such as "0-3,8" for each package */
	VEC(const char *) core_cpus;	  /* the same for each core */
	VEC(struct numa_node) nodes;
	VEC(int32_t) cpu_nodes; /* by CPU number */
	uint64_t memory_block_size;
	VEC(struct memory_range) memory; /* sorted by address */
	VEC(struct pmu_mapping) pmus;
};

/* All zeroes is an empty environment. */
void env__exit(struct env *env);

/* Describes this whole system, whatever the caller's cpuset. Leaves `command_line` alone. */
MUST_CHECK struct error *env__read_system(struct env *env);

void env__set_arch(struct env *env, const char *arch_name);

/* Takes over `node->cpus`, even when it fails: past the limits above, or for a repeated ID. */
MUST_CHECK struct error *env__add_node(struct env *env, struct numa_node *node);

/* Joins adjacent ranges of a node. Memory past the limit above stays of unknown node. */
void env__add_memory(struct env *env, const struct memory_range *range);

/* The recorded line size, or else the usual one of the recorded architecture. */
uint32_t env__line_size(const struct env *env);
uint32_t env__page_size(const struct env *env);

const char *env__find_pmu_name(const struct env *env, uint32_t type);

/* -1 where the topology does not say. */
static inline int32_t env__package_of_cpu(const struct env *env, int32_t cpu)
{
	return (uint32_t)cpu < env->cpu_places.len ? env->cpu_places.items[cpu].package : -1;
}

/* How many memory ranges start at or below `paddr`. */
static inline size_t env__ranges_up_to(const struct env *env, uint64_t paddr)
{
	return PARTITION_POINT(i, env->memory.len, env->memory.items[i].paddr <= paddr);
}

/* These two return NODE_UNKNOWN where the topology does not say. */
static inline int32_t env__node_of_cpu(const struct env *env, int32_t cpu)
{
	return (uint32_t)cpu < env->cpu_nodes.len ? env->cpu_nodes.items[cpu] : NODE_UNKNOWN;
}

static inline int32_t env__node_of_paddr(const struct env *env, uint64_t paddr)
{
	size_t at = env__ranges_up_to(env, paddr);
	if (!at)
		return NODE_UNKNOWN;
	const struct memory_range *range = &env->memory.items[at - 1];
	return paddr - range->paddr < range->size ? range->node : NODE_UNKNOWN;
}
