/* The source lines around a frame, made safe to show. */
#pragma once

#include "c2c/analysis/report.h"

enum excerpt_state {
	EXCERPT_QUOTED,
	EXCERPT_NO_FILE,    /* the frame names none */
	EXCERPT_CHANGED,    /* since the recording, so its lines may have moved */
	EXCERPT_UNREADABLE, /* or it lacks that line */
};

struct excerpt_line {
	uint32_t number;
	char *text; /* without tabs */
};

struct excerpt {
	enum excerpt_state state;
	VEC(struct excerpt_line) lines; /* empty unless it is quoted */
};

/* The frame's line, and up to `context` lines on each side. */
struct excerpt excerpt__read(const struct report *report, const struct source_frame *frame,
			     uint32_t context);
void excerpt__exit(struct excerpt *excerpt);
