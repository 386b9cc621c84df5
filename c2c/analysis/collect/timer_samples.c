#include "c2c/analysis/collect/timer_samples.h"

#include "common/base/clock.h"

void timer_samples__bind(void *ctx, const struct event *event UNUSED)
{
	struct collector *collector = ctx;
	collector->engine = collector->engine ?: &engine_traits__timer;
}

static uint32_t period_of(const struct sample *tick)
{
	return MIN(MAX(tick->period, 10 * NS_PER_US), NS_PER_SECOND);
}

static void count_tick(struct collector *collector, const struct sample *sample,
		       const struct location *loc, uint16_t weight, bool has_address)
{
	tally__add_sample(&collector->of_ticks, sample, loc->thread);
	*vec__append(&collector->ticks) = (struct tick){
		.time_ns = sample->time_ns,
		.thread_id = loc->thread->id,
		.period_ns = period_of(sample),
		.clock_ns = MAX(period_of(sample) / MAX(weight, 1), 1),
		.cpu = sample__cpu(sample),
		.has_address = has_address,
		.writes = collector->last_write_ns == sample->time_ns,
	};
}

/* A tick's other accesses come both before and after the sample that counts it. */
static void note_write(struct collector *collector, const struct sample *sample)
{
	collector->last_write_ns = sample->time_ns;
	if (collector->ticks.len && vec__last(&collector->ticks)->time_ns == sample->time_ns)
		vec__last(&collector->ticks)->writes = true;
}

static void keep_inferred(struct collector *collector, const struct sample *sample,
			  const struct location *loc, const struct access_payload *payload,
			  uint8_t extra_flags)
{
	const uint8_t kept_flags = ACCESS_READ | ACCESS_WRITE | ACCESS_LOCKED | ACCESS_CHARGED;
	struct access access = {
		.site = site_table__findnew_inferred(&collector->sites, collector->machine, sample,
						     loc, payload),
		.flags = (payload->flags & kept_flags) | extra_flags,
		.period_ns = payload->flags & ACCESS_CHARGED ? period_of(sample) : 0,
		.goroutine = payload->goroutine <= INT32_MAX ? payload->goroutine : 0,
	};
	collector__keep(collector, sample, loc, payload->size, &access);
}

struct error *timer_samples__add_access(void *ctx, const struct event *event UNUSED,
					const struct sample *sample, const struct location *loc)
{
	struct collector *collector = ctx;
	struct access_payload payload;
	if (!access_payload__decode(sample, &payload))
		return NULL;
	if (payload.flags & ACCESS_CHARGED) {
		count_tick(collector, sample, loc, payload.weight, true);
		collector->last_charged = collector->store.accesses.len;
		tally__add_tick_access(&collector->of_ticks, payload.flags & ACCESS_WRITE,
				       collector__nodes(collector, sample, loc));
	}
	if (payload.flags & ACCESS_WRITE)
		note_write(collector, sample);
	keep_inferred(collector, sample, loc, &payload, 0);
	return NULL;
}

struct error *timer_samples__add_probe(void *ctx, const struct event *event UNUSED,
				       const struct sample *sample, const struct location *loc)
{
	struct collector *collector = ctx;
	struct probe_payload probe;
	if (collector->last_charged >= collector->store.accesses.len || !collector->ticks.len ||
	    !probe_payload__decode(sample, &probe))
		return NULL;
	const struct access *access = &collector->store.accesses.items[collector->last_charged];
	if (access->time_ns != sample->time_ns || access->thread != loc->thread ||
	    !access->period_ns || access->probe)
		return NULL;
	line_store__add_probe(&collector->store, collector->last_charged, &probe);
	vec__last(&collector->ticks)->paused_ns = MAX(probe.paused_ns, 1);
	collector->of_ticks.totals.probes++;
	collector->of_ticks.totals.probes_changed += probe.nr_changes != 0;
	return NULL;
}

struct error *timer_samples__add_other(void *ctx, const struct event *event UNUSED,
				       const struct sample *sample, const struct location *loc)
{
	struct collector *collector = ctx;
	struct access_payload payload;
	if (!access_payload__decode(sample, &payload))
		payload = (struct access_payload){ 0 };
	count_tick(collector, sample, loc, payload.weight, false);
	if (!(payload.flags & ACCESS_ADDRESS_LOST))
		return NULL;
	collector->of_ticks.totals.addresses_lost++;
	collector->in_32_bit_ns += payload.ip ? 0 : period_of(sample);
	*vec__append(&collector->lost_ticks) = (struct lost_tick){ .time_ns = sample->time_ns,
								   .ip = sample->ip,
								   .table = payload.table,
								   .thread_id = loc->thread->id,
								   .period_ns = period_of(sample) };
	return NULL;
}

struct error *timer_samples__add_watch_hit(void *ctx, const struct event *event UNUSED,
					   const struct sample *sample, const struct location *loc)
{
	struct collector *collector = ctx;
	struct access_payload payload;
	if (!access_payload__decode(sample, &payload))
		return NULL;
	payload.flags &= ~ACCESS_CHARGED;
	keep_inferred(collector, sample, loc, &payload,
		      ACCESS_WATCHED | ACCESS_WRITE | (payload.flags & ACCESS_ADDRESS_LOST));
	return NULL;
}
