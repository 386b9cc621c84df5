/*
 * The page is complete as written: its script only adds keys, a filter and the theme switch, and
 * no text from the report ever enters a script or a style.
 */
#include "c2c/view/html/html.h"

#include <errno.h>

#include "c2c/analysis/lookup/excerpt.h"
#include "c2c/analysis/tables/site_list.h"
#include "c2c/view/html/html_document.h"
#include "c2c/view/html/markup.h"
#include "c2c/view/parts/phrase.h"
#include "common/base/embed.h"
#include "common/base/text.h"
#include "common/base/version.h"
#include "common/ui/format.h"

EMBED(page_css, "c2c/view/html/page.css");
EMBED(page_js, "c2c/view/html/page.js");

enum {
	MAX_FINDINGS = 200,
	MAX_EXCERPTS = 4,
	EXCERPT_CONTEXT = 3, /* lines on each side */
	CHART_HEIGHT = 100,
};

static size_t nr_findings_shown(const struct report *report)
{
	return MIN(report->findings.len, MAX_FINDINGS);
}

static void write_head(FILE *out, const char *title)
{
	fputs("<!DOCTYPE html>\n<html lang=en>\n<head>\n<meta charset=utf-8>\n"
	      "<meta name=viewport content=\"width=device-width, initial-scale=1\">\n"
	      "<meta name=generator content=\"c2c " C2C_VERSION "\">\n"
	      "<meta http-equiv=Content-Security-Policy content=\"default-src 'none'; "
	      "style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n",
	      out);
	markup__between(out, "<title>c2c: ", title, "</title>\n");
	fprintf(out, "<style>\n%s</style>\n</head>\n", page_css);
}

static void write_navigation(FILE *out, const struct report *report)
{
	fputs("<nav aria-label=Findings>\n"
	      "<div class=tools><a class=brand href=\"#overview\">c2c</a>"
	      "<input id=filter type=search placeholder=Filter aria-label=\"Filter findings\">"
	      "<button id=theme type=button>Theme</button></div>\n<ol>\n",
	      out);
	for (size_t i = 0; i < nr_findings_shown(report); i++) {
		const struct finding *finding = &report->findings.items[i];
		fprintf(out, "<li class=%s><a href=\"#finding-%zu\" style=\"--share:%.3f\">",
			verdict__key(finding->verdict), i + 1, finding->share);
		fprintf(out, "<span class=verdict>%zu. %s</span>", i + 1,
			verdict__text(finding->verdict));
		markup__between(out, "<span class=share>", format__percent(finding->share).text,
				"</span>");
		markup__between(out, "<span class=object>", finding->title, "</span></a></li>\n");
	}
	fputs("</ol>\n<p class=keys><kbd>j</kbd> <kbd>k</kbd> next, previous &nbsp; "
	      "<kbd>/</kbd> filter &nbsp; <kbd>t</kbd> theme</p>\n</nav>\n",
	      out);
}

/* One layer of a chart, on top of `base`, which then grows by it. */
static void write_bars(FILE *out, const char *class, const uint32_t *values, uint64_t *base,
		       uint64_t peak)
{
	fprintf(out, "<path class=%s d=\"", class);
	for (size_t i = 0; i < TIMELINE_BUCKETS; i++) {
		if (!values[i])
			continue;
		base[i] += values[i];
		fprintf(out, "M%zu.1 %.1fh.8v%.1fh-.8z", i,
			CHART_HEIGHT - (double)base[i] * CHART_HEIGHT / peak,
			(double)values[i] * CHART_HEIGHT / peak);
	}
	fputs("\"/>\n", out);
}

/* The findings' samples over the run, stacked in front of all samples. */
static void write_timeline(FILE *out, const struct report *report, const struct finding *findings,
			   size_t nr_findings)
{
	uint64_t peak = 0;
	for (size_t i = 0; i < TIMELINE_BUCKETS; i++)
		peak = MAX(peak, report->timeline[i]);
	if (!peak || !report->duration_ns)
		return;

	fprintf(out,
		"<figure class=timeline><svg viewBox=\"0 0 %d %d\" preserveAspectRatio=none "
		"role=img aria-label=\"Samples over the run\">\n",
		TIMELINE_BUCKETS, CHART_HEIGHT);
	write_bars(out, "all", report->timeline, (uint64_t[TIMELINE_BUCKETS]){ 0 }, peak);
	uint64_t base[TIMELINE_BUCKETS] = { 0 };
	bool seen[VERDICT_UNCLEAR + 1] = { false };
	for (size_t i = 0; i < nr_findings; i++) {
		write_bars(out, verdict__key(findings[i].verdict), findings[i].timeline, base,
			   peak);
		seen[findings[i].verdict] = true;
	}

	fprintf(out,
		"</svg><figcaption><span>0 s</span><span class=legend>"
		"<span class=all>all %s</span>",
		report->engine->counted);
	for (size_t verdict = 0; verdict < ARRAY_SIZE(seen); verdict++)
		if (seen[verdict])
			fprintf(out, " <span class=%s>%s</span>", verdict__key(verdict),
				verdict__text(verdict));
	fprintf(out, "</span><span>%s</span></figcaption></figure>\n",
		format__duration(report->duration_ns).text);
}

