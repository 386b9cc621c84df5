#include "c2c/analysis/naming/regions.h"

/* The region as far as it takes to tell it from the others. */
static struct region outline(struct namer *namer, const struct use *use)
{
	struct call_chain access = site__chain(use->code->site);
	access.process = access.process ?: use->thread->process;
	access.time_ns = use->time_ns;
	struct data_object found =
		object_index__find(namer->objects, access.process, use->vaddr, use->time_ns);
	struct region region =
		symbolizer__find_region(namer->symbolizer, found, use->vaddr, &access);
	/* The rest of the line may lie below the stack pointer, and needs offsets too. */
	if (found.frame && !region.local)
		region.found.vaddr =
			MIN(region.found.vaddr, ROUND_DOWN(use->vaddr, namer->line_size));
	return region;
}

static uint64_t key_of(const struct region *region)
{
	const struct data_object *found = &region->found;
	if (region->shared || region->scattered)
		return 0;
	uint32_t space = found->kind == OBJECT_KERNEL ? 0 : region->process->id;
	/* Blocks that succeed each other in one place are no neighbours, but one object. */
	return hash__pair(hash__pair(space, found->vaddr), found->block ? found->size : 0);
}

/* The tracker keeps only the innermost frames of some blocks. */
static bool stacks_agree(const struct block_payload *a, const struct block_payload *b)
{
	size_t nr_common = MIN(a->nr_frames, b->nr_frames);
	return nr_common && !memcmp(a->frames, b->frames, nr_common * sizeof(*a->frames));
}

/* A heap block goes by its place alone, unless a block from other calls has been there. */
static union hash_value *findnew_entry(struct hashmap *known, const struct region *outlined)
{
	const struct data_object *found = &outlined->found;
	if (data_object__is_heap_block(found) && !data_object__is_collected(found)) {
		union hash_value *entry = hashmap__findnew(known, 0, key_of(outlined));
		const struct typed_region *first = entry->pointer;
		if (!first || stacks_agree(first->region.found.block, found->block))
			return entry;
	}
	return hashmap__findnew(known, outlined->object_key, key_of(outlined));
}

/* Of the processes that share a mapping, the one that mapped it first speaks for it. */
static bool speaks_for(const struct region *outlined, const struct region *region)
{
	const struct block_payload *block = outlined->found.block;
	const struct block_payload *known = region->found.block;
	if (block && region->shared)
		return !known || block->allocated_ns < known->allocated_ns;
	return block && known && block->nr_frames > known->nr_frames;
}

static struct typed_region *findnew_region(struct namer *namer, struct attribution *attribution,
					   struct hashmap *known, const struct region *outlined)
{
	union hash_value *value = findnew_entry(known, outlined);
	struct typed_region *typed = value->pointer;
	if (!typed) {
		typed = value->pointer = arena__new(&namer->scratch, struct typed_region, 1);
		typed->region = *outlined;
		vec__push(&attribution->regions, typed);
	}
	struct region *region = &typed->region;
	if (speaks_for(outlined, region)) {
		region->found = outlined->found;
		region->object_key = outlined->object_key;
		region->process = outlined->process;
		region->time_ns = outlined->time_ns;
	}
	return typed;
}

void attribution__find_regions(struct namer *namer, struct attribution *attribution)
{
	size_t nr_uses = 0;
	vec__for_each(line, &attribution->finding->lines)
		nr_uses += line->uses.len;
	attribution->refs.items = arena__new(&namer->scratch, struct data_ref, nr_uses);

	struct hashmap known = { 0 };
	vec__for_each(line, &attribution->finding->lines) {
		vec__for_each(use, &line->uses) {
			struct region outlined = outline(namer, use);
			struct typed_region *typed =
				findnew_region(namer, attribution, &known, &outlined);
			struct data_ref *ref = &attribution->refs.items[attribution->refs.len++];
			*ref = (struct data_ref){
				.use = use,
				.line = line,
				.region = &typed->region,
				.typed_region = typed,
				.offset = use->vaddr - outlined.found.vaddr,
			};
			vec__push(&typed->refs, ref);
		}
	}
	hashmap__exit(&known);

	vec__for_each(typed, &attribution->regions)
		region__find_allocation(&(*typed)->region, namer->symbolizer);
}
