#include "c2c/analysis/gate.h"

#include <ctype.h>
#include <errno.h>

#include "common/base/text.h"

#define VERDICT_CHOICES "false-sharing, true-sharing, mixed or unclear"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* Of a finding in many small objects. Less than its identity lists, since runs differ. */
#define MIN_ACCEPTED_WEIGHT 0.5

enum {
	MAX_ACCEPT_FILE_SIZE = 1 << 20
};

void gate__exit(struct gate *gate)
{
	vec__for_each(accepted, &gate->accepted)
		free(accepted->identity);
	vec__exit(&gate->accepted);
}

static bool parse_verdict(const char *word, enum verdict *verdict)
{
	for (*verdict = 0; *verdict <= VERDICT_UNCLEAR; ++*verdict)
		if (strcasecmp(word, verdict__key(*verdict)) == 0)
			return true;
	return false;
}

struct error *gate__add_verdicts(struct gate *gate, const char *list)
{
	AUTO_FREE char *copy = xstrdup(list);
	char *rest = NULL;
	char *word = strtok_r(copy, ", ", &rest);
	do {
		enum verdict verdict;
		if (!word || !parse_verdict(word, &verdict))
			return error__new("'%s' is not a verdict; use " VERDICT_CHOICES,
					  word ? word : list);
		gate->verdicts |= 1U << verdict;
	} while ((word = strtok_r(NULL, ", ", &rest)));
	return NULL;
}

struct error *gate__set_min_share(struct gate *gate, const char *text)
{
	char *end;
	double number = strtod(text, &end);
	bool percent = text__equals(end, "%");
	if (end == text || (*end && !percent) || !(number >= 0 && number <= 100))
		return error__new("'%s' is not a share; write it as 5%% or 0.05", text);
	if (number == 1 && !percent)
		return error__new("'%s' could be 1%% or the whole; write 1%% or 100%%", text);
	gate->min_share = percent || number > 1 ? number / 100 : number;
	return NULL;
}

static char *trim(char *text)
{
	while (isspace((unsigned char)*text))
		text++;
	for (size_t length = strlen(text); length && isspace((unsigned char)text[length - 1]);)
		text[--length] = '\0';
	return text;
}

/* A # within a word belongs to a name, as in "{lambda()#1}". */
static void cut_comment(char *line)
{
	for (char *mark = line; (mark = strchr(mark, '#')); mark++) {
		if (mark == line || isspace((unsigned char)mark[-1])) {
			*mark = '\0';
			return;
		}
	}
}

static struct error *accept_line(struct gate *gate, char *line, const char *path,
				 unsigned int number)
{
	cut_comment(line);
	line = trim(line);
	if (!*line)
		return NULL;
	const char *word = strsep(&line, " \t");
	enum verdict verdict;
	if (!line || !parse_verdict(word, &verdict))
		return error__new("expected a verdict (" VERDICT_CHOICES
				  ") and an identity; copy the line that a failing gate prints");
	*vec__append(&gate->accepted) = (struct accepted_finding){
		.verdict = verdict, .identity = xstrdup(trim(line)), .path = path, .line = number
	};
	return NULL;
}

static struct error *accept_text(struct gate *gate, char *text, const char *path)
{
	if (text__starts_with(text, BYTE_ORDER_MARK))
		text += strlen(BYTE_ORDER_MARK);
	for (unsigned int number = 1; text; number++) {
		char *line = strsep(&text, "\n");
		while (line) {
			struct error *err = accept_line(gate, strsep(&line, "\r"), path, number);
			if (err)
				return error__wrap(err, "line %u", number);
		}
	}
	return NULL;
}

struct error *gate__accept_file(struct gate *gate, const char *path)
{
	AUTO_FCLOSE FILE *file = fopen(path, "re");
	AUTO_FREE char *text = xcalloc(MAX_ACCEPT_FILE_SIZE + 2, 1);
	size_t size = file ? fread(text, 1, MAX_ACCEPT_FILE_SIZE + 1, file) : 0;
	if (!file || ferror(file))
		return error__system(errno, "cannot read the accepted findings in %s", path);
	if (size > MAX_ACCEPT_FILE_SIZE)
		return error__new("%s is over 1 MiB, too large for a list of accepted findings",
				  path);
	if (strlen(text) != size)
		return error__new("%s is not UTF-8 text; save it as UTF-8", path);
	return error__wrap(accept_text(gate, text, path), "%s", path);
}

