/* One sample as `c2c script` prints it. */
#pragma once

#include "common/resolve/machine.h"
#include "common/ui/json.h"

struct sample_line {
	struct machine *machine; /* for the call chain */
	const struct event *event;
	const struct sample *sample;
	const struct location *loc;
	json_t *fields; /* from sample_fields.h, or NULL; borrowed */
};

void sample_line__print_text(const struct sample_line *line, FILE *out);
void sample_line__print_json(const struct sample_line *line, FILE *out);
