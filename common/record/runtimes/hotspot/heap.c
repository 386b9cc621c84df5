/*
 * Nothing marks where objects start, and any two words of data may look like a header. So a header
 * counts only if it names a real class, its object covers the address, and one more thing agrees:
 *
 * - the thread holds a reference to it, in a register or near the top of its stack; or
 * - it is the nearest one below the address, and another object ends at it or follows it.
 *
 * A pointer to the accessed word itself is no such reference, since compiled code makes those for
 * atomic operations on any element of an array.
 *
 * Memory that has yet to be allocated still holds the objects of earlier epochs. A thread writes a
 * new header over those a few instructions after it has taken the space from its allocation buffer,
 * so what is found in that buffer is marked as fresh.
 */
#include "common/record/runtimes/hotspot/heap.h"

#include "common/base/hashmap.h"

enum {
	NR_STACK_WORDS = 16,
	MAX_REFERENCES = 3 * (REGS_MAX + NR_STACK_WORDS),
	MAX_TRIED_REFERENCES = 4,
	/* The mark word, the class and an array's length. */
	HEADER_WORDS = 3,
	SCAN_CHUNK_WORDS = 128,
	MAX_SCAN_BYTES = 8192,
	/* The registers in which Java code keeps its JavaThread. */
	X86_THREAD_REGISTER = 15,
	ARM64_THREAD_REGISTER = 28,
};

struct search {
	const struct vm *vm;
	struct klass_cache *cache;
	struct remote_cursor *remote;
	uint64_t vaddr;
};

struct references {
	uint64_t items[MAX_REFERENCES];
	size_t len;
};

static bool find_klass(const struct search *search, uint64_t vaddr, struct klass *klass)
{
	struct klass *slot = &search->cache->slots[hash__bits(vaddr, KLASS_CACHE_BITS)];
	if (!vaddr)
		return false;
	if (slot->vaddr != vaddr) {
		/* Out of reads, a true header would pass for data, and the search would go on. */
		search->remote->failed |= !search->remote->reads_left;
		if (search->remote->failed)
			return false;
		if (!klass__read(slot, search->vm, search->remote, vaddr))
			*slot = (struct klass){ .vaddr = vaddr };
	}
	*klass = *slot;
	return klass->size;
}

/* A mirror is as large as its class's static fields make it. */
static bool parse_mirror(const struct search *search, struct heap_object *object)
{
	const struct vm *vm = search->vm;
	uint32_t nr_words;
	uint64_t mirrored;
	if (!remote_cursor__try(search->remote, object->vaddr + vm->mirror_size_offset, &nr_words,
				sizeof(nr_words)) ||
	    !remote_cursor__try(search->remote, object->vaddr + vm->mirror_klass_offset, &mirrored,
				sizeof(mirrored)) ||
	    (uint64_t)nr_words * VM_WORD < object->size)
		return false;
	object->size = (uint64_t)nr_words * VM_WORD;
	struct klass klass;
	if (!find_klass(search, mirrored, &klass))
		return !mirrored;
	if (!klass.is_array) {
		object->type = mirrored | TYPE_IS_MIRROR;
		object->type_tag = klass.tag;
	}
	return true;
}

static bool parse_header(const struct search *search, uint64_t start,
			 const uint64_t header[HEADER_WORDS], struct heap_object *object)
{
	const struct vm *vm = search->vm;
	struct klass klass;
	if (start % vm->alignment || !find_klass(search, klass__in_header(vm, header), &klass))
		return false;
	int32_t length = 0;
	if (klass.is_array)
		memcpy(&length, (const uint8_t *)header + vm->header_size, sizeof(length));
	if (length < 0)
		return false;
	uint64_t size = klass.size + ((uint64_t)length << klass.element_shift);
	*object = (struct heap_object){ .vaddr = start,
					.size = ROUND_UP(size, vm->alignment),
					.type = klass.vaddr,
					.type_tag = klass.tag };
	if (klass.vaddr == vm->class_klass && !parse_mirror(search, object))
		return false;
	return vm_range__holds(&vm->heap, start + object->size - 1);
}

static bool read_object(const struct search *search, uint64_t start, struct heap_object *object)
{
	uint64_t header[HEADER_WORDS];
	return remote_cursor__try(search->remote, start, header, sizeof(header)) &&
	       parse_header(search, start, header, object);
}

static void add_reference(const struct search *search, struct references *all, uint64_t start)
{
	if (start < search->vaddr && start % search->vm->alignment == 0 &&
	    vm_range__holds(&search->vm->heap, start))
		all->items[all->len++] = start;
}

