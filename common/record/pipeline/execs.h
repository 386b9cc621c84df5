/*
 * The programs that the target starts. A command such as `make run` reaches the one that matters
 * only after a long time in others. So a program that has not run before gets the pace with which a
 * recording starts, and the file says which programs were built during the recording.
 */
#pragma once

#include "common/record/pipeline/stages.h"

/* All zeroes ignores every record. */
struct execs {
	uint64_t since_ns;
	struct hashmap names;	/* that have been seen, by their hashes */
	struct hashmap loading; /* the processes that have yet to map their program */
};

void execs__start(struct execs *execs);
void execs__exit(struct execs *execs);

/* Call for each record, after the stages have had it. */
void execs__follow(struct execs *execs, struct stages *stages, const struct record *record);
