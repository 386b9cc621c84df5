/* What the kernel accounted to the recorded threads between two moments: INFO_STRETCH's value. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct stretch {
	uint64_t from_ns;
	uint64_t until_ns;
	uint64_t nr_cpus;      /* that the threads which ran were allowed to use; 0 if none ran */
	uint64_t running_ns;   /* in user and kernel code */
	uint64_t waiting_ns;   /* for a CPU, while another thread may have been running */
	uint64_t unsampled_ns; /* user time, of threads that should have had a sample by now */
};

/* The caller frees it. */
char *stretch__format(const struct stretch *stretch);
bool stretch__parse(const char *text, struct stretch *stretch);
