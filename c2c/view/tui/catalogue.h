/*
 * A report's findings and code sites, each under a key that a later report gives to the same thing.
 * That is how the selection survives sorting, filtering and live updates.
 */
#pragma once

#include "c2c/analysis/tables/site_list.h"

struct catalogue {
	const struct report *report;
	struct site_list sites;	    /* costliest first */
	VEC(uint64_t) finding_keys; /* in the order of the report */
	VEC(uint64_t) site_keys;    /* in the order of `sites` */
};

void catalogue__init(struct catalogue *catalogue, const struct report *report);
void catalogue__exit(struct catalogue *catalogue);

/* The finding with this key, or that of the site with it; or NULL. */
const struct finding *catalogue__find_finding(const struct catalogue *catalogue, uint64_t key);
/* The site with this key, or the costliest of the finding with it; or NULL. */
const struct access_row *catalogue__find_site(const struct catalogue *catalogue, uint64_t key);
