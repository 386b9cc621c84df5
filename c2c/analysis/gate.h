/* Which findings fail a build. */
#pragma once

#include "c2c/analysis/report.h"

struct accepted_finding {
	enum verdict verdict;
	char *identity;
};

/* All zeroes is a gate that is off. */
struct gate {
	unsigned int verdicts; /* a bit for each verdict that fails */
	double min_share;
	VEC(struct accepted_finding) accepted;
};

void gate__exit(struct gate *gate);

/* "false-sharing,unclear". Both false and true sharing include mixed. */
MUST_CHECK struct error *gate__add_verdicts(struct gate *gate, const char *list);

/* "5%", "5" or "0.05". */
MUST_CHECK struct error *gate__set_min_share(struct gate *gate, const char *text);

/* Reads lines of a verdict and an identity. Empty lines and those that start with # are skipped. */
MUST_CHECK struct error *gate__accept_file(struct gate *gate, const char *path);

bool gate__rejects(const struct gate *gate, const struct finding *finding);
