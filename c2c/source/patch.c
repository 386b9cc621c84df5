#include "c2c/source/patch.h"

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/text.h"

enum {
	CONTEXT_LINES = 3,
	/* After a difference, so many equal lines show that the texts are in step again. */
	LINES_IN_STEP = 2,
	MAX_DIFFERENCE = 1000,
};

static size_t end_of(const struct replacement *replacement)
{
	return replacement->offset + strlen(replacement->expected);
}

static bool is_repeat(const struct replacement *a, const struct replacement *b)
{
	return text__equals(a->file, b->file) && a->offset == b->offset &&
	       text__equals(a->expected, b->expected) && text__equals(a->text, b->text);
}

static bool collide(const struct replacement *a, const struct replacement *b)
{
	return text__equals(a->file, b->file) && a->offset < end_of(b) && b->offset < end_of(a) &&
	       !is_repeat(a, b);
}

/* They stay in order of offset. At one offset, insertions come first, in the order they came. */
static void insert(struct replacements *all, const struct replacement *added)
{
	size_t at = 0;
	for (size_t i = 0; i < all->len; i++) {
		const struct replacement *known = &all->items[i];
		if (is_repeat(known, added))
			return;
		if (known->offset < added->offset ||
		    (known->offset == added->offset && !known->expected[0]))
			at = i + 1;
	}
	vec__reserve(all, 1);
	memmove(all->items + at + 1, all->items + at, (all->len++ - at) * sizeof(*added));
	all->items[at] = *added;
}

bool replacements__merge(struct replacements *all, const struct replacement *added, size_t count)
{
	vec__for_each(known, all) {
		for (size_t i = 0; i < count; i++) {
			if (collide(known, &added[i]))
				return false;
		}
	}
	for (size_t i = 0; i < count; i++)
		insert(all, &added[i]);
	return true;
}

bool replacements__apply(const struct replacements *all, const char *file, const char *text,
			 struct buffer *out)
{
	size_t length = strlen(text);
	size_t copied = 0;
	vec__for_each(each, all) {
		if (!text__equals(each->file, file))
			continue;
		if (each->offset < copied || each->offset > length ||
		    !text__starts_with(text + each->offset, each->expected))
			return false;
		buffer__put(out, text + copied, each->offset - copied);
		buffer__put(out, each->text, strlen(each->text));
		copied = end_of(each);
	}
	buffer__put(out, text + copied, length - copied);
	return true;
}

/* With its line end, which only the last may lack. */
struct text_line {
	const char *start;
	size_t length;
};

struct text_lines {
	struct text_line *items;
	size_t len;
	size_t capacity;
};

/* Lines [old_start, old_end) become [new_start, new_end). */
struct difference {
	size_t old_start;
	size_t old_end;
	size_t new_start;
	size_t new_end;
};

struct comparison {
	struct text_lines old;
	struct text_lines new;
	VEC(struct difference) differences;
};

static struct text_lines split(const char *text)
{
	struct text_lines lines = { 0 };
	while (*text) {
		size_t length = strcspn(text, "\n");
		length += text[length] == '\n';
		vec__push(&lines, (struct text_line){ text, length });
		text += length;
	}
	return lines;
}

static bool are_in_step(const struct comparison *texts, size_t old, size_t new, size_t nr_lines)
{
	for (; nr_lines--; old++, new ++) {
		if (old >= texts->old.len || new >= texts->new.len)
			return old == texts->old.len && new == texts->new.len;
		const struct text_line *a = &texts->old.items[old];
		const struct text_line *b = &texts->new.items[new];
		if (a->length != b->length || memcmp(a->start, b->start, a->length) != 0)
			return false;
	}
	return true;
}

