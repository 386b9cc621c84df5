#include "c2c/view/tui/screen_ops.h"

#define ANNOTATION_HINT "Space more  Left Right scroll  ? help  q back"

static bool write_code(struct browser *browser, uint64_t subject)
{
	const struct access_row *site = catalogue__find_site(&browser->catalogue, subject);
	if (site)
		screen__write_code(browser->page, &browser->catalogue, site);
	return site;
}

static const struct screen_ops code_screen = {
	.write = write_code,
	.hint = ANNOTATION_HINT,
	.is_annotation = true,
};

static bool write_details(struct browser *browser, uint64_t subject)
{
	const struct finding *finding = catalogue__find_finding(&browser->catalogue, subject);
	if (finding)
		screen__write_details(browser->page, &browser->catalogue, &browser->options,
				      finding);
	return finding;
}

static const struct screen_ops details_screen = {
	.write = write_details,
	.hint = "Space more  Enter callers  a source  n nodes  ? help  q back",
	.annotation = &code_screen,
	.unfolds = true,
};

static bool write_instruction(struct browser *browser, uint64_t subject)
{
	const struct site *site = perf_screen__find_site(browser__perf_model(browser), subject);
	if (site)
		screen__write_instruction(browser->page, &browser->catalogue, site);
	return site;
}

static const struct screen_ops instruction_screen = {
	.write = write_instruction,
	.hint = ANNOTATION_HINT,
	.is_annotation = true,
};

static bool write_offsets(struct browser *browser, uint64_t subject)
{
	const struct perf_model *model = browser__perf_model(browser);
	const struct perf_line *line = perf_screen__find_line(model, subject);
	if (line)
		perf_screen__write_offsets(browser->page, model, &browser->options, line);
	return line;
}

static const struct screen_ops offsets_screen = {
	.write = write_offsets,
	.hint = "Right more  Enter callers  a source  n nodes  s symbols  q back",
	.annotation = &instruction_screen,
	.unfolds = true,
	.needs_hardware = true,
};

static bool write_lines(struct browser *browser, uint64_t subject UNUSED)
{
	perf_screen__write_lines(browser->page, browser__perf_model(browser), &browser->options);
	return true;
}

static const struct screen_ops lines_screen = {
	.write = write_lines,
	.hint = "d details  Right more  Enter callers  Tab findings  ? help  q quit",
	.details = &offsets_screen,
	.next_list = &findings_screen,
	.unfolds = true,
	.needs_hardware = true,
};

static bool write_sites(struct browser *browser, uint64_t subject UNUSED)
{
	screen__write_sites(browser->page, &browser->catalogue, &browser->options);
	return true;
}

static const struct screen_ops sites_screen = {
	.write = write_sites,
	.hint = "Enter callers  d details  a source  Tab next list  ? help  q quit",
	.details = &details_screen,
	.annotation = &code_screen,
	.next_list = &lines_screen,
	.unfolds = true,
};

static bool write_findings(struct browser *browser, uint64_t subject UNUSED)
{
	screen__write_findings(browser->page, &browser->catalogue, &browser->options);
	return true;
}

const struct screen_ops findings_screen = {
	.write = write_findings,
	.hint = "Enter details  a source  Tab code sites  f filter  ? help  q quit",
	.details = &details_screen,
	.annotation = &code_screen,
	.next_list = &sites_screen,
};
