#include "c2c/analysis/gate.h"

#include <ctype.h>
#include <errno.h>

#include "common/base/text.h"

#define VERDICT_CHOICES "false-sharing, true-sharing, mixed or unclear"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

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
	if (text__equals(text, "1"))
		return error__new("'1' could be 1%% or the whole; write 1%% or 100%%");
	char *end;
	double number = strtod(text, &end);
	bool percent = text__equals(end, "%");
	if (end == text || (*end && !percent) || !(number >= 0 && number <= 100))
		return error__new("'%s' is not a share; write it as 5%% or 0.05", text);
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

static struct error *accept_line(struct gate *gate, char *line)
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
	*vec__append(&gate->accepted) =
		(struct accepted_finding){ .verdict = verdict, .identity = xstrdup(trim(line)) };
	return NULL;
}

static struct error *accept_text(struct gate *gate, char *text)
{
	if (text__starts_with(text, BYTE_ORDER_MARK))
		text += strlen(BYTE_ORDER_MARK);
	for (unsigned int number = 1; text; number++) {
		char *line = strsep(&text, "\n");
		while (line) {
			struct error *err = accept_line(gate, strsep(&line, "\r"));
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
	return error__wrap(accept_text(gate, text), "%s", path);
}

/* Whether `name` is one of those that + joins in `list`. */
static bool has_member(const char *list, const char *name)
{
	AUTO_FREE char *copy = xstrdup(list);
	for (char *rest = copy, *member; (member = strsep(&rest, "+"));)
		if (text__equals(member, name))
			return true;
	return false;
}

/* A lesser object of a finding may be missing from its identity in the next run. */
static bool covers(const char *accepted, const char *identity)
{
	AUTO_FREE char *copy = xstrdup(identity);
	for (char *rest = copy, *name; (name = strsep(&rest, "+"));)
		if (!has_member(accepted, name))
			return false;
	return true;
}

/* The kinds of sharing that a verdict stands for, as a bit for each. */
static unsigned int parts_of(enum verdict verdict)
{
	if (verdict == VERDICT_MIXED)
		return 1U << VERDICT_FALSE_SHARING | 1U << VERDICT_TRUE_SHARING;
	return 1U << verdict;
}

bool gate__rejects(const struct gate *gate, const struct finding *finding)
{
	unsigned int failing = parts_of(finding->verdict);
	if (!(gate->verdicts & 1U << finding->verdict))
		failing &= gate->verdicts;
	vec__for_each(accepted, &gate->accepted)
		if (covers(accepted->identity, finding->identity))
			failing &= ~parts_of(accepted->verdict);
	return failing && finding->share >= gate->min_share;
}
