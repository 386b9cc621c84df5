/* Which findings of two reports are about the same data, whatever their verdicts. */
#pragma once

#include "c2c/analysis/report.h"
#include "common/base/hashmap.h"

enum similarity {
	SIMILARITY_NONE,
	SIMILARITY_CODE,
	SIMILARITY_OBJECT,
	SIMILARITY_IDENTITY,
};

/* A report's findings and then its suspects, as one list. */
static inline size_t report__nr_listed(const struct report *report)
{
	return report->findings.len + report->suspects.len;
}

static inline const struct finding *report__listed(const struct report *report, size_t index)
{
	return index < report->findings.len ? &report->findings.items[index]
					    : &report->suspects.items[index - report->findings.len];
}

/* The identities in both reports' findings and suspects, by their texts. */
struct common_identities {
	struct hashmap sides;
};

struct common_identities common_identities__find(const struct report *a, const struct report *b);
void common_identities__exit(struct common_identities *common);

/* Whether its data is known by more than the code that uses it. */
bool finding__is_located(const struct finding *finding);

enum similarity finding__similarity(const struct finding *a, const struct finding *b,
				    const struct common_identities *common);

/* The fractions of a finding that are in no finding or suspect of `other`. */
double finding__largest_new_object(const struct finding *finding, const struct report *other,
				   const struct common_identities *common);
double finding__new_false_fields(const struct finding *finding, const struct report *other,
				 const struct common_identities *common);
