/*
 * The names that the recorder reads from a running virtual machine, since no file holds them. Each
 * is written before the first sample that needs it. The rules of payload.h hold here too. Decoded
 * strings point into the sample, and are not yet safe to show.
 */
#pragma once

#include "common/base/buffer.h"
#include "common/event/sample.h"

#define EVENT_LAYOUT "c2c/layout/"
#define EVENT_JIT_CODE "c2c/jit-code/"
#define EVENT_THREAD_NAME "c2c/thread-name/"
#define EVENT_ARRAY_SHAPE "c2c/array-shape/"

enum {
	/* A sample holds under 64 KiB. Longer names are cut, and the fields that do not fit are
	 * left out. */
	RUNTIME_MAX_NAME = 512,
	LAYOUT_MAX_FIELDS = 1024,
	JIT_MAX_FRAMES = 32,
	SHAPE_MAX_RANK = 15,
};

enum layout_flag {
	LAYOUT_LIBRARY = 1 << 0, /* a class of the platform's own */
	LAYOUT_STATICS = 1 << 1, /* the object holds the static fields of the class that is named */
};

enum layout_field_flag {
	FIELD_IS_HEADER =
		1 << 0, /* the runtime's own: "(header)", "(class)", or an array's "length" */
	FIELD_IS_REFERENCE = 1 << 1,
	FIELD_IS_VOLATILE = 1 << 2,
	/*
	 * The first of an array's elements, which fill the rest of the block. It is the last field.
	 */
	FIELD_IS_ELEMENT = 1 << 3,
};

struct layout_field {
	const char *name; /* "" for an element */
	const char *type; /* as in source, with its package: "long", "java.lang.String[]" */
	uint32_t offset;
	uint8_t size;
	uint8_t flags;
};

/* EVENT_LAYOUT: where the objects of one class keep their fields, the inherited ones included. */
struct layout_payload {
	uint32_t id; /* from 1, and never used again in the recording */
	uint8_t flags;
	const char *name; /* as Class.getTypeName() gives it: "app.Ring$Slot", "long[]" */
	const char *file; /* without a folder, or "" */
	uint16_t nr_fields;
	struct layout_field fields[LAYOUT_MAX_FIELDS]; /* by offset */
};

void layout_payload__encode(const struct layout_payload *payload, struct buffer *out);
bool layout_payload__decode(const struct sample *sample, struct layout_payload *payload);

struct jit_frame {
	const char *function; /* "app.Ring.offer" */
	const char *file;     /* with its package's folders, as in "app/Ring.java"; or "" */
	uint32_t line;	      /* or 0 */
	bool library;
	bool inlined; /* into the frame that follows */
	bool nearby;  /* it describes code that follows, since the JVM says nothing of this */
};

/*
 * EVENT_JIT_CODE: what the code at the sample's address is, for `size` bytes and from the sample's
 * time on. Without frames, it is no longer known. An access's `ip` is looked up as it is, and each
 * of its `callers` less one.
 */
struct jit_payload {
	uint32_t size;
	uint8_t nr_frames;
	struct jit_frame frames[JIT_MAX_FRAMES]; /* innermost first */
};

void jit_payload__encode(const struct jit_payload *payload, struct buffer *out);
bool jit_payload__decode(const struct sample *sample, struct jit_payload *payload);

/*
 * EVENT_THREAD_NAME: what the program calls the sample's thread. The kernel keeps 15 bytes of it.
 */
struct name_payload {
	const char *name;
};

void name_payload__encode(const struct name_payload *payload, struct buffer *out);
bool name_payload__decode(const struct sample *sample, struct name_payload *payload);

struct dimension {
	int64_t first; /* the lowest index */
	uint64_t count;
};

/*
 * EVENT_ARRAY_SHAPE: the bounds of the Fortran array that fills the block at the sample's address.
 */
struct shape_payload {
	uint64_t element_size;
	uint8_t rank;
	struct dimension dimensions[SHAPE_MAX_RANK];
};

void shape_payload__encode(const struct shape_payload *payload, struct buffer *out);
bool shape_payload__decode(const struct sample *sample, struct shape_payload *payload);
