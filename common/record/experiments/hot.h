/*
 * Notices, while recording, the lines that deserve a closer look. It only has to be cheap and not
 * to miss much: the verdict is the report's.
 */
#pragma once

#include "common/resolve/machine.h"

/* One sampled access. */
struct line_use {
	struct memory_key key;
	uint64_t vaddr;
	uint64_t ip;
	int32_t pid;
	int32_t tid;
	bool shared; /* the mapping is, so other processes may reach the line */
	bool writes;
	bool moved;   /* a probe saw that, or hardware took the sample */
	bool charged; /* the sample's time went to it; the others only say who writes */
};

struct hot_lines;

struct hot_lines *hot_lines__new(uint32_t line_size, uint32_t nr_cpus);
void hot_lines__free(struct hot_lines *hot);
DEFINE_AUTO(hot_lines)

/* Call for every tick or hardware sample, whether or not it has an access. */
void hot_lines__count_sample(struct hot_lines *hot, uint64_t time_ns);

/* Returns true if this use has made its line hot, which it does at most once a window. */
bool hot_lines__add(struct hot_lines *hot, const struct line_use *use);

/*
 * Picks the hottest line whose main user has no well-sampled writer beside it or was not seen to
 * move, or a line of a hot code site that ranges over many. Each pick doubles the wait before the
 * same one comes up again.
 */
bool hot_lines__pick_unexplained(struct hot_lines *hot, struct line_use *use);
