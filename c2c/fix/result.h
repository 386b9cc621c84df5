/* What `c2c fix` is asked to do, and what comes of it. */
#pragma once

#include <regex.h>

#include "c2c/analysis/analysis.h"
#include "c2c/fix/statistics.h"
#include "common/base/arena.h"

struct fix_options {
	const char *input; /* the recording, where there is no command */
	struct analysis_options analysis;
	char **command;	       /* ends in NULL; or NULL */
	const char *build;     /* for the shell; or NULL */
	const char *root;      /* or NULL */
	const regex_t *metric; /* or NULL, for the wall time */
	bool more_is_better;
	uint64_t budget_ns; /* for all runs of the command; 0 to go by how long one takes */
};

enum fix_outcome {
	OUTCOME_NO_FIX,
	OUTCOME_UNMEASURED,
	OUTCOME_NO_CHANGE,
	OUTCOME_FASTER,
	OUTCOME_SLOWER,
};

enum disposition {
	DISPOSITION_IN_WORDS, /* there is no patch for it */
	DISPOSITION_KEPT,
	DISPOSITION_DROPPED,
};

/* One piece of advice, on its way into the patch. */
struct proposal {
	const struct report *report;
	const struct finding *finding;
	const struct advice *advice;
	bool is_suspect;
	size_t round;		   /* its edits apply to the source as the earlier rounds left it */
	struct replacements edits; /* with paths from the project's root; the arena's */
	const char *binary;	   /* that it must alter, from the project's root; or NULL */
	enum disposition disposition;
	const char *remark;   /* a sentence on its disposition, or NULL */
	struct interval gain; /* of the whole patch over the patch without it */
};

struct measurement {
	const char *method; /* "rebuild" or "allocator"; NULL if nothing was measured */
	size_t nr_pairs;
	struct interval speedup; /* by the metric, or else by wall time */
	struct interval wall;
	struct interval cpu;
	double before; /* the median figure of the original, in seconds or the metric's unit */
	double after;
	bool behaves_differently;
	bool output_compared; /* some of the original's is the same in every run */
	const char
		*problem; /* a sentence on that difference, or on why there is no figure; or NULL */
};

/* A file that the patch may change. */
struct patched_file {
	const char *path; /* from the project's root */
	const char *before;
	const char *after;
};

struct fix_result {
	struct arena arena;
	VEC(struct analysis *) analyses; /* one for each round */
	VEC(struct proposal) proposals;
	VEC(struct patched_file) files;
	const char *root;
	int status; /* of the original command, when it was recorded */
	enum fix_outcome outcome;
	struct measurement measurement;
	VEC(const char *) warnings;
	VEC(const char *) notes;
	bool applied;
};

void fix_result__exit(struct fix_result *result);

const char *fix_outcome__key(enum fix_outcome outcome);

/* Adds a sentence to the warnings or the notes. */
#define fix_result__say(result, list, ...) \
	vec__push(&(result)->list, arena__printf(&(result)->arena, __VA_ARGS__))

/* The unified diff of the files, which is "" if none changes. The caller frees it. */
char *fix_result__patch(const struct fix_result *result);
