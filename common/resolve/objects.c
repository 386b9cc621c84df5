/*
 * Blocks and thread areas are extents: a range of addresses with a time of birth. Each is filed
 * under its size class, in the one or two buckets of that class that it overlaps, so additions and
 * lookups can alternate freely and neither sorts anything.
 */
#include "common/resolve/objects.h"

#include <gelf.h>

#include "common/base/arena.h"
#include "common/base/hashmap.h"
#include "common/base/search.h"
#include "common/base/text.h"
#include "common/resolve/dwarf/debuginfo.h"
#include "common/resolve/naming/symbolizer.h"
#include "common/resolve/runtime_names.h"

enum {
	SMALLEST_CLASS = 6,
	LARGEST_CLASS = 48,
	CLASS_STEP = 2,
	MAX_FORK_DEPTH = 64,
	/* The psABI lets a leaf function keep data this far below the stack pointer. */
	RED_ZONE = 128,
	/* On arm64 the thread-locals follow a control block of two words. */
	ARM64_TCB_SIZE = 16,
	/* More than any program's static thread-locals are likely to take. */
	TLS_REACH = 1 << 20,
};

#define KERNEL_SPACE UINT32_MAX
#define NEVER UINT64_MAX

struct extent {
	uint64_t vaddr;
	uint64_t size;
	uint64_t born_ns;
	uint64_t died_ns;
	const struct thread *thread;
	const struct block_payload *block;
};

struct bucket {
	VEC(struct extent *) extents; /* by birth */
};

struct extent_table {
	struct hashmap buckets; /* by address space and class, and by address */
	uint64_t classes;	/* a bit for each class in use */
};

struct unwound_stack {
	uint64_t time_ns;
	SPAN(struct stack_frame) frames;
};

struct unwound_stacks {
	const struct thread *thread;
	VEC(struct unwound_stack) all;
};

struct object_index {
	struct machine *machine;
	struct arena arena;
	struct extent_table blocks;
	struct extent_table stacks;
	struct extent_table thread_locals;
	struct hashmap snapshots;      /* by thread */
	struct symbolizer *symbolizer; /* made on first use */
};

struct object_index *object_index__new(struct machine *machine)
{
	struct object_index *index = xcalloc(1, sizeof(*index));
	index->machine = machine;
	return index;
}

static void free_table(struct extent_table *table)
{
	hashmap__for_each(entry, &table->buckets) {
		struct bucket *bucket = entry->value.pointer;
		vec__exit(&bucket->extents);
	}
	hashmap__exit(&table->buckets);
}

void object_index__free(struct object_index *index)
{
	if (!index)
		return;
	free_table(&index->blocks);
	free_table(&index->stacks);
	free_table(&index->thread_locals);
	hashmap__for_each(entry, &index->snapshots) {
		struct unwound_stacks *snapshots = entry->value.pointer;
		vec__exit(&snapshots->all);
	}
	hashmap__exit(&index->snapshots);
	symbolizer__free(index->symbolizer);
	arena__exit(&index->arena);
	free(index);
}

struct symbolizer *object_index__symbolizer(struct object_index *index)
{
	if (!index->symbolizer)
		index->symbolizer = symbolizer__new(index->machine, &index->arena);
	return index->symbolizer;
}

static uint64_t class_key(uint32_t space, unsigned class)
{
	return (uint64_t) class << 32 | space;
}

static size_t count_born_by(const struct bucket *bucket, uint64_t time_ns)
{
	return PARTITION_POINT(i, bucket->extents.len,
			       bucket->extents.items[i]->born_ns <= time_ns);
}

static void insert(struct bucket *bucket, struct extent *extent)
{
	size_t at = count_born_by(bucket, extent->born_ns);
	vec__push(&bucket->extents, extent);
	struct extent **items = bucket->extents.items;
	memmove(&items[at + 1], &items[at], (bucket->extents.len - 1 - at) * sizeof(*items));
	items[at] = extent;
}

