#include "c2c/analysis/judge/metric.h"

#include "c2c/analysis/judge/model.h"

static const struct metric_rules rules[NR_METRICS] = {
	[METRIC_CPU_TIME] = { .from_ticks = true, .min_share = MIN_TIME_SHARE },
	[METRIC_TRANSFER_CYCLES] = { .min_share = MIN_TRANSFER_SHARE },
	[METRIC_TRANSFERS] = { .min_share = MIN_TRANSFER_SHARE },
	[METRIC_STORES] = { .min_share = MIN_TRANSFER_SHARE },
};

const struct metric_rules *scale__rules(const struct scale *scale)
{
	return &rules[scale->metric];
}
