#include "c2c/analysis/collect/blind_spots.h"

#include <math.h>

#include "common/base/hashmap.h"
#include "common/base/vec.h"

#define SEVERAL_THREADS UINT64_MAX

struct blind_spots blind_spots__measure(const struct lost_ticks *ticks)
{
	struct hashmap users = { 0 };
	vec__for_each(tick, ticks) {
		uint64_t *user = &hashmap__findnew(&users, tick->ip, tick->table)->number;
		uint64_t own = tick->thread_id + UINT64_C(1);
		*user = tick->table && (!*user || *user == own) ? own : SEVERAL_THREADS;
	}
	struct hashmap by_ip = { 0 };
	struct blind_spots spots = { 0 };
	vec__for_each(tick, ticks) {
		if (hashmap__findnew(&users, tick->ip, tick->table)->number != SEVERAL_THREADS)
			continue;
		uint64_t *sum_ns = &hashmap__findnew(&by_ip, tick->ip, 0)->number;
		*sum_ns += tick->period_ns;
		spots.all += tick->period_ns;
		spots.largest = fmax(spots.largest, *sum_ns);
	}
	hashmap__exit(&users);
	hashmap__exit(&by_ip);
	return spots;
}
