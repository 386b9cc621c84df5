/* How the findings of two reports differ. */
#pragma once

#include "c2c/analysis/compare/growth.h"

enum change_kind {
	CHANGE_NEW,
	CHANGE_WORSE,
	CHANGE_UNKNOWN,
	CHANGE_GONE,
	CHANGE_BETTER,
	CHANGE_UNCHANGED, /* within noise, which includes a slight finding in one report only */
};

/* At least one of the two is a finding. The other may be a suspect, or NULL. */
struct finding_change {
	enum change_kind kind;
	const struct finding *before;
	const struct finding *after;
	struct growth growth; /* of all the findings on this data, where both reports have some */
	double limit;	      /* the share below which the other report lacks it, or 0 */
	const char *reason;   /* a sentence, where the figures do not explain the kind; or NULL */
	bool may_hide;	      /* it is unknown, and could be a large regression */
};

struct diff {
	const struct report *before;
	const struct report *after;
	VEC(struct finding_change) changes; /* in the order of their kinds */
	VEC(char *) warnings;		    /* why the runs may not be comparable */
};

/* Borrows the reports. */
void diff__init(struct diff *diff, const struct report *before, const struct report *after);
void diff__exit(struct diff *diff);

const char *change_kind__key(enum change_kind kind);

static inline const struct finding *finding_change__latest(const struct finding_change *change)
{
	return change->after ? change->after : change->before;
}

static inline bool finding__is_suspect(const struct finding *finding)
{
	return finding->to_settle;
}
