/*
 * Keeps in the recording those lines of each process's perf map that its samples need. A runtime
 * may write its map late or at exit, so the maps are held open and read at the end.
 */
#pragma once

#include "common/record/pipeline/output.h"
#include "common/resolve/machine.h"

/* All zeroes knows of no process. */
struct perf_maps {
	struct hashmap by_pid;
	struct hashmap births; /* by pid: when the latest fork or exec happened */
	size_t nr_ended;       /* processes whose maps are still open */
	size_t nr_refused;
};

void perf_maps__exit(struct perf_maps *maps);

/* A sample leads into that JIT code, as an instruction or as data. */
void perf_maps__note_sample(struct perf_maps *maps, const struct dso *jit, uint64_t now_ns);

/* The instruction at `vaddr` needs its name. Data addresses are too many to keep. */
void perf_maps__note_code(struct perf_maps *maps, const struct dso *jit, uint64_t vaddr);

/* Takes a fork, an exec or an exit. */
void perf_maps__note_task(struct perf_maps *maps, struct output *output,
			  const struct record *record);

/* Sends the lines. */
void perf_maps__finish(struct perf_maps *maps, struct output *output);
