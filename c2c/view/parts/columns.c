#include "c2c/view/parts/columns.h"

#include <inttypes.h>

#include "c2c/view/parts/phrase.h"
#include "common/ui/format.h"

enum {
	MAX_THREADS_IN_BRIEF = 2
};

#define SHARE_COLUMN(report, function)                                                       \
	{                                                                                    \
		.title = phrase__metric_title(report), .format = (function), .numeric = true \
	}

static void put_count(const struct cell *cell, uint64_t count)
{
	cell__printf(cell, "%s", format__count(count).text);
}

static void put_share(const struct cell *cell, double share)
{
	cell__printf(cell, "%s", format__percent(share).text);
}

/* Findings */

static void finding_rank(const struct cell *cell)
{
	const struct report *report = cell->ctx;
	const struct finding *finding = cell->row;
	put_count(cell, finding - report->findings.items + 1);
}

static void finding_verdict(const struct cell *cell)
{
	const struct finding *finding = cell->row;
	cell__printf(cell, "%s", verdict__text(finding->verdict));
}

static void finding_share(const struct cell *cell)
{
	const struct report *report = cell->ctx;
	const struct finding *finding = cell->row;
	put_share(cell, finding->share);
	if (finding->metric != report->metric)
		cell__printf(cell, " of %s", phrase__metric(finding->metric));
}

static void finding_confidence(const struct cell *cell)
{
	const struct finding *finding = cell->row;
	cell__printf(cell, "%s", confidence__key(finding->confidence));
}

static void finding_lines(const struct cell *cell)
{
	const struct finding *finding = cell->row;
	put_count(cell, finding->lines.len);
}

static void finding_title(const struct cell *cell)
{
	const struct finding *finding = cell->row;
	cell__printf(cell, "%s", finding->title);
}

struct table *columns__findings(const struct report *report)
{
	const struct column columns[] = {
		{ .title = "#", .format = finding_rank, .numeric = true },
		{ .title = "Verdict", .format = finding_verdict },
		SHARE_COLUMN(report, finding_share),
		{ .title = "Confidence", .format = finding_confidence },
		{ .title = "Lines", .format = finding_lines, .numeric = true },
		{ .title = "Object", .format = finding_title, .wraps = true },
	};
	return table__new(columns, ARRAY_SIZE(columns), report);
}

/* Lines */

static void line_address(const struct cell *cell)
{
	const struct contended_line *line = cell->row;
	cell__printf(cell, "0x%" PRIx64, line->vaddr);
}

static void line_verdict(const struct cell *cell)
{
	const struct contended_line *line = cell->row;
	cell__printf(cell, "%s", verdict__text(line->verdict));
}

static void line_share(const struct cell *cell)
{
	const struct contended_line *line = cell->row;
	put_share(cell, line->share);
}

/* Empty, and so left out, where the recording has no transfer of this kind. */
static void line_transfers(const struct cell *cell)
{
	const struct report *report = cell->ctx;
	const struct contended_line *line = cell->row;
	if (report->totals.transfers[cell->arg] || line->transfers[cell->arg])
		put_count(cell, line->transfers[cell->arg]);
}

/* With one node, the columns of nodes stay empty and so are left out. */
static bool has_one_node(const struct report *report)
{
	return report->env->nodes.len == 1;
}

static void line_memory_nodes(const struct cell *cell)
{
	const struct contended_line *line = cell->row;
	if (!has_one_node(cell->ctx))
		phrase__ids(cell->text, line->memory_nodes);
}

static void line_cpu_nodes(const struct cell *cell)
{
	const struct contended_line *line = cell->row;
	if (!has_one_node(cell->ctx))
		phrase__ids(cell->text, line->cpu_nodes);
}

#define TRANSFER_COLUMN(name, transfer)                                                        \
	{                                                                                      \
		.title = (name), .format = line_transfers, .arg = (transfer), .numeric = true, \
		.optional = true                                                               \
	}

struct table *columns__lines(const struct report *report)
{
	const struct column columns[] = {
		{ .title = "Line", .format = line_address },
		{ .title = "Verdict", .format = line_verdict },
		SHARE_COLUMN(report, line_share),
		TRANSFER_COLUMN("Lcl HITM", TRANSFER_LOCAL_HITM),
		TRANSFER_COLUMN("Rmt HITM", TRANSFER_REMOTE_HITM),
		TRANSFER_COLUMN("Lcl peer", TRANSFER_LOCAL_PEER),
		TRANSFER_COLUMN("Rmt peer", TRANSFER_REMOTE_PEER),
		{ .title = "On node",
		  .format = line_memory_nodes,
		  .wraps = true,
		  .optional = true },
		{ .title = "From", .format = line_cpu_nodes, .wraps = true, .optional = true },
	};
	return table__new(columns, ARRAY_SIZE(columns), report);
}