static void add_extent(struct object_index *index, struct extent_table *table, uint32_t space,
		       struct extent added)
{
	if (!added.size || added.size > 1ULL << LARGEST_CLASS || added.size > ~added.vaddr)
		return;
	unsigned class = SMALLEST_CLASS;
	while (added.size > 1ULL << class)
		class += CLASS_STEP;
	table->classes |= 1ULL << class;

	added.died_ns = NEVER;
	struct extent *extent = arena__copy(&index->arena, &added, sizeof(added));
	uint64_t last = (added.vaddr + added.size - 1) >> class;
	for (uint64_t slot = added.vaddr >> class; slot <= last; slot++) {
		union hash_value *value =
			hashmap__findnew(&table->buckets, class_key(space, class), slot);
		if (!value->pointer)
			value->pointer = arena__new(&index->arena, struct bucket, 1);
		insert(value->pointer, extent);
	}
}

static bool covers(const struct extent *extent, uint64_t vaddr)
{
	return vaddr - extent->vaddr < extent->size;
}

/* The youngest extent of a bucket around `vaddr` at `time_ns`, or with `early` the next one. */
static struct extent *search_bucket(const struct bucket *bucket, uint64_t vaddr, uint64_t time_ns,
				    bool early)
{
	struct extent **items = bucket->extents.items;
	size_t born = count_born_by(bucket, time_ns);
	for (size_t i = born; i-- > 0;) {
		if (covers(items[i], vaddr))
			return items[i]->died_ns >= time_ns ? items[i] : NULL;
	}
	for (size_t i = born; early && i < bucket->extents.len; i++) {
		if (covers(items[i], vaddr))
			return items[i];
	}
	return NULL;
}

/* Of nested extents, such as a block that an allocator cut from a mapping, the youngest. */
static struct extent *find_extent(const struct extent_table *table, uint32_t space, uint64_t vaddr,
				  uint64_t time_ns, bool early)
{
	struct extent *best = NULL;
	for (uint64_t classes = table->classes; classes; classes &= classes - 1) {
		unsigned class = __builtin_ctzll(classes);
		union hash_value *value =
			hashmap__find(&table->buckets, class_key(space, class), vaddr >> class);
		struct extent *found =
			value ? search_bucket(value->pointer, vaddr, time_ns, early) : NULL;
		if (found && (!best || found->born_ns > best->born_ns))
			best = found;
	}
	return best;
}

/* A child also has what its parent had at the fork. */
static const struct extent *find_inherited(const struct extent_table *table,
					   const struct process *process, uint64_t vaddr,
					   uint64_t time_ns, bool early)
{
	for (int depth = 0; process && depth < MAX_FORK_DEPTH; depth++) {
		const struct extent *found = find_extent(table, process->id, vaddr, time_ns, early);
		if (found)
			return found;
		time_ns = MIN(time_ns, process->start_ns);
		process = process->parent;
	}
	return NULL;
}

static void add_block(struct object_index *index, uint32_t space, uint64_t vaddr,
		      const struct block_payload *block, const struct thread *thread)
{
	add_extent(index, &index->blocks, space,
		   (struct extent){ .vaddr = vaddr,
				    .size = block->size,
				    .born_ns = block->allocated_ns,
				    .thread = thread,
				    .block = arena__copy(&index->arena, block, sizeof(*block)) });
}

static void end_block(struct object_index *index, uint32_t space, uint64_t vaddr, uint64_t alive_ns,
		      uint64_t died_ns)
{
	struct extent *extent = find_extent(&index->blocks, space, vaddr, alive_ns, false);
	if (extent && extent->vaddr == vaddr)
		extent->died_ns = died_ns;
}

void object_index__add_block(struct object_index *index, const struct sample *sample,
			     const struct location *loc)
{
	struct block_payload block = { 0 };
	if (loc->thread && block_payload__decode(sample, &block))
		add_block(index, loc->thread->process->id, sample->vaddr, &block, loc->thread);
}

