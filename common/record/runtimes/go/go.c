/*
 * Go's heap is made of arenas, whose pages belong to spans. A span is cut into slots of one size,
 * or holds one large object, or holds stacks. Objects never move, and a span is freed only by the
 * sweep that follows a collection, so the sweep generation serves as the epoch.
 */
#include "common/record/runtimes/go/go.h"

#include "common/base/hashmap.h"
#include "common/record/runtimes/go/offsets.h"

/* x86-64 numbers its arenas from the lowest address of the kernel's half. */
#define X86_ARENA_BASE UINT64_C(0xffff800000000000)

enum {
	WORD = 8,
	ADDRESS_BITS = 48,
	ARENA_SHIFT = 26,
	PAGE_BYTES = 8192,
	ARENA_CACHE_BITS = 4,
	SPAN_HOLDS_OBJECTS = 1,
	SPAN_HOLDS_STACKS = 2,
	/* A span's class is twice its size class, which is 0 for a large object, plus this. */
	CLASS_HAS_NO_POINTERS = 1,
	MAX_SLOT_WITHOUT_HEADER = 512,
	/* The registers that point to the running goroutine's descriptor. */
	X86_G_REGISTER = 14,
	ARM64_G_REGISTER = 28,
	/* Words of a descriptor. Assembly code relies on the first three. */
	G_STACK_LOW = 0,
	G_STACK_HIGH = 1,
	G_SELF = 9,
	G_FIRST_STATUS = 16,
	G_LAST_STATUS = 20,
	G_WORDS = 24,
	STATUS_RUNNING = 2,
};

struct go {
	struct go_offsets at; /* with the addresses of the process */
	enum arch arch;
	_Atomic uint64_t goroutine_id; /* its offset, from DWARF or once it has been worked out */
};

struct arena_cache {
	struct known_arena {
		uint64_t index_plus_one;
		uint64_t vaddr; /* or 0 if the range is no part of the heap */
	} slots[1 << ARENA_CACHE_BITS];
};

static bool may_be_in(const struct process *process, const struct map *map)
{
	return map->dso == process->executable;
}

static void *load(struct dso *dso)
{
	AUTO_FREE struct go_offsets *offsets = xmalloc(sizeof(*offsets));
	return go_offsets__load(offsets, dso) ? TAKE(offsets) : NULL;
}

static void *open_go(const struct runtime_image *image, struct remote_cursor *remote UNUSED)
{
	struct go *go = xcalloc(1, sizeof(*go));
	go->at = *(const struct go_offsets *)image->binary;
	go->at.image_start += image->bias;
	go->at.arenas += image->bias;
	go->at.sweep_generation += image->bias;
	go->arch = image->arch;
	go->goroutine_id = go->at.goroutine_id;
	return go;
}

static bool may_hold(const void *self, uint64_t vaddr)
{
	const struct go *go = self;
	bool is_global = vaddr - go->at.image_start < go->at.image_size;
	return go->at.has_heap && !is_global && !(vaddr >> ADDRESS_BITS);
}

static bool read_epoch(const void *self, struct remote_cursor *remote, uint64_t *epoch)
{
	const struct go *go = self;
	if (!go->at.has_heap)
		return false;
	*epoch = remote_cursor__u32(remote, go->at.sweep_generation);
	return !remote->failed;
}

static uint64_t find_span(const struct go *go, struct arena_cache *cache,
			  struct remote_cursor *remote, uint64_t vaddr)
{
	uint64_t index = (vaddr - (go->arch == ARCH_X86_64 ? X86_ARENA_BASE : 0)) >> ARENA_SHIFT;
	struct known_arena *arena = &cache->slots[hash__bits(index, ARENA_CACHE_BITS)];
	if (arena->index_plus_one != index + 1) {
		uint64_t table = remote_cursor__u64(remote, go->at.arenas);
		uint64_t found = table ? remote_cursor__u64(remote, table + index * WORD) : 0;
		if (!table || remote->failed)
			return 0;
		*arena = (struct known_arena){ index + 1, found };
	}
	uint64_t page = vaddr % (1 << ARENA_SHIFT) / PAGE_BYTES;
	return arena->vaddr
		       ? remote_cursor__u64(remote, arena->vaddr + go->at.arena_spans + page * WORD)
		       : 0;
}

