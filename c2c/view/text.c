#include "c2c/view/text.h"

#include "c2c/view/columns.h"
#include "c2c/view/text_document.h"
#include "common/ui/format.h"

enum {
	MAX_FINDINGS_LISTED = 20,
	MAX_FINDINGS_EXPLAINED = 10,
	FINDING_INDENT = 3,
};

static void print_findings_table(struct document *doc)
{
	const struct report *report = doc->report;
	AUTO(table) *table = columns__findings(report);
	size_t listed = MIN(report->findings.len, MAX_FINDINGS_LISTED);
	for (size_t i = 0; i < listed; i++)
		table__add_row(table, &report->findings.items[i]);
	doc->ops->group(doc, NULL);
	doc->ops->table(doc, table);
	document__say_left_out(doc, report->findings.len - listed, "finding");
}

void text_view__print_summary(const struct report *report, FILE *out)
{
	struct text_document text = text_document__start(report, out, PAGE_WIDTH);
	AUTO_FREE char *title = document__title(report);
	wrap__print(out, 0, PAGE_WIDTH, "", title);
	document__write_sampling(&text.doc);
	if (report->findings.len)
		print_findings_table(&text.doc);
	else
		document__write_silence(&text.doc);
}

static void print_finding(const struct report *report, const struct finding *finding, FILE *out)
{
	struct text_document text = text_document__start(report, out, PAGE_WIDTH);
	AUTO_FREE char *title = document__finding_title(report, finding);
	fputc('\n', out);
	wrap__print(out, 0, PAGE_WIDTH, "", title);
	text.indent = FINDING_INDENT;
	document__write_finding(&text.doc, finding);
	document__write_advice(&text.doc, finding);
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

	struct text_document text = text_document__start(report, out, PAGE_WIDTH);
	document__write_appendix(&text.doc);
}
