/* perf's first three sections. */
#include <fnmatch.h>
#include <inttypes.h>

#include "c2c/view/perf/model.h"
#include "c2c/view/perf/sections.h"

struct figure {
	const char *label;
	uint64_t counters;
	bool share_of_misses;
	bool optional; /* not one of perf's, and shown only if it is not 0 */
};

static const struct figure all_figures[] = {
	{ .label = "Total records", .counters = COUNTER(RECORDS) },
	{ .label = "Locked Load/Store Operations", .counters = COUNTER(LOCKED) },
	{ .label = "Load Operations", .counters = COUNTER(LOADS) },
	{ .label = "Loads - uncacheable", .counters = COUNTER(LOAD_UNCACHED) },
	{ .label = "Loads - IO", .counters = COUNTER(LOAD_IO) },
	{ .label = "Loads - Miss", .counters = COUNTER(LOAD_MISS) },
	{ .label = "Loads - no mapping", .counters = COUNTER(LOAD_NO_ADDRESS) },
	{ .label = "Load Fill Buffer Hit", .counters = COUNTER(FILL_BUFFER) },
	{ .label = "Load L1D hit", .counters = COUNTER(L1) },
	{ .label = "Load L2D hit", .counters = COUNTER(L2) },
	{ .label = "Load LLC hit", .counters = COUNTERS_LLC_HIT },
	{ .label = "Load Local HITM", .counters = COUNTER(LOCAL_HITM) },
	{ .label = "Load Remote HITM", .counters = COUNTER(REMOTE_HITM) },
	{ .label = "Load Remote HIT", .counters = COUNTER(REMOTE_HIT) },
	{ .label = "Load Local DRAM", .counters = COUNTER(LOCAL_DRAM) },
	{ .label = "Load Remote DRAM", .counters = COUNTER(REMOTE_DRAM) },
	{ .label = "Load MESI State Exclusive", .counters = COUNTER(DRAM_EXCLUSIVE) },
	{ .label = "Load MESI State Shared", .counters = COUNTER(DRAM_SHARED) },
	{ .label = "Load LLC Misses", .counters = COUNTERS_LLC_MISS },
	{ .label = "Load access blocked by data", .counters = COUNTER(BLOCKED_BY_DATA) },
	{ .label = "Load access blocked by address", .counters = COUNTER(BLOCKED_BY_ADDRESS) },
	{ .label = "Load HIT Local Peer", .counters = COUNTER(LOCAL_PEER) },
	{ .label = "Load HIT Remote Peer", .counters = COUNTER(REMOTE_PEER) },
	{ .label = "LLC Misses to Local DRAM",
	  .counters = COUNTER(LOCAL_DRAM),
	  .share_of_misses = true },
	{ .label = "LLC Misses to Remote DRAM",
	  .counters = COUNTER(REMOTE_DRAM),
	  .share_of_misses = true },
	{ .label = "LLC Misses to Remote cache (HIT)",
	  .counters = COUNTER(REMOTE_HIT),
	  .share_of_misses = true },
	{ .label = "LLC Misses to Remote cache (HITM)",
	  .counters = COUNTER(REMOTE_HITM),
	  .share_of_misses = true },
	{ .label = "Store Operations", .counters = COUNTER(STORES) },
	{ .label = "Store - uncacheable", .counters = COUNTER(STORE_UNCACHED) },
	{ .label = "Store - no mapping", .counters = COUNTER(STORE_NO_ADDRESS) },
	{ .label = "Store L1D Hit", .counters = COUNTER(STORE_L1_HIT) },
	{ .label = "Store L1D Miss", .counters = COUNTER(STORE_L1_MISS) },
	{ .label = "Store No available memory level", .counters = COUNTER(STORE_NO_LEVEL) },
	{ .label = "No Page Map Rejects", .counters = COUNTER(UNMAPPED) },
	{ .label = "Unable to parse data source", .counters = COUNTER(UNPARSED) },
	{ .label = "Store HITM or Peer", .counters = COUNTER(STORE_TRANSFERS), .optional = true },
};

