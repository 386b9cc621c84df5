/* What the writer does for a sample of any engine, before the sample itself is sent. */
#pragma once

#include "common/record/pipeline/stages.h"

/* Sends the heap blocks and thread areas that must precede the record. */
MUST_CHECK struct error *notes__annotate(struct record_context *context,
					 const struct record *record);

/* Sends the names of the sample's thread, and what is needed to name its code and call chain. */
void notes__code(struct record_context *context, const struct sample *sample,
		 const struct location *loc);

/* Sends all that must be known of the sample's data address. */
MUST_CHECK struct error *notes__data(struct stages *stages, const struct event *event,
				     const struct thread_state *thread_state,
				     const struct location *loc);

void notes__count_sample(struct stages *stages, const struct sample *sample);

/* `use` comes with what the engine knows: the instruction, the direction and the charge. */
void notes__use(struct stages *stages, const struct sample *sample, const struct location *loc,
		struct line_use use);