void object_index__add_free(struct object_index *index, const struct sample *sample,
			    const struct location *loc)
{
	struct time_payload life;
	if (loc->thread && time_payload__decode(sample, &life))
		end_block(index, loc->thread->process->id, sample->vaddr, life.start_ns,
			  life.end_ns);
}

void object_index__add_kernel_block(struct object_index *index, uint64_t vaddr, uint64_t size,
				    uint64_t call_site, uint64_t time_ns)
{
	struct block_payload block = {
		.size = size, .allocated_ns = time_ns, .nr_frames = 1, .frames = { call_site }
	};
	add_block(index, KERNEL_SPACE, vaddr, &block, NULL);
}

void object_index__add_kernel_free(struct object_index *index, uint64_t vaddr, uint64_t time_ns)
{
	end_block(index, KERNEL_SPACE, vaddr, time_ns, time_ns);
}

/*
 * The main program's thread-locals, which alone lie at a distance from the thread pointer that the
 * ABI fixes. The extent is empty if it has none.
 */
static struct extent locate_thread_locals(struct dso *executable, uint64_t thread_pointer)
{
	Elf *elf = executable ? dso__elf(executable) : NULL;
	GElf_Ehdr file;
	if (!elf || !gelf_getehdr(elf, &file))
		return (struct extent){ 0 };
	GElf_Phdr segment;
	for (int i = 0; i < file.e_phnum && gelf_getphdr(elf, i, &segment); i++) {
		if (segment.p_type != PT_TLS || segment.p_memsz > TLS_REACH)
			continue;
		uint64_t align = MAX(segment.p_align, 1);
		struct extent area = { .size = segment.p_memsz };
		if (file.e_machine == EM_X86_64)
			area.vaddr = thread_pointer - ROUND_UP(segment.p_memsz, align);
		else if (file.e_machine == EM_AARCH64)
			area.vaddr = thread_pointer + ROUND_UP(ARM64_TCB_SIZE, align);
		else
			break;
		return area;
	}
	return (struct extent){ 0 };
}

void object_index__add_thread_area(struct object_index *index, const struct sample *sample,
				   const struct location *loc)
{
	struct area_payload area;
	if (!loc->thread || !area_payload__decode(sample, &area))
		return;
	const struct process *process = loc->thread->process;
	if (area.stack_start && area.stack_start < area.stack_end)
		add_extent(index, &index->stacks, process->id,
			   (struct extent){ .vaddr = area.stack_start,
					    .size = area.stack_end - area.stack_start,
					    .born_ns = sample->time_ns,
					    .thread = loc->thread });
	if (area.thread_pointer) {
		struct extent locals =
			locate_thread_locals(process->executable, area.thread_pointer);
		locals.born_ns = sample->time_ns;
		locals.thread = loc->thread;
		add_extent(index, &index->thread_locals, process->id, locals);
	}
}

void object_index__add_stack_frames(struct object_index *index, const struct sample *sample,
				    const struct location *loc)
{
	struct frames_payload payload;
	if (!loc->thread || !frames_payload__decode(sample, &payload) || !payload.nr_frames)
		return;
	union hash_value *value = hashmap__findnew(&index->snapshots, loc->thread->id, 0);
	if (!value->pointer)
		value->pointer = arena__new(&index->arena, struct unwound_stacks, 1);
	struct unwound_stacks *snapshots = value->pointer;
	snapshots->thread = loc->thread;
	struct unwound_stack *snapshot = vec__append(&snapshots->all);
	snapshot->time_ns = sample->time_ns;
	snapshot->frames.len = payload.nr_frames;
	snapshot->frames.items = arena__copy(&index->arena, payload.frames,
					     payload.nr_frames * sizeof(*payload.frames));
}

