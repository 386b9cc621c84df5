#include "c2c/view/diff.h"

#include <math.h>

#include "c2c/view/parts/phrase.h"
#include "common/base/clock.h"
#include "common/base/text.h"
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
	const struct finding_change *change = cell->row;
	cell__printf(cell, "%s", change_kind__key(change->kind));
}

static void put_verdict(const struct cell *cell, const struct finding *finding)
{
	cell__printf(cell, "%s%s", verdict__text(finding->verdict),
		     finding__is_suspect(finding) ? " (suspect)" : "");
}

static void format_verdict(const struct cell *cell)
{
	const struct finding_change *change = cell->row;
	const struct finding *before = change->before;
	const struct finding *after = change->after;
	if (before && after &&
	    (before->verdict != after->verdict ||
	     finding__is_suspect(before) != finding__is_suspect(after))) {
		put_verdict(cell, before);
		cell__printf(cell, ", now ");
	}
	put_verdict(cell, finding_change__latest(change));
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
	const struct finding_change *change = cell->row;
	const struct finding *finding = cell->arg == SIDE_BEFORE ? change->before : change->after;
	if (finding)
		cell__printf(cell, "%s (%s)", format__percent(finding->share).text,
			     amount_of(finding).text);
	else if (change->limit > 0)
		cell__printf(cell, "under %.1f%%", ceil(1000 * change->limit) / 10);
	else
		cell__printf(cell, "-");
}

/* With two digits, or all those of a whole number. */
static void put_factor(const struct cell *cell, double factor, const char *suffix)
{
	cell__printf(cell, "%.*f%s", factor < 1 ? 2 : factor < 10, factor, suffix);
}

static void format_growth(const struct cell *cell)
{
	const struct growth *growth = &((const struct finding_change *)cell->row)->growth;
	if (growth->factor == 0)
		return;
	put_factor(cell, growth->factor, "x (");
	put_factor(cell, growth->low, "-");
	put_factor(cell, growth->high, ")");
}

static void format_object(const struct cell *cell)
{
	cell__printf(cell, "%s", finding_change__latest(cell->row)->title);
}

static const struct column columns[] = {
	{ .title = "Change", .format = format_kind },
	{ .title = "Verdict", .format = format_verdict, .wraps = true },
	{ .title = "Before", .format = format_share, .arg = SIDE_BEFORE, .numeric = true },
	{ .title = "After", .format = format_share, .arg = SIDE_AFTER, .numeric = true },
	{ .title = "Growth", .format = format_growth, .numeric = true, .optional = true },
	{ .title = "Object", .format = format_object, .wraps = true, .spills = true },
};

static void print_run(const char *label, const struct report *report, FILE *out)
{
	AUTO_FREE char *text = xasprintf(
		"%s: %s, %s %s samples", report->target, format__duration(report->duration_ns).text,
		format__count(report->totals.samples).text, report->engine->name);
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
	bool any_growth = false;
	vec__for_each(change, &diff->changes)
		any_growth |= change->growth.factor > 0;
	if (any_growth)
		buffer__printf(&text,
			       " Growth allows for the length of the runs, and its range for "
			       "sampling error and for variation within and between runs.");
	if (vec__last(&diff->changes)->kind == CHANGE_UNCHANGED)
		buffer__printf(&text, " \"unchanged\" means within the noise between runs, in "
				      "which slight findings come and go.");
	fputc('\n', out);
	wrap__print(out, 0, wrap__page_width(out), "", buffer__text(&text));
}

static bool has_object(const struct finding *finding, const struct object *sought)
{
	vec__for_each(object, &finding->objects)
		if (text__equals(object->identity, sought->identity) ||
		    text__equals(object->description, sought->description))
			return true;
	return false;
}

