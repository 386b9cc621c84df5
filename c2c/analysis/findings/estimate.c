/*
 * On one CPU nothing is contended, so the share of time that a finding's lines take there, g, is
 * what the accesses cost by themselves. With f their share in parallel, the rest of the program is
 * the yardstick, and a fix makes it (1 - g) / (1 - f) times as fast. That holds only if the rest
 * keeps its speed, so there is no range unless the ticks bear that out.
 */
#include "c2c/analysis/findings/estimate.h"

#include <math.h>

#define MIN_TICKS 30
#define MIN_TICKS_OF_REST 10
#define MODEL_ERROR 2.5
/* An instruction's part of the rest has shifted if it differs by this much, and surely so. */
#define SHIFT 0.1
#define SURE_DEVIATIONS 3.5

struct tick_counts {
	double serial;
	double parallel;
};

static int compare_with_window(const void *key, const void *item)
{
	uint64_t time_ns = *(const uint64_t *)key;
	const struct time_payload *window = item;
	return time_ns < window->start_ns ? -1 : time_ns >= window->end_ns;
}

static bool is_serial(const struct collector *collector, uint64_t time_ns)
{
	return bsearch(&time_ns, collector->serial_windows.items, collector->serial_windows.len,
		       sizeof(struct time_payload), compare_with_window);
}

uint64_t estimate__serial_ticks(const struct collector *collector, const struct activity *activity)
{
	uint64_t ticks = 0;
	if (collector->serial_windows.len)
		vec__for_each(each, &activity->ticks)
			ticks += is_serial(collector, each->tick.time_ns);
	return ticks;
}

static void count(struct tick_counts *counts, const struct builder *builder,
		  const struct access *access)
{
	if (is_serial(builder->collector, access->time_ns))
		counts->serial += access->period_ns != 0;
	else
		counts->parallel += access->period_ns != 0;
}

static bool differs(struct tick_counts part, struct tick_counts whole)
{
	double mean = (part.serial + part.parallel) / (whole.serial + whole.parallel);
	double deviation = sqrt(mean * (1 - mean) * (1 / whole.serial + 1 / whole.parallel));
	double shift = fabs(part.parallel / whole.parallel - part.serial / whole.serial);
	return shift > SHIFT && shift > SURE_DEVIATIONS * deviation;
}

static struct hashmap index_accesses(const struct finding *finding)
{
	struct hashmap accesses = { 0 };
	vec__for_each(line, &finding->lines)
		vec__for_each(access, &line->line->accesses)
			hashmap__findnew(&accesses, access->time_ns, (uintptr_t)access->thread);
	return accesses;
}

/* A store stalls a later instruction, and a thread waits for a slowed one. Both show as a shift. */
static bool has_rest_shifted(const struct builder *builder, const struct finding *finding,
			     struct tick_counts rest)
{
	struct hashmap own = index_accesses(finding);
	struct hashmap by_site = { 0 };
	vec__for_each(access, &builder->lines->accesses) {
		if (hashmap__find(&own, access->time_ns, (uintptr_t)access->thread))
			continue;
		union hash_value *site = hashmap__findnew(&by_site, access->site->ip, 0);
		if (!site->pointer)
			site->pointer = arena__new(builder->arena, struct tick_counts, 1);
		count(site->pointer, builder, access);
	}

	bool has_shifted = false;
	struct tick_counts without_address = rest;
	hashmap__for_each(entry, &by_site) {
		const struct tick_counts *site = entry->value.pointer;
		has_shifted |= differs(*site, rest);
		without_address.serial -= site->serial;
		without_address.parallel -= site->parallel;
	}
	hashmap__exit(&own);
	hashmap__exit(&by_site);
	return has_shifted || differs(without_address, rest);
}

