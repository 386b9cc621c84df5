/* The names of the rows' code as perf writes them, and the widths that they need. */
#include <inttypes.h>

#include "c2c/view/perf/model.h"

enum {
	NODE_WIDTH = 4,
	TID_WIDTH = 8, /* the number and a colon, before the thread's name */
	MIN_SYMBOL_WIDTH = 6,
	MIN_SOURCE_WIDTH = 12,
	UNRESOLVED_OBJECT_WIDTH = 16,
	CUT_WIDTH = 30,
};

static const char *source_of(struct perf_model *model, const struct site *site, const char *object)
{
	const struct place *place = &site->place;
	uint64_t address;
	if (place->dso && map__to_elf(place->map, site->ip, &address)) {
		const struct source_frame *frame = dso__find_source(place->dso, address).items;
		return frame->file ? arena__printf(&model->arena, "%s:%" PRIu32,
						   basename(frame->file), frame->line)
				   : "??:0";
	}
	if (!place->map)
		return "??:0";
	return arena__printf(&model->arena, "%s[%" PRIx64 "]", object,
			     map__relative_address(place->map, site->ip));
}

static struct perf_code describe_code(struct perf_model *model, const struct site *site)
{
	const struct place *place = &site->place;
	char mode = vaddr__is_kernel(site->ip) ? 'k' : '.';
	struct perf_code code = { .object = place__object_name(place) };
	if (place->symbol)
		code.symbol =
			arena__printf(&model->arena, "[%c] %s", mode, symbol__name(place->symbol));
	else
		code.symbol = arena__printf(&model->arena, "[%c] 0x%016" PRIx64, mode,
					    map__relative_address(place->map, site->ip));
	/* The source line costs the most, so it is looked up only if it is shown. */
	bool shown = !model->options.no_source && !model->options.functions &&
		     perf_options__has_key(&model->options, PERF_KEY_CODE);
	code.source = shown ? source_of(model, site, code.object) : "";
	return code;
}

static const struct perf_code *findnew_code(struct perf_model *model, const struct site *site)
{
	union hash_value *slot =
		hashmap__findnew(&model->code_names, (uintptr_t)site->place.map, site->ip);
	if (!slot->pointer) {
		struct perf_code code = describe_code(model, site);
		slot->pointer = arena__copy(&model->arena, &code, sizeof(code));
	}
	return slot->pointer;
}

const struct perf_code *perf_model__find_code(const struct perf_model *model,
					      const struct perf_row *row)
{
	const struct site *site = row->accesses.items[0]->site;
	return hashmap__find(&model->code_names, (uintptr_t)site->place.map, site->ip)->pointer;
}

static void widen(int *width, size_t length)
{
	*width = MAX(*width, (int)length);
}

static void fit_row(struct perf_model *model, const struct perf_row *row)
{
	struct perf_widths *widths = &model->widths;
	const struct access *first = row->accesses.items[0];
	const struct perf_code *code = findnew_code(model, first->site);
	widen(&widths->row_node, strlen(row->memory.nodes));
	widen(&widths->thread, TID_WIDTH + strlen(first->thread->name));
	widen(&widths->symbol, strlen(code->symbol));
	widen(&widths->object, strlen(code->object));
	widen(&widths->source, strlen(code->source));
	if (!first->site->place.symbol)
		widen(&widths->object, UNRESOLVED_OBJECT_WIDTH);
}

void perf_model__lay_out(struct perf_model *model)
{
	struct perf_widths *widths = &model->widths;
	*widths = (struct perf_widths){ .line_node = NODE_WIDTH,
					.row_node = NODE_WIDTH,
					.thread = TID_WIDTH,
					.symbol = MIN_SYMBOL_WIDTH,
					.source = MIN_SOURCE_WIDTH };
	vec__for_each(line, &model->lines) {
		widen(&widths->line_node, strlen(line->memory.nodes));
		vec__for_each(row, &line->rows)
			fit_row(model, row);
	}
	if (!model->options.full_symbols) {
		widths->symbol = MIN(widths->symbol, CUT_WIDTH);
		widths->source = MIN(widths->source, CUT_WIDTH);
	}
}
