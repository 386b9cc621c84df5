#include "c2c/view/diff.h"

#include "c2c/view/parts/phrase.h"
#include "common/base/clock.h"
#include "common/ui/format.h"
#include "common/ui/json.h"
#include "common/ui/table.h"

enum {
	SCHEMA_VERSION = 1
};

enum side {
	SIDE_BEFORE,
	SIDE_AFTER,
};

static void format_kind(const struct cell *cell)
{
	const struct change *change = cell->row;
	cell__printf(cell, "%s", change_kind__key(change->kind));
}

static void format_verdict(const struct cell *cell)
{
	const struct change *change = cell->row;
	if (change->before && change->after && change->before->verdict != change->after->verdict)
		cell__printf(cell, "%s, now ", verdict__text(change->before->verdict));
	cell__printf(cell, "%s", verdict__text(change__latest(change)->verdict));
}

/* A share alone hides that the whole has changed too. */
static struct formatted amount_of(const struct finding *finding)
{
	if (finding->metric != METRIC_CPU_TIME)
		return format__count(finding->samples);
	return format__duration(finding->cpu_ns);
}

static void format_share(const struct cell *cell)
{
	const struct change *change = cell->row;
	const struct finding *finding = cell->arg == SIDE_BEFORE ? change->before : change->after;
	if (finding)
		cell__printf(cell, "%s (%s)", format__percent(finding->share).text,
			     amount_of(finding).text);
	else
		cell__printf(cell, "-");
}

static void format_object(const struct cell *cell)
{
	cell__printf(cell, "%s", change__latest(cell->row)->title);
}

static const struct column columns[] = {
	{ .title = "Change", .format = format_kind },
	{ .title = "Verdict", .format = format_verdict, .wraps = true },
	{ .title = "Before", .format = format_share, .arg = SIDE_BEFORE, .numeric = true },
	{ .title = "After", .format = format_share, .arg = SIDE_AFTER, .numeric = true },
	{ .title = "Object", .format = format_object, .wraps = true },
};

static void print_run(const char *label, const struct report *report, FILE *out)
{
	AUTO_FREE char *text = xasprintf(
		"%s: %s, %s %s samples", report->target, format__duration(report->duration_ns).text,
		format__count(report->totals.samples).text, report->engine);
	wrap__print(out, 0, wrap__page_width(out), label, text);
}

static void describe_figures(struct buffer *text, const struct report *report)
{
	buffer__printf(text, "shares of %s, with the %s in brackets",
		       phrase__metric(report->metric),
		       report->tick_hz ? "time" : "sampled transfers");
}

static void print_legend(const struct diff *diff, FILE *out)
{
	AUTO_BUFFER text = { 0 };
	buffer__printf(&text, "Figures are ");
	describe_figures(&text, diff->before->findings.len ? diff->before : diff->after);
	if (diff->before->findings.len && diff->after->findings.len &&
	    diff->before->metric != diff->after->metric) {
		buffer__printf(&text, "; afterwards they are ");
		describe_figures(&text, diff->after);
	}
	buffer__printf(&text, ".");
	if (vec__last(&diff->changes)->kind == CHANGE_UNCHANGED)
		buffer__printf(&text, " \"unchanged\" means within the noise between runs, in "
				      "which slight findings come and go.");
	fputc('\n', out);
	wrap__print(out, 0, wrap__page_width(out), "", buffer__text(&text));
}

void diff_view__print_text(const struct diff *diff, FILE *out)
{
	print_run("Before: ", diff->before, out);
	print_run("After:  ", diff->after, out);
	if (diff->warnings.len)
		fputs("Warning: the runs may not be comparable, because\n", out);
	vec__for_each(warning, &diff->warnings)
		wrap__print(out, 0, wrap__page_width(out), "  - ", *warning);
	if (!diff->changes.len) {
		fputs("\nNeither recording has a finding.\n", out);
		return;
	}

	AUTO(table) *table = table__new(columns, ARRAY_SIZE(columns), diff);
	vec__for_each(change, &diff->changes)
		table__add_row(table, change);
	fputc('\n', out);
	table__print(table, out, 0, wrap__page_width(out));
	print_legend(diff, out);
}

static json_t *run_to_json(const struct report *report)
{
	return json_pack("{s:o, s:s, s:I, s:I, s:b}", "target", json__name(report->target),
			 "engine", report->engine, "samples", (json_int_t)report->totals.samples,
			 "duration_ns", (json_int_t)report->duration_ns, "thin", report->thin);
}

static json_t *finding_to_json(const struct finding *finding)
{
	if (!finding)
		return json_null();
	return json_pack("{s:s, s:s, s:f, s:I, s:o, s:o}", "verdict",
			 verdict__key(finding->verdict), "confidence",
			 confidence__key(finding->confidence), "share", finding->share, "samples",
			 (json_int_t)finding->samples, "title", json__name(finding->title),
			 "identity", json__name(finding->identity));
}

static json_t *change_to_json(const struct change *change)
{
	const struct finding *latest = change__latest(change);
	return json_pack("{s:s, s:s, s:o, s:o, s:o}", "change", change_kind__key(change->kind),
			 "verdict", verdict__key(latest->verdict), "title",
			 json__name(latest->title), "before", finding_to_json(change->before),
			 "after", finding_to_json(change->after));
}

void diff_view__print_json(const struct diff *diff, FILE *out)
{
	json_t *warnings = json_array();
	vec__for_each(warning, &diff->warnings)
		json_array_append_new(warnings, json__name(*warning));
	json_t *findings = json_array();
	vec__for_each(change, &diff->changes)
		json_array_append_new(findings, change_to_json(change));

	json__print(json_pack("{s:i, s:o, s:o, s:o, s:o}", "schema", SCHEMA_VERSION, "before",
			      run_to_json(diff->before), "after", run_to_json(diff->after),
			      "warnings", warnings, "findings", findings),
		    out);
}
