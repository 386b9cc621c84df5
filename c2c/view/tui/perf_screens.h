/* perf's table of cachelines and its table of one line's offsets, as screens of the browser. */
#pragma once

#include "c2c/view/perf/model.h"
#include "c2c/view/tui/screens.h"

void perf_screen__write_lines(struct page *page, const struct perf_model *model,
			      const struct screen_options *options);
void perf_screen__write_offsets(struct page *page, const struct perf_model *model,
				const struct screen_options *options, const struct perf_line *line);

/* These take the key of an entry on those screens, and give NULL for any other. */
const struct perf_line *perf_screen__find_line(const struct perf_model *model, uint64_t key);
const struct site *perf_screen__find_site(const struct perf_model *model, uint64_t key);
