/* A document laid out as plain text. */
#pragma once

#include "c2c/view/document/document.h"

struct text_document {
	struct document doc;
	FILE *out;
	size_t width;
	size_t indent;
	bool after_table; /* a blank line must part it from another */
};

struct text_document text_document__start(const struct report *report, FILE *out, size_t width);
