#include "c2c/view/fix.h"

#include <ctype.h>

#include "c2c/source/suffixes.h"
#include "c2c/view/text/text_document.h"
#include "common/base/text.h"
#include "common/ui/format.h"
#include "common/ui/json.h"
#include "common/ui/wrap.h"

enum {
	INDENT = 3
};

static const struct report *first_report(const struct fix_result *result)
{
	return analysis__report(result->analyses.items[0]);
}

static void say_safely(struct document *doc, const char *label, const char *text)
{
	AUTO_FREE char *shown = xstrdup(text);
	text__sanitize(shown);
	doc->ops->paragraph(doc, label, shown);
}

static struct formatted format_gain(struct interval gain)
{
	struct formatted text;
	snprintf(text.text, sizeof(text.text), "%.2fx (%.2f to %.2f)", gain.median, gain.low,
		 gain.high);
	return text;
}

static void print_heading(const struct proposal *proposal, size_t rank, FILE *out)
{
	const struct finding *finding = proposal->finding;
	AUTO_FREE char *label = xasprintf("%zu. ", rank);
	AUTO_FREE char *title =
		xasprintf("%s%s%s in %s", proposal->round ? "Left after the changes above: " : "",
			  proposal->is_suspect ? "suspected " : "",
			  finding->verdict == VERDICT_MIXED ? "false and true sharing"
							    : verdict__text(finding->verdict),
			  finding->title);
	title[0] = (char)toupper((unsigned char)title[0]);
	wrap__print(out, 0, wrap__page_width(out), label, title);
}

static void print_proposals(const struct fix_result *result, FILE *out)
{
	size_t rank = 0;
	vec__for_each(proposal, &result->proposals) {
		bool is_first = proposal == result->proposals.items ||
				proposal[-1].finding != proposal->finding;
		if (is_first)
			print_heading(proposal, ++rank, out);
		struct text_document text =
			text_document__start(proposal->report, out, wrap__page_width(out));
		text.indent = INDENT;
		document__write_one_advice(&text.doc, proposal->advice, is_first ? "Fix" : "Also",
					   false);
		if (proposal->gain.is_known)
			document__say(&text.doc, "Gain", "%s over the rest of the patch.",
				      format_gain(proposal->gain).text);
		if (proposal->remark)
			say_safely(&text.doc, NULL, proposal->remark);
		fputc('\n', out);
	}
}

/* A file or a pipe needs the very bytes. A terminal must not get their control characters. */
static void print_patch(const char *patch, FILE *out)
{
	AUTO_FREE char *shown = isatty(fileno(out)) ? patch__make_showable(patch, "\t") : NULL;
	if (*patch)
		fprintf(out, "%s%s\n", shown ?: patch, shown ? "\n" : "");
}

static void write_measurement(struct document *doc, const struct fix_result *result,
			      const struct fix_options *options)
{
	static const char *const verdicts[] = {
		[OUTCOME_FASTER] = "Faster",
		[OUTCOME_SLOWER] = "Slower",
		[OUTCOME_NO_CHANGE] = "No clear change",
	};
	const struct measurement *measured = &result->measurement;
	const char *what =
		text__equals(measured->method, "rebuild")
			? "the patched program"
			: "with those heap blocks set apart by a preloaded library, the program";
	document__say(doc, verdicts[result->outcome],
		      "%s runs at %s the original's speed, by %s, which went from %.4g to %.4g%s.",
		      what, format_gain(measured->speedup).text,
		      !options->metric		? "wall time"
		      : options->more_is_better ? "your metric (more is better)"
						: "your metric (less is better)",
		      measured->before, measured->after, options->metric ? "" : " seconds");
	AUTO_FREE char *wall = options->metric ? xasprintf(" and by wall time %s",
							   format_gain(measured->wall).text)
					       : xstrdup("");
	document__say(doc, NULL,
		      "By CPU time it is %s%s. These are medians of %zu pairs of runs on this "
		      "machine, with 95%% intervals.",
		      format_gain(measured->cpu).text, wall, measured->nr_pairs);
}

static void write_no_fix(struct document *doc, const struct fix_result *result,
			 const struct fix_options *options)
{
	const struct report *report = first_report(result);
	if (report->findings.len)
		document__say(doc, "No fix", "none of this advice gives a patch.");
	else if (options->command && report->silence == SILENCE_TOO_FEW_SAMPLES)
		document__say(doc, "No fix",
			      "the run was too short to judge. Give the command work for about a "
			      "second.");
	else
		document__say(doc, "No fix", "%s",
			      report->silence_text ?: "no contention was found.");
}

static bool changes_a_header(const struct fix_result *result)
{
	vec__for_each(file, &result->files) {
		if (!text__equals(file->before, file->after) && path__is_header(file->path))
			return true;
	}
	return false;
}

