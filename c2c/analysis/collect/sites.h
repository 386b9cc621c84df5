/* Interns the code sites of accesses, so that an access holds one pointer for all of it. */
#pragma once

#include "c2c/analysis/access.h"

/* All zeroes is an empty table. */
struct site_table {
	struct arena arena;
	struct hashmap index;
	struct decoder *decoder;
};

/* A site, and what its instruction does where that had to be decoded. */
struct decoded_site {
	struct site site;
	uint16_t size; /* 0 if unknown */
	uint8_t flags;
};

void site_table__exit(struct site_table *table);

/* For a sample of the timer engine, whose payload names the accessing instruction. */
const struct site *site_table__findnew_inferred(struct site_table *table, struct machine *machine,
						const struct sample *sample,
						const struct location *loc,
						const struct access_payload *payload);

/* For a hardware sample. Its instruction is decoded once, if the binary is at hand. */
const struct decoded_site *site_table__findnew_sampled(struct site_table *table, enum arch arch,
						       const struct sample *sample,
						       const struct location *loc);
