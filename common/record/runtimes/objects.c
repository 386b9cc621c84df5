/*
 * Where objects move, a block lives for as long as its epoch is known to have lasted. Every access
 * to the heap passes through here, so the first one that may lie outside that epoch ends them all.
 * Where they stay, a block lives until something else is found in its place.
 */
#include "common/record/runtimes/objects.h"

#include "common/base/clock.h"
#include "common/base/search.h"

#define BUDGET_NS (50 * NS_PER_MS)
#define NO_LAYOUT UINT64_MAX

enum {
	LOOKUPS_PER_BUDGET = 128,
	MAX_BLOCKS = 4096,
	MAX_LAYOUTS = 1 << 16,
	MAX_LAYOUT_READS = 8 * LAYOUT_MAX_FIELDS,
};

void runtime_objects__init(struct runtime_objects *objects, struct runtime *runtime,
			   struct output *output, uint32_t *nr_layouts, uint64_t time_ns)
{
	*objects = (struct runtime_objects){
		.runtime = runtime,
		.output = output,
		.finder = finder__new(runtime, true),
		.earliest_ns = time_ns,
	};
	objects->nr_layouts = nr_layouts;
	uint64_t epoch;
	if (runtime__observe(runtime, true, &epoch) && !epoch)
		epochs__note(&runtime->epochs, (struct epoch){ epoch, time_ns, time_ns }, true);
}

void runtime_objects__exit(struct runtime_objects *objects)
{
	finder__free(objects->finder);
	hashmap__exit(&objects->layouts);
	vec__exit(&objects->blocks);
}

static uint64_t send_layout(struct runtime_objects *objects, const struct sample *sample,
			    const struct heap_object *object)
{
	const struct runtime *runtime = objects->runtime;
	CLEANUP(arena__exit) struct arena arena = { 0 };
	struct layout_payload *layout = arena__new(&arena, struct layout_payload, 1);
	struct remote_cursor remote;
	remote_cursor__init(&remote, &runtime->memory, MAX_LAYOUT_READS);
	if (!runtime->ops->describe_type(runtime->vm, &remote, object, &arena, layout))
		return NO_LAYOUT;
	layout->id = ++*objects->nr_layouts;
	layout_payload__encode(layout, output__begin_payload(objects->output));
	output__precede(objects->output, OWN_LAYOUT, sample, 0);
	return layout->id;
}

static uint64_t layout_of(struct runtime_objects *objects, const struct sample *sample,
			  const struct heap_object *object)
{
	if (!object->type)
		return 0;
	if (objects->layouts.len >= MAX_LAYOUTS)
		hashmap__exit(&objects->layouts);
	union hash_value *id = hashmap__findnew(&objects->layouts, object->type, object->type_tag);
	if (!id->number)
		id->number = send_layout(objects, sample, object);
	return id->number;
}

/* The index of the first block that ends after `vaddr`. */
static size_t search(const struct runtime_objects *objects, uint64_t vaddr)
{
	const struct written_block *blocks = objects->blocks.items;
	return PARTITION_POINT(i, objects->blocks.len,
			       blocks[i].object.vaddr + blocks[i].object.size <= vaddr);
}

static struct written_block *find_block(const struct runtime_objects *objects, uint64_t vaddr)
{
	size_t at = search(objects, vaddr);
	bool found = at < objects->blocks.len &&
		     heap_object__holds(&objects->blocks.items[at].object, vaddr);
	return found ? &objects->blocks.items[at] : NULL;
}

static void send_end(struct runtime_objects *objects, const struct sample *sample,
		     const struct written_block *block, uint64_t until_ns)
{
	struct time_payload life = { block->since_ns, MAX(block->until_ns, until_ns) };
	time_payload__encode(&life, output__begin_payload(objects->output));
	output__precede(objects->output, OWN_HEAP_FREE, sample, block->object.vaddr);
}

/* Each is known to have lasted until `until_ns`, or until its latest sample. */
static void end_all(struct runtime_objects *objects, const struct sample *sample, uint64_t until_ns)
{
	vec__for_each(block, &objects->blocks)
		send_end(objects, sample, block, until_ns);
	objects->blocks.len = 0;
}

/* Returns the index at which `object` belongs. */
static size_t end_overlapping(struct runtime_objects *objects, const struct sample *sample,
			      const struct heap_object *object)
{
	struct written_block *blocks = objects->blocks.items;
	size_t first = search(objects, object->vaddr);
	size_t end = first;
	while (end < objects->blocks.len && blocks[end].object.vaddr < object->vaddr + object->size)
		send_end(objects, sample, &blocks[end++], 0);
	if (end > first)
		memmove(&blocks[first], &blocks[end],
			(objects->blocks.len - end) * sizeof(*blocks));
	objects->blocks.len -= end - first;
	return first;
}

static void insert(struct runtime_objects *objects, size_t at, const struct written_block *block)
{
	vec__reserve(&objects->blocks, 1);
	struct written_block *blocks = objects->blocks.items;
	memmove(&blocks[at + 1], &blocks[at], (objects->blocks.len++ - at) * sizeof(*blocks));
	blocks[at] = *block;
}

