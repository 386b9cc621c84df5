/* What the parts of the advice share while they work on one finding. */
#pragma once

#include "c2c/analysis/editing/editor.h"
#include "c2c/analysis/naming/namer.h"

struct advisor {
	struct namer *namer;
	struct sources *sources;
	/* What keeps data apart: a pair of lines where the CPU may fetch them together. */
	uint32_t spacing;
	SPAN(const struct line) lines;
	struct hashmap line_index; /* by key; filled on first use */

	const struct attribution *attribution;
	struct finding *finding;
	VEC(struct advice) advice;
	struct replacements replacements; /* of all the finding's advice so far */
	VEC(const void *) dealt_with;	  /* the types and objects that have been advised on */
	struct hashmap aligned;		  /* the types among those that are to fill whole lines */
	struct hashmap usages;		  /* by field */
	struct hashmap dialects;	  /* for its changes */
};

/* Starts a piece of advice. The result lasts until the next one is started. */
struct advice *advisor__add(struct advisor *advisor, const char *kind, const char *format, ...)
	PRINTF_LIKE(3, 4);

/*
 * Adds to the latest advice how the object's language does that. The size is that of any elements.
 */
void advisor__add_remedy(struct advisor *advisor, const struct hot_object *object,
			 enum remedy remedy, uint64_t element_size);

#define advisor__printf(advisor, ...) arena__printf((advisor)->namer->arena, __VA_ARGS__)

/* Notes in the latest advice that `count` things grow, if they do. */
void advisor__set_growth(struct advisor *advisor, uint64_t before, uint64_t after, uint64_t count);

/* What to call a field in a sentence: its path, its variable, or its offset. */
const char *advisor__field_name(struct advisor *advisor, const struct object *object,
				const struct field *field);

struct name_list {
	VEC(const char *) all;
};

/* "a", "a and b", or the first few and "others". Drops repeats, and frees the list. */
const char *name_list__join(struct advisor *advisor, struct name_list *names);

/* What to call a type in a sentence; `otherwise` if it has no name. */
const char *advisor__type_name(struct advisor *advisor, const struct type *type,
			       const char *otherwise);

bool advisor__has_dealt_with(const struct advisor *advisor, const void *thing);

/* True the first time that it is asked about `thing`. */
bool advisor__first_time(struct advisor *advisor, const void *thing);

bool ids__overlap(struct ids a, struct ids b);

/* The recorded line with that key, or NULL. */
const struct line *advisor__find_line(struct advisor *advisor, struct memory_key key);
