/*
 * A fork copies no blocks. The child sees those of its parent that are older than the fork, less
 * the ones that it has freed itself. When the parent frees such a block, it leaves the child a
 * copy. Mappings are few, and are simply copied.
 */
#include "common/record/heap/heap.h"

#include "common/base/arena.h"
#include "common/base/search.h"
#include "common/event/payload.h"

struct heap {
	struct heap_ledger *ledger;
	int32_t pid;
	struct block_table blocks;
	/* From the highest address down, the order in which the kernel hands them out. */
	VEC(struct heap_block) mappings;
	struct hashmap marked; /* the time of allocation, by address and stamp */
	struct hashmap stacks; /* by number */
	struct arena arena;
	bool withdrawn; /* the process runs on, but reports no more */

	struct heap *parent;
	uint64_t fork_stamp;
	struct hashmap disowned; /* the addresses of the parent's blocks that were freed here */
	VEC(struct heap *) children;
	bool abandoned; /* it is kept only for its children */
};

struct heap *heap__new(struct heap_ledger *ledger, int32_t pid)
{
	struct heap *heap = xcalloc(1, sizeof(*heap));
	heap->ledger = ledger;
	heap->pid = pid;
	return heap;
}

static void destroy(struct heap *heap)
{
	struct heap *parent = heap->parent;
	for (size_t i = 0; parent && i < parent->children.len; i++) {
		if (parent->children.items[i] == heap)
			parent->children.items[i] = parent->children.items[--parent->children.len];
	}
	heap->ledger->nr_blocks -= block_table__len(&heap->blocks);
	block_table__exit(&heap->blocks);
	vec__exit(&heap->mappings);
	hashmap__exit(&heap->marked);
	hashmap__exit(&heap->stacks);
	arena__exit(&heap->arena);
	hashmap__exit(&heap->disowned);
	vec__exit(&heap->children);
	free(heap);
}

void heap__free(struct heap *heap)
{
	if (heap)
		heap->abandoned = true;
	while (heap && heap->abandoned && !heap->children.len) {
		struct heap *parent = heap->parent;
		destroy(heap);
		heap = parent;
	}
}

void heap__inherit(struct heap *heap, struct heap *parent, uint64_t stamp)
{
	heap->parent = parent;
	heap->fork_stamp = stamp;
	vec__push(&parent->children, heap);
	vec__for_each(mapping, &parent->mappings) {
		if (mapping->stamp <= stamp)
			vec__push(&heap->mappings, *mapping);
	}
}

bool heap__mark(struct heap *heap, const struct heap_block *block, uint64_t allocated_ns)
{
	union hash_value *mark = hashmap__findnew(&heap->marked, block->address, block->stamp);
	if (mark->number)
		return false;
	mark->number = allocated_ns;
	return true;
}

static void tell_release(struct heap *heap, uint64_t address, uint64_t allocated_ns, uint64_t stamp)
{
	vec__push(&heap->ledger->releases,
		  (struct heap_release){ heap->pid, address, allocated_ns, stamp });
}

static void note_end(struct heap *heap, const struct heap_block *block, uint64_t stamp)
{
	const union hash_value *mark = hashmap__find(&heap->marked, block->address, block->stamp);
	if (!mark)
		return;
	tell_release(heap, block->address, mark->number, stamp);
	hashmap__remove(&heap->marked, block->address, block->stamp);
}

/* The blocks stay, for the children that were forked before. */
static void withdraw(struct heap *heap, uint64_t stamp)
{
	hashmap__for_each(mark, &heap->marked)
		tell_release(heap, mark->key[0], mark->value.number, stamp);
	hashmap__exit(&heap->marked);
	heap->withdrawn = true;
}

static void add_block(struct heap *heap, const struct heap_block *block);

static void end_block(struct heap *heap, const struct heap_block *block, uint64_t stamp)
{
	note_end(heap, block, stamp);
	for (size_t i = 0; i < heap->children.len; i++) {
		struct heap *child = heap->children.items[i];
		if (block->stamp <= child->fork_stamp && !block->adopted &&
		    !hashmap__find(&child->disowned, block->address, 0))
			add_block(child, block);
	}
}

static void add_block(struct heap *heap, const struct heap_block *block)
{
	struct heap_ledger *ledger = heap->ledger;
	if (ledger->nr_blocks >= ledger->max_blocks) {
		ledger->overflowed = true;
		return;
	}
	size_t len = block_table__len(&heap->blocks);
	struct heap_block displaced;
	bool displaces = block_table__add(&heap->blocks, block, &displaced);
	ledger->nr_blocks += block_table__len(&heap->blocks) - len;
	if (displaces)
		end_block(heap, &displaced, block->stamp);
}

static const struct heap_block *find_block(const struct heap *heap, uint64_t address,
					   uint64_t until)
{
	const struct heap *owner = heap;
	const struct heap_block *block;
	while (!(block = block_table__find(&owner->blocks, address, until)) && owner->parent) {
		until = MIN(until, owner->fork_stamp);
		owner = owner->parent;
	}
	for (; block && heap != owner; heap = heap->parent) {
		if (block->adopted || hashmap__find(&heap->disowned, block->address, 0))
			return NULL;
	}
	return block;
}

