/*
 * The socket through which processes join. It is abstract, so it leaves no litter and is still
 * within reach of a process that has changed its user or closed its descriptors.
 */
#pragma once

#include "common/base/error.h"
#include "common/base/vec.h"
#include "common/record/channel/member.h"

struct door {
	int fd;
	uint64_t secret[2];
	VEC(int) callers;    /* connected, but yet to say hello */
	uint8_t *has_joined; /* a bit for each process ID */
	uint64_t nr_joined;
	uint32_t troubles; /* of those that could not */
};

/* Fills in the settings that lead to it. Call door__exit() even after a failure. */
MUST_CHECK struct error *door__init(struct door *door, struct channel_settings *settings);
void door__exit(struct door *door);

/* The next process that has joined, or NULL. */
struct member *door__admit(struct door *door);

/* Refuses further processes. Those that are waiting can still be admitted. */
void door__close(struct door *door);
