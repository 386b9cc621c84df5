/* Where an SPE record's data came from, in the terms that the kernel uses for other CPUs. */
#pragma once

#include "common/data/spe/packet.h"
#include "common/env/env.h"

/* Each CPU design numbers its data sources in its own way. */
struct source_table;

/* The table for the CPU with this Main ID Register, or NULL. */
const struct source_table *source_table__find(uint64_t midr);

/* The same for the first CPU of a machine. */
const struct source_table *source_table__of_env(const struct env *env);

/* A PERF_SAMPLE_DATA_SRC word for a load or store. Without a table, the event bits decide. */
uint64_t spe_record__data_src(const struct spe_record *record, const struct source_table *table);
