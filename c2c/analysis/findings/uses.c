#include "c2c/analysis/findings/uses.h"

enum {
	KIND_FLAGS = ACCESS_READ | ACCESS_WRITE | ACCESS_LOCKED | ACCESS_SIZE_UNKNOWN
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

static struct use start_use(const struct builder *builder, const struct access *access)
{
	return (struct use){
		.thread = access->thread,
		.code = namer__locate(builder->namer, access->site),
		.vaddr = access->vaddr,
		.time_ns = access->time_ns,
		.offset = access__offset(access, builder->scale),
		.size = access->size,
		.flags = (access->flags & KIND_FLAGS) | ACCESS_WATCHED,
	};
}

static void add_access(struct use *use, const struct access *access,
		       const struct judged_access *judged, const struct scale *scale)
{
	use->same_bytes |= judged->same_bytes;
	if (access->flags & ACCESS_WATCHED)
		return;
	use->flags &= ~ACCESS_WATCHED;
	use->samples++;
	use->share += judged->cost / scale->total_cost;
	/* Halfway through, an object is surest to be the one that was fought over. */
	if (powerof2(use->samples) && judged->cost > 0)
		use->time_ns = access->time_ns;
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

void uses__gather(const struct builder *builder, const struct judged_line *judged,
		  struct contended_line *line)
{
	AUTO_VEC(struct use) uses = { 0 };
	struct hashmap index = { 0 };
	vec__for_each(access, &line->line->accesses) {
		const struct judged_access *verdict =
			&judged->accesses[access - line->line->accesses.items];
		if (verdict->incidental)
			continue;
		uint64_t who = (uint64_t)access->thread->id << 32 | access->site->id;
		uint64_t what = access__offset(access, builder->scale) << 16 | access->size << 8 |
				(access->flags & ACCESS_WRITE);
		union hash_value *number = hashmap__findnew(&index, who, what);
		if (!number->number) {
			vec__push(&uses, start_use(builder, access));
			number->number = uses.len;
		}
		add_access(vec__at(&uses, number->number - 1), access, verdict, builder->scale);
	}
	hashmap__exit(&index);
	vec__sort(&uses, compare_uses);
	arena__keep(builder->arena, &line->uses, &uses);
	trim_guessed_sizes(line);
}
