#include "c2c/analysis/editing/go/fields.h"

#include <ctype.h>

enum {
	/* The names, the type, a tag and a comment. */
	MAX_CELLS = 4
};

static const char *quote(struct change *change, const char *start, const char *end)
{
	return change__printf(change, "%.*s", end > start ? (int)(end - start) : 0, start);
}

/* Without the spaces around it. */
static const char *rest_of_line(struct change *change, const char *start)
{
	const char *end = strchrnul(start, '\n');
	while (end > start && isspace((unsigned char)end[-1]))
		end--;
	return quote(change, start + strspn(start, " \t;"), end);
}

/* A line end closes a declaration, unless it follows a comma. */
static const struct token *end_of_field(const struct token *at, const struct token *close)
{
	do
		at = token__skip(at);
	while (at < close && !token__is(at, ";") &&
	       (!token__starts_line(at) || token__is(at - 1, ",")));
	return MIN(at, close);
}

static const struct token *find_type(const struct token *first, const struct token *end)
{
	const struct token *at = first;
	while (token__is(at + 1, ","))
		at += 2;
	bool is_generic = token__is(at + 1, "[") && token__skip(at + 1) == end;
	bool is_embedded =
		at->kind != TOKEN_WORD || at + 1 >= end || token__is(at + 1, ".") || is_generic;
	return is_embedded ? first : at + 1;
}

static struct go_field read_field(const struct go_fields *fields, const struct token *first,
				  const struct token *end)
{
	struct change *change = fields->change;
	const struct token *type_end = end - (end - 1 > first && end[-1].kind == TOKEN_QUOTED);
	const struct token *next = end + token__is(end, ";");
	struct go_field field = { .first = first, .type = find_type(first, type_end), .end = end };
	field.names = change__quote(change, first, field.type - 1);
	field.type_text = change__quote(change, field.type, type_end - 1);
	field.tag = change__quote(change, type_end, end - 1);
	field.comment = token__starts_line(next) ? rest_of_line(change, token__end(end - 1)) : "";
	field.is_changed = !token__starts_line(first) || !token__starts_line(end);
	return field;
}

/* The whole lines between the token and the one before it. */
static const char *lines_before(const struct go_fields *fields, const struct token *token)
{
	return quote(fields->change, source__next_line(token__end(token - 1)),
		     source__line_start(fields->open.source, token->text));
}

void go_fields__init(struct go_fields *fields, struct change *change, struct source_loc open)
{
	const struct token *close = open.token->partner;
	*fields = (struct go_fields){ .change = change, .open = open };
	fields->head = token__starts_line(open.token + 1)
			       ? rest_of_line(change, token__end(open.token))
			       : "";
	fields->tail = lines_before(fields, close);
	for (const struct token *at = open.token + 1; at < close;) {
		struct go_field field = read_field(fields, at, end_of_field(at, close));
		field.before = lines_before(fields, at);
		vec__push(&fields->all, field);
		at = field.end + token__is(field.end, ";");
	}
}

void go_fields__exit(struct go_fields *fields)
{
	vec__exit(&fields->all);
}

const struct token *go_fields__find(const struct go_fields *fields, const char *name, size_t *row)
{
	vec__for_each(field, &fields->all) {
		const struct token *until = *field->names ? field->type : field->end;
		for (const struct token *at = field->first; at && at < until;
		     at = token__skip(at)) {
			if (token__is(at, name) && !token__is(at + 1, ".")) {
				*row = field - fields->all.items;
				return at;
			}
		}
	}
	return NULL;
}

static void insert(struct go_fields *fields, size_t row, struct go_field field)
{
	vec__push(&fields->all, field);
	struct go_field *items = fields->all.items;
	memmove(items + row + 1, items + row, (fields->all.len - 1 - row) * sizeof(field));
	items[row] = field;
}

size_t go_fields__split(struct go_fields *fields, size_t row, const struct token *name)
{
	struct go_field *field = vec__at(&fields->all, row);
	if (!*field->names || name == field->first)
		return row;
	struct go_field rest = *field;
	rest.first = name;
	rest.names = change__quote(fields->change, name, field->type - 1);
	rest.before = rest.comment = "";
	field->names = change__quote(fields->change, field->first, name - 2);
	field->type = name;
	field->is_changed = rest.is_changed = true;
	insert(fields, row + 1, rest);
	return row + 1;
}

