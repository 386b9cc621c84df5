/* How the findings of two reports differ. */
#pragma once

#include "c2c/analysis/report.h"

enum change_kind {
	CHANGE_NEW,
	CHANGE_WORSE,
	CHANGE_GONE,
	CHANGE_BETTER,
	CHANGE_UNCHANGED, /* within noise, which includes a slight finding in one report only */
	NR_CHANGE_KINDS,
};

/* At least one of the two is set. */
struct change {
	enum change_kind kind;
	const struct finding *before;
	const struct finding *after;
};

struct diff {
	const struct report *before;
	const struct report *after;
	VEC(struct change) changes; /* in the order of their kinds */
	VEC(char *) warnings;	    /* why the runs may not be comparable */
};

/* Borrows the reports. */
void diff__init(struct diff *diff, const struct report *before, const struct report *after);
void diff__exit(struct diff *diff);

const char *change_kind__key(enum change_kind kind);

static inline const struct finding *change__latest(const struct change *change)
{
	return change->after ? change->after : change->before;
}