static bool has_plain_stores(const struct finding *finding)
{
	vec__for_each(line, &finding->lines) {
		vec__for_each(access, &line->line->accesses) {
			if ((access->flags & (ACCESS_WRITE | ACCESS_LOCKED)) == ACCESS_WRITE)
				return true;
		}
	}
	return false;
}

/* A locked instruction waits for the stores before it, and takes their cost even on one CPU. */
static bool may_wait_for_stores(const struct builder *builder, const struct finding *finding,
				struct tick_counts rest)
{
	struct hashmap own = index_accesses(finding);
	struct tick_counts locked = { 0 };
	vec__for_each(access, &builder->lines->accesses) {
		if (access->flags & ACCESS_LOCKED &&
		    !hashmap__find(&own, access->time_ns, (uintptr_t)access->thread))
			count(&locked, builder, access);
	}
	hashmap__exit(&own);
	return locked.parallel > SHIFT * rest.parallel && has_plain_stores(finding);
}

/* Of the logarithm of the model's gain. */
static double deviation_of(struct tick_counts rest, struct tick_counts all)
{
	return sqrt(1 / rest.serial - 1 / all.serial + 1 / rest.parallel - 1 / all.parallel);
}

static double model_speedup(struct tick_counts rest, struct tick_counts all)
{
	return (rest.serial / all.serial) / (rest.parallel / all.parallel);
}

static bool has_other_reader(const struct field *field)
{
	vec__for_each(reader, &field->readers) {
		bool writes = false;
		vec__for_each(writer, &field->writers)
			writes |= *writer == *reader;
		if (field->writers.len && !writes)
			return true;
	}
	return false;
}

/* The two ends of a queue can be slower apart. */
static bool hands_data_over(const struct finding *finding)
{
	vec__for_each(object, &finding->objects) {
		vec__for_each(field, &object->fields) {
			if (has_other_reader(field))
				return true;
		}
	}
	return false;
}

static const char *find_doubt(const struct builder *builder, const struct finding *finding,
			      struct tick_counts rest, struct tick_counts all)
{
	if (finding->verdict != VERDICT_FALSE_SHARING || hands_data_over(finding))
		return "the threads need each other's data, so it depends on how the program is "
		       "changed";
	if (fmin(rest.serial, rest.parallel) < MIN_TICKS_OF_REST)
		return "the program does too little else to compare this code with";
	if (has_rest_shifted(builder, finding, rest))
		return "other code changes its speed too when the threads run together";
	if (may_wait_for_stores(builder, finding, rest))
		return "atomic operations elsewhere may be waiting for these stores";
	if (log(model_speedup(rest, all)) < SURE_DEVIATIONS * deviation_of(rest, all))
		return "this code's share is not clearly smaller on one CPU";
	return NULL;
}

struct estimate estimate__speedup(const struct builder *builder, const struct finding *finding)
{
	struct tick_counts all = { builder->serial_ticks,
				   builder->activity->ticks.len - builder->serial_ticks };
	if (builder->scale->metric != METRIC_CPU_TIME || fmin(all.serial, all.parallel) < MIN_TICKS)
		return (struct estimate){ 0 };

	struct tick_counts own = { 0 };
	vec__for_each(line, &finding->lines)
		vec__for_each(access, &line->line->accesses)
			count(&own, builder, access);
	struct tick_counts rest = { all.serial - own.serial, all.parallel - own.parallel };
	struct estimate estimate = { .measured = true,
				     .serial_share = own.serial / all.serial,
				     .doubt = find_doubt(builder, finding, rest, all) };
	if (estimate.doubt)
		return estimate;

	double spread = exp(hypot(log(MODEL_ERROR), 2 * deviation_of(rest, all)));
	double speedup = model_speedup(rest, all);
	/* The rest may run in the shadow of the misses, so the more there is, the less is sure. */
	estimate.speedup_low = 1 + fmax(speedup / spread - 1, 0) * estimate.serial_share;
	estimate.speedup_high = speedup * spread;
	return estimate;
}