void go_fields__insert(struct go_fields *fields, size_t row, const char *name, const char *type)
{
	insert(fields, row,
	       (struct go_field){ .before = "",
				  .names = name,
				  .type_text = type,
				  .tag = "",
				  .comment = "",
				  .is_changed = true });
}

struct cells {
	const char *texts[MAX_CELLS];
	size_t count;
};

static bool spans_lines(const struct go_field *field)
{
	return strchr(field->type_text, '\n');
}

/* The comment of an embedded field goes where that of a named one would. */
static struct cells cells_of(const struct go_field *field)
{
	struct cells cells = { 0 };
	if (*field->names)
		cells.texts[cells.count++] = field->names;
	cells.texts[cells.count++] = field->type_text;
	if (*field->tag || (*field->comment && !*field->names))
		cells.texts[cells.count++] = field->tag;
	if (*field->comment)
		cells.texts[cells.count++] = field->comment;
	return cells;
}

static size_t width_of(const char *text)
{
	size_t width = 0;
	for (; *text; text++)
		width += (*text & 0xc0) != 0x80;
	return width;
}

/* Only a cell that another follows on its line is part of a column. */
static bool is_in_column(const struct go_field *field, size_t column)
{
	return column + 1 < cells_of(field).count &&
	       (!spans_lines(field) || (!column && *field->names));
}

/* Rows that no comment, blank line or declaration of several lines parts. */
struct paragraph {
	const struct go_field *items;
	size_t len;
};

/* A column is as wide as the widest cell in an unbroken run of rows. */
static size_t column_width(struct paragraph rows, const struct go_field *field, size_t column)
{
	while (field > rows.items && is_in_column(field - 1, column))
		field--;
	size_t width = 0;
	for (; field < rows.items + rows.len && is_in_column(field, column); field++)
		width = MAX(width, width_of(cells_of(field).texts[column]));
	return width ? width + 1 : 0;
}

static void put_row(struct paragraph rows, const struct go_field *field, struct buffer *out)
{
	struct cells cells = cells_of(field);
	for (size_t i = 0; i < cells.count; i++) {
		size_t gap = i + 1 < cells.count && *cells.texts[i];
		if (is_in_column(field, i))
			gap = column_width(rows, field, i) - width_of(cells.texts[i]);
		buffer__printf(out, "%s%*s", cells.texts[i], (int)gap, "");
	}
	buffer__printf(out, "\n");
}

static void put_paragraph(const struct go_fields *fields, struct paragraph rows,
			  const char *indentation, struct buffer *out)
{
	bool is_changed = false;
	vec__for_each(field, &rows)
		is_changed |= field->is_changed;
	buffer__printf(out, "%s", rows.items->before);
	vec__for_each(field, &rows) {
		if (is_changed) {
			buffer__printf(out, "%s\t", indentation);
			put_row(rows, field, out);
			continue;
		}
		const char *start = source__line_start(fields->open.source, field->first->text);
		buffer__put(out, start, source__next_line(token__end(field->end - 1)) - start);
	}
}

static size_t count_common_start(const char *a, const char *b)
{
	size_t common = 0;
	for (size_t i = 0; a[i] && a[i] == b[i]; i++)
		common = a[i] == '\n' ? i + 1 : common;
	return common;
}

/* The edit starts at the first line that differs, so that those before it stay free for others. */
static void replace_lines(struct change *change, struct source *source, const char *start,
			  const char *end, const char *text)
{
	size_t common = count_common_start(quote(change, start, end), text);
	change__replace_text(change, source, start + common, end, text + common);
}

void go_fields__write(const struct go_fields *fields)
{
	const struct token *open = fields->open.token;
	const char *indentation = change__indentation(fields->change, fields->open);
	const struct go_field *all = fields->all.items;
	AUTO_BUFFER text = { 0 };
	buffer__printf(&text, " %c%s%s\n", *open->text, *fields->head ? " " : "", fields->head);
	for (size_t first = 0, end; first < fields->all.len; first = end) {
		for (end = first + 1;
		     end < fields->all.len && !*all[end].before && !spans_lines(&all[end - 1]);)
			end++;
		put_paragraph(fields, (struct paragraph){ all + first, end - first }, indentation,
			      &text);
	}
	buffer__printf(&text, "%s%s", fields->tail, indentation);
	replace_lines(fields->change, fields->open.source, token__end(open - 1),
		      open->partner->text, buffer__text(&text));
}
