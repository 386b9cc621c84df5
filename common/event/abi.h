/*
 * Numbers of the kernel's and perf's record formats that <linux/perf_event.h> lacks, or has only in
 * recent versions.
 */
#pragma once

#include <linux/perf_event.h>
#include <stdint.h>

enum record_type {
	TYPE_CALLCHAIN_DEFERRED = 22,
	/* From here on the recording tool is the author, and no sample ID follows the body. */
	TYPE_FIRST_OF_TOOL = 64,
	TYPE_ATTR = 64,
	TYPE_TRACING_DATA = 66,
	TYPE_BUILD_ID = 67,
	TYPE_FINISHED_ROUND = 68,
	TYPE_AUXTRACE_INFO = 70,
	TYPE_AUXTRACE = 71,
	TYPE_EVENT_UPDATE = 78,
	TYPE_TIME_CONV = 79,
	TYPE_FEATURE = 80,
	TYPE_COMPRESSED = 81,
	TYPE_COMPRESSED2 = 83,
};

enum {
	RECORD_HEADER_SIZE = sizeof(struct perf_event_header),
	RECORD_MAX_SIZE = UINT16_MAX,

	MISC_BUILD_ID_HAS_SIZE = 1 << 15, /* of TYPE_BUILD_ID */
	MISC_DROPPED_BY_FILTER = 1 << 15, /* of PERF_RECORD_LOST_SAMPLES */
	READ_FORMAT_LOST = 1 << 4,
	BRANCH_SAMPLE_COUNTERS = 1 << 19,
	REGS_ABI_SIMD = 1 << 2,
};

/* In a call chain: the next entry is a cookie, and the user part comes in a later record. */
#define CONTEXT_USER_DEFERRED ((uint64_t)-640)
