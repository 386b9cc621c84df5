/* From the advice in a report to the text of the patched files. */
#pragma once

#include "c2c/fix/result.h"
#include "common/base/paths.h"

/*
 * Adds the advice of the latest analysis, as the next round. `copies` are the folders that stand
 * for the project, itself first. Returns how many proposals it could add to the patch.
 */
size_t proposals__add_round(struct fix_result *result, const struct paths *copies);

/* Gives each file the text that the kept proposals make of it. */
void proposals__update_files(struct fix_result *result);

size_t proposals__count_kept(const struct fix_result *result);

/* Whether a kept proposal of a later round builds on the text that this one leaves. */
bool proposal__is_built_on(const struct fix_result *result, const struct proposal *proposal);

/* Whether only a measurement can show that it is called for. */
static inline bool proposal__is_guess(const struct proposal *proposal)
{
	return proposal->is_suspect || proposal->advice->is_trial;
}

/* Takes every such proposal out of the patch. Nothing else may be built on them. */
void proposals__drop_guesses(struct fix_result *result, const char *remark);
