#include "c2c/fix/search.h"

#include "c2c/fix/heap_trial.h"
#include "c2c/fix/proposals.h"
#include "c2c/fix/recording.h"
#include "common/base/log.h"
#include "common/base/text.h"

enum {
	MAX_ROUNDS = 4
};

/* A change whose gain stays unclear is kept if it looks like more than this. */
#define LIKELY_GAIN 1.03
#define UNMEASURED_GUESS "This is left out, since it could not be measured."

struct patch_search {
	struct fix_result *result;
	const struct fix_options *options;
	struct workspace *workspace;
	struct budget budget;
	size_t best;  /* the version that has the kept proposals */
	size_t spare; /* the other patched one */
};

static void drop(struct patch_search *search, struct proposal *proposal, const char *remark)
{
	proposal->disposition = DISPOSITION_DROPPED;
	proposal->remark = remark;
	proposals__update_files(search->result);
}

static struct error *try_to_build(struct patch_search *search, size_t version, bool *compiles)
{
	CLEANUP(job_result__exit) struct job_result built = { 0 };
	struct error *err = workspace__build(search->workspace, version, search->result, &built);
	*compiles = !err && !built.status;
	if (!err && !*compiles)
		job_result__print_failure(&built);
	return err;
}

static bool is_new(const struct patch_search *search, const struct proposal *proposal)
{
	return proposal->round == search->result->analyses.len - 1 &&
	       proposal->disposition != DISPOSITION_IN_WORDS;
}

/* Adds the round's proposals one by one, and keeps those with which the program still builds. */
static struct error *build_one_by_one(struct patch_search *search)
{
	struct fix_result *result = search->result;
	vec__for_each(proposal, &result->proposals) {
		if (is_new(search, proposal))
			drop(search, proposal, "The program does not build with this change.");
	}
	bool compiles = false;
	vec__for_each(proposal, &result->proposals) {
		if (!is_new(search, proposal))
			continue;
		const char *remark = TAKE(proposal->remark);
		proposal->disposition = DISPOSITION_KEPT;
		proposals__update_files(result);
		struct error *err = try_to_build(search, search->best, &compiles);
		if (err)
			return err;
		if (!compiles)
			drop(search, proposal, remark);
	}
	return compiles || !proposals__count_kept(result)
		       ? NULL
		       : try_to_build(search, search->best, &compiles);
}

static struct error *build_round(struct patch_search *search, size_t nr_added)
{
	log__note("building the program with %zu %schange%s", nr_added,
		  search->result->analyses.len > 1 ? "more " : "", text__plural(nr_added));
	bool compiles;
	struct error *err = try_to_build(search, search->best, &compiles);
	if (err || compiles)
		return err;
	if (proposals__count_kept(search->result) > 1 &&
	    ((err = build_one_by_one(search)) || proposals__count_kept(search->result)))
		return err;
	return error__new("the program does not build with c2c's patch, which `c2c record` and "
			  "`c2c fix` will show; your files are unchanged");
}

/* Why the patch cannot be measured in the copies, or NULL. */
static const char *find_stray_binary(const struct patch_search *search)
{
	vec__for_each(proposal, &search->result->proposals) {
		if (proposal->disposition == DISPOSITION_KEPT &&
		    !(proposal->binary &&
		      path__below(proposal->advice->binary, search->workspace->scratch)))
			return arena__printf(
				&search->result->arena,
				"Nothing was measured, because the command runs %s, which is "
				"outside the copy of the project that c2c builds.",
				proposal->advice->binary);
	}
	return NULL;
}

static const char *find_unchanged_binary(const struct patch_search *search)
{
	vec__for_each(proposal, &search->result->proposals) {
		if (proposal->disposition == DISPOSITION_KEPT &&
		    !workspace__differs(search->workspace, search->best, proposal->binary))
			return arena__printf(&search->result->arena,
					     "Nothing was measured, because the build did not pick "
					     "the patch up: %s has the same code as before. Check "
					     "that --build rebuilds it from the source.",
					     proposal->binary);
	}
	return NULL;
}

static struct error *record(struct patch_search *search, size_t version, size_t *nr_added)
{
	struct job command = search->workspace->versions[version].command;
	command.limit_ns = budget__timeout_ns(&search->budget);
	uint64_t run_ns = 0;
	log__note("recording the %s program", version == ORIGINAL ? "original" : "patched");
	size_t nr_rounds = search->result->analyses.len;
	struct error *err =
		fix_result__record(search->result, &command, search->workspace->scratch, &run_ns);
	if (version == ORIGINAL)
		search->budget = budget__start(search->options, run_ns);
	else
		search->budget.left_ns -= (int64_t)run_ns;
	*nr_added = 0;
	if (search->result->analyses.len > nr_rounds)
		*nr_added = proposals__add_round(search->result, &search->workspace->folders);
	return err;
}

