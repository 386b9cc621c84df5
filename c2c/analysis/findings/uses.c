#include "c2c/analysis/findings/uses.h"

#include "c2c/analysis/judge/occupant.h"

enum {
	KIND_FLAGS = ACCESS_READ | ACCESS_WRITE | ACCESS_LOCKED | ACCESS_SIZE_UNKNOWN
};

/* A use, while its accesses are being added. */
struct draft {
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

static void add_access(struct draft *draft, const struct access *access,
		       const struct judged_access *judged, const struct scale *scale)
{
	struct use *use = &draft->use;
	bool has_cost = judged->cost > 0 && !(access->flags & ACCESS_WATCHED);
	if (has_cost && use->share == 0)
		draft->ballot = (struct ballot){ 0 };
	if (has_cost || use->share == 0)
		ballot__add(&draft->ballot, access);

	if (access->goroutine)
		idset__add(&draft->goroutines, access->goroutine);
	use->same_bytes |= judged->same_bytes;
	if (access->flags & ACCESS_WATCHED)
		return;
	use->flags &= ~ACCESS_WATCHED;
	use->samples++;
	use->share += judged->cost / scale->total_cost;
}

/* What the uses with a cost have shown of a line. */
struct fight {
	struct occupants blocks;
	bool program_writes; /* as against its allocator */
};

static void add_to_fight(struct fight *fight, const struct use *use,
			 const struct occupant *occupant)
{
	fight->program_writes |= use->flags & ACCESS_WRITE && !use->code->in_allocator;
	if (data_object__is_heap_block(&occupant->object) &&
	    !occupants__contain(&fight->blocks, occupant))
		vec__push(&fight->blocks, *occupant);
}

/* What befell a contended block's place before and after its life has no part in the finding. */
static bool is_between_lives(const struct use *use, const struct occupant *occupant,
			     const struct fight *fight)
{
	if (data_object__is_heap_block(&occupant->object))
		return false;
	if (use->code->in_allocator)
		return fight->program_writes || fight->blocks.len;
	vec__for_each(block, &fight->blocks) {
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

static int compare_drafts(const void *a, const void *b)
{
	const struct draft *x = a;
	const struct draft *y = b;
	if (x->use.share != y->use.share)
		return COMPARE(y->use.share, x->use.share);
	if (x->use.offset != y->use.offset)
		return COMPARE(x->use.offset, y->use.offset);
	if (x->use.thread->tid != y->use.thread->tid)
		return COMPARE(x->use.thread->tid, y->use.thread->tid);
	return COMPARE(x->site->ip, y->site->ip) ?: COMPARE(x->use.flags, y->use.flags);
}

struct drafts uses__draft(const struct judged_line *judged, const struct scale *scale)
{
	struct drafts drafts = { 0 };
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
			*vec__append(&drafts) =
				(struct draft){ start_use(access, scale), .site = access->site };
			number->number = drafts.len;
		}
		add_access(vec__at(&drafts, number->number - 1), access, verdict, scale);
	}
	hashmap__exit(&index);
	/* The costliest come first, and so decide which object was fought over. */
	vec__sort(&drafts, compare_drafts);
	return drafts;
}

void uses__finish(const struct builder *builder, struct drafts *drafts, struct contended_line *line)
{
	struct fight fight = { 0 };
	AUTO_VEC(struct use) uses = { 0 };
	vec__for_each(draft, drafts) {
		struct use *use = &draft->use;
		use->code = namer__locate(builder->namer, draft->site);
		struct occupant occupant =
			ballot__elect(&draft->ballot, builder->collector->objects, &fight.blocks);
		use->time_ns = occupant.witness->time_ns;
		use->goroutines = ids__keep(builder->arena, &draft->goroutines);
		idset__exit(&draft->goroutines);
		if (use->share > 0)
			add_to_fight(&fight, use, &occupant);
		if (use->share > 0 || !is_between_lives(use, &occupant, &fight))
			vec__push(&uses, *use);
	}
	vec__exit(&fight.blocks);
	vec__exit(drafts);
	vec__sort(&uses, compare_uses);
	arena__keep(builder->arena, &line->uses, &uses);
	trim_guessed_sizes(line);
}
