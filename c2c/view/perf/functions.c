/* The function view: readers, below each the writers of its lines, and below those the lines. */
#include "c2c/analysis/tables/functions.h"

#include <inttypes.h>

#include "c2c/view/perf/model.h"
#include "c2c/view/perf/sections.h"
#include "common/ui/wrap.h"

enum {
	/* What a page leaves beside the figures and the name of the binary. */
	NAME_WIDTH = 50
};

static void put_function(const struct perf_model *model, const char *name, struct buffer *out)
{
	AUTO_FREE char *folded = model->options.full_symbols ? NULL : wrap__fold(name, NAME_WIDTH);
	buffer__printf(out, "%s\n", folded ?: name);
}

static void put_writer(const struct perf_model *model, const struct writing_function *writer,
		       struct buffer *out)
{
	buffer__printf(out, "  %8s  %8" PRIu64 "      ", "", writer->stores);
	put_function(model, writer->name, out);
	vec__for_each(written, &writer->lines)
		buffer__printf(out, "  %8s  %8" PRIu64 "          0x%" PRIx64 "\n", "",
			       written->stores, written->line->vaddr);
}

void perf_model__put_functions(const struct perf_model *model, struct buffer *out)
{
	AUTO(function_table) *table = function_table__new(model->tables, model->namer);
	buffer__printf(
		out, "#\n#     Load     Store\n"
		     "#   cycles   samples  Reading function / writing function / cacheline\n"
		     "# ........  ........  ...............................................\n#\n");
	vec__for_each(reader, &table->readers) {
		buffer__printf(out, "  %7.2f%%  %8s  ",
			       perf__percent(reader->cycles, table->cycles), "");
		put_function(model, reader->name, out);
		vec__for_each(writer, &reader->writers)
			put_writer(model, writer, out);
	}
}