/* The edits are few and small, so the nearest place where the texts agree again will do. */
static struct difference measure_difference(const struct comparison *texts, size_t old, size_t new)
{
	for (size_t distance = 1; distance < MAX_DIFFERENCE; distance++) {
		for (size_t removed = 0; removed <= distance; removed++) {
			size_t added = distance - removed;
			if (are_in_step(texts, old + removed, new + added, LINES_IN_STEP))
				return (struct difference){ old, old + removed, new, new + added };
		}
	}
	return (struct difference){ old, texts->old.len, new, texts->new.len };
}

static void compare(struct comparison *texts)
{
	for (size_t old = 0, new = 0; old < texts->old.len || new < texts->new.len;) {
		struct difference next = { old, old + 1, new, new + 1 };
		if (!are_in_step(texts, old, new, 1)) {
			next = measure_difference(texts, old, new);
			vec__push(&texts->differences, next);
		}
		old = next.old_end;
		new = next.new_end;
	}
}

static void put_lines(struct buffer *out, char sign, const struct text_lines *lines, size_t start,
		      size_t end)
{
	for (size_t i = start; i < MIN(end, lines->len); i++) {
		const struct text_line *line = &lines->items[i];
		buffer__printf(out, "%c%.*s", sign, (int)line->length, line->start);
		if (line->start[line->length - 1] != '\n')
			buffer__printf(out, "\n\\ No newline at end of file\n");
	}
}

static void put_hunk(struct buffer *out, const struct comparison *texts,
		     const struct difference *first, const struct difference *last, size_t context)
{
	size_t above = MIN(context, first->old_start);
	size_t below = MIN(context, texts->old.len - last->old_end);
	size_t nr_old = last->old_end - first->old_start + above + below;
	size_t nr_new = last->new_end - first->new_start + above + below;
	/* An empty range goes by the line before it. */
	buffer__printf(out, "@@ -%zu,%zu +%zu,%zu @@\n", first->old_start - above + (nr_old > 0),
		       nr_old, first->new_start - above + (nr_new > 0), nr_new);
	size_t shown = first->old_start - above;
	for (const struct difference *each = first; each <= last; each++) {
		put_lines(out, ' ', &texts->old, shown, each->old_start);
		put_lines(out, '-', &texts->old, each->old_start, each->old_end);
		put_lines(out, '+', &texts->new, each->new_start, each->new_end);
		shown = each->old_end;
	}
	put_lines(out, ' ', &texts->old, shown, shown + below);
}

void patch__put_hunks(struct buffer *out, const char *before, const char *after, size_t context)
{
	struct comparison texts = { .old = split(before), .new = split(after) };
	compare(&texts);
	const struct difference *first = texts.differences.items;
	vec__for_each(last, &texts.differences) {
		if (last != vec__last(&texts.differences) &&
		    last[1].old_start - last->old_end <= 2 * context)
			continue;
		put_hunk(out, &texts, first, last, context);
		first = last + 1;
	}
	vec__exit(&texts.old);
	vec__exit(&texts.new);
	vec__exit(&texts.differences);
}

void patch__put_file(struct buffer *out, const char *path, const char *before, const char *after)
{
	if (text__equals(before, after))
		return;
	/* Only a tab tells `patch` that a name goes on past a space. */
	const char *end = strchr(path, ' ') ? "\t" : "";
	buffer__printf(out, "--- a/%s%s\n+++ b/%s%s\n", path, end, path, end);
	patch__put_hunks(out, before, after, CONTEXT_LINES);
}

char *patch__make_showable(const char *text, const char *tab)
{
	AUTO_BUFFER shown = { 0 };
	while (*text) {
		size_t length = strcspn(text, "\t\n");
		bool ends_in_return = length && text[length - 1] == '\r' && text[length] == '\n';
		AUTO_FREE char *piece = xstrndup(text, length - ends_in_return);
		text__sanitize(piece);
		text += length;
		buffer__printf(&shown, "%s%s", piece,
			       *text == '\t'	  ? tab
			       : *text && text[1] ? "\n"
						  : "");
		text += *text != '\0';
	}
	return xstrdup(buffer__text(&shown));
}
