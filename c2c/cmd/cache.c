#include <errno.h>
#include <sys/file.h>
#include <time.h>

#include "c2c/cache/needs.h"
#include "c2c/cmd/commands.h"
#include "common/base/status.h"
#include "common/resolve/binary/build_id_cache.h"
#include "common/resolve/binary/cache_ledger.h"
#include "common/resolve/binary/elf_file.h"
#include "common/ui/format.h"
#include "common/ui/usage.h"
#include "common/ui/wrap.h"

struct cache_options {
	bool prune;
	bool all;
	bool yes;
	struct paths places;
};

static const struct argp_option flags[] = {
	{ "all", 'a', .doc = "Also prune the copies that recordings need" },
	{ "yes", 'y', .doc = "Remove the copies; without this, prune only says what would go" },
	{ 0 },
};

static void parse_word(struct argp_state *state, const char *word)
{
	struct cache_options *options = state->input;
	if (!state->arg_num) {
		options->prune = text__equals(word, "prune");
		if (!options->prune && !text__equals(word, "list"))
			argp_error(state, "'%s' is neither list nor prune", word);
		return;
	}
	/* A mistyped place would leave its recordings unprotected. */
	char *place = access(word, R_OK) == 0 ? realpath(word, NULL) : NULL;
	if (!place)
		argp_failure(state, STATUS_FAILED, errno, "cannot read %s", word);
	paths__take(&options->places, place);
}

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	struct cache_options *options = state->input;
	switch (key) {
	case 'a':
		options->all = true;
		return 0;
	case 'y':
		options->yes = true;
		return 0;
	case ARGP_KEY_ARG:
		parse_word(state, arg);
		return 0;
	case ARGP_KEY_END:
		if (!options->prune && (options->all || options->yes))
			argp_error(state, "--all and --yes are for `c2c cache prune`");
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp parser = {
	.options = flags,
	.parser = parse_option,
	.args_doc = "[list [PLACE...]]\nprune [PLACE...]",
	.doc = "Lists or prunes the binaries that c2c keeps in ~/.debug. It looks for the "
	       "recordings that need them in the folders that c2c recorded to, in this one, and in "
	       "each PLACE, which is a recording or a folder.\vExample: c2c cache prune --yes",
};

/* Paths come from recordings and from other people's files. */
static void print_path(const char *before, const char *path, const char *after)
{
	AUTO_FREE char *safe = xstrdup(path);
	text__sanitize(safe);
	printf("%s%s%s\n", before, safe, after);
}

/* Of the vDSO, which lies in the cache as "/[vdso]", the name alone. */
static const char *binary_name(const struct cached_build *build)
{
	return build->binary + text__starts_with(build->binary, "/[");
}

static void print_build(const struct cached_build *build)
{
	char hex[BUILD_ID_TEXT_SIZE];
	build_id__to_hex(&build->id, hex);
	char day[32] = "";
	struct tm date;
	if (localtime_r(&build->added, &date))
		strftime(day, sizeof(day), "%F", &date);
	AUTO_FREE char *facts =
		xasprintf("%9s  %s  %.12s  ", format__bytes(build->size).text, day, hex);
	print_path(facts, binary_name(build), "");
}

static void print_needs(const struct needs *needs, const struct cached_build *build, bool pruning)
{
	vec__for_each(need, &needs->all) {
		if (need->build != build)
			continue;
		if (!pruning)
			print_path("           needed by ", need->recording,
				   need->only_copy ? " (the only copy)" : "");
		else
			print_path("           ", need->recording,
				   need->only_copy ? " loses these names"
						   : " keeps these names until the binary changes");
	}
}

static void print_paragraph(const char *text)
{
	wrap__print(stdout, 0, PAGE_WIDTH, "", text);
}

struct amount {
	size_t count;
	uint64_t size;
};

static void amount__add(struct amount *amount, const struct cached_build *build)
{
	amount->count++;
	amount->size += build->size;
}

static void amount__print(struct amount amount, const char *before, const char *after)
{
	AUTO_FREE char *text =
		xasprintf("%s%zu build%s (%s)%s", before, amount.count, text__plural(amount.count),
			  format__bytes(amount.size).text, after);
	print_paragraph(text);
}

static void list(const struct needs *needs)
{
	struct amount ours = { 0 };
	struct amount unneeded = { 0 };
	struct amount others = { 0 };
	vec__for_each(build, needs->builds) {
		amount__add(build->removable ? &ours : &others, build);
		if (!build->removable)
			continue;
		print_build(build);
		print_needs(needs, build, false);
		if (!needs__include(needs, build))
			amount__add(&unneeded, build);
	}
	amount__print(ours, "c2c keeps ", " in ~/.debug.");
	if (unneeded.count)
		amount__print(unneeded, "`c2c cache prune` removes ",
			      " that no recording was found to need.");
	if (others.count)
		amount__print(others, "It leaves alone ",
			      " that perf has used, or that c2c has no record of adding; see "
			      "`perf buildid-cache`.");
}

static struct error *prune(const struct cache_options *options, const char *cache,
			   const struct needs *needs)
{
	if (needs->nr_unread && !options->all)
		return error__new("what the recordings above need is unknown; move them away, or "
				  "prune with --all");
	struct amount gone = { 0 };
	struct amount kept = { 0 };
	vec__for_each(build, needs->builds) {
		if (!build->removable)
			continue;
		if (!options->all && needs__include(needs, build)) {
			amount__add(&kept, build);
			continue;
		}
		struct error *err = options->yes ? cached_build__remove(build, cache) : NULL;
		if (err)
			return err;
		print_build(build);
		print_needs(needs, build, true);
		amount__add(&gone, build);
	}
	amount__print(gone, options->yes ? "Removed " : "Would remove ", ".");
	if (kept.count)
		amount__print(kept, "Recordings need ", ", which only --all removes.");
	if (gone.count && !options->yes)
		print_paragraph("Nothing was removed: add --yes. If you have moved recordings to "
				"other folders, name those too, or they may lose their names.");
	return NULL;
}

static struct error *lock_out_recorders(const char *cache, int *lock)
{
	struct error *err = cache_ledger__lock(cache, LOCK_EX | LOCK_NB, lock);
	if (!err || err->code != EWOULDBLOCK)
		return err;
	error__free(err);
	return error__new("another c2c is using %s; prune it once that has ended", cache);
}

static struct error *run(struct cache_options *options)
{
	AUTO_FREE char *cache = build_id_cache__folder();
	if (!cache)
		return error__new("there is no cache, because HOME is not set");
	AUTO_CLOSE int lock = -1;
	struct error *err = options->yes ? lock_out_recorders(cache, &lock) : NULL;
	if (err)
		return err;

	CLEANUP(cached_builds__exit) struct cached_builds builds;
	cached_builds__init(&builds, cache);
	CLEANUP(needs__exit) struct needs needs;
	needs__init(&needs, &builds);
	paths__take(&options->places, realpath(".", NULL));
	cache_ledger__list_folders(cache, &options->places);
	vec__for_each(place, &options->places)
		needs__search(&needs, *place);
	if (options->prune)
		return prune(options, cache, &needs);
	list(&needs);
	return NULL;
}

int cmd_cache(int argc, char **argv)
{
	struct cache_options options = { 0 };
	argp_parse(&parser, argc, argv, 0, NULL, &options);
	struct error *err = run(&options);
	paths__exit(&options.places);
	return error__report(err);
}
