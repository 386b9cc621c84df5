/* The function view: readers, below each the writers of its lines, and below those the lines. */
#include "c2c/analysis/tables/functions.h"

#include <inttypes.h>

#include "c2c/view/perf/model.h"
#include "c2c/view/perf/sections.h"

static void put_writer(const struct writing_function *writer, struct buffer *out)
{
	buffer__printf(out, "  %8s  %8" PRIu64 "      %s\n", "", writer->stores, writer->name);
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
		buffer__printf(out, "  %7.2f%%  %8s  %s\n",
			       perf__percent(reader->cycles, table->cycles), "", reader->name);
		vec__for_each(writer, &reader->writers)
			put_writer(writer, out);
	}
}
