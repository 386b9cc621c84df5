/* One pass through the records of a surveyed recording. */
#pragma once

#include "common/data/contents.h"
#include "common/data/reader.h"

/* A pass changes nothing but its job, so several can run at once. */
struct pass_job {
	const struct contents *contents;
	struct reading reading;
	bool read_ahead;      /* on another thread */
	uint64_t *offset;     /* in ORDER_FILE, follows the record that is being delivered */
	struct error *damage; /* afterwards, what was read past; the caller's to free */
};

MUST_CHECK struct error *pass__run(struct pass_job *job);
