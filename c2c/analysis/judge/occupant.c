#include "c2c/analysis/judge/occupant.h"

enum {
	FAVOURED_VOTE = 4
};

void ballot__add(struct ballot *ballot, const struct access *access)
{
	if (ballot->nr_added++ % (1UL << ballot->stride_log2))
		return;
	if (ballot->len == MAX_VOTERS) {
		ballot->len /= 2;
		ballot->stride_log2++;
		for (size_t i = 0; i < ballot->len; i++)
			ballot->voters[i] = ballot->voters[2 * i];
	}
	ballot->voters[ballot->len++] = access;
}

void ballot__prefetch(const struct ballot *ballot)
{
	for (size_t i = 0; i < ballot->len; i++) {
		__builtin_prefetch(&ballot->voters[i]->time_ns);
		__builtin_prefetch(&ballot->voters[i]->thread);
	}
}

/* An anonymous mapping is no object: it holds whatever an allocator put there. */
uint64_t occupant__origin(const struct occupant *occupant)
{
	const struct data_object *object = &occupant->object;
	const struct map *map = object->place.map;
	bool named = object->block || object->place.symbol || object->owner || (map && map->shared);
	return named ? object->origin : 0;
}

bool occupants__contain(const struct occupants *occupants, const struct occupant *occupant)
{
	vec__for_each(other, occupants) {
		if (other->object.origin == occupant->object.origin &&
		    other->object.vaddr == occupant->object.vaddr)
			return true;
	}
	return false;
}

static struct occupant met_by(const struct access *access, struct object_index *objects)
{
	const struct process *process = access->site->process ?: access->thread->process;
	return (struct occupant){
		access,
		object_index__find(objects, process, access->vaddr, access->time_ns),
	};
}

/* Between the known blocks of an allocator's arena, an address belongs to the arena's mapping. */
static size_t rank_of(const struct occupant *candidate, const struct occupant *all, size_t count,
		      const struct occupants *elected)
{
	uint64_t origin = occupant__origin(candidate);
	if (!origin)
		return 0;
	size_t votes = 0;
	for (size_t i = 0; i < count; i++)
		votes += occupant__origin(&all[i]) == origin;
	if (occupants__contain(elected, candidate))
		votes *= FAVOURED_VOTE;
	return votes + (candidate->object.kind == OBJECT_MAPPING ? 0 : MAX_VOTERS * FAVOURED_VOTE);
}

struct occupant ballot__elect(const struct ballot *ballot, struct object_index *objects,
			      const struct occupants *elected)
{
	struct occupant met[MAX_VOTERS];
	size_t middle = ballot->len / 2;
	met[0] = met_by(ballot->voters[middle], objects);
	if (met[0].object.kind == OBJECT_GLOBAL)
		return met[0];
	for (size_t i = 1; i < ballot->len; i++)
		met[i] = met_by(ballot->voters[(middle + i) % ballot->len], objects);

	size_t winner = 0;
	size_t best = 0;
	for (size_t i = 0; i < ballot->len; i++) {
		size_t rank = rank_of(&met[i], met, ballot->len, elected);
		if (rank > best) {
			best = rank;
			winner = i;
		}
	}
	return met[winner];
}
