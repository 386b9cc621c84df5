/* What the steps that build a report's findings have in common. */
#pragma once

#include "c2c/analysis/advice.h"
#include "c2c/analysis/collect/collector.h"
#include "c2c/analysis/judge/activity.h"
#include "c2c/analysis/naming.h"

struct builder {
	struct report *report;
	struct arena *arena; /* the report's */
	struct collector *collector;
	const struct line_set *lines;
	const struct activity *activity;
	const struct scale *scale; /* of the findings being built */
	struct namer *namer;
	struct advisor *advisor;
	uint64_t serial_ticks; /* whose time the scale leaves out */
};

static inline struct ids ids__keep(struct arena *arena, const struct idset *set)
{
	struct ids ids;
	arena__keep(arena, &ids, set);
	return ids;
}

/* Adds a sentence to the notes of a report or a finding. */
#define notes__add(arena, notes, ...)                                                    \
	do {                                                                             \
		const char **grown_ = arena__new(arena, const char *, (notes)->len + 1); \
		for (size_t i_ = 0; i_ < (notes)->len; i_++)                             \
			grown_[i_] = (notes)->items[i_];                                 \
		grown_[(notes)->len++] = arena__printf(arena, __VA_ARGS__);              \
		(notes)->items = grown_;                                                 \
	} while (0)
