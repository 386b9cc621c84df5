/* Decides which lines are contended, how much, and how. model.h has the model. */
#pragma once

#include "c2c/analysis/judge/metric.h"
#include "c2c/analysis/judge/pool.h"
#include "c2c/analysis/report.h"

struct judged_access {
	float cost; /* that contention took */
	bool same_bytes;
	bool incidental; /* too rare to be part of the line's story */
};

/* Sums over accesses, and so over lines too. */
struct support {
	double cost;
	double unseen_cost; /* the part of it that is extrapolated */
	double events;	    /* independent observations behind the cost */
	/* Of the victims whose rivals' bytes are known. */
	double true_cost;
	double false_cost;
	double certain_cost; /* both, each weighed by the certainty of its kind */
	double unclear_cost; /* of victims whose kind is too uncertain to count in the verdict */
	uint64_t probes;
	uint64_t moved;	  /* probes that saw it move */
	uint64_t changed; /* those of them that saw bytes change; the others only timed it */
	uint64_t pairs;
	uint64_t hits;
	uint64_t crowded; /* lines on which the threads spend more time than passes */
};

struct judged_line {
	const struct line *line;
	struct judged_access *accesses; /* one for each of the line's */
	enum verdict verdict;
	enum basis basis;
	double probability; /* that its cost is contention, if its probes are no one-off */
	struct support support;
	uint64_t origin;   /* of the object that it belongs to, or 0 */
	uint64_t code_key; /* of its costliest site */
	bool tasks_move;
	bool rivals_wait;  /* for a paused thread, so that probes cannot clear the line */
	bool may_be_turns; /* that the probes themselves disturbed */
	bool needs_ticks;  /* for one of those reasons, only more ticks could clear the line */
};

/* Owns the lines' judged accesses. */
struct judged_lines {
	struct judged_line *items;
	size_t len;
	size_t capacity;
};

/* Returns the lines that may be contended. */
struct judged_lines judge__lines(const struct line_set *set, struct object_index *objects,
				 const struct recording_facts *facts);
void judged_lines__exit(struct judged_lines *judged);

void support__add(struct support *sum, const struct support *part);

static inline double support__false_part(const struct support *support)
{
	return support->false_cost > 0
		       ? support->false_cost / (support->true_cost + support->false_cost)
		       : 0;
}