static void add_word(const struct search *search, struct references *all, uint64_t word)
{
	const struct compression *oops = &search->vm->oops;
	add_reference(search, all, word);
	if (!oops->is_on)
		return;
	add_reference(search, all, compression__expand(oops, word));
	add_reference(search, all, compression__expand(oops, word >> 32));
}

/* The highest below `limit`, or 0. */
static uint64_t nearest_reference(const struct references *all, uint64_t limit)
{
	uint64_t nearest = 0;
	for (size_t i = 0; i < all->len; i++)
		if (all->items[i] < limit)
			nearest = MAX(nearest, all->items[i]);
	return nearest;
}

static bool find_by_reference(const struct search *search, const struct thread_state *thread_state,
			      struct heap_object *object)
{
	if (!thread_state->regs)
		return false;
	struct references all;
	all.len = 0;
	for (size_t i = 0; i < REGS_MAX; i++)
		add_word(search, &all, thread_state->regs->values[i]);
	uint64_t word;
	for (size_t i = 0; i < NR_STACK_WORDS; i++)
		if (sample__read_stack(thread_state->sample, i * sizeof(word), &word, sizeof(word)))
			add_word(search, &all, word);

	uint64_t start = search->vaddr;
	for (int i = 0; i < MAX_TRIED_REFERENCES && (start = nearest_reference(&all, start)); i++)
		if (read_object(search, start, object))
			return heap_object__holds(object, search->vaddr);
	return false;
}

/* Goes down through memory, a chunk at a time. */
struct scan {
	uint64_t next; /* the last word that was tried */
	uint64_t floor;
	uint64_t chunk_start;
	uint64_t chunk[SCAN_CHUNK_WORDS + HEADER_WORDS - 1];
};

static bool previous_object(const struct search *search, struct scan *scan,
			    struct heap_object *object)
{
	const uint64_t chunk_bytes = SCAN_CHUNK_WORDS * VM_WORD;
	while (scan->next > scan->floor && !search->remote->failed) {
		scan->next -= VM_WORD;
		if (scan->next < scan->chunk_start) {
			/* Aligned, because the page before may not be committed. */
			scan->chunk_start = ROUND_DOWN(scan->next, chunk_bytes);
			size_t size = scan->next - scan->chunk_start + HEADER_WORDS * VM_WORD;
			if (!remote_cursor__try(search->remote, scan->chunk_start, scan->chunk,
						size))
				return false;
		}
		const uint64_t *header = &scan->chunk[(scan->next - scan->chunk_start) / VM_WORD];
		if (parse_header(search, scan->next, header, object))
			return true;
	}
	return false;
}

static bool find_by_neighbour(const struct search *search, struct heap_object *object)
{
	struct scan scan = { .next = ROUND_DOWN(search->vaddr, VM_WORD) + VM_WORD,
			     .chunk_start = UINT64_MAX };
	scan.floor = scan.next - MIN(scan.next - search->vm->heap.start, MAX_SCAN_BYTES);
	if (!previous_object(search, &scan, object) || !heap_object__holds(object, search->vaddr))
		return false;
	struct heap_object neighbour;
	if (read_object(search, object->vaddr + object->size, &neighbour))
		return true;
	return previous_object(search, &scan, &neighbour) &&
	       neighbour.vaddr + neighbour.size == object->vaddr;
}

static bool may_be_fresh(const struct search *search, const struct regs *regs)
{
	const struct vm_structs *at = &search->vm->at;
	struct remote_cursor *remote = search->remote;
	if (!regs)
		return true;
	int reg = search->vm->arch == ARCH_ARM64 ? ARM64_THREAD_REGISTER : X86_THREAD_REGISTER;
	uint64_t buffer = regs->values[reg] + at->thread.tlab;
	remote_cursor__prefetch(remote, buffer,
				MAX(at->thread.tlab_start, at->thread.tlab_end) + VM_WORD);
	uint64_t start = remote_cursor__u64(remote, buffer + at->thread.tlab_start);
	uint64_t end = remote_cursor__u64(remote, buffer + at->thread.tlab_end);
	return remote->failed || (start <= search->vaddr && search->vaddr < end);
}

bool java_heap__find_object(const struct vm *vm, struct klass_cache *cache,
			    struct remote_cursor *remote, const struct thread_state *thread_state,
			    uint64_t vaddr, struct heap_object *object)
{
	/* The JVM's own code also touches dead objects, and those that it is moving or making. */
	if (!vm__find_code_heap(vm, thread_state->sample->ip))
		return false;
	struct search search = { vm, cache, remote, vaddr };
	bool found = find_by_reference(&search, thread_state, object) ||
		     find_by_neighbour(&search, object);
	if (!found || remote->failed)
		return false;
	object->is_fresh = may_be_fresh(&search, thread_state->regs);
	return true;
}
