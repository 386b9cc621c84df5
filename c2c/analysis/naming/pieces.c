#include "c2c/analysis/naming/pieces.h"

struct byte {
	const char *label;
	const struct object *object;
	bool starts_piece;
};

struct canvas {
	struct namer *namer;
	bool several_objects;
	struct byte bytes[MAX_LINE_SIZE + 1];
	/* What is being drawn. */
	const struct object *object;
	int64_t origin; /* where its offset 0 falls, counted from the start of the line */
};

struct data_refs {
	const struct data_ref *items;
	size_t len;
};

/* Bytes that have a label keep it. */
static void paint(struct canvas *canvas, uint64_t offset, uint64_t size, const char *label)
{
	int64_t line_size = canvas->namer->line_size;
	int64_t start = (int64_t)((uint64_t)canvas->origin + offset);
	int64_t end = (int64_t)((uint64_t)start + size);
	start = MAX(start, 0);
	end = MIN(end, line_size);
	if (start >= end || canvas->bytes[start].label)
		return;
	canvas->bytes[start].starts_piece = canvas->bytes[end].starts_piece = true;
	for (int64_t i = start; i < end; i++) {
		if (!canvas->bytes[i].label) {
			canvas->bytes[i].label = label;
			canvas->bytes[i].object = canvas->object;
		}
	}
}

static void paint_field(void *ctx, const struct field_path *path)
{
	struct canvas *canvas = ctx;
	const struct object *object = canvas->object;
	AUTO_BUFFER text = { 0 };
	field_path__put(path, 0, &text);
	const char *field = buffer__text(&text);
	const char *prefix =
		object->name && (canvas->several_objects || !field[0]) ? object->name : "";
	bool needs_mark = prefix[0] && field[0] && !field_path__starts_with_index(field);
	const char *label =
		arena__printf(canvas->namer->arena, "%s%s%s", prefix,
			      needs_mark ? type__rules(path->type)->member_mark : "", field);
	paint(canvas, path->offset, path->size, label[0] ? label : object->type);
}

/* Where the reference's region starts, counted from the start of the line. */
static int64_t region_origin(const struct data_ref *ref)
{
	return (int64_t)(ref->use->offset - ref->offset);
}

static void paint_type(struct canvas *canvas, const struct data_ref *ref, bool whole_line)
{
	canvas->object = ref->use->object;
	canvas->origin = (int64_t)((uint64_t)region_origin(ref) + ref->placement->offset);
	struct byte_range bytes = data_ref__bytes(ref, ref->use->size);
	if (whole_line) {
		uint64_t before = MIN(bytes.offset, ref->use->offset);
		bytes.offset -= before;
		bytes.size = MIN(before + canvas->namer->line_size - ref->use->offset,
				 ref->placement->size - bytes.offset);
	}
	type__visit_fields(ref->placement->type, bytes, paint_field, canvas);
}

static bool is_first_of_its_kind(struct data_refs refs, const struct data_ref *ref)
{
	return ref == refs.items || ref[-1].placement != ref->placement ||
	       ref[-1].region != ref->region;
}

static void paint_refs(struct canvas *canvas, struct data_refs refs)
{
	/* What was used goes first, and so wins in a union or an array of bytes. */
	vec__for_each(ref, &refs) {
		if (ref->placement && !canvas->bytes[ref->use->offset].label)
			paint_type(canvas, ref, false);
	}
	vec__for_each(ref, &refs) {
		if (!is_first_of_its_kind(refs, ref) || ref->region->scattered)
			continue;
		const struct region *region = ref->region;
		if (ref->placement)
			paint_type(canvas, ref, true);
		canvas->object = ref->use->object;
		canvas->origin = region_origin(ref);
		if (!ref->placement && region->found.size)
			paint(canvas, 0, region->found.size,
			      region->name && !ref->typed_region->placements.len
				      ? canvas->object->name
				      : NULL);
	}
	vec__for_each(ref, &refs) {
		canvas->object = ref->use->object;
		canvas->origin = 0;
		paint(canvas, ref->use->offset, ref->use->size, NULL);
		if (!ref->placement)
			canvas->bytes[ref->use->offset].starts_piece = true;
	}
}

/* The linker packs unrelated variables into the line, and it helps to see them. */
static void paint_neighbours(struct canvas *canvas, const struct data_ref *ref)
{
	struct namer *namer = canvas->namer;
	uint64_t line_vaddr = ref->use->vaddr - ref->use->offset;
	canvas->object = NULL;
	for (uint32_t i = 0; i < namer->line_size; i++) {
		if (canvas->bytes[i].label || canvas->bytes[i].object)
			continue;
		struct data_object found = object_index__find(namer->objects, ref->region->process,
							      line_vaddr + i, ref->use->time_ns);
		if (!found.place.symbol || found.origin == ref->region->found.origin ||
		    found.vaddr + found.size <= line_vaddr + i)
			continue;
		if (i && found.vaddr != line_vaddr + i)
			continue;
		canvas->origin = (int64_t)(found.vaddr - line_vaddr);
		paint(canvas, 0, found.size,
		      spell__symbol(namer->arena, symbol__name(found.place.symbol)));
	}
}

static struct line_piece make_piece(struct canvas *canvas, struct data_refs refs, uint32_t start,
				    uint32_t end)
{
	AUTO_IDSET readers = { 0 };
	AUTO_IDSET writers = { 0 };
	vec__for_each(ref, &refs) {
		const struct use *use = ref->use;
		uint32_t size = use->flags & ACCESS_SIZE_UNKNOWN && ref->placement ? 1 : use->size;
		if (use->offset < end && use->offset + size > start)
			idset__add(use->flags & ACCESS_WRITE ? &writers : &readers,
				   use->thread->tid);
	}
	return (struct line_piece){ .offset = start,
				    .size = end - start,
				    .label = canvas->bytes[start].label,
				    .object = canvas->bytes[start].object,
				    .readers = namer__keep_ids(canvas->namer, &readers),
				    .writers = namer__keep_ids(canvas->namer, &writers) };
}

static void draw_line(struct namer *namer, struct data_refs refs, bool several_objects)
{
	struct canvas canvas = { .namer = namer, .several_objects = several_objects };
	paint_refs(&canvas, refs);
	if (refs.items->region->found.kind == OBJECT_GLOBAL)
		paint_neighbours(&canvas, refs.items);

	AUTO_VEC(struct line_piece) pieces = { 0 };
	for (uint32_t start = 0, end = 1; end <= namer->line_size; end++) {
		if (end < namer->line_size && !canvas.bytes[end].starts_piece)
			continue;
		vec__push(&pieces, make_piece(&canvas, refs, start, end));
		start = end;
	}
	arena__keep(namer->arena, &refs.items->line->pieces, &pieces);
}

void attribution__draw_lines(struct namer *namer, struct attribution *attribution)
{
	const struct data_ref *all = attribution->refs.items;
	for (size_t start = 0, end; start < attribution->refs.len; start = end) {
		for (end = start; end < attribution->refs.len && all[end].line == all[start].line;)
			end++;
		draw_line(namer, (struct data_refs){ all + start, end - start },
			  attribution->objects.len > 1);
	}
}
