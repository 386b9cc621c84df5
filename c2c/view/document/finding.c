/* What a document says about one finding. */
#include <inttypes.h>

#include "c2c/view/document/document.h"
#include "c2c/view/parts/columns.h"
#include "c2c/view/parts/phrase.h"
#include "common/base/text.h"
#include "common/ui/format.h"

/* Where plain text cuts each list. */
enum {
	MAX_OBJECTS = 4,
	MAX_FIELDS = 12,
	MAX_ACCESSES_PER_FIELD = 3,
	MAX_NAMES_IN_BRIEF = 24, /* of the objects and fields past those limits */
	MAX_SYSTEM_FRAMES = 4,
	MAX_LINES = 5,
	MAX_MAP_ROWS = 8,
	MAX_PIECES = 12,
	MAX_CONFLICTS = 4,
};

static const struct {
	const char *title;
	const char *meaning;
} verdicts[] = {
	[VERDICT_FALSE_SHARING] = { "False sharing",
				    "Threads use different bytes of the same cacheline, and each "
				    "write takes the whole line away from the other cores." },
	[VERDICT_TRUE_SHARING] = { "True sharing",
				   "Threads use the very same bytes, so their cacheline must "
				   "travel from core to core." },
	[VERDICT_MIXED] = { "Mixed true and false sharing",
			    "Threads use some of the same bytes (true sharing), and others that "
			    "merely lie on the same cacheline (false sharing)." },
	[VERDICT_UNCLEAR] = { "Unclear sharing",
			      "The cacheline moves between cores, but too few samples show whether "
			      "the threads use the same bytes." },
};

char *document__finding_title(const struct report *report, const struct finding *finding)
{
	return xasprintf("%td. %s in %s", finding - report->findings.items + 1,
			 verdicts[finding->verdict].title, finding->title);
}

void document__write_verdict(struct document *doc, const struct finding *finding)
{
	const struct report *report = doc->report;
	AUTO_BUFFER among_users = { 0 };
	if (finding->thread_share > 2 * finding->share)
		buffer__printf(&among_users, " (%s for the threads that use it)",
			       format__percent(finding->thread_share).text);
	document__say(doc, NULL, "%s of %s%s, %s confidence. %s",
		      format__percent(finding->share).text, phrase__metric(finding->metric),
		      buffer__text(&among_users), confidence__key(finding->confidence),
		      verdicts[finding->verdict].meaning);
	if (finding->evidence)
		doc->ops->paragraph(doc, "Evidence", finding->evidence);

	AUTO_BUFFER nodes = { 0 };
	phrase__nodes(&nodes, finding->memory_nodes, finding->cpu_nodes);
	if (nodes.len)
		document__say(doc, "NUMA", "%s.", buffer__text(&nodes));
	if (report->waits_recorded && finding->lock_wait_ns)
		document__say(doc, "Lock waits", "threads also slept for %s on locks in this data.",
			      format__duration(finding->lock_wait_ns).text);
}

/* Every frame of the program's own; those of libraries only where there is nothing else. */
static void write_allocation_stack(struct document *doc, const struct source_frames *frames)
{
	bool has_own = false;
	vec__for_each(frame, frames)
		has_own |= !frame->system;

	AUTO_BUFFER stack = { 0 };
	size_t nr_shown = 0;
	vec__for_each(frame, frames) {
		if (has_own ? frame->system : nr_shown == MAX_SYSTEM_FRAMES)
			continue;
		buffer__printf(&stack, "%s", nr_shown++ ? "\nfrom " : "");
		phrase__frame(&stack, frame);
	}
	if (stack.len)
		doc->ops->paragraph(doc, "Allocated in", buffer__text(&stack));
}

/* Whether fewer than `limit` of the object's fields cost more, or as much and come first. */
static bool is_among_costliest(const struct object *object, const struct field *field, size_t limit)
{
	size_t nr_ahead = 0;
	vec__for_each(other, &object->fields) {
		nr_ahead += other->share > field->share ||
			    (other->share == field->share && other < field);
		if (nr_ahead == limit)
			return false;
	}
	return true;
}

/* Names that get no table of their own. */
struct brief_list {
	struct buffer text;
	size_t count;
};

/* Counts one more. Returns whether the caller should append its name. */
static bool brief_list__add(struct brief_list *list, const char *separator)
{
	if (list->count++ >= MAX_NAMES_IN_BRIEF)
		return false;
	buffer__printf(&list->text, "%s", list->text.len ? separator : "");
	return true;
}

static void brief_list__write(struct brief_list *list, struct document *doc, const char *label)
{
	if (list->count > MAX_NAMES_IN_BRIEF)
		buffer__printf(&list->text, " and %s more",
			       format__count(list->count - MAX_NAMES_IN_BRIEF).text);
	if (list->count)
		doc->ops->paragraph(doc, label, buffer__text(&list->text));
	buffer__exit(&list->text);
}

