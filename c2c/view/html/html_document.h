/* A document laid out as HTML. */
#pragma once

#include "c2c/view/document/document.h"

struct html_document {
	struct document doc;
	FILE *out;
};

struct html_document html_document__start(const struct report *report, FILE *out);
