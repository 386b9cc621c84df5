/* Call chains in perf's four styles. */
#include "c2c/analysis/tables/chains.h"

#include "c2c/view/perf/cells.h"
#include "c2c/view/perf/model.h"
#include "c2c/view/perf/sections.h"

#define MARGIN "            "
#define TRUNK "|          "
#define NO_TRUNK "           "

struct drawing {
	const struct chain_options *options;
	uint64_t line_samples;
	struct buffer indent;
	struct buffer *out;
};

static bool is_shown(const struct drawing *drawing, size_t rank, uint64_t samples, uint64_t whole)
{
	const struct chain_options *options = drawing->options;
	return perf__percent(samples, whole) >= options->min_percent &&
	       (!options->limit || rank < options->limit);
}

static void put_value(const struct drawing *drawing, uint64_t samples, uint64_t whole)
{
	if (drawing->options->value == CHAIN_VALUE_COUNT)
		perf__put_number(drawing->out, 0, samples);
	else
		perf__put_percent(drawing->out, 0, samples, whole);
}

static void put_indent(const struct drawing *drawing)
{
	buffer__put(drawing->out, drawing->indent.bytes, drawing->indent.len);
}

static void end_line(const struct drawing *drawing, const char *text)
{
	size_t length = strlen(text);
	char *end = mempcpy(buffer__extend(drawing->out, length + 1), text, length);
	*end = '\n';
}

static void put_branches(struct drawing *drawing, const struct chain_branch *parent);

/* The first frame ends the line that the caller has begun, and the rest is indented by `more`. */
static void put_branch(struct drawing *drawing, const struct chain_branch *branch, const char *more)
{
	size_t outer = drawing->indent.len;
	perf__put_text(&drawing->indent, more);
	end_line(drawing, branch->frames.items[0]);
	for (size_t i = 1; i < branch->frames.len; i++) {
		put_indent(drawing);
		end_line(drawing, branch->frames.items[i]);
	}
	put_branches(drawing, branch);
	drawing->indent.len = outer;
}

static void put_branches(struct drawing *drawing, const struct chain_branch *parent)
{
	const struct chain_branch *branches = parent->branches.items;
	uint64_t whole =
		drawing->options->style == CHAIN_FRACTAL ? parent->samples : drawing->line_samples;
	size_t count = 0;
	while (count < parent->branches.len &&
	       is_shown(drawing, count, branches[count].samples, whole))
		count++;
	for (size_t i = 0; i < count; i++) {
		bool is_last = i + 1 == count;
		put_indent(drawing);
		end_line(drawing, TRUNK);
		put_indent(drawing);
		perf__put_text(drawing->out, is_last ? " --" : "|--");
		put_value(drawing, branches[i].samples, whole);
		perf__put_text(drawing->out, "--");
		put_branch(drawing, &branches[i], is_last ? NO_TRUNK : TRUNK);
	}
}

static void put_graph(struct drawing *drawing, const struct chain_branch *root)
{
	perf__put_text(&drawing->indent, MARGIN);
	if (root->frames.len) {
		perf__put_text(drawing->out, MARGIN "|\n" MARGIN "---");
		put_branch(drawing, root, "   ");
	} else {
		put_branches(drawing, root);
	}
	end_line(drawing, "");
}

static void put_folded(const struct drawing *drawing, const struct chain *chain)
{
	put_value(drawing, chain->samples, drawing->line_samples);
	vec__for_each(frame, &chain->frames) {
		perf__put_text(drawing->out, frame == chain->frames.items ? " " : ";");
		perf__put_text(drawing->out, *frame);
	}
	end_line(drawing, "");
}

static void put_flat(const struct drawing *drawing, const struct chain *chain)
{
	perf__put_text(drawing->out, NO_TRUNK);
	put_value(drawing, chain->samples, drawing->line_samples);
	end_line(drawing, "");
	vec__for_each(frame, &chain->frames) {
		perf__put_text(drawing->out, MARGIN "    ");
		end_line(drawing, *frame);
	}
	end_line(drawing, "");
}

static void put_list(const struct drawing *drawing, const struct call_chains *chains)
{
	for (size_t i = 0; i < chains->list.len; i++) {
		const struct chain *chain = &chains->list.items[i];
		if (!is_shown(drawing, i, chain->samples, drawing->line_samples))
			break;
		if (drawing->options->style == CHAIN_FOLDED)
			put_folded(drawing, chain);
		else
			put_flat(drawing, chain);
	}
}

void perf_model__put_chains(const struct perf_model *model, const struct perf_line *line,
			    const struct perf_row *row, struct buffer *out)
{
	enum chain_style style = model->options.chains.style;
	if (style == CHAIN_NONE || (row && !row->has_callers))
		return;
	AUTO(call_chains) *chains = call_chains__new(model->namer, line, row);
	struct drawing drawing = { .options = &model->options.chains,
				   .line_samples = line->counters.of[COUNT_RECORDS],
				   .out = out };
	if (style == CHAIN_FLAT || style == CHAIN_FOLDED)
		put_list(&drawing, chains);
	else if (chains->list.len)
		put_graph(&drawing, &chains->root);
	buffer__exit(&drawing.indent);
}
