/* What a document says about the recording as a whole. */
#include "c2c/view/document/document.h"

#include <stdarg.h>

#include "c2c/view/parts/columns.h"
#include "c2c/view/parts/phrase.h"
#include "common/base/text.h"
#include "common/ui/format.h"

enum {
	MAX_NODES = 8,
	MAX_LOCK_WAITS = 10,
};

void document__say(struct document *doc, const char *label, const char *format, ...)
{
	va_list args;
	va_start(args, format);
	AUTO_FREE char *text = xvasprintf(format, args);
	va_end(args);
	doc->ops->paragraph(doc, label, text);
}

void document__say_left_out(struct document *doc, size_t count, const char *noun)
{
	if (count)
		document__say(doc, NULL, "(%s more %s%s left out)", format__count(count).text, noun,
			      text__plural(count));
}

char *document__title(const struct report *report)
{
	AUTO_BUFFER title = { 0 };
	if (report->target)
		buffer__printf(&title, "%s: ", report->target);
	phrase__count(&title, report->threads.len, "thread");
	if (report->nr_cpus) {
		buffer__printf(&title, " on ");
		phrase__count(&title, report->nr_cpus, "CPU");
	}
	if (report->env->nodes.len) {
		buffer__printf(&title, ", ");
		phrase__count(&title, report->env->nodes.len, "NUMA node");
	}
	if (report->duration_ns)
		buffer__printf(&title, ", %s", format__duration(report->duration_ns).text);
	return xstrdup(buffer__text(&title));
}

static const char *losses(const struct totals *totals)
{
	return totals->lost ? "" : ", none lost";
}

static void write_timer_sampling(struct document *doc)
{
	const struct report *report = doc->report;
	AUTO_BUFFER text = { 0 };
	phrase__count(&text, report->totals.samples, "timer sample");
	if (report->tick_hz)
		buffer__printf(&text, " at %s on average", format__frequency(report->tick_hz).text);
	buffer__printf(&text, "%s", losses(&report->totals));
	if (report->totals.probes)
		buffer__printf(&text,
			       ", %s with a probe of the line. Probes see other CPUs write, but "
			       "shares are estimates, and",
			       format__count(report->totals.probes).text);
	else
		buffer__printf(&text,
			       ". Contention is inferred from timing, not measured by the CPU, so");
	document__say(doc, NULL, "%s there are no HITM counts or latencies.", buffer__text(&text));
}

static void write_hardware_sampling(struct document *doc)
{
	const struct report *report = doc->report;
	const struct totals *totals = &report->totals;
	const uint64_t *transfers = totals->transfers;
	AUTO_BUFFER text = { 0 };
	phrase__count(&text, totals->samples, "hardware sample");
	buffer__printf(&text, " (%s)%s: ", report->engine->name, losses(totals));
	phrase__count(&text, totals->loads, "load");
	buffer__printf(&text, " and ");
	phrase__count(&text, totals->stores, "store");

	bool peers = transfers[TRANSFER_LOCAL_PEER] || transfers[TRANSFER_REMOTE_PEER];
	bool hitms = transfers[TRANSFER_LOCAL_HITM] || transfers[TRANSFER_REMOTE_HITM];
	buffer__printf(&text, ". Transfers, or loads served by another core's cache:");
	if (hitms)
		buffer__printf(&text, " %s local and %s remote HITM%s",
			       format__count(transfers[TRANSFER_LOCAL_HITM]).text,
			       format__count(transfers[TRANSFER_REMOTE_HITM]).text,
			       peers ? ";" : "");
	if (peers)
		buffer__printf(&text, " %s local and %s remote peer",
			       format__count(transfers[TRANSFER_LOCAL_PEER]).text,
			       format__count(transfers[TRANSFER_REMOTE_PEER]).text);
	buffer__printf(&text, "%s.", hitms || peers ? "" : " none");
	if (totals->ticks)
		buffer__printf(
			&text,
			" Beside them are %s timer ticks and %s probes, which are not HITMs.",
			format__count(totals->ticks).text, format__count(totals->probes).text);
	if (report->findings.len && report->findings.items->metric == report->metric)
		buffer__printf(&text, " Percentages are of %s, not of the run time.",
			       phrase__metric(report->metric));
	doc->ops->paragraph(doc, NULL, buffer__text(&text));
}

/* A failure makes the recording thin, and is told there. */
static void write_ending(struct document *doc)
{
	const char *how = doc->report->ending.how ?: "";
	if (text__equals(how, ENDING_INTERRUPTED))
		document__say(doc, NULL, "The recording was ended by a signal, such as Ctrl-C.");
	else if (text__equals(how, ENDING_DURATION))
		document__say(doc, NULL, "The recording ended when its --duration was over.");
}

void document__write_sampling(struct document *doc)
{
	const struct totals *totals = &doc->report->totals;
	if (doc->report->engine->measures_transfers)
		write_hardware_sampling(doc);
	else
		write_timer_sampling(doc);
	if (totals->lost)
		document__say(
			doc, "Lost",
			"%s more sample%s (%s). Record with a larger buffer (-m) or a lower "
			"rate (-F).",
			format__count(totals->lost).text, text__plural(totals->lost),
			format__percent(totals->lost / ((double)totals->lost + totals->samples))
				.text);
	if (totals->throttled)
		document__say(doc, "Throttled",
			      "the kernel paused sampling %s time%s. Record at a lower rate (-F).",
			      format__count(totals->throttled).text,
			      text__plural(totals->throttled));
	write_ending(doc);
	/* Without findings, the same is said in their place. */
	if (doc->report->thin && doc->report->findings.len)
		document__say(doc, "Thin", "there may be more contention than is listed. %s",
			      doc->report->thin_text);
}

