/* Work for a trial to sample: loads that miss this core's caches, or that other cores fight. */
#pragma once

#include "common/env/env.h"

struct contention;

/* Up to two of `allowed`, far apart, that are on other cores than `cpu`. */
struct idset contention__choose_rivals(const struct env *env, const struct idset *allowed,
				       int32_t cpu);

/*
 * Starts a thread on each of `rival_cpus` that keeps writing the lines. Without any, the lines are
 * too many for a core's caches instead. The caller is then pinned to `cpu`.
 */
struct contention *contention__new(int32_t cpu, const struct idset *rival_cpus);
void contention__free(struct contention *contention);
DEFINE_AUTO(contention)

bool contention__has_rivals(const struct contention *contention);

/* Returns once a rival, if there is any, is running. On a busy machine they come and go. */
void contention__await_rival(const struct contention *contention);

void contention__load(struct contention *contention, size_t nr_loads);
