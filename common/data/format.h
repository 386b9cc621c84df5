/* The container that perf.data puts around the kernel's records. */
#pragma once

#include <stdint.h>

#include "common/event/abi.h"

/* "PERFILE2" in a little-endian file. */
#define FILE_MAGIC UINT64_C(0x32454c4946524550)

enum {
	PIPE_HEADER_SIZE = 16,
	FEATURE_WORDS = 4,
	EVENT_UPDATE_NAME = 2,
};

struct section {
	uint64_t offset;
	uint64_t size;
};

struct file_header {
	uint64_t magic;
	uint64_t size;
	uint64_t attr_entry_size; /* an attr, and the section that holds its IDs */
	struct section attrs;
	struct section data;
	struct section unused;
	/* For each bit that is set, a section follows the data. */
	uint64_t features[FEATURE_WORDS];
};

enum feature {
	FEATURE_TRACING_DATA = 1,
	FEATURE_BUILD_ID = 2,
	FEATURE_HOSTNAME = 3,
	FEATURE_OS_RELEASE = 4,
	FEATURE_ARCH = 6,
	FEATURE_NR_CPUS = 7,
	FEATURE_CPU_DESCRIPTION = 8,
	FEATURE_CPUID = 9,
	FEATURE_TOTAL_MEMORY = 10,
	FEATURE_COMMAND_LINE = 11,
	FEATURE_EVENT_DESC = 12,
	FEATURE_CPU_TOPOLOGY = 13,
	FEATURE_NUMA_TOPOLOGY = 14,
	FEATURE_PMU_MAPPINGS = 16,
	FEATURE_GROUP_DESC = 17,
	FEATURE_AUXTRACE = 18,
	FEATURE_CACHE = 20,
	FEATURE_MEM_TOPOLOGY = 22,
	FEATURE_COMPRESSED = 27,
	FEATURE_LINE_SIZE = 34,
	NR_FEATURES,
};

#define FEATURE_BIT(feature) (UINT64_C(1) << (feature))
