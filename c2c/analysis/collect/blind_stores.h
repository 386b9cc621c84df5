/*
 * Most CPUs give a store no snoop result, so threads that only store to a line never show a
 * transfer. What they do show is a store that did not hit in its own core's cache, just after
 * another CPU was sampled storing to the same line. Such a store is contested.
 */
#pragma once

#include "c2c/analysis/access.h"

/* Clears `blind_store` in all but the contested stores. The line must be in time order. */
void blind_stores__keep_contested(struct line *line);