static bool find_slot(const struct go *go, struct remote_cursor *remote, uint64_t span,
		      uint64_t vaddr, struct heap_object *object)
{
	uint64_t span_start = object->vaddr, span_end = object->vaddr + object->size;
	uint64_t size = remote_cursor__u64(remote, span + go->at.span.slot_size);
	uint64_t limit = remote_cursor__u64(remote, span + go->at.span.limit);
	uint8_t class = remote_cursor__u8(remote, span + go->at.span.class);
	if (!size || size > object->size || limit > span_end || vaddr >= limit)
		return false;
	bool is_large = class <= CLASS_HAS_NO_POINTERS;
	bool has_header = go->at.has_malloc_headers && !is_large &&
			  !(class & CLASS_HAS_NO_POINTERS) && size > MAX_SLOT_WITHOUT_HEADER;
	uint64_t slot = span_start + ROUND_DOWN(vaddr - span_start, size);
	uint64_t end = MIN(slot + size, limit);
	object->vaddr = slot + (has_header ? WORD : 0);
	object->size = end - object->vaddr;
	return vaddr >= object->vaddr && !remote->failed;
}

static bool find_object(const void *self, void *scratch, struct remote_cursor *remote,
			const struct thread_state *thread_state UNUSED, uint64_t vaddr,
			struct heap_object *object)
{
	const struct go *go = self;
	uint64_t span = find_span(go, scratch, remote, vaddr);
	if (!span)
		return false;
	remote_cursor__prefetch(remote, span, go->at.span.size);
	uint64_t start = remote_cursor__u64(remote, span + go->at.span.start);
	uint64_t nr_pages = remote_cursor__u64(remote, span + go->at.span.nr_pages);
	uint8_t state = remote_cursor__u8(remote, span + go->at.span.state);
	if (remote->failed || start > vaddr || nr_pages > (1ULL << ADDRESS_BITS) / PAGE_BYTES)
		return false;
	*object = (struct heap_object){ .vaddr = start,
					.size = nr_pages * PAGE_BYTES,
					.is_vacant = state == SPAN_HOLDS_STACKS };
	/* A free page still points to its last span, whose descriptor may be another's by now. */
	if (!heap_object__holds(object, vaddr))
		return false;
	return object->is_vacant ||
	       (state == SPAN_HOLDS_OBJECTS && find_slot(go, remote, span, vaddr, object));
}

/*
 * Without DWARF: the ID follows the status and a 32-bit lock. In a running goroutine that word is
 * 2, and those before it are pointers or zero. Returns the ID's offset, or 0.
 */
static uint64_t deduce_id_offset(const uint64_t words[G_WORDS])
{
	for (size_t i = G_FIRST_STATUS; i <= G_LAST_STATUS; i++) {
		bool is_pointer = words[i] > UINT16_MAX && words[i] % WORD == 0;
		if (words[i] && !is_pointer)
			return words[i] == STATUS_RUNNING && words[i + 1] ? (i + 1) * WORD : 0;
	}
	return 0;
}

/*
 * C and assembly may keep anything in the register, and the scheduler's own descriptors have ID 0.
 */
static struct goroutine find_goroutine(const void *self, struct remote_cursor *remote,
				       const struct regs *regs)
{
	struct go *go = (struct go *)self;
	uint64_t vaddr = regs->values[go->arch == ARCH_ARM64 ? ARM64_G_REGISTER : X86_G_REGISTER];
	uint64_t sp = regs->values[regs__stack_pointer(go->arch)];
	uint64_t words[G_WORDS];
	if (!remote_cursor__try(remote, vaddr, words, sizeof(words)) || sp < words[G_STACK_LOW] ||
	    sp > words[G_STACK_HIGH] || words[G_SELF] != vaddr)
		return (struct goroutine){ 0 };
	uint64_t offset = go->goroutine_id;
	if (!offset && (offset = deduce_id_offset(words)))
		go->goroutine_id = offset;
	bool is_known = offset && offset < sizeof(words);
	return (struct goroutine){ vaddr, is_known ? words[offset / WORD] : 0 };
}

const struct runtime_ops go_ops = {
	.allocator = ALLOCATOR_GO,
	.scratch_size = sizeof(struct arena_cache),
	.may_be_in = may_be_in,
	.load = load,
	.open = open_go,
	.close = free,
	.may_hold = may_hold,
	.read_epoch = read_epoch,
	.find_object = find_object,
	.find_goroutine = find_goroutine,
};
