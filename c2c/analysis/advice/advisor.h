/* What the parts of the advice share while they work on one finding. */
#pragma once

#include "c2c/analysis/naming/survey.h"

struct advisor {
	struct namer *namer;
	const struct survey *survey;
	struct finding *finding;
	/* What keeps data apart: a pair of lines where the CPU may fetch them together. */
	uint32_t spacing;
	VEC(struct advice) advice;
	VEC(struct edit) edits;	      /* of all the advice so far */
	VEC(const void *) dealt_with; /* the types and subjects that have been aligned */
};

/* Starts a piece of advice. The result lasts until the next one is started. */
struct advice *advisor__add(struct advisor *advisor, const char *kind, const char *format, ...)
	PRINTF_LIKE(3, 4);

#define advisor__printf(advisor, ...) arena__printf((advisor)->namer->arena, __VA_ARGS__)

/* What to call a field in a sentence: its path, its variable, or its offset. */
const char *advisor__field_name(struct advisor *advisor, const struct object *object,
				const struct field *field);

/* "a", "a and b", "a, b and c", or the first few and how many more. Repeats are dropped. */
const char *advisor__join(struct advisor *advisor, const char *const *names, size_t count);

/* The language of an object's type, or else of the code that uses it. */
enum language subject__language(const struct subject *subject);

/* Adds an edit to the latest advice, in place of an earlier rewrite of that line. */
void advisor__edit(struct advisor *advisor, struct edit edit);

bool advisor__has_dealt_with(const struct advisor *advisor, const void *thing);

/* True the first time that it is asked about `thing`. */
bool advisor__first_time(struct advisor *advisor, const void *thing);

/* Whether the field is a lock, by its type, its name or the code that writes it. */
bool field__is_lock(const struct field *field, const struct object *object);

void advise__false_sharing(struct advisor *advisor);
void advise__true_sharing(struct advisor *advisor);
