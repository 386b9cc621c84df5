/* The source and the instructions around one code site. */
#include <inttypes.h>

#include "c2c/analysis/lookup/disassembly.h"
#include "c2c/analysis/lookup/excerpt.h"
#include "c2c/view/parts/phrase.h"
#include "c2c/view/tui/screens.h"
#include "common/ui/format.h"

/* How much is shown on each side; the two centres then fit one small screen. */
enum {
	SOURCE_CONTEXT = 5,
	INSTRUCTIONS_BEFORE = 5,
	INSTRUCTIONS_AFTER = 24,
};

static const char *marker(bool hot)
{
	return hot ? "=>" : "  ";
}

static void explain_missing_source(struct document *doc, enum excerpt_state state,
				   const struct source_frame *frame)
{
	if (state == EXCERPT_NO_FILE)
		document__say(doc, "No source", "the binary is missing, or was built without -g.");
	else if (state == EXCERPT_CHANGED)
		document__say(doc, "No source", "%s has changed since the recording.", frame->file);
	else if (state == EXCERPT_UNREADABLE)
		document__say(doc, "No source", "cannot read line %u of %s.", frame->line,
			      frame->file);
}

static void write_source(struct page *page, const struct site_list *sites,
			 const struct source_frame *frame)
{
	struct document *doc = page__document(page);
	CLEANUP(excerpt__exit)
	struct excerpt excerpt = excerpt__read(doc->report, frame, SOURCE_CONTEXT);
	explain_missing_source(doc, excerpt.state, frame);
	vec__for_each(line, &excerpt.lines) {
		bool hot = line->number == frame->line;
		double share = site_list__share_at(sites, frame->file, line->number);
		fprintf(page->text.out, "%s %6s %5u  %s\n", marker(hot),
			share > 0 ? format__percent(share).text : "", line->number, line->text);
		page__flush(page, hot ? STYLE_HOT : STYLE_PLAIN);
	}
}

static void write_instruction(struct page *page, const struct listed_instruction *instruction)
{
	AUTO_BUFFER position = { 0 };
	if (instruction->frame.file)
		phrase__position(&position, instruction->frame.file, instruction->frame.line);
	fprintf(page->text.out, "%s %8" PRIx64 "  %-40s %s\n", marker(instruction->is_site),
		instruction->address, instruction->text, buffer__text(&position));
	page__flush(page, instruction->is_site ? STYLE_HOT : STYLE_PLAIN);
}

static void write_code(struct page *page, const struct catalogue *catalogue,
		       const struct site *site, const struct source_frame *frame)
{
	write_source(page, &catalogue->sites, frame);

	struct document *doc = page__document(page);
	CLEANUP(disassembly__exit)
	struct disassembly code = disassembly__read(doc->report, site, INSTRUCTIONS_BEFORE,
						    INSTRUCTIONS_BEFORE + INSTRUCTIONS_AFTER);
	AUTO_FREE char *heading = code.binary ? xasprintf("Instructions in %s", code.binary) : NULL;
	doc->ops->group(doc, heading);
	vec__for_each(instruction, &code.instructions)
		write_instruction(page, instruction);
	if (!code.instructions.len)
		document__say(doc, "No instructions",
			      "the recorded binary is missing, or is for an unsupported CPU.");
}

void screen__write_code(struct page *page, const struct catalogue *catalogue,
			const struct access_row *row)
{
	const struct code_location *code = row->access->code;
	AUTO_BUFFER title = { 0 };
	phrase__code(&title, code);
	buffer__printf(&title, ": ");
	phrase__field(&title, row->object, row->field);
	buffer__printf(&title, " (%s)", phrase__access(row->access->flags));
	page__heading(page, buffer__text(&title));
	write_code(page, catalogue, code->site, code->own);
}

void screen__write_instruction(struct page *page, const struct catalogue *catalogue,
			       const struct site *site)
{
	struct source_frame frame = site__innermost_frame(site);
	AUTO_BUFFER title = { 0 };
	buffer__printf(&title, "0x%" PRIx64 " in ", site->ip);
	phrase__frame(&title, &frame);
	page__heading(page, buffer__text(&title));
	write_code(page, catalogue, site, &frame);
}
