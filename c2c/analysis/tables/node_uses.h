/* The sampled accesses to a finding's lines, by the node of the CPU that made them. */
#pragma once

#include "c2c/analysis/report.h"

struct node_use {
	int32_t node; /* or NODE_UNKNOWN */
	struct idset cpus;
	uint64_t loads;
	uint64_t stores;
	uint64_t transfers;
};

struct node_uses {
	struct node_use *items; /* by node */
	size_t len;
	size_t capacity;
};

struct node_uses node_uses__count(const struct report *report, const struct finding *finding);
void node_uses__exit(struct node_uses *uses);
