/*
 * Which process is the child of which. Not every kernel has /proc/PID/task/TID/children, and that
 * file may skip children while others exit, so this asks each process for its parent.
 *
 * The recorder is nobody's child here, which leaves out it and all that it starts.
 */
#pragma once

#include "common/base/idset.h"
#include "common/base/vec.h"

struct parentage {
	int32_t parent;
	int32_t child;
};

/* All zeroes knows of no process. */
struct process_tree {
	VEC(struct parentage) all; /* by parent */
};

void process_tree__exit(struct process_tree *tree);

/* Adds the processes that have appeared since the last call, and drops those that have gone. */
void process_tree__update(struct process_tree *tree);

void process_tree__list_children(const struct process_tree *tree, int32_t pid,
				 struct idset *children);

/* Adds to `pids` all their descendants, as they are now. */
void process_tree__add_descendants(struct idset *pids);
