/* The source and the instructions around one code site. */
#include <inttypes.h>

#include "c2c/view/parts/phrase.h"
#include "c2c/view/parts/source_file.h"
#include "c2c/view/tui/screens.h"
#include "common/ui/format.h"

/* How much is shown on each side; the two centres then fit one small screen. */
enum {
	SOURCE_CONTEXT = 5,
	INSTRUCTIONS_BEFORE = 5,
	INSTRUCTIONS_AFTER = 24,
	MAX_INSTRUCTION_TEXT = 128,
};

static const char *marker(bool hot)
{
	return hot ? "=>" : "  ";
}

static void write_source(struct page *page, const struct site_list *sites,
			 const struct source_frame *frame)
{
	struct document *doc = page__document(page);
	AUTO(source_file) *file = source_file__new(frame->file);
	if (!frame->file) {
		document__say(doc, "No source", "the binary is missing, or was built without -g.");
		return;
	}
	if (machine__is_source_newer(doc->report->machine, frame->file)) {
		document__say(doc, "No source", "%s has changed since the recording.", frame->file);
		return;
	}
	if (!file || !source_file__line(file, frame->line)) {
		document__say(doc, "No source", "cannot read line %u of %s.", frame->line,
			      frame->file);
		return;
	}
	uint32_t first = frame->line > SOURCE_CONTEXT ? frame->line - SOURCE_CONTEXT : 1;
	for (uint32_t number = first; number <= frame->line + SOURCE_CONTEXT; number++) {
		const char *text = source_file__line(file, number);
		if (!text)
			break;
		double share = site_list__share_at(sites, frame->file, number);
		fprintf(page->text.out, "%s %6s %5u  %s\n", marker(number == frame->line),
			share > 0 ? format__percent(share).text : "", number, text);
		page__flush(page, number == frame->line ? STYLE_HOT : STYLE_PLAIN);
	}
}

static void write_instruction(struct page *page, struct dso *dso, uint64_t address,
			      const char *text, bool hot)
{
	AUTO_BUFFER position = { 0 };
	struct source_frames frames = dso__find_source(dso, address);
	if (frames.len && frames.items[0].file)
		phrase__position(&position, frames.items[0].file, frames.items[0].line);
	fprintf(page->text.out, "%s %8" PRIx64 "  %-40s %s\n", marker(hot), address, text,
		buffer__text(&position));
	page__flush(page, hot ? STYLE_HOT : STYLE_PLAIN);
}

/* The instruction's address in its binary. */
static bool find_address(const struct site *site, uint64_t *address)
{
	return site->place.dso && map__to_elf(site->place.map, site->ip, address);
}

/* Returns false if the code is not to be had. */
static bool write_disassembly(struct page *page, const struct env *env, const struct site *site)
{
	const struct place *place = &site->place;
	AUTO(decoder) *decoder = decoder__new(env->arch);
	uint64_t centre;
	struct code code;
	if (!decoder || !find_address(site, &centre) || !dso__find_code(place->dso, centre, &code))
		return false;

	uint64_t address = centre;
	for (int i = 0; i < INSTRUCTIONS_BEFORE; i++) {
		uint64_t previous;
		if (!decoder__previous(decoder, &code, address, &previous))
			break;
		address = previous;
	}
	for (int i = 0; i < INSTRUCTIONS_BEFORE + INSTRUCTIONS_AFTER; i++) {
		char text[MAX_INSTRUCTION_TEXT];
		size_t length = decoder__disassemble(decoder, &code, address, text, sizeof(text));
		if (!length)
			return i > 0;
		write_instruction(page, place->dso, address, text, address == centre);
		address += length;
	}
	return true;
}

static void write_code(struct page *page, const struct catalogue *catalogue,
		       const struct site *site, const struct source_frame *frame)
{
	write_source(page, &catalogue->sites, frame);

	struct document *doc = page__document(page);
	struct dso *dso = site->place.dso;
	AUTO_FREE char *heading = dso ? xasprintf("Instructions in %s", dso__name(dso)) : NULL;
	doc->ops->group(doc, heading);
	if (!write_disassembly(page, catalogue->report->env, site))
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
	uint64_t address;
	struct source_frames frames = { 0 };
	if (find_address(site, &address))
		frames = dso__find_source(site->place.dso, address);
	const struct source_frame *frame = frames.len ? frames.items : &(struct source_frame){ 0 };

	AUTO_BUFFER title = { 0 };
	buffer__printf(&title, "0x%" PRIx64 " in ", site->ip);
	phrase__frame(&title, frame);
	page__heading(page, buffer__text(&title));
	write_code(page, catalogue, site, frame);
}