static void write_next_step(struct document *doc, const struct fix_result *result,
			    const struct fix_options *options)
{
	AUTO_FREE char *root = xstrdup(result->root);
	text__sanitize(root);
	const char *rebuild = changes_a_header(result)
				      ? " It changes a header, so rebuild all that includes it."
				      : "";
	if (result->applied)
		document__say(doc, NULL, "The patch has been applied to the source in %s.%s", root,
			      rebuild);
	else if (result->outcome == OUTCOME_UNMEASURED && !options->build)
		document__say(doc, NULL,
			      "A patch can also make a program slower. To measure this one, run "
			      "`c2c fix --build COMMAND -- PROGRAM`. To apply it, add --apply, or "
			      "give this output to `patch -p1` in %s.%s",
			      root, rebuild);
	else if (result->outcome == OUTCOME_FASTER && !result->measurement.behaves_differently)
		document__say(doc, NULL,
			      "Your files are unchanged. To apply the patch, add --apply, or give "
			      "this output to `patch -p1` in %s.%s",
			      root, rebuild);
}

void fix_view__print_text(const struct fix_result *result, const struct fix_options *options,
			  FILE *out)
{
	AUTO_FREE char *patch = fix_result__patch(result);
	print_proposals(result, out);
	print_patch(patch, out);
	struct text_document text =
		text_document__start(first_report(result), out, wrap__page_width(out));
	if (result->outcome == OUTCOME_NO_FIX)
		write_no_fix(&text.doc, result, options);
	else if (result->outcome == OUTCOME_UNMEASURED)
		document__say(&text.doc, "Not measured", "what this patch gains is not known.");
	else
		write_measurement(&text.doc, result, options);
	if (first_report(result)->thin && first_report(result)->findings.len)
		document__say(&text.doc, "Note", "%s", first_report(result)->thin_text);
	vec__for_each(warning, &result->warnings)
		say_safely(&text.doc, "Warning", *warning);
	vec__for_each(note, &result->notes)
		say_safely(&text.doc, "Note", *note);
	if (*patch)
		write_next_step(&text.doc, result, options);
}

static json_t *interval_json(struct interval interval)
{
	if (!interval.is_known)
		return json_null();
	return json_pack("{s:f, s:f, s:f}", "median", interval.median, "low", interval.low, "high",
			 interval.high);
}

static json_t *proposal_json(const struct proposal *proposal)
{
	static const char *const dispositions[] = { [DISPOSITION_IN_WORDS] = "advice-only",
						    [DISPOSITION_KEPT] = "patched",
						    [DISPOSITION_DROPPED] = "dropped" };
	const struct advice *advice = proposal->advice;
	const char *refusal = advice->edits.len ? advice->edits.items->note : NULL;
	return json_pack("{s:o, s:o, s:s, s:b, s:I, s:s, s:o, s:s, s:o, s:o}", "title",
			 json__name(proposal->finding->title), "identity",
			 json__name(proposal->finding->identity), "verdict",
			 verdict__key(proposal->finding->verdict), "suspect", proposal->is_suspect,
			 "round", (json_int_t)proposal->round + 1, "kind", advice->kind, "text",
			 json__name(advice->text), "fate", dispositions[proposal->disposition],
			 "reason", json__name(proposal->remark ?: refusal), "gain",
			 interval_json(proposal->gain));
}

static json_t *sentences_json(const char *const *sentences, size_t count)
{
	json_t *list = json_array();
	for (size_t i = 0; i < count; i++)
		json_array_append_new(list, json__name(sentences[i]));
	return list;
}

void fix_view__print_json(const struct fix_result *result, FILE *out)
{
	const struct measurement *measured = &result->measurement;
	AUTO_FREE char *text = fix_result__patch(result);
	json_t *patch = *text ? json_string(text) : NULL;
	json_t *warnings = sentences_json(result->warnings.items, result->warnings.len);
	if (*text && !patch)
		json_array_append_new(warnings, json_string("The patch is not UTF-8, so only the "
							    "output without --json can hold it."));
	json_t *changes = json_array();
	vec__for_each(proposal, &result->proposals)
		json_array_append_new(changes, proposal_json(proposal));
	bool is_measured = measured->speedup.is_known;
	struct json_stream stream = { .out = out };
	json_stream__open_object(&stream, NULL);
	json_stream__put(&stream, "outcome", json_string(fix_outcome__key(result->outcome)));
	json_stream__put(&stream, "patch", patch ?: json_null());
	json_stream__put(&stream, "root", json__name(result->root));
	json_stream__put(&stream, "applied", json_boolean(result->applied));
	json_stream__put(&stream, "speedup", interval_json(measured->speedup));
	json_stream__put(&stream, "wall_speedup", interval_json(measured->wall));
	json_stream__put(&stream, "cpu_speedup", interval_json(measured->cpu));
	json_stream__put(&stream, "measured_by", json__name(is_measured ? measured->method : NULL));
	json_stream__put(&stream, "pairs", json__count(is_measured, measured->nr_pairs));
	json_stream__put(&stream, "before", json__real(is_measured, measured->before));
	json_stream__put(&stream, "after", json__real(is_measured, measured->after));
	json_stream__put(&stream, "behaves_differently",
			 json_boolean(measured->behaves_differently));
	json_stream__put(&stream, "output_compared", json_boolean(measured->output_compared));
	json_stream__put(&stream, "thin", json_boolean(first_report(result)->thin));
	json_stream__put(&stream, "changes", changes);
	json_stream__put(&stream, "warnings", warnings);
	json_stream__put(&stream, "notes", sentences_json(result->notes.items, result->notes.len));
	json_stream__close(&stream);
}