/* Accesses to fields */

static void access_rank(const struct cell *cell)
{
	const struct report *report = cell->ctx;
	const struct access_row *row = cell->row;
	put_count(cell, row->finding - report->findings.items + 1);
}

static void access_offset(const struct cell *cell)
{
	const struct access_row *row = cell->row;
	if (!row->continues)
		cell__printf(cell, "0x%02" PRIx64, row->field->offset);
}

static void access_size(const struct cell *cell)
{
	const struct access_row *row = cell->row;
	if (!row->continues && row->field->size)
		put_count(cell, row->field->size);
}

static void access_field(const struct cell *cell)
{
	const struct access_row *row = cell->row;
	phrase__field(cell->text, row->object, row->field);
}

/* Beside the offset, which says all there is to say about a field without a name. */
static void access_field_name(const struct cell *cell)
{
	const struct access_row *row = cell->row;
	if (!row->continues && row->field->path)
		access_field(cell);
}

/* Only a mixed finding needs to say which fields are which. */
static void access_sharing(const struct cell *cell)
{
	const struct access_row *row = cell->row;
	if (!row->continues && row->finding->verdict == VERDICT_MIXED)
		cell__printf(cell, "%s", row->field->same_bytes ? "truly" : "falsely");
}

static void access_threads(const struct cell *cell)
{
	const struct access_row *row = cell->row;
	if (row->access)
		phrase__parties(cell->text, cell->ctx, row->access->threads,
				row->access->goroutines);
}

static void access_kind(const struct cell *cell)
{
	const struct access_row *row = cell->row;
	if (row->access)
		cell__printf(cell, "%s", phrase__access(row->access->flags));
}

static void access_share(const struct cell *cell)
{
	const struct access_row *row = cell->row;
	if (row->access && row->access->flags & ACCESS_WATCHED)
		cell__printf(cell, "watched");
	else
		put_share(cell, row->access ? row->access->share : row->field->share);
}

static void access_code(const struct cell *cell)
{
	const struct access_row *row = cell->row;
	if (row->access)
		phrase__code(cell->text, row->access->code);
}

struct table *columns__accesses(const struct report *report)
{
	const struct column columns[] = {
		{ .title = "Offset", .format = access_offset },
		{ .title = "Size", .format = access_size, .numeric = true },
		{ .title = "Field", .format = access_field_name, .wraps = true, .optional = true },
		{ .title = "Shared", .format = access_sharing, .optional = true },
		{ .title = "Threads", .format = access_threads, .wraps = true },
		{ .title = "Access", .format = access_kind },
		SHARE_COLUMN(report, access_share),
		{ .title = "Code", .format = access_code, .wraps = true, .spills = true },
	};
	return table__new(columns, ARRAY_SIZE(columns), report);
}

static void access_own_code(const struct cell *cell)
{
	const struct access_row *row = cell->row;
	phrase__frame(cell->text, row->access->code->own);
}

static void access_few_threads(const struct cell *cell)
{
	const struct access_row *row = cell->row;
	if (row->access->threads.len > MAX_THREADS_IN_BRIEF)
		phrase__count(cell->text, row->access->threads.len, "thread");
	else
		access_threads(cell);
}

struct table *columns__sites(const struct report *report, bool brief, bool with_rank)
{
	const struct column columns[] = {
		SHARE_COLUMN(report, access_share),
		{ .title = "Code", .format = brief ? access_own_code : access_code, .wraps = true },
		{ .title = "Access", .format = access_kind },
		{ .title = "Field", .format = access_field, .wraps = true },
		{ .title = "Threads",
		  .format = brief ? access_few_threads : access_threads,
		  .wraps = true },
		{ .title = "#", .format = access_rank, .numeric = true },
	};
	return table__new(columns, ARRAY_SIZE(columns) - !with_rank, report);
}

/* The pieces of a line */

static void piece_key(const struct cell *cell)
{
	const struct piece_row *row = cell->row;
	cell__printf(cell, "%c", row->key);
}

