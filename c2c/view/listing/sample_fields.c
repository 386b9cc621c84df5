#include "c2c/view/listing/sample_fields.h"

#include "common/event/payload.h"
#include "common/event/runtime_payload.h"
#include "common/event/tracepoint.h"

static json_t *address_list(const uint64_t *addresses, size_t count)
{
	json_t *list = json_array();
	for (size_t i = 0; i < count; i++)
		json_array_append_new(list, json__hex(addresses[i]));
	return list;
}

json_t *sample_fields__access(const struct sample *sample)
{
	struct access_payload access;
	if (!access_payload__decode(sample, &access))
		return NULL;
	json_t *fields = json_pack(
		"{so si sb sb sb sb sb}", "ip", json__hex(access.ip), "size", access.size, "read",
		access.flags & ACCESS_READ, "write", access.flags & ACCESS_WRITE, "locked",
		access.flags & ACCESS_LOCKED, "charged", access.flags & ACCESS_CHARGED,
		"address_lost", access.flags & ACCESS_ADDRESS_LOST);
	bool has_base = access.base_register != REGISTER_NONE;
	json_object_set_new(fields, "base_register", json__count(has_base, access.base_register));
	json_object_set_new(fields, "displacement",
			    has_base ? json_integer(access.displacement) : json_null());
	json_object_set_new(fields, "indexed", json_boolean(access.flags & ACCESS_INDEXED));
	if (access.weight > 1)
		json_object_set_new(fields, "weight", json_integer(access.weight));
	if (access.table)
		json_object_set_new(fields, "table", json__hex(access.table));
	if (access.goroutine)
		json_object_set_new(fields, "goroutine", json__count(true, access.goroutine));
	json_object_set_new(fields, "callers", address_list(access.callers, access.nr_callers));
	return fields;
}

static json_t *offset_list(byte_mask bytes)
{
	json_t *list = json_array();
	for (int offset = 0; bytes; offset++, bytes >>= 1)
		if (bytes & 1)
			json_array_append_new(list, json_integer(offset));
	return list;
}

json_t *sample_fields__probe(const struct sample *sample)
{
	struct probe_payload probe;
	if (!probe_payload__decode(sample, &probe))
		return NULL;
	return json_pack("{si si si si so so so so si}", "reads", probe.nr_reads, "changes",
			 probe.nr_changes, "own_changes", probe.nr_own_changes, "slow_reads",
			 probe.nr_slow, "window_ns", json__count(true, probe.window_ns),
			 "paused_ns", json__count(true, probe.paused_ns), "changed",
			 offset_list(probe.changed), "needed", offset_list(probe.needed), "rereads",
			 probe.nr_rereads);
}

json_t *sample_fields__info(const struct sample *sample)
{
	struct info_payload info;
	if (!info_payload__decode(sample, &info))
		return NULL;
	return json_pack("{so so}", "key", json__name(info.key), "value", json__name(info.value));
}

json_t *sample_fields__block(const struct sample *sample)
{
	static const char *const calls[] = {
		[ALLOCATOR_MALLOC] = "malloc",	 [ALLOCATOR_CALLOC] = "calloc",
		[ALLOCATOR_REALLOC] = "realloc", [ALLOCATOR_ALIGNED] = "aligned",
		[ALLOCATOR_NEW] = "new",	 [ALLOCATOR_NEW_ARRAY] = "new[]",
		[ALLOCATOR_MMAP] = "mmap",	 [ALLOCATOR_JVM] = "jvm",
		[ALLOCATOR_GO] = "go",
	};
	struct block_payload block;
	if (!block_payload__decode(sample, &block))
		return NULL;
	const char *call = block.call < ARRAY_SIZE(calls) ? calls[block.call] : NULL;
	json_t *fields =
		json_pack("{so so so ss? so}", "size", json__count(true, block.size),
			  "allocated_ns", json__count(true, block.allocated_ns), "alignment",
			  json__count(block.alignment, block.alignment), "call", call, "frames",
			  address_list(block.frames, block.nr_frames));
	if (block.layout)
		json_object_set_new(fields, "layout", json_integer(block.layout));
	return fields;
}

