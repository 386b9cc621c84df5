#include "c2c/analysis/judge/pool.h"

#include <math.h>

#include "c2c/analysis/judge/metric.h"
#include "c2c/analysis/judge/model.h"
#include "c2c/analysis/judge/occupant.h"
#include "common/decode/infer.h"

byte_mask line__bytes(uint32_t offset, uint32_t size, const struct scale *scale)
{
	unsigned int shift = scale->line_size > PROBE_MAX_BYTES;
	return byte_mask__range(offset >> shift,
				((offset + size - 1) >> shift) - (offset >> shift) + 1);
}

byte_mask access__bytes(const struct access *access, const struct scale *scale)
{
	return line__bytes(access__offset(access, scale),
			   access->flags & ACCESS_SIZE_UNKNOWN ? 1 : access->size, scale);
}

byte_mask access__probed_bytes(const struct access *access, byte_mask bytes,
			       const struct scale *scale)
{
	uint32_t start = ROUND_DOWN(access__offset(access, scale), scale->probe_size);
	bytes &= byte_mask__range(0, scale->probe_size);
	if (scale->line_size <= PROBE_MAX_BYTES)
		return bytes << start;
	byte_mask halved = 0;
	for (uint32_t at = start; bytes; at++, bytes >>= 1)
		halved |= bytes & 1 ? line__bytes(at, 1, scale) : 0;
	return halved;
}

bool access__is_in_update(const struct line *line, size_t index)
{
	const struct access *accesses = line->accesses.items;
	const struct access *own = &accesses[index];
	size_t end = MIN(line->accesses.len, index + INFER_MAX_ACCESSES);
	for (index -= MIN(index, INFER_MAX_ACCESSES); index < end; index++)
		if (accesses[index].time_ns == own->time_ns &&
		    accesses[index].thread == own->thread && accesses[index].flags & ACCESS_WRITE)
			return true;
	return false;
}

const struct thread *line__main_user(const struct line *line, uint8_t mask, uint8_t flags)
{
	const struct thread *leader = NULL;
	size_t lead = 0;
	vec__for_each(access, &line->accesses) {
		if ((access->flags & mask) != flags)
			continue;
		leader = lead ? leader : access->thread;
		lead += access->thread == leader ? 1 : -1;
	}
	return leader;
}

double line__time_share(const struct line *line, const struct recording_facts *facts)
{
	struct hashmap last_ns = { 0 };
	double time_ns = 0;
	double staying_ns = 0;
	vec__for_each(access, &line->accesses) {
		const struct timed_tick *tick = access__charged_tick(access, facts);
		if (!tick)
			continue;
		union hash_value *last = hashmap__findnew(&last_ns, access->thread->id, 0);
		time_ns += access->period_ns;
		if (tick->unbroken && tick->previous_ns == last->number)
			staying_ns += access->period_ns;
		last->number = access->time_ns;
	}
	hashmap__exit(&last_ns);
	return fmax(staying_ns / time_ns, time_ns / facts->activity->total_ns);
}

static bool has_cost(const struct line *line, const struct scale *scale)
{
	vec__for_each(access, &line->accesses)
		if (access__cost(access, scale) > 0)
			return true;
	return false;
}

static bool has_rival(const struct line *line, const struct recording_facts *facts)
{
	if (!scale__rules(facts->scale)->from_ticks)
		return has_cost(line, facts->scale);
	bool written = false;
	bool several_threads = false;
	vec__for_each(access, &line->accesses) {
		const struct probe_payload *probe = access__probe(access, facts);
		written |= access->flags & ACCESS_WRITE;
		several_threads |= access->thread != line->accesses.items[0].thread;
		if ((written && several_threads) || (probe && probe->nr_changes))
			return true;
	}
	return false;
}

/* A charged access from the site that has most of them, by Boyer and Moore's majority vote. */
static const struct access *typical_access(const struct line *line, const struct scale *scale)
{
	const struct access *leader = &line->accesses.items[0];
	size_t lead = 0;
	vec__for_each(access, &line->accesses) {
		if (access__cost(access, scale) == 0)
			continue;
		if (!lead)
			leader = access;
		lead += access->site->ip == leader->site->ip ? 1 : -1;
	}
	return leader;
}

/* Of the object that the typical access's instruction fought over. */
static uint64_t origin_of(const struct line *line, const struct access *typical,
			  struct object_index *objects, const struct scale *scale)
{
	struct ballot ballot = { 0 };
	vec__for_each(access, &line->accesses) {
		bool is_alike =
			access->site->ip == typical->site->ip && access__cost(access, scale) > 0;
		if (is_alike || access == typical)
			ballot__add(&ballot, access);
	}
	struct occupant occupant = ballot__elect(&ballot, objects, &(struct occupants){ 0 });
	return occupant__origin(&occupant);
}

/* It is too slight to be a finding, and has no other lines to borrow from. */
static bool is_slight_global(const struct line *line, const struct scale *scale)
{
	double cost = 0;
	vec__for_each(access, &line->accesses)
		cost += access->period_ns;
	return line->data.symbol && line->data.symbol->size <= PROBE_MAX_BYTES &&
	       cost < MIN_TIME_SHARE * scale->total_cost;
}

/* Without an object, the function; or in stripped code, the mapping that the line is in. */
static uint64_t pool_key(const struct pooled_line *pooled, const struct site *site,
			 const struct scale *scale)
{
	const struct map *map = pooled->line->data.map;
	bool from_ticks = scale__rules(scale)->from_ticks;
	if (from_ticks && is_slight_global(pooled->line, scale))
		return (uintptr_t)map;
	if (pooled->origin)
		return pooled->origin;
	if (site->place.symbol)
		return (uintptr_t)site->place.symbol;
	return from_ticks ? (uintptr_t)map : pooled->code_key;
}

static int compare_addresses(const void *a, const void *b)
{
	const struct memory_key *left = &((const struct pooled_line *)a)->line->key;
	const struct memory_key *right = &((const struct pooled_line *)b)->line->key;
	return COMPARE(left->backing, right->backing) ?: COMPARE(left->offset, right->offset);
}

static void number_accesses(struct pool *pool)
{
	vec__sort(&pool->lines, compare_addresses);
	vec__for_each(pooled, &pool->lines) {
		pooled->first = pool->nr_accesses;
		pool->nr_accesses += pooled->line->accesses.len;
	}
}

struct pools pools__gather(const struct line_set *set, struct object_index *objects,
			   const struct recording_facts *facts)
{
	struct pools pools = { 0 };
	struct hashmap numbers = { 0 };
	vec__for_each(line, &set->lines) {
		if (!has_rival(line, facts))
			continue;
		const struct access *typical = typical_access(line, facts->scale);
		struct pooled_line pooled = { .line = line,
					      .origin = origin_of(line, typical, objects,
								  facts->scale),
					      .code_key = typical->site->code_key };
		union hash_value *number = hashmap__findnew(
			&numbers, pool_key(&pooled, typical->site, facts->scale), 0);
		if (!number->number) {
			vec__append(&pools);
			number->number = pools.len;
		}
		struct pool *pool = vec__at(&pools, number->number - 1);
		vec__push(&pool->lines, pooled);
	}
	hashmap__exit(&numbers);
	vec__for_each(pool, &pools)
		number_accesses(pool);
	return pools;
}

void pools__exit(struct pools *pools)
{
	vec__for_each(pool, pools)
		vec__exit(&pool->lines);
	vec__exit(pools);
}
