#include "c2c/analysis/collect/build_filter.h"

#include <inttypes.h>

#include "common/base/text.h"

enum {
	/* A stretch is the build's if that has this many samples for each of the program's. */
	BUILD_MAJORITY = 10
};

static const char *const total_keys[NR_LEDGER_TOTALS] = { INFO_USER_TIME, INFO_FOLLOWED_TIME,
							  INFO_TICKED_TIME };

static bool is_stretch_of_build(const struct build_filter *filter, const char *text)
{
	struct stretch stretch;
	if (!stretch__parse(text, &stretch) ||
	    (stretch.unsampled_ns && !filter->phase->only_tools_unsampled))
		return false;
	uint64_t middle_ns = stretch.from_ns + (stretch.until_ns - stretch.from_ns) / 2;
	return middle_ns < filter->phase->program_start_ns ||
	       filter->nr_dropped > BUILD_MAJORITY * filter->nr_kept;
}

static struct error *filter_stretch(struct build_filter *filter, const struct record *record,
				    const char *text)
{
	filter->dropped_stretch = is_stretch_of_build(filter, text);
	filter->nr_kept = filter->nr_dropped = 0;
	return filter->dropped_stretch ? NULL : record_sink__deliver(&filter->next, record);
}

/* The totals so far follow each stretch. */
static struct error *filter_total(struct build_filter *filter, const struct record *record,
				  struct info_payload info, struct ledger_total *total)
{
	uint64_t value;
	if (!text__to_u64(info.value, INT64_MAX, &value) || value < total->latest)
		return NULL;
	total->kept += filter->dropped_stretch ? 0 : value - total->latest;
	total->latest = value;

	AUTO_FREE char *kept = xasprintf("%" PRIu64, total->kept);
	AUTO_BUFFER payload = { 0 };
	info_payload__encode(&(struct info_payload){ info.key, kept }, &payload);
	struct record copy = *record;
	copy.sample.raw = payload.bytes;
	copy.sample.raw_size = payload.len;
	return record_sink__deliver(&filter->next, &copy);
}

static struct error *filter_info(struct build_filter *filter, const struct record *record,
				 struct info_payload info)
{
	if (text__equals(info.key, INFO_START))
		return NULL;
	if (text__equals(info.key, INFO_STRETCH))
		return filter_stretch(filter, record, info.value);
	for (size_t i = 0; i < NR_LEDGER_TOTALS; i++)
		if (text__equals(info.key, total_keys[i]))
			return filter_total(filter, record, info, &filter->totals[i]);
	return record_sink__deliver(&filter->next, record);
}

/* The recorder's other notes cost nothing, and may hold for the program's samples too. */
static bool keeps_sample(struct build_filter *filter, const struct record *record)
{
	if (record->event->is_recorder_note && !text__equals(record->event->name, EVENT_WATCH_HIT))
		return true;
	bool keeps = record->time_ns >= filter->phase->program_start_ns &&
		     !build_phase__is_tool(filter->phase, record->sample.pid, record->time_ns);
	++*(keeps ? &filter->nr_kept : &filter->nr_dropped);
	return keeps;
}

static struct error *deliver(void *ctx, const struct record *record)
{
	struct build_filter *filter = ctx;
	struct info_payload info;
	if (record__read_info(record, &info))
		return filter_info(filter, record, info);
	if (record->kind == RECORD_SAMPLE && !keeps_sample(filter, record))
		return NULL;
	if (record->kind == RECORD_LOST && record->time_ns < filter->phase->program_start_ns)
		return NULL;
	return record_sink__deliver(&filter->next, record);
}

struct record_sink build_filter__sink(struct build_filter *filter)
{
	return (struct record_sink){ deliver, filter };
}