static const struct figure shared_figures[] = {
	{ .label = "Load HITs on shared lines", .counters = COUNTER(LOADS) },
	{ .label = "Fill Buffer Hits on shared lines", .counters = COUNTER(FILL_BUFFER) },
	{ .label = "L1D hits on shared lines", .counters = COUNTER(L1) },
	{ .label = "L2D hits on shared lines", .counters = COUNTER(L2) },
	{ .label = "LLC hits on shared lines", .counters = COUNTERS_LLC_HIT },
	{ .label = "Load hits on peer cache or nodes", .counters = COUNTERS_PEER },
	{ .label = "Locked Access on shared lines", .counters = COUNTER(LOCKED) },
	{ .label = "Blocked Access on shared lines",
	  .counters = COUNTER(BLOCKED_BY_DATA) | COUNTER(BLOCKED_BY_ADDRESS) },
	{ .label = "Store HITs on shared lines", .counters = COUNTER(STORES) },
	{ .label = "Store L1D hits on shared lines", .counters = COUNTER(STORE_L1_HIT) },
	{ .label = "Store No available memory level", .counters = COUNTER(STORE_NO_LEVEL) },
	{ .label = "Total Merged records", .counters = COUNTERS_HITM | COUNTER(STORES) },
};

static void put_label(struct buffer *out, const char *label)
{
	buffer__printf(out, "  %-34s: ", label);
}

static void put_count(struct buffer *out, const char *label, uint64_t count)
{
	put_label(out, label);
	buffer__printf(out, "%10" PRIu64 "\n", count);
}

static void put_figures(struct buffer *out, const struct figure *figures, size_t nr_figures,
			const struct perf_counters *counters)
{
	uint64_t misses = perf_counters__sum(counters, COUNTERS_LLC_MISS);
	for (const struct figure *figure = figures; figure < figures + nr_figures; figure++) {
		uint64_t count = perf_counters__sum(counters, figure->counters);
		if (figure->share_of_misses) {
			put_label(out, figure->label);
			buffer__printf(out, "%10.1f%%\n", perf__percent(count, misses));
		} else if (count || !figure->optional) {
			put_count(out, figure->label, count);
		}
	}
}

static void put_details(const struct perf_model *model, struct buffer *out)
{
	static const char *const displays[] = { [PERF_DISPLAY_TOTAL] = "Total HITMs",
						[PERF_DISPLAY_LOCAL] = "Local HITMs",
						[PERF_DISPLAY_REMOTE] = "Remote HITMs",
						[PERF_DISPLAY_PEER] = "Peer Snoop" };
	const char *label = "Events";
	vec__for_each(event, &model->report->evlist->events) {
		if (fnmatch(EVENT_RECORDER_PATTERN, (*event)->name, 0) == 0)
			continue;
		put_label(out, label);
		buffer__printf(out, "%s\n", (*event)->name);
		label = "";
	}
	put_label(out, "Cachelines sort on");
	buffer__printf(out, "%s\n", displays[model->options.display]);
	put_label(out, "Cacheline data grouping");
	buffer__printf(out, "offset");
	for (size_t i = 0; i < model->options.nr_keys; i++)
		buffer__printf(out, ",%s", perf_key__name(model->options.keys[i]));
	buffer__printf(out, "\n");
}

void perf_model__put_summary(const struct perf_model *model, struct buffer *out)
{
	perf__put_heading(out, "            Trace Event Information");
	put_figures(out, all_figures, ARRAY_SIZE(all_figures), &model->tables->all);
	buffer__printf(out, "\n");
	perf__put_heading(out, "    Global Shared Cache Line Event Information");
	put_count(out, "Total Shared Cache Lines", model->tables->nr_shared_lines);
	put_figures(out, shared_figures, ARRAY_SIZE(shared_figures), &model->tables->shared);
	buffer__printf(out, "\n");
	perf__put_heading(out, "                 c2c details");
	put_details(model, out);
}