void document__write_findings(struct document *doc, size_t limit)
{
	const struct report *report = doc->report;
	doc->ops->group(doc, NULL);
	if (!report->findings.len) {
		document__say(doc, NULL, "No findings. %s", report->silence_text ?: "");
		return;
	}
	AUTO(table) *table = columns__findings(report);
	size_t listed = MIN(report->findings.len, limit);
	for (size_t i = 0; i < listed; i++)
		table__add_row(table, &report->findings.items[i]);
	doc->ops->table(doc, table);
	document__say_left_out(doc, report->findings.len - listed, "finding");
}

void document__write_thread_traffic(struct document *doc)
{
	AUTO(matrix) *matrix = matrix__of_threads(doc->report, MATRIX_MAX_SIDE);
	if (matrix->side < 2)
		return;
	AUTO_FREE char *title =
		xasprintf("Share of %s that each writer (rows) costs each victim (columns)",
			  phrase__metric(doc->report->metric));
	doc->ops->group(doc, title);
	doc->ops->matrix(doc, matrix);
	document__say_left_out(doc, matrix->nr_left_out, "thread");
}

static void write_node_traffic(struct document *doc)
{
	AUTO(matrix) *matrix = matrix__of_nodes(doc->report, MAX_NODES * doc->room);
	if (matrix->side < 2)
		return;
	doc->ops->group(doc, "Samples by the node of the CPU (rows) and of the memory (columns)");
	doc->ops->matrix(doc, matrix);
	document__say_left_out(doc, matrix->nr_left_out, "node");
}

static void write_lock_waits(struct document *doc)
{
	const struct report *report = doc->report;
	if (!report->waits_recorded)
		return;
	doc->ops->group(doc, "Lock waits");
	if (!report->lock_waits.len) {
		document__say(doc, NULL, "No thread slept on a futex.");
		return;
	}
	AUTO(table) *table = columns__lock_waits(report);
	size_t shown = document__fit(doc, report->lock_waits.len, MAX_LOCK_WAITS);
	for (size_t i = 0; i < shown; i++)
		table__add_row(table, &report->lock_waits.items[i]);
	doc->ops->table(doc, table);
	document__say_left_out(doc, report->lock_waits.len - shown, "lock");
}

static void write_migrations(struct document *doc)
{
	const struct migrations *migrations = &doc->report->migrations;
	if (!doc->report->migrations_recorded)
		return;
	doc->ops->group(doc, NULL);
	document__say(doc, "Migrations", "threads changed CPU %s time%s, %s of them across nodes.",
		      format__count(migrations->total).text, text__plural(migrations->total),
		      format__count(migrations->across_nodes).text);
}

static void write_suspects(struct document *doc)
{
	if (doc->report->suspects.len)
		doc->ops->group(doc, "Suspects, which are not proved and never fail a gate");
	vec__for_each(suspect, &doc->report->suspects)
		document__say(doc, "Suspect", "%s, %s, perhaps %s of %s (probability %.2f). %s %s",
			      suspect->title, verdict__text(suspect->verdict),
			      format__percent(suspect->share).text, phrase__metric(suspect->metric),
			      suspect->probability, suspect->evidence, suspect->to_settle);
}

static bool can_be_tried(const struct finding *findings, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		vec__for_each(advice, &findings[i].advice) {
			if (advice->patch || advice->blocks.len)
				return true;
		}
	}
	return false;
}

/* The program's arguments may be secret, so they are left for the user to add. */
static void write_next_step(struct document *doc)
{
	const struct report *report = doc->report;
	bool has_trial = can_be_tried(report->findings.items, report->findings.len) ||
			 can_be_tried(report->suspects.items, report->suspects.len);
	if (!report->findings.len && !has_trial)
		return;
	doc->ops->group(doc, NULL);
	if (!has_trial) {
		document__say(doc, "Next",
			      "A share is not the gain from a fix; only timing the changed program "
			      "shows that.");
		return;
	}
	document__say(doc, "Next",
		      "A share is not the gain from a fix. `c2c fix` prints the patch. To measure "
		      "what it gains, give it your own build command and command line:");
	/* The line may be pasted into a shell. */
	bool is_plain = text__matches(report->program, "+([[:alnum:]._-])");
	AUTO_FREE char *command =
		xasprintf("c2c fix --build make -- ./%s", is_plain ? report->program : "app");
	doc->ops->code(doc, command);
}

void document__write_appendix(struct document *doc)
{
	write_suspects(doc);
	write_node_traffic(doc);
	write_lock_waits(doc);
	write_migrations(doc);
	if (doc->report->notes.len)
		doc->ops->group(doc, NULL);
	vec__for_each(note, &doc->report->notes)
		doc->ops->paragraph(doc, "Note", *note);
	write_next_step(doc);
}
