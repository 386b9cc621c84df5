#include "common/event/ibs.h"

#include "common/base/cursor.h"
#include "common/base/text.h"

/* The raw data is a word of capabilities, then control, RIP, data, data2, data3 and others. */
enum {
	DATA3_OFFSET = sizeof(uint32_t) + 4 * sizeof(uint64_t),
	DATA3_LOAD_OR_STORE = 0x3,
	DATA3_WIDTH_SHIFT = 22,
	DATA3_WIDTH_MASK = 0xf,
	WIDEST_CODE = 7, /* 64 bytes; higher codes are reserved */
};

bool event__is_ibs(const struct event *event)
{
	const char *pmu = env__find_pmu_name(&event->evlist->env, event->attr.type);
	return pmu ? text__equals(pmu, "ibs_op") : text__starts_with(event->name, "ibs_op/");
}

bool ibs__has_registers(const struct event *event)
{
	return event->attr.sample_type & PERF_SAMPLE_RAW && event__is_ibs(event);
}

uint32_t ibs__access_size(const struct sample *sample)
{
	if (!sample__has(sample, SAMPLE_RAW))
		return 0;
	struct cursor cur = cursor__over(sample->raw, sample->raw_size, sample->swapped);
	cursor__take(&cur, DATA3_OFFSET);
	uint64_t data3 = cursor__u64(&cur);
	uint32_t code = data3 >> DATA3_WIDTH_SHIFT & DATA3_WIDTH_MASK;
	if (!(data3 & DATA3_LOAD_OR_STORE) || !code || code > WIDEST_CODE)
		return 0;
	return 1U << (code - 1);
}
