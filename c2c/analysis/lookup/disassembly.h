/* The instructions around a site, and their source lines. */
#pragma once

#include "c2c/analysis/report.h"

enum {
	MAX_INSTRUCTION_TEXT = 128
};

struct listed_instruction {
	uint64_t address; /* in its binary */
	bool is_site;
	char text[MAX_INSTRUCTION_TEXT];
	struct source_frame frame; /* the innermost */
};

struct disassembly {
	const char *binary;			     /* its name, or NULL */
	VEC(struct listed_instruction) instructions; /* none if the code is not to be had */
};

/* At most `count` instructions, of which at most `before` precede the site's. */
struct disassembly disassembly__read(const struct report *report, const struct site *site,
				     size_t before, size_t count);
void disassembly__exit(struct disassembly *disassembly);

/* The innermost frame of any site, also of one outside the findings. It may be all unknown. */
struct source_frame site__innermost_frame(const struct site *site);