/* Where the title in the table does not name them all. */
static void print_objects(const struct finding_change *change, FILE *out)
{
	const struct finding *latest = finding_change__latest(change);
	AUTO_BUFFER text = { 0 };
	size_t count = 0;
	vec__for_each(object, &latest->objects)
		buffer__printf(&text, "%s%s", count++ ? "; " : "", object->description);
	vec__for_each(object, &(change->before ?: latest)->objects)
		if (!has_object(latest, object))
			buffer__printf(&text, "%s%s, only before", count++ ? "; " : "",
				       object->description);
	if (count < 2)
		return;
	fprintf(out, "\nObjects of the finding of %s (%s):\n", format__percent(latest->share).text,
		change_kind__key(change->kind));
	wrap__print(out, 2, wrap__page_width(out), "", buffer__text(&text));
}

static bool repeats_reason(const struct diff *diff, const struct finding_change *change)
{
	for (const struct finding_change *other = diff->changes.items; other < change; other++)
		if (other->reason && text__equals(other->reason, change->reason))
			return true;
	return false;
}

static void print_reasons(const struct diff *diff, FILE *out)
{
	vec__for_each(change, &diff->changes) {
		if (!change->reason || repeats_reason(diff, change))
			continue;
		size_t others = 0;
		for (const struct finding_change *other = change;
		     other < vec__last(&diff->changes);)
			others += (++other)->reason && text__equals(other->reason, change->reason);
		AUTO_BUFFER text = { 0 };
		buffer__printf(&text, "%s", finding_change__latest(change)->title);
		if (others)
			buffer__printf(&text, " (and %zu more)", others);
		buffer__printf(&text, ": %s", change->reason);
		AUTO_FREE char *label = xasprintf("Why %s: ", change_kind__key(change->kind));
		wrap__print(out, 0, wrap__page_width(out), label, buffer__text(&text));
	}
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
	print_reasons(diff, out);
	vec__for_each(change, &diff->changes)
		print_objects(change, out);
}

static json_t *run_to_json(const struct report *report)
{
	return json_pack("{s:o, s:s, s:I, s:I, s:b}", "target", json__name(report->target),
			 "engine", report->engine->name, "samples",
			 (json_int_t)report->totals.samples, "duration_ns",
			 (json_int_t)report->duration_ns, "thin", report->thin);
}

static json_t *objects_to_json(const struct finding *finding)
{
	json_t *objects = json_array();
	vec__for_each(object, &finding->objects)
		json_array_append_new(objects, json_pack("{s:o, s:o}", "description",
							 json__name(object->description),
							 "identity", json__name(object->identity)));
	return objects;
}

static json_t *finding_to_json(const struct finding *finding)
{
	if (!finding)
		return json_null();
	return json_pack(
		"{s:s, s:s, s:b, s:f, s:f, s:I, s:o, s:o, s:o}", "verdict",
		verdict__key(finding->verdict), "confidence", confidence__key(finding->confidence),
		"suspect", finding__is_suspect(finding), "share", finding->share, "share_error",
		finding->share * finding__relative_error(finding), "samples",
		(json_int_t)finding->samples, "title", json__name(finding->title), "identity",
		json__name(finding->identity), "objects", objects_to_json(finding));
}

static json_t *growth_to_json(const struct growth *growth)
{
	if (growth->factor == 0)
		return json_null();
	return json_pack("{s:f, s:f, s:f}", "factor", growth->factor, "low", growth->low, "high",
			 growth->high);
}

static json_t *change_to_json(const struct finding_change *change)
{
	const struct finding *latest = finding_change__latest(change);
	return json_pack("{s:s, s:s, s:o, s:o, s:o, s:o, s:o, s:s?}", "change",
			 change_kind__key(change->kind), "verdict", verdict__key(latest->verdict),
			 "title", json__name(latest->title), "before",
			 finding_to_json(change->before), "after", finding_to_json(change->after),
			 "growth", growth_to_json(&change->growth), "limit",
			 change->limit > 0 ? json_real(change->limit) : json_null(), "reason",
			 change->reason);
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