static void piece_bytes(const struct cell *cell)
{
	const struct piece_row *row = cell->row;
	cell__printf(cell, "%d", row->piece->offset);
	if (row->piece->size > 1)
		cell__printf(cell, "-%d", row->piece->offset + row->piece->size - 1);
}

static void piece_label(const struct cell *cell)
{
	const struct piece_row *row = cell->row;
	phrase__piece(cell->text, row->piece);
}

static void piece_writers(const struct cell *cell)
{
	const struct piece_row *row = cell->row;
	phrase__threads(cell->text, cell->ctx, row->piece->writers);
}

static void piece_readers(const struct cell *cell)
{
	const struct piece_row *row = cell->row;
	phrase__threads(cell->text, cell->ctx, row->piece->readers);
}

struct table *columns__pieces(const struct report *report)
{
	static const struct column columns[] = {
		{ .title = "Key", .format = piece_key },
		{ .title = "Bytes", .format = piece_bytes },
		{ .title = "Holds", .format = piece_label, .wraps = true },
		{ .title = "Written by", .format = piece_writers, .wraps = true, .optional = true },
		{ .title = "Read by", .format = piece_readers, .wraps = true, .optional = true },
	};
	return table__new(columns, ARRAY_SIZE(columns), report);
}

/* Conflicts */

enum party {
	PARTY_WRITER,
	PARTY_VICTIM,
};

static void party_threads(const struct cell *cell)
{
	const struct conflict *conflict = cell->row;
	if (cell->arg == PARTY_WRITER)
		phrase__parties(cell->text, cell->ctx, conflict->writer_threads,
				conflict->writer_goroutines);
	else
		phrase__parties(cell->text, cell->ctx, conflict->victim_threads,
				conflict->victim_goroutines);
}

static void party_access(const struct cell *cell)
{
	const struct conflict *conflict = cell->row;
	const struct use *use = cell->arg == PARTY_WRITER ? conflict->writer : conflict->victim;
	const struct source_frame *frame = use->code->own;
	phrase__used_data(cell->text, use);
	cell__printf(cell, " at ");
	if (frame->file)
		phrase__position(cell->text, frame->file, frame->line);
	else
		phrase__frame(cell->text, frame);
}

static void conflict_bytes(const struct cell *cell)
{
	const struct conflict *conflict = cell->row;
	cell__printf(cell, "%s", conflict->same_bytes ? "same" : "other");
}

static void conflict_share(const struct cell *cell)
{
	const struct conflict *conflict = cell->row;
	put_share(cell, conflict->share);
}

struct table *columns__conflicts(const struct report *report)
{
	const struct column columns[] = {
		{ .title = "Writer", .format = party_threads, .arg = PARTY_WRITER, .wraps = true },
		{ .title = "Writes", .format = party_access, .arg = PARTY_WRITER, .wraps = true },
		{ .title = "Slows",
		  .format = party_threads,
		  .arg = PARTY_VICTIM,
		  .wraps = true,
		  .spills = true },
		{ .title = "Using", .format = party_access, .arg = PARTY_VICTIM, .wraps = true },
		{ .title = "Bytes", .format = conflict_bytes },
		SHARE_COLUMN(report, conflict_share),
	};
	return table__new(columns, ARRAY_SIZE(columns), report);
}

/* Lock waits */

static void wait_time(const struct cell *cell)
{
	const struct lock_wait *wait = cell->row;
	cell__printf(cell, "%s", format__duration(wait->slept_ns).text);
}

static void wait_calls(const struct cell *cell)
{
	const struct lock_wait *wait = cell->row;
	put_count(cell, wait->calls);
}

static void wait_address(const struct cell *cell)
{
	const struct lock_wait *wait = cell->row;
	cell__printf(cell, "0x%" PRIx64, wait->vaddr);
}

static void wait_lock(const struct cell *cell)
{
	const struct lock_wait *wait = cell->row;
	cell__printf(cell, "%s", wait->description ? wait->description : "");
}

struct table *columns__lock_waits(const struct report *report)
{
	static const struct column columns[] = {
		{ .title = "Asleep", .format = wait_time, .numeric = true },
		{ .title = "Calls", .format = wait_calls, .numeric = true },
		{ .title = "Address", .format = wait_address },
		{ .title = "Lock", .format = wait_lock, .wraps = true, .optional = true },
	};
	return table__new(columns, ARRAY_SIZE(columns), report);
}
