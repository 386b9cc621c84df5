/* The editors of C and C++, which differ only in how they spread an array. */
#include "c2c/analysis/editing/c/allocations.h"
#include "c2c/analysis/editing/c/arrays.h"
#include "c2c/analysis/editing/c/declarations.h"
#include "c2c/analysis/editing/c/members.h"
#include "c2c/analysis/editing/c/wrappers.h"

static void align_variable(struct change *change)
{
	change__align_declarator(change, change__find_variable(change));
}

/* The `#pragma omp for` of the nearest such loop that holds the line, or NULL. */
static const struct token *find_parallel_loop(const struct source *source, uint32_t line)
{
	const struct token *found = NULL;
	tokens__for_each(token, &source->tokens) {
		if (token->line > line)
			break;
		const struct token *pragma = token[-1].directive;
		if (!token__is(token, "for") || token->directive || !pragma ||
		    !token__is(pragma + 2, "omp"))
			continue;
		const struct token *body = token__skip(token + 1);
		if (token__find_next(token__is(body, "{") ? body + 1 : body,
				     token__is(body, "{") ? "" : ";")
			    ->line >= line)
			found = pragma;
	}
	return found;
}

static void deal_in_blocks(struct change *change, const struct code_location *code)
{
	vec__for_each(frame, &code->frames) {
		struct source *source =
			frame->system || !frame->file ? NULL : change__open(change, frame);
		const struct token *pragma =
			source ? find_parallel_loop(source, frame->line) : NULL;
		for (const struct token *at = pragma; at && at->directive == pragma; at++) {
			if (token__is(at, "schedule") && token__opens(at + 1) &&
			    !(token__is(at + 2, "static") && token__is(at + 3, ")"))) {
				change__replace(change, (struct source_loc){ source, at + 2 },
						at[1].partner - 1, "static");
				return;
			}
		}
	}
	struct source *source = change__open(change, code->own);
	change__refuse(change,
		       (struct source_loc){
			       source, source ? tokens__seek_line(&source->tokens, code->own->line)
					      : NULL },
		       "only the schedule of an OpenMP loop can be changed mechanically");
}

const struct editor c_editor = {
	.methods = { LAYOUT_GROUPED, LAYOUT_ALIGNED, LAYOUT_PADDED },
	.nr_methods = 3,
	.lay_out = members__lay_out,
	.spread_elements = arrays__spread,
	.align_variable = align_variable,
	.align_blocks = change__align_blocks,
	.deal_in_blocks = deal_in_blocks,
	.alignment = { "_Alignas(", ")" },
};

const struct editor cxx_editor = {
	.methods = { LAYOUT_GROUPED, LAYOUT_ALIGNED, LAYOUT_PADDED },
	.nr_methods = 3,
	.lay_out = members__lay_out,
	.spread_elements = wrappers__spread,
	.align_variable = align_variable,
	.align_blocks = change__align_blocks,
	.deal_in_blocks = deal_in_blocks,
	.alignment = { "alignas(", ")" },
	.remedies[REMEDY_LEND_REFERENCE] =
		"Pass a const reference, not a std::shared_ptr by value.",
};
