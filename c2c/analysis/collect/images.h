/* Which programs a recording's processes ran, when, and who started them. */
#pragma once

#include "common/base/strpool.h"
#include "common/event/evlist.h"
#include "common/event/payload.h"
#include "common/event/record.h"

/* Where a program's file lies. */
enum image_home {
	HOME_UNKNOWN,
	HOME_INSTALLED, /* below a folder such as bin or libexec */
	HOME_ELSEWHERE,
};

/* A process from its fork or exec up to its next exec or its end. */
struct image {
	const char *name; /* the kernel's when it began; equal names are one pointer */
	uint64_t start_ns;
	uint64_t end_ns;     /* UINT64_MAX if it outlasted the recording */
	uint64_t written_ns; /* when its file was, if it is `built` and that is known; else 0 */
	bool built;	     /* during the recording */
	enum image_home home;
	/* Earlier images, by their index plus one; or 0. */
	size_t parent;	 /* which forked or executed this one */
	size_t previous; /* with the same PID */
};

/* All zeroes is none. */
struct images {
	VEC(struct image) all;
	struct hashmap latest; /* from a PID to an index plus one */
	struct strpool names;
};

void images__exit(struct images *images);

/* Follows comm, fork, mmap and exit records, and INFO_BUILT. */
void images__update(struct images *images, const struct record *record);

/* What the process was running at that time. Fails if the recording does not say. */
bool images__find(const struct images *images, int32_t pid, uint64_t time_ns, size_t *index);

/* Fails unless the record is a sample of EVENT_INFO. */
bool record__read_info(const struct record *record, struct info_payload *info);