json_t *sample_fields__layout(const struct sample *sample)
{
	struct layout_payload layout;
	if (!layout_payload__decode(sample, &layout))
		return NULL;
	json_t *fields = json_array();
	for (const struct layout_field *field = layout.fields;
	     field < layout.fields + layout.nr_fields; field++)
		json_array_append_new(
			fields, json_pack("{so so sI si sb sb sb sb}", "name",
					  json__name(field->name), "type", json__name(field->type),
					  "offset", (json_int_t)field->offset, "size", field->size,
					  "header", field->flags & FIELD_IS_HEADER, "reference",
					  field->flags & FIELD_IS_REFERENCE, "volatile",
					  field->flags & FIELD_IS_VOLATILE, "element",
					  field->flags & FIELD_IS_ELEMENT));
	return json_pack("{sI so so sb sb so}", "id", (json_int_t)layout.id, "name",
			 json__name(layout.name), "file", json__name(layout.file), "library",
			 layout.flags & LAYOUT_LIBRARY, "statics", layout.flags & LAYOUT_STATICS,
			 "fields", fields);
}

json_t *sample_fields__jit_code(const struct sample *sample)
{
	struct jit_payload code;
	if (!jit_payload__decode(sample, &code))
		return NULL;
	json_t *frames = json_array();
	for (const struct jit_frame *frame = code.frames; frame < code.frames + code.nr_frames;
	     frame++)
		json_array_append_new(frames, json_pack("{so so sI sb sb sb}", "function",
							json__name(frame->function), "file",
							json__name(frame->file), "line",
							(json_int_t)frame->line, "library",
							frame->library, "inlined", frame->inlined,
							"nearby", frame->nearby));
	return json_pack("{sI so}", "size", (json_int_t)code.size, "frames", frames);
}

json_t *sample_fields__thread_name(const struct sample *sample)
{
	struct name_payload thread;
	return name_payload__decode(sample, &thread)
		       ? json_pack("{so}", "name", json__name(thread.name))
		       : NULL;
}

json_t *sample_fields__shape(const struct sample *sample)
{
	struct shape_payload shape;
	if (!shape_payload__decode(sample, &shape))
		return NULL;
	json_t *dimensions = json_array();
	for (size_t i = 0; i < shape.rank; i++)
		json_array_append_new(dimensions,
				      json_pack("{sI so}", "first",
						(json_int_t)shape.dimensions[i].first, "count",
						json__count(true, shape.dimensions[i].count)));
	return json_pack("{so so}", "element_size", json__count(true, shape.element_size),
			 "dimensions", dimensions);
}

json_t *sample_fields__time(const struct sample *sample)
{
	struct time_payload span;
	if (!time_payload__decode(sample, &span))
		return NULL;
	return json_pack("{so so}", "start_ns", json__count(true, span.start_ns), "end_ns",
			 json__count(true, span.end_ns));
}

json_t *sample_fields__node(const struct sample *sample)
{
	struct node_payload page;
	return node_payload__decode(sample, &page) ? json_pack("{si}", "node", page.node) : NULL;
}

json_t *sample_fields__area(const struct sample *sample)
{
	struct area_payload area;
	if (!area_payload__decode(sample, &area))
		return NULL;
	return json_pack("{so so so}", "thread_pointer", json__hex(area.thread_pointer),
			 "stack_start", json__hex(area.stack_start), "stack_end",
			 json__hex(area.stack_end));
}

json_t *sample_fields__frames(const struct sample *sample)
{
	struct frames_payload stack;
	if (!frames_payload__decode(sample, &stack))
		return NULL;
	json_t *frames = json_array();
	for (size_t i = 0; i < stack.nr_frames; i++) {
		const struct stack_frame *frame = &stack.frames[i];
		json_array_append_new(frames,
				      json_pack("{so so so so}", "ip", json__hex(frame->ip), "sp",
						json__hex(frame->sp), "cfa", json__hex(frame->cfa),
						"frame_pointer", json__hex(frame->frame_pointer)));
	}
	return json_pack("{so}", "frames", frames);
}

static void add_tracepoint_field(void *ctx, const struct field_value *field)
{
	json_t **fields = ctx;
	if (!*fields)
		*fields = json_object();
	bool is_integer = field->kind == FIELD_SIGNED ||
			  (field->kind == FIELD_UNSIGNED && field->number <= INT64_MAX);
	json_object_set_new(*fields, field->name,
			    is_integer ? json_integer(field->number) : json__name(field->text));
}

json_t *sample_fields__tracepoint(const struct event *event, const struct sample *sample)
{
	json_t *fields = NULL;
	tracepoint__for_each_field(event, sample, add_tracepoint_field, &fields);
	return fields;
}
