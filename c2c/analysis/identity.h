/* What tells an object from every other, in this run and the next. docs/names.md has the forms. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* An object with less of a finding's samples than this may be absent from another run. */
#define STEADY_WEIGHT 0.1

struct identity {
	const char *text;   /* the stem, and what sets it apart from others with that stem */
	const char *stem;   /* its kind, name and type */
	bool stem_suffices; /* the program has no other object that the stem could mean */
	bool located;	    /* by a name, an allocation or an address, and not by its users */
	double weight;	    /* its part of the finding's samples */
	const struct object *object;
	/*
	 * A rebuild can change the text by moving an address or adding a namesake. `invariant` is a
	 * hash of what stays, and `basis` of what the rest depends on.
	 */
	uint64_t invariant;
	uint64_t basis;
	uint64_t build;
};

/* Whether they differ only in what a rebuild has made meaningless. */
static inline bool identity__may_be(const struct identity *a, const struct identity *b)
{
	return a->invariant == b->invariant && a->build != b->build && a->basis != b->basis;
}
