#include "c2c/analysis/editing/change.h"

#include <stdarg.h>

#include "common/base/text.h"

void change__exit(struct change *change)
{
	vec__exit(&change->replacements);
}

static char *keep_showable(struct change *change, const char *text)
{
	char *kept = arena__strdup(change->arena, text);
	text__sanitize(kept);
	return kept;
}

bool change__refuse(struct change *change, struct source_loc where, const char *format, ...)
{
	if (change->refusal)
		return false;
	va_list args;
	va_start(args, format);
	AUTO_FREE char *reason = xvasprintf(format, args);
	va_end(args);
	change->refusal = keep_showable(change, reason);
	change->refused_at.file = where.source ? keep_showable(change, where.source->path) : NULL;
	change->refused_at.line = where.token ? where.token->line : 0;
	return false;
}

static bool may_patch(struct change *change, struct source *source)
{
	static const char *const reasons[] = {
		[SOURCE_SYSTEM] = "this is a system header, which c2c never changes",
		[SOURCE_FOREIGN] = "this is somebody else's library, which c2c never changes",
		[SOURCE_UNREADABLE] = "this file cannot be read here",
		[SOURCE_CHANGED] = "this file has changed since the recorded program was built",
	};
	return source->state == SOURCE_OWN ||
	       change__refuse(change, (struct source_loc){ source, NULL }, "%s",
			      reasons[source->state]);
}

struct source *change__open(struct change *change, const struct source_frame *where)
{
	if (!change->info || !where || !where->file) {
		change__refuse(change, (struct source_loc){ 0 },
			       "the debug information does not say where the source is");
		return NULL;
	}
	bool is_first = !change->refusal;
	struct source *source = sources__find(change->sources, change->info, where->file);
	if (may_patch(change, source)) {
		source__tokens(source);
		return source;
	}
	if (is_first)
		change->refused_at.line = where->line;
	return NULL;
}

struct source_list change__files_with(struct change *change, const char *word)
{
	struct source_list found = { 0 };
	if (!change->info)
		return found;
	const struct source_list *all = sources__of_binary(change->sources, change->info);
	found.items = arena__new(change->arena, struct source *, all->len);
	vec__for_each(source, all) {
		if (source__mentions(*source, word)) {
			source__tokens(*source);
			found.items[found.len++] = *source;
		}
	}
	return found;
}

struct source_locs change__find_word(struct change *change, const char *word)
{
	AUTO_VEC(struct source_loc) found = { 0 };
	struct source_list files = change__files_with(change, word);
	vec__for_each(source, &files) {
		tokens__for_each(token, &(*source)->tokens) {
			if (token__is(token, word))
				vec__push(&found, (struct source_loc){ *source, token });
		}
	}
	struct source_locs locs;
	arena__keep(change->arena, &locs, &found);
	return locs;
}

struct source_locs change__find_alike(struct change *change, const struct token *word)
{
	return word->kind == TOKEN_WORD
		       ? change__find_word(change, change__quote(change, word, word))
		       : (struct source_locs){ 0 };
}

const char *change__quote(struct change *change, const struct token *first,
			  const struct token *last)
{
	int length = last < first ? 0 : token__end(last) - first->text;
	return change__printf(change, "%.*s", length, first->text);
}

void change__replace_text(struct change *change, struct source *source, const char *start,
			  const char *end, const char *text)
{
	AUTO_BUFFER ended = { 0 };
	for (const char *c = text; *c; c++) {
		if (*c == '\n' && (c == text || c[-1] != '\r'))
			buffer__printf(&ended, "%s", source->line_end);
		else
			buffer__put(&ended, c, 1);
	}
	struct replacement replacement = {
		.file = source->path,
		.offset = start - source->text,
		.expected = change__printf(change, "%.*s", (int)(end - start), start),
		.text = arena__strdup(change->arena, buffer__text(&ended)),
	};
	if (may_patch(change, source) &&
	    !replacements__merge(&change->replacements, &replacement, 1))
		change__refuse(change, (struct source_loc){ source, NULL },
			       "two of its edits would overlap");
}

const char *change__indentation(struct change *change, struct source_loc at)
{
	const char *start = source__line_start(at.source, at.token->text);
	return change__printf(change, "%.*s", (int)strspn(start, " \t"), start);
}

/* Past the line of the token before, unless a comment runs on from there, and past blank lines. */
const char *source_loc__start_of_comments(struct source_loc at)
{
	const char *own = source__line_start(at.source, at.token->text);
	if (at.token[-1].kind == TOKEN_END)
		return own;
	const char *after = token__end(at.token - 1);
	const char *start = source__next_line(after);
	const char *comment = memmem(after, start - after, "/*", 2);
	if (comment && !memmem(comment, start - comment, "*/", 2))
		return own;
	while (start < own && start[strspn(start, " \t\r")] == '\n')
		start = source__next_line(start);
	return start;
}

void change__put_lines_before(struct change *change, struct source_loc at, const char *indentation,
			      const char *lines)
{
	bool apart = token__starts_line(at.token);
	AUTO_BUFFER text = { 0 };
	for (const char *line = lines; *line; line = source__next_line(line)) {
		int length = strcspn(line, "\n");
		buffer__printf(&text, "%s%.*s%s", apart && length ? indentation : "", length, line,
			       apart ? "\n" : " ");
	}
	const char *place = apart ? source_loc__start_of_comments(at) : at.token->text;
	change__replace_text(change, at.source, place, place, buffer__text(&text));
}

/* The least indentation of a statement that follows a brace. */
static const char *find_step(struct change *change, const struct source *source)
{
	const char *step = NULL;
	tokens__for_each(token, &source->tokens) {
		if (!token__starts_line(token) || !token__is(token - 1, "{") ||
		    token__is(token + 1, ":"))
			continue;
		const char *start = source__line_start(source, token->text);
		size_t length = strspn(start, " \t");
		if (length && (!step || length < strlen(step)))
			step = change__printf(change, "%.*s", (int)length, start);
	}
	return !step ? "    " : step[0] == '\t' ? "\t" : step;
}

const char *change__indent_as(struct change *change, const struct source *source, const char *code)
{
	const char *step = find_step(change, source);
	AUTO_BUFFER text = { 0 };
	for (const char *c = code; *c; c++)
		buffer__put(&text, *c == '\t' ? step : c, *c == '\t' ? strlen(step) : 1);
	return arena__strdup(change->arena, buffer__text(&text));
}
