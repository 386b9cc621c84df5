/* Reads the program's source, and notes changes to its lines in the advisor's latest advice. */
#pragma once

#include "c2c/analysis/advice/advisor.h"

struct source {
	struct buffer text;
	VEC(const char *) lines; /* without indentation, and safe to show */
};

/* A file that cannot be read, or has changed since the recording, has no lines. */
void source__read(struct source *source, const struct advisor *advisor, const char *path);
void source__exit(struct source *source);

#define AUTO_SOURCE CLEANUP(source__exit) struct source

/* The line as the edits so far have left it, or "". */
const char *advisor__line_at(struct advisor *advisor, const struct source_frame *where);

/* Takes over `rewritten`, and fails if it is NULL. */
bool advisor__replace_line(struct advisor *advisor, const struct source_frame *where,
			   char *rewritten);

/* A change that the user must make by hand. `code` may be NULL. */
void advisor__describe_edit(struct advisor *advisor, const struct source_frame *where,
			    const char *code, const char *note);