struct access_table {
	struct table *table;
	size_t nr_left_out;
	bool has_watched;
};

/* The costliest accesses, and always a write, since a cheap one may be the cause. */
static void add_accesses(struct access_table *accesses, struct access_row row, size_t limit)
{
	bool has_write = false;
	if (!row.field->accesses.len)
		table__add_row(accesses->table, &row);
	vec__for_each(access, &row.field->accesses) {
		bool writes = access->flags & ACCESS_WRITE;
		if (access >= row.field->accesses.items + limit && (has_write || !writes)) {
			accesses->nr_left_out++;
			continue;
		}
		has_write |= writes;
		accesses->has_watched |= (access->flags & ACCESS_WATCHED) != 0;
		row.access = access;
		table__add_row(accesses->table, &row);
		row.continues = true;
	}
}

static void write_fields(struct document *doc, const struct finding *finding,
			 const struct object *object)
{
	AUTO(table) *table = columns__accesses(doc->report);
	struct access_table accesses = { .table = table };
	struct brief_list others = { 0 };
	vec__for_each(field, &object->fields) {
		struct access_row row = { .finding = finding, .object = object, .field = field };
		if (is_among_costliest(object, field, MAX_FIELDS * doc->room))
			add_accesses(&accesses, row, MAX_ACCESSES_PER_FIELD * doc->room);
		else if (brief_list__add(&others, ", "))
			phrase__field(&others.text, object, field);
	}
	if (table__nr_rows(table))
		doc->ops->table(doc, table);
	document__say_left_out(doc, accesses.nr_left_out, "code site");
	brief_list__write(&others, doc, "Other fields in use");
	if (accesses.has_watched)
		document__say(doc, NULL,
			      "(watched: too quick to be sampled, but caught by a watchpoint)");
}

static void write_object(struct document *doc, const struct finding *finding,
			 const struct object *object)
{
	AUTO_BUFFER text = { 0 };
	buffer__printf(&text, "%s", object->description);
	if (object->size) {
		buffer__printf(&text, ", ");
		phrase__count(&text, object->size, "byte");
	}
	AUTO_FREE char *address = xasprintf(" at 0x%" PRIx64, object->vaddr);
	if (object->vaddr && !strstr(object->description, address))
		buffer__printf(&text, "%s", address);
	doc->ops->group(doc, NULL);
	doc->ops->paragraph(doc, "Object", buffer__text(&text));
	write_allocation_stack(doc, &object->allocated_by);
	write_fields(doc, finding, object);
}

void document__write_objects(struct document *doc, const struct finding *finding)
{
	size_t shown = document__fit(doc, finding->objects.len, MAX_OBJECTS);
	struct brief_list others = { 0 };
	vec__for_each(object, &finding->objects) {
		if (object < finding->objects.items + shown)
			write_object(doc, finding, object);
		else if (brief_list__add(&others, "; "))
			buffer__printf(&others.text, "%s", object->description);
	}
	if (others.count)
		doc->ops->group(doc, NULL);
	brief_list__write(&others, doc, "Other objects");
}

static bool is_used(const struct line_piece *piece)
{
	return piece->readers.len || piece->writers.len;
}

/* The pieces in use come first to the room that there is. */
static void write_pieces(struct document *doc, const struct contended_line *line,
			 const struct byte_map *map)
{
	size_t nr_used = 0;
	vec__for_each(piece, &line->pieces)
		nr_used += is_used(piece);
	size_t room_for_used = document__fit(doc, nr_used, MAX_PIECES);
	size_t room_for_idle = MAX_PIECES * doc->room - room_for_used;

	AUTO(table) *table = columns__pieces(doc->report);
	size_t nr_left_out = 0;
	vec__for_each(piece, &line->pieces) {
		if (!line_piece__is_notable(piece) || piece->offset >= map->size)
			continue;
		size_t *room = is_used(piece) ? &room_for_used : &room_for_idle;
		if (!*room) {
			nr_left_out++;
			continue;
		}
		--*room;
		table__add_row(table, &(struct piece_row){ piece, map->keys[piece->offset] });
	}
	if (table__nr_rows(table))
		doc->ops->table(doc, table);
	document__say_left_out(doc, nr_left_out, "piece");
}

static bool has_guessed_width(const struct contended_line *line)
{
	vec__for_each(use, &line->uses)
		if (use->flags & ACCESS_SIZE_UNKNOWN)
			return true;
	return false;
}