/* A + also occurs within an identity, as in "global:app+0x40". Each starts with its kind. */
static bool ends_member(const char *text)
{
	for (enum object_kind kind = 0; *text == '+' && kind <= OBJECT_KERNEL; kind++) {
		const char *key = object_kind__key(kind);
		if (text__starts_with(text + 1, key) && strchr(":@+", text[1 + strlen(key)]))
			return true;
	}
	return !*text;
}

/* Whether `name` is one of those that + joins in `list`. */
static bool has_member(const char *list, const char *name)
{
	for (const char *at = list; *at && (at = strstr(at, name)); at++)
		if ((at == list || ends_member(at - 1)) && ends_member(at + strlen(name)))
			return true;
	return false;
}

static bool names(const struct accepted_finding *accepted, const struct identity *identity)
{
	return has_member(accepted->identity, identity->text) ||
	       (identity->stem_suffices && has_member(accepted->identity, identity->stem));
}

/* The kinds of sharing that a verdict stands for, as a bit for each. */
static unsigned int parts_of(enum verdict verdict)
{
	if (verdict == VERDICT_MIXED)
		return 1U << VERDICT_FALSE_SHARING | 1U << VERDICT_TRUE_SHARING;
	return 1U << verdict;
}

bool accepted_finding__matches(const struct accepted_finding *accepted,
			       const struct finding *finding)
{
	bool named = text__equals(accepted->identity, finding->identity);
	vec__for_each(identity, &finding->identities)
		named = named || names(accepted, identity);
	return named && parts_of(accepted->verdict) & parts_of(finding->verdict);
}

bool accepted_finding__resembles(const struct accepted_finding *accepted,
				 const struct finding *finding)
{
	vec__for_each(identity, &finding->identities)
		if (names(accepted, identity) || has_member(accepted->identity, identity->stem))
			return true;
	return false;
}

static bool accepts_object(const struct gate *gate, const struct identity *identity,
			   unsigned int part)
{
	vec__for_each(accepted, &gate->accepted)
		if (parts_of(accepted->verdict) & part && names(accepted, identity))
			return true;
	return false;
}

/* The lesser objects of a finding come and go from run to run, so they need not be named. */
static bool accepts_part(const struct gate *gate, const struct finding *finding, unsigned int part)
{
	vec__for_each(accepted, &gate->accepted)
		if (parts_of(accepted->verdict) & part &&
		    text__equals(accepted->identity, finding->identity))
			return true;
	double weight = 0;
	vec__for_each(identity, &finding->identities) {
		if (accepts_object(gate, identity, part))
			weight += identity->weight;
		else if (identity->weight >= STEADY_WEIGHT)
			return false;
	}
	return weight >= MIN_ACCEPTED_WEIGHT;
}

static bool counts(const struct gate *gate, const struct finding *finding)
{
	unsigned int sought = parts_of(finding->verdict);
	if (!(gate->verdicts & 1U << finding->verdict))
		sought &= gate->verdicts;
	for (unsigned int part = 1; part <= sought; part <<= 1)
		if (sought & part && !accepts_part(gate, finding, part))
			return true;
	return false;
}

void gate__keep_rejected(const struct gate *gate, struct finding_list *findings)
{
	/* Shares of transfers and of CPU time are of different wholes. */
	double small_sums[NR_METRICS] = { 0 };
	vec__for_each(finding, &findings->all)
		if ((*finding)->share < gate->min_share && counts(gate, *finding))
			small_sums[(*finding)->metric] += (*finding)->share;
	size_t kept = 0;
	vec__for_each(finding, &findings->all)
		if (MAX((*finding)->share, small_sums[(*finding)->metric]) >= gate->min_share &&
		    counts(gate, *finding))
			findings->all.items[kept++] = *finding;
	findings->all.len = kept;
}
