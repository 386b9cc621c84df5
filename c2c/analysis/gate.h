/* Which findings fail a build. */
#pragma once

#include "c2c/analysis/report.h"

struct accepted_finding {
	enum verdict verdict;
	char *identity;
};

/* All zeroes is a gate that is off. */
struct gate {
	unsigned int verdicts; /* a bit for each verdict that was named */
	double min_share;
	VEC(struct accepted_finding) accepted;
};

void gate__exit(struct gate *gate);

/* "false-sharing,unclear". Both false and true sharing include mixed. */
MUST_CHECK struct error *gate__add_verdicts(struct gate *gate, const char *list);

/* "5%", "5" or "0.05". */
MUST_CHECK struct error *gate__set_min_share(struct gate *gate, const char *text);

/* Reads lines of a verdict and an identity. A word that starts with # starts a comment. */
MUST_CHECK struct error *gate__accept_file(struct gate *gate, const char *path);

/* A mixed finding passes only if each of its parts that the gate looks for is accepted. */
bool gate__rejects(const struct gate *gate, const struct finding *finding);