void document__write_line(struct document *doc, const struct contended_line *line)
{
	AUTO(byte_map) *map = byte_map__new(doc->report, line);
	AUTO_FREE char *title =
		xasprintf("Line 0x%" PRIx64 ", byte by byte (W written, R read%s)", line->vaddr,
			  has_guessed_width(line) ? "; widths guessed" : "");
	doc->ops->group(doc, title);

	size_t shown = document__fit(doc, map->rows.len, MAX_MAP_ROWS);
	doc->ops->byte_map(doc, line, map, shown);
	size_t nr_threads_left_out = 0;
	for (size_t i = shown; i < map->rows.len; i++)
		nr_threads_left_out += map->rows.items[i].threads.len;
	document__say_left_out(doc, nr_threads_left_out, "thread");
	if (map->has_names)
		write_pieces(doc, line, map);
}

void document__write_line_list(struct document *doc, const struct finding *finding)
{
	if (finding->lines.len < 2 && !doc->report->engine->measures_transfers)
		return;
	AUTO(table) *table = columns__lines(doc->report);
	size_t shown = document__fit(doc, finding->lines.len, MAX_LINES);
	for (size_t i = 0; i < shown; i++)
		table__add_row(table, &finding->lines.items[i]);
	doc->ops->group(doc, "Cachelines");
	doc->ops->table(doc, table);
	document__say_left_out(doc, finding->lines.len - shown, "line");
}

void document__write_lines(struct document *doc, const struct finding *finding)
{
	document__write_line_list(doc, finding);
	size_t nr_drawn[ARRAY_SIZE(verdicts)] = { 0 };
	vec__for_each(line, &finding->lines) {
		bool tells_little =
			line->verdict == VERDICT_UNCLEAR && line != finding->lines.items;
		if (line->uses.len && !tells_little && nr_drawn[line->verdict]++ < doc->room)
			document__write_line(doc, line);
	}
}

void document__write_conflicts(struct document *doc, const struct finding *finding)
{
	if (!finding->conflicts.len)
		return;
	AUTO(table) *table = columns__conflicts(doc->report);
	size_t shown = document__fit(doc, finding->conflicts.len, MAX_CONFLICTS);
	for (size_t i = 0; i < shown; i++)
		table__add_row(table, &finding->conflicts.items[i]);
	doc->ops->group(doc, "Who slows whom");
	doc->ops->table(doc, table);
	document__say_left_out(doc, finding->conflicts.len - shown, "pair");
}

static void write_note(struct document *doc, const struct edit *edit)
{
	AUTO_BUFFER text = { 0 };
	if (edit->file) {
		buffer__printf(&text, "At ");
		phrase__position(&text, edit->file, edit->line);
		buffer__printf(&text, ": ");
	}
	document__say(doc, NULL, "%s%s", buffer__text(&text), edit->note);
	if (edit->code)
		doc->ops->code(doc, edit->code);
}

static void write_growth(struct document *doc, const struct advice *advice)
{
	AUTO_BUFFER text = { 0 };
	buffer__printf(&text, "grows from %s to %s bytes", format__count(advice->size_before).text,
		       format__count(advice->size_after).text);
	if (advice->count > 1)
		buffer__printf(&text, ", so the %s of them grow from %s to %s",
			       format__count(advice->count).text,
			       format__count(advice->size_before * advice->count).text,
			       format__count(advice->size_after * advice->count).text);
	document__say(doc, "Size", "%s.", buffer__text(&text));
}

void document__write_one_advice(struct document *doc, const struct advice *advice,
				const char *label, bool with_patch)
{
	doc->ops->paragraph(doc, label, advice->text);
	if (advice->patch && with_patch)
		doc->ops->code(doc, advice->patch);
	vec__for_each(edit, &advice->edits) {
		if (edit->note)
			write_note(doc, edit);
	}
	if (advice->size_after > advice->size_before)
		write_growth(doc, advice);
}

static void write_estimate(struct document *doc, const struct estimate *estimate)
{
	AUTO_BUFFER gain = { 0 };
	if (estimate->doubt)
		buffer__printf(&gain, "c2c cannot tell what a fix is worth, because %s",
			       estimate->doubt);
	else
		buffer__printf(&gain,
			       "without this contention the threads would probably run %.2f to "
			       "%.2f times as fast",
			       estimate->speedup_low, estimate->speedup_high);
	document__say(doc, "Estimate",
		      "%s. The same code took %s of CPU time while held to one CPU.",
		      buffer__text(&gain), format__percent(estimate->serial_share).text);
}

void document__write_advice(struct document *doc, const struct finding *finding)
{
	vec__for_each(advice, &finding->advice) {
		doc->ops->group(doc, NULL);
		document__write_one_advice(doc, advice,
					   advice == finding->advice.items ? "Fix" : "Also", true);
	}

	const struct estimate *estimate = &finding->estimate;
	if (estimate->measured || finding->notes.len)
		doc->ops->group(doc, NULL);
	if (estimate->measured)
		write_estimate(doc, estimate);
	vec__for_each(note, &finding->notes)
		doc->ops->paragraph(doc, "Note", *note);
}
