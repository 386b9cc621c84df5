/*
 * What the recorder has read from running programs: classes, compiled methods and arrays' shapes.
 */
#pragma once

#include "common/event/runtime_payload.h"
#include "common/resolve/machine.h"

/* As a `struct layout_payload`, with names that are safe to show. */
struct class_layout {
	const char *name;
	const char *file; /* or NULL */
	uint8_t flags;
	SPAN(struct layout_field) fields;
};

struct jit_code {
	uint64_t start;
	uint64_t size;
	uint64_t time_ns;
	const struct symbol *symbol; /* of the outermost frame; there is one for each name */
	struct source_frames frames;
};

/* A list of what the blocks at one address were seen to hold, the latest first. */
struct array_shape {
	struct shape_payload shape;
	uint64_t time_ns;
	const struct array_shape *earlier;
};

struct runtime_names *runtime_names__new(void);
void runtime_names__free(struct runtime_names *names);

/* Takes a sample of one of the events in runtime_payload.h, and ignores the others. */
void runtime_names__add(struct runtime_names *names, const struct event *event,
			const struct sample *sample, struct thread *thread);

/* These give NULL for what is not known. */
const struct class_layout *runtime_names__find_layout(const struct runtime_names *names,
						      uint32_t id);
const struct array_shape *runtime_names__find_shapes(const struct runtime_names *names,
						     const struct process *process, uint64_t vaddr);
const struct jit_code *runtime_names__find_code(const struct runtime_names *names,
						const struct process *process, uint64_t vaddr,
						uint64_t time_ns);