static void release_block(struct heap *heap, uint64_t address, uint64_t stamp)
{
	struct heap_block block;
	if (block_table__take(&heap->blocks, address, stamp, &block)) {
		heap->ledger->nr_blocks--;
	} else {
		const struct heap_block *inherited =
			heap->parent ? find_block(heap, address, stamp) : NULL;
		if (!inherited || inherited->address != address)
			return;
		block = *inherited;
		hashmap__findnew(&heap->disowned, address, 0);
	}
	end_block(heap, &block, stamp);
}

/* The position of the first mapping that starts at or below `address`. */
static size_t seek_mapping(const struct heap *heap, uint64_t address)
{
	return PARTITION_POINT(i, heap->mappings.len, heap->mappings.items[i].address > address);
}

static void insert_mapping(struct heap *heap, struct heap_block mapping)
{
	size_t at = seek_mapping(heap, mapping.address);
	vec__reserve(&heap->mappings, 1);
	struct heap_block *place = &heap->mappings.items[at];
	memmove(place + 1, place, (heap->mappings.len++ - at) * sizeof(*place));
	*place = mapping;
}

/* What is left of a mapping counts as a new one from the same call. */
static void keep_part(struct heap *heap, struct heap_block part, uint64_t start, uint64_t end,
		      uint64_t stamp)
{
	part.address = start;
	part.size = end - start;
	part.stamp = stamp;
	if (start < end)
		insert_mapping(heap, part);
}

static void unmap(struct heap *heap, uint64_t start, uint64_t size, uint64_t stamp)
{
	uint64_t page_size = getpagesize();
	uint64_t end = ROUND_UP(start + size, page_size);
	while (start < end) {
		size_t at = seek_mapping(heap, end - 1);
		if (at == heap->mappings.len)
			return;
		struct heap_block *place = &heap->mappings.items[at];
		struct heap_block old = *place;
		if (old.address + old.size <= start)
			return;
		memmove(place, place + 1, (--heap->mappings.len - at) * sizeof(*place));
		note_end(heap, &old, stamp);
		keep_part(heap, old, old.address, start, stamp);
		keep_part(heap, old, end, old.address + old.size, stamp);
	}
}

static void add_frames(struct heap *heap, const struct heap_report *report)
{
	if (report->first_frame + ARRAY_SIZE(report->frames) > CHANNEL_MAX_FRAMES)
		return;
	union hash_value *entry = hashmap__findnew(&heap->stacks, report->stack, 0);
	if (!entry->pointer)
		entry->pointer = arena__new(&heap->arena, struct call_stack, 1);
	struct call_stack *stack = entry->pointer;
	stack->nr_frames = report->first_frame;
	for (size_t i = 0; i < ARRAY_SIZE(report->frames) && report->frames[i]; i++)
		stack->frames[stack->nr_frames++] = report->frames[i];
}

void heap__apply(struct heap *heap, const struct heap_report *report, int32_t tid)
{
	struct heap_block block = {
		.address = report->block.address,
		.size = report->block.size,
		.stamp = report->stamp,
		.stack = report->stack,
		.tid = tid,
		.call = report->kind == REPORT_MAPPED ? ALLOCATOR_MMAP : report->call,
		.alignment_log2 = report->alignment_log2,
	};
	switch (report->kind) {
	case REPORT_ALLOCATED:
		if (block.call < ALLOCATOR_MMAP)
			add_block(heap, &block);
		break;
	case REPORT_FREED:
		release_block(heap, block.address, block.stamp);
		break;
	case REPORT_MAPPED:
		unmap(heap, block.address, block.size, block.stamp);
		keep_part(heap, block, block.address, block.address + block.size, block.stamp);
		break;
	case REPORT_UNMAPPED:
		unmap(heap, block.address, block.size, block.stamp);
		break;
	case REPORT_FRAMES:
		add_frames(heap, report);
		break;
	case REPORT_WITHDRAWN:
		withdraw(heap, report->stamp);
		break;
	default:
		break;
	}
}

void heap__adopt(struct heap *heap, struct heap_block block, uint32_t site,
		 const uint64_t frames[SITE_FRAMES])
{
	/* Far above the numbers of the stacks that are reported. */
	block.stack = UINT32_MAX - site;
	block.tid = heap->pid;
	block.adopted = true;
	add_frames(heap, &(struct heap_report){ .stack = block.stack,
						.frames = { frames[0], frames[1] } });
	if (block.call < ALLOCATOR_MMAP)
		add_block(heap, &block);
}

const struct heap_block *heap__find(const struct heap *heap, uint64_t address, uint64_t stamp)
{
	if (heap->withdrawn)
		return NULL;
	const struct heap_block *block = find_block(heap, address, stamp);
	size_t at = seek_mapping(heap, address);
	if (block || at == heap->mappings.len)
		return block;
	const struct heap_block *mapping = &heap->mappings.items[at];
	return heap_block__holds(mapping, address) && mapping->stamp <= stamp ? mapping : NULL;
}

const struct call_stack *heap__stack_of(const struct heap *heap, const struct heap_block *block)
{
	for (; heap; heap = heap->parent) {
		const union hash_value *entry = hashmap__find(&heap->stacks, block->stack, 0);
		if (entry)
			return entry->pointer;
	}
	return NULL;
}

void heap__discard(struct heap *heap, struct heap_block block, uint64_t stamp)
{
	if (block.call == ALLOCATOR_MMAP)
		unmap(heap, block.address, block.size, stamp);
	else
		release_block(heap, block.address, stamp);
}
