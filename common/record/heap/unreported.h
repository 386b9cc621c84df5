/* Finds, in a process's shadow, the blocks that it has not reported. */
#pragma once

#include "common/record/heap/heap.h"

/*
 * Adds to `heap` the block that holds `address`, if it is still live and was so at `stamp`. The
 * process then reports its end.
 */
void unreported__adopt(struct shadow *shadow, struct heap *heap, uint64_t address, uint64_t stamp);

/* The line at `address` moved at `stamp`. If its blocks are too brief to adopt, asks for reports.
 */
void unreported__want(struct shadow *shadow, uint64_t address, uint64_t stamp);
