/* `c2c mem report -D`: a line for each access, in perf's columns. */
#pragma once

#include "mem/profile.h"

struct dump {
	const char *separator; /* NULL aligns the columns */
	bool paddr;
	bool page_size;
	FILE *out;
};

void dump__print_titles(const struct dump *dump);

/* A consumer for profile__read(), whose `ctx` is the dump. */
void dump__print_access(void *ctx, const struct mem_access *access);