/* Takes the frame from the snapshot nearest in time that has one around `vaddr`. */
static void find_frame(struct object_index *index, uint64_t vaddr, uint64_t time_ns,
		       struct data_object *object)
{
	union hash_value *value = hashmap__find(&index->snapshots, object->owner->id, 0);
	if (!value)
		return;
	const struct unwound_stacks *snapshots = value->pointer;
	uint64_t nearest = NEVER;
	vec__for_each(snapshot, &snapshots->all) {
		uint64_t distance =
			MAX(snapshot->time_ns, time_ns) - MIN(snapshot->time_ns, time_ns);
		if (distance >= nearest)
			continue;
		vec__for_each(frame, &snapshot->frames) {
			bool innermost = frame == snapshot->frames.items;
			if (vaddr >= frame->sp - (innermost ? RED_ZONE : 0) && vaddr < frame->cfa) {
				object->frame = frame;
				object->innermost_frame = innermost;
				nearest = distance;
			}
		}
	}
}

static void set_extent(struct data_object *object, enum object_kind kind,
		       const struct extent *extent)
{
	object->kind = kind;
	object->vaddr = extent->vaddr;
	object->size = extent->size;
	object->owner = extent->thread;
	object->block = extent->block;
	if (extent->block)
		object->origin = hash__bytes(extent->block->frames,
					     extent->block->nr_frames * sizeof(uint64_t));
}

/* A class stands for its objects wherever they move. Go's blocks have nothing in common. */
static void set_block(const struct object_index *index, const struct extent *extent,
		      struct data_object *object)
{
	const struct block_payload *block = extent->block;
	set_extent(object, block->call == ALLOCATOR_MMAP ? OBJECT_MAPPING : OBJECT_HEAP, extent);
	if (!data_object__is_collected(object))
		return;
	object->layout =
		runtime_names__find_layout(machine__runtime_names(index->machine), block->layout);
	object->origin = hash__pair(
		object->layout ? (uintptr_t)object->layout->name : extent->vaddr, extent->size);
}

/* The JVM maps its whole heap in one place, which tells no two objects apart. */
static bool is_jvm_arena(const struct object_index *index, const struct process *process,
			 const struct block_payload *block)
{
	if (block->call != ALLOCATOR_MMAP || !block->nr_frames)
		return false;
	struct place caller =
		machine__find_place(index->machine, process, block->frames[0], block->allocated_ns);
	return caller.dso && text__equals(dso__name(caller.dso), "libjvm.so");
}

static void set_stack(struct object_index *index, const struct extent *stack, uint64_t vaddr,
		      uint64_t time_ns, struct data_object *object)
{
	set_extent(object, OBJECT_STACK, stack);
	find_frame(index, vaddr, time_ns, object);
	object->origin = hash__pair(OBJECT_STACK, stack->thread->id);
}

/* Without the heap tracker no stack's bounds are known, but an unwound frame still tells. */
static bool set_unwound_stack(struct object_index *index, const struct process *process,
			      uint64_t vaddr, uint64_t time_ns, struct data_object *object)
{
	hashmap__for_each(entry, &index->snapshots) {
		const struct thread *thread =
			((struct unwound_stacks *)entry->value.pointer)->thread;
		if (thread->process != process)
			continue;
		struct data_object candidate = *object;
		set_stack(index, &(struct extent){ .vaddr = vaddr, .thread = thread }, vaddr,
			  time_ns, &candidate);
		if (candidate.frame) {
			*object = candidate;
			return true;
		}
	}
	return false;
}

static void set_thread_local(const struct extent *locals, uint64_t vaddr,
			     struct data_object *object)
{
	set_extent(object, OBJECT_TLS, locals);
	object->place.dso = locals->thread->process->executable;
	object->place.symbol = dso__find_tls_symbol(object->place.dso, vaddr - locals->vaddr);
	uint64_t offset = 0;
	if (object->place.symbol) {
		offset = object->place.symbol->start;
		object->vaddr += offset;
		object->size = object->place.symbol->size;
	}
	object->origin = hash__pair((uintptr_t)object->place.dso, ~offset);
}