static void write_overview(struct html_document *html, const char *title)
{
	struct document *doc = &html->doc;
	const struct report *report = doc->report;
	markup__between(html->out, "<section id=overview tabindex=-1>\n<h1>", title, "</h1>\n");
	document__write_sampling(doc);
	document__write_findings(doc, nr_findings_shown(report));
	write_timeline(html->out, report, report->findings.items, nr_findings_shown(report));
	fputs("</section>\n", html->out);
}

static void write_excerpt(FILE *out, const struct report *report, const struct site_list *sites,
			  const struct source_frame *frame)
{
	CLEANUP(excerpt__exit)
	struct excerpt excerpt = excerpt__read(report, frame, EXCERPT_CONTEXT);
	if (excerpt.state == EXCERPT_CHANGED)
		markup__between(out, "<p>", frame->file,
				" has changed since the recording, so it is not quoted.</p>\n");
	if (excerpt.state != EXCERPT_QUOTED)
		return;
	AUTO_BUFFER caption = { 0 };
	phrase__frame(&caption, frame);
	markup__between(out, "<h3>Source of ", buffer__text(&caption), "</h3>\n");
	fputs("<div class=\"scroll source\" tabindex=0><table>\n", out);

	vec__for_each(line, &excerpt.lines) {
		double share = site_list__share_at(sites, frame->file, line->number);
		markup__between(out, share < 0 ? "<tr><td>" : "<tr class=hot><td>",
				share > 0 ? format__percent(share).text : "", "</td>");
		fprintf(out, "<td>%u</td>", line->number);
		markup__between(out, "<td>", line->text, "</td></tr>\n");
	}
	fputs("</table></div>\n", out);
}

static bool is_within_excerpt(const struct source_frame *centre, const struct source_frame *frame)
{
	return text__equals(centre->file, frame->file) &&
	       MAX(centre->line, frame->line) - MIN(centre->line, frame->line) <= EXCERPT_CONTEXT;
}

static void write_source(FILE *out, const struct report *report, const struct finding *finding)
{
	AUTO_SITE_LIST sites = { 0 };
	site_list__add(&sites, finding);
	site_list__rank(&sites);

	const struct source_frame *shown[MAX_EXCERPTS];
	size_t nr_shown = 0;
	vec__for_each(row, &sites) {
		const struct source_frame *frame = row->access->code->own;
		bool wanted = frame->file && nr_shown < MAX_EXCERPTS;
		for (size_t i = 0; wanted && i < nr_shown; i++)
			wanted = !is_within_excerpt(shown[i], frame);
		if (wanted) {
			shown[nr_shown++] = frame;
			write_excerpt(out, report, &sites, frame);
		}
	}
}

static void write_finding(struct html_document *html, size_t index)
{
	struct document *doc = &html->doc;
	const struct finding *finding = &doc->report->findings.items[index];
	AUTO_FREE char *title = document__finding_title(doc->report, finding);
	fprintf(html->out, "<section id=finding-%zu class=\"finding %s\" tabindex=-1>\n", index + 1,
		verdict__key(finding->verdict));
	markup__between(html->out, "<header><h2>", title, "</h2>");
	markup__between(html->out, "<span class=share>", format__percent(finding->share).text,
			"</span></header>\n");
	document__write_verdict(doc, finding);
	if (finding->advice.len || finding->notes.len || finding->estimate.measured) {
		fputs("<div class=advice>\n", html->out);
		document__write_advice(doc, finding);
		fputs("</div>\n", html->out);
	}
	document__write_lines(doc, finding);
	document__write_objects(doc, finding);
	write_source(html->out, doc->report, finding);
	document__write_conflicts(doc, finding);
	write_timeline(html->out, doc->report, finding, 1);
	fputs("</section>\n", html->out);
}

static void write_page(const struct report *report, FILE *out)
{
	struct html_document html = html_document__start(report, out);
	AUTO_FREE char *title = document__title(report);
	write_head(out, title);
	fputs("<body>\n", out);
	write_navigation(out, report);
	fputs("<main>\n", out);
	write_overview(&html, title);
	for (size_t i = 0; i < nr_findings_shown(report); i++)
		write_finding(&html, i);

	/* With nothing between its tags, not even a newline, the style hides the section. */
	fputs("<section id=appendix tabindex=-1>", out);
	document__write_thread_traffic(&html.doc);
	document__write_appendix(&html.doc);
	fprintf(out, "</section>\n</main>\n<script>\n%s</script>\n</body>\n</html>\n", page_js);
}

struct error *html_view__write(const struct report *report, const char *path)
{
	FILE *out = fopen(path, "we");
	if (!out)
		return error__system(errno, "cannot create %s", path);
	write_page(report, out);
	bool failed = ferror(out);
	if (fclose(out) != 0 || failed)
		return error__system(errno, "cannot write %s", path);
	return NULL;
}
