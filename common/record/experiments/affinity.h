/* Holds processes to one CPU for a while, and lets them go even if the recorder is killed. */
#pragma once

#include "common/base/idset.h"

struct affinity;

/* Forks the guard process. */
MUST_CHECK struct error *affinity__new(struct affinity **affinity);

/* Releases what is still held. */
void affinity__free(struct affinity *affinity);
DEFINE_AUTO(affinity)

/* Returns false, holding nothing, if they have no thread that can be moved. */
bool affinity__hold(struct affinity *affinity, const struct idset *pids);

/* A thread that has chosen other CPUs for itself in the meantime keeps them. */
void affinity__release(struct affinity *affinity);

/* Reports a thread that was born during the latest hold, and so has inherited it. */
void affinity__add_newborn(struct affinity *affinity, int32_t pid, int32_t tid, int32_t parent_tid);
