#include "c2c/fix/proposals.h"

#include "c2c/fix/project.h"
#include "c2c/source/file.h"
#include "common/base/text.h"

struct patch_round {
	struct fix_result *result;
	const struct paths *copies;
	size_t number;
	struct replacements edits; /* of all its proposals */
};

/* From the project's root; NULL if it is outside. */
static const char *relative_path(const struct patch_round *round, const char *path)
{
	/* The copies may lie inside the project. */
	for (size_t i = round->copies->len; i-- > 0;) {
		const char *below = path__below(path, round->copies->items[i]);
		if (below && *below)
			return below + 1;
	}
	return NULL;
}

static const char *read_text(struct fix_result *result, const char *folder, const char *path)
{
	AUTO_FREE char *full = xasprintf("%s/%s", folder, path);
	AUTO_FREE char *text = source_file__read(full, NULL);
	return text ? arena__strdup(&result->arena, text) : NULL;
}

/* NULL unless the user's file is the one that was built, which a generated one is not. */
static const struct patched_file *findnew_file(struct patch_round *round, const char *path)
{
	struct fix_result *result = round->result;
	vec__for_each(file, &result->files) {
		if (text__equals(file->path, path))
			return file;
	}
	const char *text = read_text(result, round->copies->items[0], path);
	const char *built =
		round->copies->len > 1 ? read_text(result, round->copies->items[1], path) : text;
	if (!text || !built || !text__equals(text, built))
		return NULL;
	vec__push(&result->files, (struct patched_file){ path, text, text });
	return vec__last(&result->files);
}

/* Returns why not, or NULL. */
static const char *take_edits(struct patch_round *round, struct proposal *proposal)
{
	struct arena *arena = &round->result->arena;
	struct replacements *edits = &proposal->edits;
	arena__keep(arena, edits, &proposal->advice->replacements);
	vec__for_each(edit, edits) {
		const char *path = relative_path(round, edit->file);
		if (!path)
			return arena__printf(
				arena,
				"There is no patch, because %s is outside the project. Name its "
				"folder with --root, or clean the build if it was made there.",
				edit->file);
		edit->file = path;
		const struct patched_file *file = findnew_file(round, path);
		if (!file || edit->offset > strlen(file->after) ||
		    !text__starts_with(file->after + edit->offset, edit->expected))
			return arena__printf(arena,
					     "There is no patch, because %s is made by the build, "
					     "or has changed since.",
					     path);
	}
	if (!replacements__merge(&round->edits, edits->items, edits->len))
		return "There is no patch for this yet, because it would overlap another change.";
	return NULL;
}

static bool is_known(const struct fix_result *result, const struct proposal *proposal)
{
	vec__for_each(known, &result->proposals) {
		bool same_advice =
			text__equals(known->advice->text, proposal->advice->text) &&
			text__equals(known->finding->identity, proposal->finding->identity);
		if (same_advice && known->round < proposal->round)
			return true;
	}
	return false;
}

static void propose(struct patch_round *round, struct proposal proposal)
{
	const struct advice *advice = proposal.advice;
	if (is_known(round->result, &proposal))
		return;
	size_t nr_edits = round->edits.len;
	if (advice->replacements.len) {
		proposal.remark = take_edits(round, &proposal);
		proposal.disposition = proposal.remark ? DISPOSITION_IN_WORDS : DISPOSITION_KEPT;
		proposal.binary = relative_path(round, advice->binary);
	}
	/* Several objects of one type call for the same change. */
	bool is_repeat = proposal.disposition == DISPOSITION_KEPT && round->edits.len == nr_edits;
	if (!is_repeat && (proposal.disposition == DISPOSITION_KEPT || !proposal.is_suspect))
		vec__push(&round->result->proposals, proposal);
}

static void propose_all(struct patch_round *round, const struct report *report,
			const struct finding *finding, bool is_suspect)
{
	vec__for_each(advice, &finding->advice)
		propose(round, (struct proposal){ .report = report,
						  .finding = finding,
						  .advice = advice,
						  .is_suspect = is_suspect,
						  .round = round->number });
}

/* After the first round, a suspect is worth the time only as the remains of what was patched. */
static bool is_worth_trying(const struct patch_round *round, const struct finding *suspect)
{
	vec__for_each(known, &round->result->proposals) {
		if (known->disposition == DISPOSITION_KEPT &&
		    text__equals(known->finding->identity, suspect->identity))
			return true;
	}
	return round->number == 0;
}

size_t proposals__add_round(struct fix_result *result, const struct paths *copies)
{
	const struct report *report = analysis__report(*vec__last(&result->analyses));
	struct patch_round round = { .result = result,
				     .copies = copies,
				     .number = result->analyses.len - 1 };
	size_t before = proposals__count_kept(result);
	vec__for_each(finding, &report->findings)
		propose_all(&round, report, finding, false);
	vec__for_each(suspect, &report->suspects) {
		if (is_worth_trying(&round, suspect))
			propose_all(&round, report, suspect, true);
	}
	vec__exit(&round.edits);
	proposals__update_files(result);
	return proposals__count_kept(result) - before;
}

static void apply_round(struct fix_result *result, size_t round)
{
	struct replacements edits = { 0 };
	vec__for_each(proposal, &result->proposals) {
		if (proposal->round == round && proposal->disposition == DISPOSITION_KEPT)
			replacements__merge(&edits, proposal->edits.items, proposal->edits.len);
	}
	vec__for_each(file, &result->files) {
		AUTO_BUFFER text = { 0 };
		bool fits = replacements__apply(&edits, file->path, file->after, &text);
		/* They were checked against this text, and what they build on is kept. */
		assert(fits);
		file->after =
			fits ? arena__strdup(&result->arena, buffer__text(&text)) : file->after;
	}
	vec__exit(&edits);
}

void proposals__update_files(struct fix_result *result)
{
	vec__for_each(file, &result->files)
		file->after = file->before;
	for (size_t round = 0; round < result->analyses.len; round++)
		apply_round(result, round);
}

size_t proposals__count_kept(const struct fix_result *result)
{
	size_t count = 0;
	vec__for_each(proposal, &result->proposals)
		count += proposal->disposition == DISPOSITION_KEPT;
	return count;
}

static bool share_a_file(const struct proposal *a, const struct proposal *b)
{
	vec__for_each(one, &a->edits) {
		vec__for_each(other, &b->edits) {
			if (text__equals(one->file, other->file))
				return true;
		}
	}
	return false;
}

bool proposal__is_built_on(const struct fix_result *result, const struct proposal *proposal)
{
	vec__for_each(later, &result->proposals) {
		if (later->round > proposal->round && later->disposition == DISPOSITION_KEPT &&
		    share_a_file(proposal, later))
			return true;
	}
	return false;
}

void proposals__drop_guesses(struct fix_result *result, const char *remark)
{
	vec__for_each(proposal, &result->proposals) {
		if (proposal->disposition == DISPOSITION_KEPT && proposal__is_guess(proposal)) {
			proposal->disposition = DISPOSITION_DROPPED;
			proposal->remark = remark;
		}
	}
	proposals__update_files(result);
}
