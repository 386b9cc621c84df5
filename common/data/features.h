/* Between the feature sections of a file and the event list with its environment. */
#pragma once

#include "common/base/buffer.h"
#include "common/base/cursor.h"
#include "common/data/format.h"
#include "common/event/evlist.h"

enum {
	LINE_SIZE_MIN = 16,
	LINE_SIZE_MAX = 256,
};

/* Whether a file's claim can be believed. Virtual machines report 0, and damage anything. */
bool feature__is_line_size(uint64_t size);

/* Appends the feature's body, or nothing if the list and its environment do not have it. */
void feature__write(enum feature feature, const struct evlist *evlist, struct buffer *out);

/* Whether feature__read() takes anything from this feature. */
bool feature__is_read(uint64_t feature);

/* The error has the code E2BIG if the body is whole but passes a limit. */
MUST_CHECK struct error *feature__read(enum feature feature, struct cursor body,
				       struct evlist *evlist);
