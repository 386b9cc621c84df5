/* What accesses can be grouped by. */
#pragma once

#include "common/base/buffer.h"
#include "mem/profile.h"

enum {
	MAX_KEYS = 32
};

struct key {
	const char *name;
	const char *title;
	/* Cheap, and equal only where the text is. Groups with equal text are merged later. */
	uint64_t (*value)(const struct profile *profile, const struct mem_access *access);
	void (*put)(const struct profile *profile, const struct mem_access *access,
		    struct buffer *out);
	bool numeric;
	bool needs_hardware;
};

struct keys {
	const struct key *items[MAX_KEYS];
	size_t len;
};

/* Adds those of a list such as "mem,sym" that are not there yet. */
MUST_CHECK struct error *keys__parse(struct keys *keys, const char *list);

/* As keys__parse() reads them. The caller frees it. */
char *keys__format(const struct keys *keys);
