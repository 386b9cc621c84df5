#include "common/resolve/runtime_names.h"

#include "common/base/strpool.h"
#include "common/base/text.h"

enum {
	/* Code is filed under each bucket of this many bytes that it overlaps. */
	BUCKET_BYTES = 256,
	MAX_CODE_BYTES = 1 << 20,
};

/* A list starts with what came last. */
struct code_entry {
	const struct jit_code *code;
	const struct code_entry *earlier;
};

struct runtime_names {
	struct arena arena;
	struct strpool strings;
	struct hashmap layouts; /* by ID */
	struct hashmap code;	/* by process and bucket */
	struct hashmap symbols; /* by name */
	struct hashmap shapes;	/* by process and address */
};

struct runtime_names *runtime_names__new(void)
{
	return xcalloc(1, sizeof(struct runtime_names));
}

void runtime_names__free(struct runtime_names *names)
{
	if (!names)
		return;
	hashmap__exit(&names->layouts);
	hashmap__exit(&names->code);
	hashmap__exit(&names->symbols);
	hashmap__exit(&names->shapes);
	strpool__exit(&names->strings);
	arena__exit(&names->arena);
	free(names);
}

static const char *keep_name(struct runtime_names *names, const char *name)
{
	return *name ? strpool__intern_name(&names->strings, name) : NULL;
}

static void add_layout(struct runtime_names *names, const struct sample *sample,
		       struct thread *thread UNUSED)
{
	struct layout_payload payload;
	if (!layout_payload__decode(sample, &payload) || !*payload.name)
		return;
	struct class_layout *layout = arena__new(&names->arena, struct class_layout, 1);
	layout->name = keep_name(names, payload.name);
	layout->file = keep_name(names, payload.file);
	layout->flags = payload.flags;
	layout->fields.len = payload.nr_fields;
	layout->fields.items = arena__copy(&names->arena, payload.fields,
					   payload.nr_fields * sizeof(*payload.fields));
	vec__for_each(field, &layout->fields) {
		field->name = keep_name(names, field->name);
		field->type = keep_name(names, field->type) ?: "?";
	}
	hashmap__findnew(&names->layouts, payload.id, 0)->pointer = layout;
}

static const struct symbol *findnew_symbol(struct runtime_names *names, const char *name)
{
	union hash_value *known = hashmap__findnew(&names->symbols, (uintptr_t)name, 0);
	if (!known->pointer)
		known->pointer = arena__copy(&names->arena,
					     &(struct symbol){ .raw_name = name, .name = name },
					     sizeof(struct symbol));
	return known->pointer;
}

static void keep_frames(struct runtime_names *names, const struct jit_payload *payload,
			struct jit_code *code)
{
	struct source_frame *frames =
		arena__new(&names->arena, struct source_frame, payload->nr_frames);
	for (size_t i = 0; i < payload->nr_frames; i++) {
		const struct jit_frame *frame = &payload->frames[i];
		frames[i] =
			(struct source_frame){ .function = keep_name(names, frame->function) ?: "?",
					       .file = keep_name(names, frame->file),
					       .line = frame->line,
					       .language = LANGUAGE_JAVA,
					       .inlined = frame->inlined,
					       .nearby = frame->nearby,
					       .system = frame->library };
	}
	code->frames = (struct source_frames){ frames, payload->nr_frames };
	if (payload->nr_frames)
		code->symbol = findnew_symbol(names, vec__last(&code->frames)->function);
}

static void add_code(struct runtime_names *names, const struct sample *sample,
		     struct thread *thread)
{
	struct jit_payload payload;
	if (!jit_payload__decode(sample, &payload) || !payload.size ||
	    payload.size > MAX_CODE_BYTES)
		return;
	struct jit_code *code = arena__new(&names->arena, struct jit_code, 1);
	*code = (struct jit_code){ .start = sample->vaddr,
				   .size = payload.size,
				   .time_ns = sample->time_ns };
	keep_frames(names, &payload, code);
	uint64_t last = (code->start + code->size - 1) / BUCKET_BYTES;
	for (uint64_t bucket = code->start / BUCKET_BYTES; bucket <= last; bucket++) {
		union hash_value *list =
			hashmap__findnew(&names->code, thread->process->id, bucket);
		struct code_entry entry = { code, list->pointer };
		list->pointer = arena__copy(&names->arena, &entry, sizeof(entry));
	}
}

static void add_shape(struct runtime_names *names, const struct sample *sample,
		      struct thread *thread)
{
	struct array_shape entry = { .time_ns = sample->time_ns };
	if (!shape_payload__decode(sample, &entry.shape))
		return;
	union hash_value *list =
		hashmap__findnew(&names->shapes, thread->process->id, sample->vaddr);
	entry.earlier = list->pointer;
	list->pointer = arena__copy(&names->arena, &entry, sizeof(entry));
}

static void rename_thread(struct runtime_names *names, const struct sample *sample,
			  struct thread *thread)
{
	struct name_payload payload;
	if (name_payload__decode(sample, &payload))
		thread->name = keep_name(names, payload.name);
}

void runtime_names__add(struct runtime_names *names, const struct event *event,
			const struct sample *sample, struct thread *thread)
{
	static const struct {
		const char *event;
		void (*add)(struct runtime_names *names, const struct sample *sample,
			    struct thread *thread);
	} kinds[] = {
		{ EVENT_LAYOUT, add_layout },
		{ EVENT_JIT_CODE, add_code },
		{ EVENT_ARRAY_SHAPE, add_shape },
		{ EVENT_THREAD_NAME, rename_thread },
	};
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		if (text__equals(event->name, kinds[i].event))
			kinds[i].add(names, sample, thread);
	}
}

const struct class_layout *runtime_names__find_layout(const struct runtime_names *names,
						      uint32_t id)
{
	const union hash_value *known = hashmap__find(&names->layouts, id, 0);
	return known ? known->pointer : NULL;
}

const struct array_shape *runtime_names__find_shapes(const struct runtime_names *names,
						     const struct process *process, uint64_t vaddr)
{
	const union hash_value *list = hashmap__find(&names->shapes, process->id, vaddr);
	return list ? list->pointer : NULL;
}

const struct jit_code *runtime_names__find_code(const struct runtime_names *names,
						const struct process *process, uint64_t vaddr,
						uint64_t time_ns)
{
	const union hash_value *list =
		hashmap__find(&names->code, process->id, vaddr / BUCKET_BYTES);
	for (const struct code_entry *entry = list ? list->pointer : NULL; entry;
	     entry = entry->earlier) {
		const struct jit_code *code = entry->code;
		if (vaddr - code->start < code->size && code->time_ns <= time_ns)
			return code->frames.len ? code : NULL;
	}
	return NULL;
}