static bool set_symbol(uint64_t vaddr, struct data_object *object)
{
	const struct place *place = &object->place;
	uint64_t address;
	if (!place->symbol || !place->map)
		return false;
	bool kernel = place->map->kind == MAP_KIND_KERNEL;
	if (!map__to_elf(place->map, vaddr, &address)) {
		if (!kernel)
			return false;
		address = vaddr;
	}
	object->kind = kernel ? OBJECT_KERNEL : OBJECT_GLOBAL;
	object->vaddr = vaddr - (address - place->symbol->start);
	object->size = place->symbol->size;
	object->origin = hash__pair((uintptr_t)place->symbol->dso, place->symbol->start);
	return true;
}

/* The map's own binary will not do: anonymous memory may lie past its end. */
static bool is_in_binary(const struct place *place)
{
	return place->dso && !dso__is_jit(place->dso) && !place->map->shared;
}

static void set_map(const struct map *map, struct data_object *object)
{
	static const enum object_kind kinds[] = {
		[MAP_KIND_FILE] = OBJECT_MAPPING,  [MAP_KIND_ANONYMOUS] = OBJECT_MAPPING,
		[MAP_KIND_HEAP] = OBJECT_HEAP,	   [MAP_KIND_STACK] = OBJECT_STACK,
		[MAP_KIND_KERNEL] = OBJECT_KERNEL,
	};
	object->kind = kinds[map->kind];
	object->vaddr = map->start;
	if (object->kind == OBJECT_MAPPING && is_in_binary(&object->place))
		object->kind = OBJECT_GLOBAL;
	if (map->shared)
		object->size = map->end - map->start;
}

static bool is_kernel_address(const struct place *place, uint64_t vaddr)
{
	return place->map ? place->map->kind == MAP_KIND_KERNEL : vaddr__is_kernel(vaddr);
}

struct data_object object_index__find(struct object_index *index, const struct process *process,
				      uint64_t vaddr, uint64_t time_ns)
{
	struct data_object object = {
		.vaddr = vaddr,
		.place = machine__find_place(index->machine, process, vaddr, time_ns),
	};
	const struct map *map = object.place.map;
	if (is_kernel_address(&object.place, vaddr)) {
		const struct extent *block =
			find_extent(&index->blocks, KERNEL_SPACE, vaddr, time_ns, false);
		if (block)
			set_extent(&object, OBJECT_KERNEL, block);
		else if (!set_symbol(vaddr, &object))
			object.kind = OBJECT_KERNEL;
		return object;
	}

	const struct extent *block = find_inherited(&index->blocks, process, vaddr, time_ns, false);
	/* A thread's areas are reported some time after it has begun to use them. */
	const struct extent *locals =
		find_inherited(&index->thread_locals, process, vaddr, time_ns, true);
	const struct extent *stack = find_inherited(&index->stacks, process, vaddr, time_ns, true);
	/* A block may be given to a thread as its stack, or take the place of a dead thread's. */
	if (locals && (!block || block->born_ns < locals->born_ns))
		set_thread_local(locals, vaddr, &object);
	else if (stack && (!block || block->born_ns < stack->born_ns))
		set_stack(index, stack, vaddr, time_ns, &object);
	else if (block && !is_jvm_arena(index, process, block->block))
		set_block(index, block, &object);
	else if (!set_symbol(vaddr, &object) &&
		 !set_unwound_stack(index, process, vaddr, time_ns, &object) && map)
		set_map(map, &object);

	if (object.kind == OBJECT_MAPPING && map && map->shared)
		object.origin = hash__pair(OBJECT_MAPPING, map->backing);
	return object;
}

const char *object_kind__key(enum object_kind kind)
{
	static const char *const keys[] = {
		[OBJECT_UNKNOWN] = "unknown", [OBJECT_GLOBAL] = "global",
		[OBJECT_HEAP] = "heap",	      [OBJECT_STACK] = "stack",
		[OBJECT_TLS] = "tls",	      [OBJECT_MAPPING] = "mapping",
		[OBJECT_KERNEL] = "kernel",
	};
	return keys[kind];
}
