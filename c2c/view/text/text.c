#include "c2c/view/text/text.h"

#include "c2c/view/text/text_document.h"
#include "common/ui/format.h"

enum {
	MAX_FINDINGS_LISTED = 20,
	MAX_FINDINGS_EXPLAINED = 10,
	FINDING_INDENT = 3,
};

void text_view__print_summary(const struct report *report, FILE *out)
{
	struct text_document text = text_document__start(report, out, wrap__page_width(out));
	AUTO_FREE char *title = document__title(report);
	wrap__print(out, 0, text.width, "", title);
	document__write_sampling(&text.doc);
	document__write_findings(&text.doc, MAX_FINDINGS_LISTED);
}

static void print_finding(const struct report *report, const struct finding *finding, FILE *out)
{
	struct text_document text = text_document__start(report, out, wrap__page_width(out));
	AUTO_FREE char *title = document__finding_title(report, finding);
	/* A long title hangs under its first word, not under the rank. */
	AUTO_FREE char *rank = xstrndup(title, strcspn(title, " ") + 1);
	fputc('\n', out);
	wrap__print(out, 0, text.width, rank, title + strlen(rank));
	text.indent = FINDING_INDENT;
	document__write_verdict(&text.doc, finding);
	document__write_objects(&text.doc, finding);
	document__write_advice(&text.doc, finding);
	document__write_lines(&text.doc, finding);
	document__write_conflicts(&text.doc, finding);
}

void text_view__print(const struct report *report, FILE *out)
{
	text_view__print_summary(report, out);
	size_t explained = MIN(report->findings.len, MAX_FINDINGS_EXPLAINED);
	for (size_t i = 0; i < explained; i++)
		print_finding(report, &report->findings.items[i], out);
	if (explained < report->findings.len)
		fprintf(out, "\nThe browser and --json explain all %s findings.\n",
			format__count(report->findings.len).text);

	struct text_document text = text_document__start(report, out, wrap__page_width(out));
	document__write_appendix(&text.doc);
}
