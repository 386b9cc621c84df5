#include "c2c/view/perf/tables.h"

#include "c2c/view/perf/model.h"
#include "common/base/text.h"

#define DEFAULT_MIN_PERCENT 0.5

static const char *const key_names[] = {
	[PERF_KEY_PID] = "pid",
	[PERF_KEY_TID] = "tid",
	[PERF_KEY_CODE] = "iaddr",
	[PERF_KEY_DSO] = "dso",
};

const char *perf_key__name(enum perf_key key)
{
	return key_names[key];
}

void perf_options__init(struct perf_options *options)
{
	*options = (struct perf_options){ .keys = { PERF_KEY_CODE },
					  .nr_keys = 1,
					  .chains = { .min_percent = DEFAULT_MIN_PERCENT,
						      .callee_first = true } };
}

bool perf_options__has_key(const struct perf_options *options, enum perf_key key)
{
	for (size_t i = 0; i < options->nr_keys; i++)
		if (options->keys[i] == key)
			return true;
	return false;
}

static int find_word(const char *word, const char *const *words, size_t nr_words)
{
	for (size_t i = 0; i < nr_words; i++)
		if (words[i] && text__equals(word, words[i]))
			return i;
	return -1;
}

struct error *perf_options__parse_display(struct perf_options *options, const char *text)
{
	static const char *const names[] = { [PERF_DISPLAY_TOTAL] = "tot",
					     [PERF_DISPLAY_LOCAL] = "lcl",
					     [PERF_DISPLAY_REMOTE] = "rmt",
					     [PERF_DISPLAY_PEER] = "peer" };
	int display = find_word(text, names, ARRAY_SIZE(names));
	if (display < 0)
		return error__new("cannot rank lines by '%s'; use tot, lcl, rmt or peer", text);
	options->display = display;
	return NULL;
}

struct error *perf_options__parse_keys(struct perf_options *options, const char *text)
{
	AUTO_FREE char *copy = xstrdup(text);
	options->nr_keys = 0;
	for (char *rest = copy, *word; (word = strsep(&rest, ", "));) {
		int key = find_word(word, key_names, ARRAY_SIZE(key_names));
		if (key < 0 && *word)
			return error__new("cannot group rows by '%s'; use pid, tid, iaddr or dso",
					  word);
		if (key >= 0 && !perf_options__has_key(options, key))
			options->keys[options->nr_keys++] = key;
	}
	return NULL;
}

static bool parse_chain_word(struct chain_options *chains, const char *word)
{
	static const char *const styles[] = { [CHAIN_GRAPH] = "graph",
					      [CHAIN_FRACTAL] = "fractal",
					      [CHAIN_FLAT] = "flat",
					      [CHAIN_FOLDED] = "folded",
					      [CHAIN_NONE] = "none" };
	int style = find_word(word, styles, ARRAY_SIZE(styles));
	if (style >= 0)
		chains->style = style;
	else if (text__equals(word, "caller") || text__equals(word, "callee"))
		chains->callee_first = text__equals(word, "callee");
	else if (text__equals(word, "function") || text__equals(word, "address"))
		chains->by_address = text__equals(word, "address");
	else if (text__equals(word, "percent"))
		chains->value = CHAIN_VALUE_PERCENT;
	else if (text__equals(word, "count"))
		chains->value = CHAIN_VALUE_COUNT;
	else
		return false;
	return true;
}

/* The first number is the threshold, and the second the limit. */
static bool parse_chain_number(struct chain_options *chains, const char *word, int position)
{
	uint64_t limit;
	if (position > 0) {
		bool valid = position == 1 && text__to_u64(word, UINT32_MAX, &limit);
		chains->limit = valid ? limit : 0;
		return valid;
	}
	char *end;
	chains->min_percent = strtod(word, &end);
	return !*end && chains->min_percent >= 0 && chains->min_percent <= 100;
}

struct error *perf_options__parse_chains(struct perf_options *options, const char *text)
{
	AUTO_FREE char *copy = xstrdup(text ? text : "");
	int nr_numbers = 0;
	for (char *rest = copy, *word; (word = strsep(&rest, ","));)
		if (*word && !parse_chain_word(&options->chains, word) &&
		    !parse_chain_number(&options->chains, word, nr_numbers++))
			return error__new("'%s' is not supported for call chains; use graph, "
					  "fractal, flat, folded or none, a percentage, a limit, "
					  "caller or callee, function or address, percent or count",
					  word);
	return NULL;
}

struct error *perf_options__check(const struct perf_options *options)
{
	if (options->functions && options->stats_only)
		return error__new("--function and --stats exclude each other");
	if (options->functions && !perf_options__has_key(options, PERF_KEY_CODE))
		return error__new("--function needs code addresses; add iaddr to --coalesce");
	return NULL;
}
