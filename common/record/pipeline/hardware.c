#include "common/record/pipeline/hardware.h"

#include "common/event/data_src.h"
#include "common/record/pipeline/notes.h"

struct error *hardware__handle_sample(void *ctx, const struct event *event,
					    const struct sample *sample, const struct location *loc)
{
	struct stages *stages = ctx;
	if (scene__is_in_tracker(&stages->scene, &loc->code) ||
	    scene__is_in_tracker(&stages->scene, &loc->data))
		return NULL;
	struct data_class class = data_src__classify(sample->data_src);
	notes__count_sample(stages, sample);
	notes__code(&stages->scene, sample, loc);
	struct error *err = NULL;
	if (class.op != MEMORY_OP_NONE && sample->vaddr) {
		err = notes__data(stages, event, &(struct moment){ .sample = sample }, loc);
		if (stages->scene.preload && (sample->data_src & DATA_SRC_TRANSFER_BITS))
			preload__note_move(stages->scene.preload, sample);
		notes__use(stages, sample, loc,
			   (struct line_use){ .ip = sample->ip,
					      .writes = class.op == MEMORY_OP_STORE || class.locked,
					      .moved = true,
					      .charged = true });
	}
	output__forward(stages->scene.output, stages->current);
	return err;
}
