/* The files of a recording, opened so that they can be read more than once. */
#pragma once

#include <stdbool.h>

#include "common/base/buffer.h"
#include "common/base/error.h"
#include "common/base/vec.h"
#include "common/data/format.h"

struct input_file {
	char *name;
	int fd;
	uint64_t start; /* in `fd`, which holds more if the file came in an archive */
	uint64_t size;
};

/* The file with the header comes first. A directory adds one file for each recording thread. */
struct input {
	VEC(struct input_file) files;
};

/*
 * A pipe is copied to a temporary file. An archive is left to archive__unwrap(). Call input__exit()
 * even after a failure.
 */
MUST_CHECK struct error *input__init(struct input *input, const char *path, bool force);
/* The same for a file that is open. It borrows `fd`, and `name` is for messages. */
MUST_CHECK struct error *input__init_open(struct input *input, const char *name, int fd);
void input__exit(struct input *input);

/* Sets `fd` to an empty file in $TMPDIR that has no name. */
MUST_CHECK struct error *input_file__create_temporary(struct input_file *file);

/* Whether it starts with a zstd frame, as an archive does. */
bool input_file__is_compressed(const struct input_file *file);

/* Fails unless it starts as a perf.data does. */
MUST_CHECK struct error *input_file__check_recording(const struct input_file *file);

/* Writes a section that the file holds to `fd`. */
MUST_CHECK struct error *input_file__copy(const struct input_file *file, struct section section,
					  int fd);

bool input_file__holds(const struct input_file *file, struct section section);

/* Appends a section. Fails, without allocating, if the file does not hold all of it. */
MUST_CHECK struct error *input_file__read(const struct input_file *file, struct section section,
					  struct buffer *out);
