/* One record of a recording, decoded. Like a sample, it is valid only during the call. */
#pragma once

#include "common/base/error.h"
#include "common/event/sample.h"

enum {
	BUILD_ID_MAX_SIZE = 20
};

struct build_id {
	uint8_t size; /* 0 if unknown */
	uint8_t bytes[BUILD_ID_MAX_SIZE];
};

enum record_kind {
	RECORD_OTHER,
	RECORD_SAMPLE,
	RECORD_MMAP,
	RECORD_COMM,
	RECORD_FORK,
	RECORD_EXIT,
	RECORD_LOST,
	RECORD_THROTTLE,
	RECORD_BUILD_ID,
};

struct mmap_record {
	int32_t pid; /* -1 for the kernel */
	int32_t tid;
	uint64_t start;
	uint64_t size;
	uint64_t file_offset;
	/* The kernel gives either a device and inode, or a build ID. */
	uint32_t major;
	uint32_t minor;
	uint64_t inode;
	uint64_t inode_generation;
	struct build_id build_id;
	uint32_t prot;
	uint32_t flags;
	uint8_t cpu_mode;
	const char *path;
};

struct comm_record {
	int32_t pid;
	int32_t tid;
	bool exec;
	const char *name;
};

struct task_record {
	int32_t pid;
	int32_t tid;
	int32_t parent_pid;
	int32_t parent_tid;
};

struct build_id_record {
	struct build_id id;
	uint8_t cpu_mode;
	const char *path;
};

struct record {
	enum record_kind kind;
	uint32_t type;		   /* PERF_RECORD_*; 0 for a record that c2c made up */
	uint16_t misc;		   /* PERF_RECORD_MISC_*; ignored when encoding */
	const struct event *event; /* NULL for records that belong to no event */
	uint64_t time_ns;	   /* 0 if the record has no time */
	/* The encoded record, or NULL for one that c2c made up. */
	const void *bytes;
	size_t size;
	union {
		/* For the kernel's records of RECORD_OTHER: their thread and CPU, if known. */
		struct sample sample;
		struct mmap_record mmap;
		struct comm_record comm;
		struct task_record task; /* fork and exit */
		uint64_t nr_lost;
		struct build_id_record build_id;
	};
};

/* Where a source of records sends them. An error stops the source. */
struct record_sink {
	struct error *(*deliver)(void *ctx, const struct record *record);
	void *ctx;
};

MUST_CHECK static inline struct error *record_sink__deliver(const struct record_sink *sink,
							    const struct record *record)
{
	return sink->deliver(sink->ctx, record);
}
