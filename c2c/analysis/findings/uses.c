#include "c2c/analysis/findings/uses.h"

#include "c2c/analysis/judge/occupant.h"

enum {
	KIND_FLAGS = ACCESS_READ | ACCESS_WRITE | ACCESS_LOCKED | ACCESS_SIZE_UNKNOWN
};

/* A use, while its accesses are being added. */
struct use_sum {
	struct use use;
	const struct site *site;
	struct idset goroutines;
	/* Of the accesses that had a cost, or of all while there is none. */
	struct ballot ballot;
};

static int compare_uses(const void *a, const void *b)
{
	const struct use *x = a;
	const struct use *y = b;
	if (x->offset != y->offset)
		return COMPARE(x->offset, y->offset);
	if (x->share != y->share)
		return COMPARE(y->share, x->share);
	if (x->thread->tid != y->thread->tid)
		return COMPARE(x->thread->tid, y->thread->tid);
	if (x->time_ns != y->time_ns)
		return COMPARE(x->time_ns, y->time_ns);
	if (x->code->site->ip != y->code->site->ip)
		return COMPARE(x->code->site->ip, y->code->site->ip);
	return COMPARE(x->flags, y->flags);
}

static struct use start_use(const struct access *access, const struct scale *scale)
{
	return (struct use){
		.thread = access->thread,
		.vaddr = access->vaddr,
		.offset = access__offset(access, scale),
		.size = access->size,
		.flags = (access->flags & KIND_FLAGS) | ACCESS_WATCHED,
	};
}

static void add_access(struct use_sum *sum, const struct access *access,
		       const struct judged_access *judged, const struct scale *scale)
{
	struct use *use = &sum->use;
	bool has_cost = judged->cost > 0 && !(access->flags & ACCESS_WATCHED);
	if (has_cost && use->share == 0)
		sum->ballot = (struct ballot){ 0 };
	if (has_cost || use->share == 0)
		ballot__add(&sum->ballot, access);

	if (access->goroutine)
		idset__add(&sum->goroutines, access->goroutine);
	use->same_bytes |= judged->same_bytes;
	if (access->flags & ACCESS_WATCHED)
		return;
	use->flags &= ~ACCESS_WATCHED;
	use->samples++;
	use->share += judged->cost / scale->total_cost;
}

/* What the uses with a cost have shown of a line. */
struct costly_uses {
	struct occupants blocks;
	bool program_writes; /* as against its allocator */
};

static void add_costly_use(struct costly_uses *costly, const struct use *use,
			   const struct occupant *occupant)
{
	costly->program_writes |= use->flags & ACCESS_WRITE && !use->code->in_allocator;
	if (data_object__is_heap_block(&occupant->object) &&
	    !occupants__contain(&costly->blocks, occupant))
		vec__push(&costly->blocks, *occupant);
}

/* What befell a contended block's place before and after its life has no part in the finding. */
static bool is_between_lives(const struct use *use, const struct occupant *occupant,
			     const struct costly_uses *costly)
{
	if (data_object__is_heap_block(&occupant->object))
		return false;
	if (use->code->in_allocator)
		return costly->program_writes || costly->blocks.len;
	vec__for_each(block, &costly->blocks) {
		if (data_object__holds(&block->object, use->vaddr))
			return true;
	}
	return false;
}

/* A guessed size ends where the next access begins. */
static void trim_guessed_sizes(struct contended_line *line)
{
	unsigned int next_offset = UINT8_MAX + 1;
	for (size_t i = line->uses.len; i--;) {
		struct use *use = &line->uses.items[i];
		if (i + 1 < line->uses.len && use[1].offset > use->offset)
			next_offset = use[1].offset;
		if (use->flags & ACCESS_SIZE_UNKNOWN)
			use->size = MIN(use->size, next_offset - use->offset);
	}
}

static int compare_sums(const void *a, const void *b)
{
	const struct use_sum *x = a;
	const struct use_sum *y = b;
	if (x->use.share != y->use.share)
		return COMPARE(y->use.share, x->use.share);
	if (x->use.offset != y->use.offset)
		return COMPARE(x->use.offset, y->use.offset);
	if (x->use.thread->tid != y->use.thread->tid)
		return COMPARE(x->use.thread->tid, y->use.thread->tid);
	return COMPARE(x->site->ip, y->site->ip) ?: COMPARE(x->use.flags, y->use.flags);
}

struct use_sums uses__sum(const struct judged_line *judged, const struct scale *scale)
{
	struct use_sums sums = { 0 };
	struct hashmap index = { 0 };
	vec__for_each(access, &judged->line->accesses) {
		const struct judged_access *verdict =
			&judged->accesses[access - judged->line->accesses.items];
		if (verdict->incidental)
			continue;
		uint64_t who = (uint64_t)access->thread->id << 32 | access->site->id;
		uint64_t what = access__offset(access, scale) << 16 | access->size << 8 |
				(access->flags & ACCESS_WRITE);
		union hash_value *number = hashmap__findnew(&index, who, what);
		if (!number->number) {
			*vec__append(&sums) =
				(struct use_sum){ start_use(access, scale), .site = access->site };
			number->number = sums.len;
		}
		add_access(vec__at(&sums, number->number - 1), access, verdict, scale);
	}
	hashmap__exit(&index);
	/* The costliest come first, and so decide which object was fought over. */
	vec__sort(&sums, compare_sums);
	return sums;
}

void uses__finish(const struct builder *builder, struct use_sums *sums, struct contended_line *line)
{
	struct costly_uses costly = { 0 };
	AUTO_VEC(struct use) uses = { 0 };
	vec__for_each(sum, sums) {
		if (sum != vec__last(sums))
			ballot__prefetch(&sum[1].ballot);
		struct use *use = &sum->use;
		use->code = namer__locate(builder->namer, sum->site);
		struct occupant occupant =
			ballot__elect(&sum->ballot, builder->collector->objects, &costly.blocks);
		use->time_ns = occupant.witness->time_ns;
		use->goroutines = ids__keep(builder->arena, &sum->goroutines);
		idset__exit(&sum->goroutines);
		if (use->share > 0)
			add_costly_use(&costly, use, &occupant);
		if (use->share > 0 || !is_between_lives(use, &occupant, &costly))
			vec__push(&uses, *use);
	}
	vec__exit(&costly.blocks);
	vec__exit(sums);
	vec__sort(&uses, compare_uses);
	arena__keep(builder->arena, &line->uses, &uses);
	trim_guessed_sizes(line);
}
