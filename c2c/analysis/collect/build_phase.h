/*
 * A command such as `make run` or `go test` builds a program and then runs it. The build would
 * dilute the program's shares, and lend it the compiler's contention and blind spots. It consists
 * of the tools, and of whatever else ran briefly before the program began.
 *
 * A build that no program follows was recorded for its own sake, and is no such phase.
 */
#pragma once

#include "c2c/analysis/collect/collector.h"
#include "c2c/analysis/collect/toolchain.h"

struct build_phase {
	struct images images;
	enum tool *tools; /* for each image */
	uint64_t program_start_ns;
	bool only_tools_unsampled; /* so the ledger's complaints about it can be ignored */
	char *note;		   /* for the report */
};

/* NULL if there is none. Else it has taken the contents of `images`. */
struct build_phase *build_phase__find(struct images *images, struct collector *collector);
void build_phase__free(struct build_phase *phase);

bool build_phase__is_tool(const struct build_phase *phase, int32_t pid, uint64_t time_ns);
