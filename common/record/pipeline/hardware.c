#include "common/record/pipeline/hardware.h"

#include "common/event/data_src.h"
#include "common/record/kernel/attr.h"
#include "common/record/pipeline/chains.h"
#include "common/record/pipeline/notes.h"

static struct error *note_access(struct stages *stages, const struct event *event,
				 const struct sample *sample, const struct location *loc)
{
	struct data_class class = data_src__classify(sample->data_src);
	if (class.op == MEMORY_OP_NONE || !sample->vaddr)
		return NULL;
	struct error *err =
		notes__data(stages, event, &(struct thread_state){ .sample = sample }, loc);
	if (stages->context.preload && (sample->data_src & DATA_SRC_TRANSFER_BITS))
		preload__note_move(stages->context.preload, sample);
	notes__use(stages, sample, loc,
		   (struct line_use){ .ip = sample->ip,
				      .writes = class.op == MEMORY_OP_STORE || class.locked,
				      .moved = true,
				      .charged = true });
	return err;
}

/* The record is encoded anew, by an attr that has neither registers nor stack. */
static void replace_stack(struct record *record, struct chain *room, struct record_context *context,
			  const struct thread *thread)
{
	chain__unwind(room, context, thread, &record->sample);
	record->sample.present &= ~(SAMPLE_REGS | SAMPLE_STACK);
	record->sample.regs = NULL;
	record->sample.stack = NULL;
	record->sample.stack_size = 0;
	record->bytes = NULL;
	record->size = 0;
}

struct error *hardware__handle_sample(void *ctx, const struct event *event,
				      const struct sample *sample, const struct location *loc)
{
	struct stages *stages = ctx;
	struct record_context *context = &stages->context;
	if (record_context__is_in_tracker(context, &loc->code) ||
	    record_context__is_in_tracker(context, &loc->data))
		return NULL;
	struct record record = *stages->current;
	struct chain chain;
	if (attr__needs_unwinding(&event->attr))
		replace_stack(&record, &chain, context, loc->thread);
	notes__count_sample(stages, sample);
	notes__code(context, &record.sample, loc);
	struct error *err = note_access(stages, event, sample, loc);
	output__forward(context->output, &record);
	return err;
}