static void begin_block(struct runtime_objects *objects, const struct sample *sample,
			const struct heap_object *object)
{
	const struct runtime_ops *ops = objects->runtime->ops;
	if (objects->blocks.len == MAX_BLOCKS) {
		end_all(objects, sample, ops->moves_objects ? sample->time_ns - 1 : 0);
		objects->earliest_ns = sample->time_ns;
	}
	size_t at = end_overlapping(objects, sample, object);
	uint64_t layout = layout_of(objects, sample, object);
	if (object->is_vacant || layout == NO_LAYOUT)
		return;

	/* Whatever touched these bytes earlier in the epoch touched this object. */
	uint64_t since_ns = ops->moves_objects ? MAX(objects->epoch.first_ns, objects->earliest_ns)
					       : sample->time_ns;
	struct block_payload payload = { .size = object->size,
					 .allocated_ns = MIN(since_ns, sample->time_ns),
					 .layout = layout,
					 .call = ops->allocator };
	insert(objects, at,
	       &(struct written_block){ *object, objects->epoch.number, payload.allocated_ns,
					sample->time_ns });
	block_payload__encode(&payload, output__begin_payload(objects->output));
	output__precede(objects->output, OWN_HEAP_BLOCK, sample, object->vaddr);
}

static bool find_epoch(struct runtime_objects *objects, uint64_t time_ns, struct epoch *epoch)
{
	struct runtime *runtime = objects->runtime;
	if (epochs__find(&runtime->epochs, time_ns, epoch))
		return true;
	if (objects->observed_ns >= time_ns)
		return false;
	uint64_t present;
	objects->observed_ns = clock__now_ns();
	return runtime__observe(runtime, true, &present) &&
	       epochs__find(&runtime->epochs, time_ns, epoch);
}

/* Returns false if the sample's epoch is not known. */
static bool enter_epoch(struct runtime_objects *objects, const struct sample *sample)
{
	if (objects->has_epoch && epoch__covers(&objects->epoch, sample->time_ns))
		return true;
	struct epoch next = { 0 };
	bool is_known = find_epoch(objects, sample->time_ns, &next);
	bool has_left = objects->has_epoch && (!is_known || next.number != objects->epoch.number);
	if (has_left && objects->runtime->ops->moves_objects) {
		epochs__complete(&objects->runtime->epochs, &objects->epoch);
		uint64_t until_ns = MIN(objects->epoch.last_ns, sample->time_ns - 1);
		end_all(objects, sample, until_ns);
		objects->earliest_ns = MAX(objects->earliest_ns, until_ns + 1);
	}
	objects->has_epoch = is_known;
	objects->epoch = next;
	return is_known;
}

/* The writer comes late, so it can look only for as long as the sample's epoch lasts. */
static const struct heap_object *look_now(struct runtime_objects *objects,
					  const struct thread_state *thread_state, uint64_t vaddr,
					  struct paused_reads *paused_reads)
{
	if (thread_state->sample->time_ns >= objects->budget_end_ns) {
		objects->budget_end_ns = thread_state->sample->time_ns + BUDGET_NS;
		objects->lookups_left = LOOKUPS_PER_BUDGET;
	}
	if (!objects->lookups_left ||
	    epochs__latest(&objects->runtime->epochs).first_ns > objects->epoch.last_ns)
		return NULL;
	objects->lookups_left--;
	finder__look(objects->finder, thread_state, &vaddr, 1, paused_reads);
	return paused_reads->epoch == objects->epoch.number
		       ? paused_reads__find(paused_reads, vaddr)
		       : NULL;
}

/* Returns the object that the sample's prober saw there, or NULL. */
static const struct heap_object *adopt_paused_reads(struct runtime_objects *objects,
						    const struct thread_state *thread_state,
						    uint64_t vaddr)
{
	const struct paused_reads *paused_reads = thread_state->paused_reads;
	uint64_t time_ns = thread_state->sample->time_ns;
	if (!paused_reads || paused_reads->runtime_id != objects->runtime->id ||
	    !paused_reads->nr_objects)
		return NULL;
	if (!objects->has_epoch || !epoch__covers(&objects->epoch, time_ns))
		epochs__note(&objects->runtime->epochs,
			     (struct epoch){ paused_reads->epoch, time_ns, time_ns }, true);
	return paused_reads__find(paused_reads, vaddr);
}

void runtime_objects__note(struct runtime_objects *objects, const struct thread_state *thread_state,
			   uint64_t vaddr)
{
	const struct sample *sample = thread_state->sample;
	const struct heap_object *object = adopt_paused_reads(objects, thread_state, vaddr);
	if (!enter_epoch(objects, sample))
		return;
	struct written_block *block = find_block(objects, vaddr);
	bool is_current = block && block->epoch == objects->epoch.number;
	struct paused_reads late;
	if (!object && !is_current)
		object = look_now(objects, thread_state, vaddr, &late);

	if (object ? block && heap_object__equals(object, &block->object) : is_current) {
		block->epoch = objects->epoch.number;
		block->until_ns = MAX(block->until_ns, sample->time_ns);
	} else if (object) {
		begin_block(objects, sample, object);
	}
}
