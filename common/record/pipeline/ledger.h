/*
 * Samples cannot show what they missed. So every now and then the recorder reads what the kernel
 * has accounted to the target's threads, and writes the difference as a stretch of the run: how
 * long they ran, how long they waited for a CPU, and which of them were busy without a sample.
 */
#pragma once

#include "common/record/options.h"
#include "common/record/pipeline/stages.h"
#include "common/record/target/workload.h"

struct ledger;

/* Call when sampling begins. Borrows its arguments. The target must not be CPUs. */
struct ledger *ledger__new(const struct record_options *options, const struct workload *workload,
			   const struct stages *stages);
void ledger__free(struct ledger *ledger);

/* Call after each round. Writes a stretch if one is due. */
void ledger__advance(struct ledger *ledger);

/* Writes the last stretch. */
void ledger__finish(struct ledger *ledger);
