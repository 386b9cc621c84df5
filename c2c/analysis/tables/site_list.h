/* The code behind findings, as one flat list. */
#pragma once

#include "c2c/analysis/report.h"

struct access_row {
	const struct finding *finding;
	const struct object *object;
	const struct field *field;
	const struct field_access *access; /* NULL if the field has none */
	bool continues;			   /* the row above is about the same field */
};

struct site_list {
	struct access_row *items;
	size_t len;
	size_t capacity;
};

#define AUTO_SITE_LIST CLEANUP(vec__cleanup) struct site_list

/* Adds a row for each access to each field of the finding. */
void site_list__add(struct site_list *sites, const struct finding *finding);

/* Costliest first. */
void site_list__rank(struct site_list *sites);

/* The share of the rows whose own frame is at this source line; negative if there is none. */
double site_list__share_at(const struct site_list *sites, const char *file, uint32_t line);
