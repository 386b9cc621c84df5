/* Which findings fail a build. */
#pragma once

#include "c2c/analysis/report.h"

struct accepted_finding {
	enum verdict verdict;
	char *identity;
	const char *path; /* of the file that lists it */
	unsigned int line;
};

struct finding_list {
	VEC(const struct finding *) all;
};

static inline void finding_list__exit(struct finding_list *findings)
{
	vec__exit(&findings->all);
}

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

/* Reads lines of a verdict and an identity. A word that starts with # starts a comment.
 * Borrows `path`. */
MUST_CHECK struct error *gate__accept_file(struct gate *gate, const char *path);

/*
 * Removes the findings that pass. A mixed finding passes only if each of its parts that the gate
 * looks for is accepted. Those below the least share pass only if their sum is below it too.
 */
void gate__keep_rejected(const struct gate *gate, struct finding_list *findings);

/* Whether it applies to any part of the finding. */
bool accepted_finding__matches(const struct accepted_finding *accepted,
			       const struct finding *finding);

/* Whether it names the finding's object, or would but for another verdict or a qualifier. */
bool accepted_finding__resembles(const struct accepted_finding *accepted,
				 const struct finding *finding);
