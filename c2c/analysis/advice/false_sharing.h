/* What the kinds of advice for false sharing have in common. */
#pragma once

#include "c2c/analysis/advice/advisor.h"
#include "c2c/analysis/advice/clashes.h"

struct names {
	VEC(const char *) all;
};

/* As advisor__join(), and frees the list. */
const char *names__join(struct advisor *advisor, struct names *names);

const char *advisor__cell_name(struct advisor *advisor, const struct cell *cell);

/* Notes the sizes in the latest advice, if there is growth. */
void advisor__set_growth(struct advisor *advisor, uint64_t before, uint64_t after);

/* Each advises on all the clashes in the struct or array where `clash` parts, and only once. */
void advise__members(struct advisor *advisor, const struct clashes *clashes,
		     const struct clash *clash);
void advise__elements(struct advisor *advisor, const struct clashes *clashes,
		      const struct clash *clash);

static inline bool type__is_anonymous(const struct type *type)
{
	return strstr(type->name, "{...}");
}