static struct error *go_round_again(struct patch_search *search)
{
	struct error *err = NULL;
	for (size_t nr_added = 1; !err && nr_added && search->result->analyses.len < MAX_ROUNDS;) {
		err = record(search, search->best, &nr_added);
		if (!err && nr_added)
			err = build_round(search, nr_added);
	}
	return err;
}

static bool pays(struct interval gain)
{
	enum fix_outcome outcome = interval__outcome(gain);
	return outcome == OUTCOME_FASTER ||
	       (outcome == OUTCOME_NO_CHANGE && gain.median > LIKELY_GAIN);
}

static struct error *try_without(struct patch_search *search, struct proposal *proposal)
{
	struct fix_result *result = search->result;
	log__note("timing the patch without its change to %s, then with it",
		  proposal->finding->title);
	drop(search, proposal,
	     "The rest of the patch does as well without this change, so it is left out.");
	bool compiles;
	struct error *err = try_to_build(search, search->spare, &compiles);
	struct comparison comparison = { search->options,
					 &search->budget,
					 result->status,
					 PRECISION_DIRECTION,
					 workspace__variant(search->workspace, search->spare),
					 workspace__variant(search->workspace, search->best) };
	struct measurement measurement = { 0 };
	if (!err && compiles)
		err = comparison__run(&comparison, &result->arena, &measurement);
	proposal->gain = measurement.speedup;
	/* If it is the patch without this change that fails, nothing is known against it. */
	if (measurement.behaves_differently || (proposal->gain.is_known && !pays(proposal->gain))) {
		proposal->remark = measurement.problem ?: proposal->remark;
		size_t best = search->spare;
		search->spare = search->best;
		search->best = best;
		return err;
	}
	proposal->disposition = DISPOSITION_KEPT;
	proposal->remark = NULL;
	proposals__update_files(result);
	return err;
}

/* Tries either the guesses or the others, from the smallest finding up. */
static struct error *drop_what_does_not_pay(struct patch_search *search, bool guesses)
{
	struct fix_result *result = search->result;
	struct error *err = NULL;
	for (size_t i = result->proposals.len;
	     !err && i-- > 0 && proposals__count_kept(result) > 1;) {
		struct proposal *proposal = &result->proposals.items[i];
		if (proposal->disposition != DISPOSITION_KEPT ||
		    proposal__is_guess(proposal) != guesses ||
		    proposal__is_built_on(result, proposal))
			continue;
		if (budget__allows(&search->budget, 2))
			err = try_without(search, proposal);
		else
			proposal->remark = "There was no time to measure this change by itself; "
					   "--budget gives more.";
	}
	return err;
}

static struct error *measure(struct patch_search *search)
{
	struct fix_result *result = search->result;
	log__note("timing the original program, then the patched one");
	struct comparison comparison = { search->options,
					 &search->budget,
					 result->status,
					 PRECISION_FIGURE,
					 workspace__variant(search->workspace, ORIGINAL),
					 workspace__variant(search->workspace, search->best) };
	struct error *err = comparison__run(&comparison, &result->arena, &result->measurement);
	result->measurement.method = "rebuild";
	return err;
}

/* A guess that did not pay is settled, and is no patch to offer. */
static void settle_guesses(struct fix_result *result)
{
	struct interval gain = result->measurement.speedup;
	vec__for_each(proposal, &result->proposals) {
		if (proposal->disposition == DISPOSITION_KEPT && !proposal__is_guess(proposal))
			return;
	}
	if (!gain.is_known)
		proposals__drop_guesses(result, UNMEASURED_GUESS);
	if (!gain.is_known || interval__outcome(gain) == OUTCOME_FASTER)
		return;
	proposals__drop_guesses(result, arena__printf(&result->arena,
						      "This was tried and showed no gain, at %.2fx "
						      "(%.2f to %.2f), so it is left out.",
						      gain.median, gain.low, gain.high));
	result->measurement = (struct measurement){ 0 };
}

struct error *search__run(struct fix_result *result, const struct fix_options *options,
			  struct workspace *workspace)
{
	struct patch_search search = { result, options, workspace, .best = ORIGINAL + 1,
				       .spare = ORIGINAL + 2 };
	log__note("building the program in a copy of %s", workspace->project->root);
	size_t nr_added = 0;
	struct error *err =
		workspace__build_original(workspace) ?: record(&search, ORIGINAL, &nr_added);
	if (err)
		return err;
	if (!nr_added)
		return heap_trial__run(result, options, &workspace->versions[ORIGINAL].command,
				       workspace->scratch, &search.budget);

	const char *obstacle = find_stray_binary(&search);
	if (!obstacle && !(err = build_round(&search, nr_added)))
		obstacle = find_unchanged_binary(&search);
	if (obstacle) {
		vec__push(&result->warnings, obstacle);
		proposals__drop_guesses(result, UNMEASURED_GUESS);
	}
	if (err || obstacle)
		return err;
	err = go_round_again(&search) ?: drop_what_does_not_pay(&search, true);
	err = err ?: drop_what_does_not_pay(&search, false) ?: measure(&search);
	settle_guesses(result);
	return err;
}
