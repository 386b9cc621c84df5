#include "common/record/runtimes/hotspot/vm.h"

#include "common/base/log.h"
#include "common/base/text.h"

enum {
	/* The tables do not describe the packed formats, which a later version may change. */
	OLDEST_VERSION = 17,
	NEWEST_VERSION = 25,
	MAX_FLAGS = 4096,
	MAX_FLAG_NAME = 32,
	MAX_SHIFT = 16,
	MAX_ALIGNMENT = 256,
	/* Without generations, ZGC maps its heap at 1, 2 and 4 times its greatest size. */
	ZGC_VIEWS_SPAN = 4,
};

/* All zeroes stands for a flag that this version lacks. */
struct flags {
	bool compressed_oops, compressed_klasses, compact_headers, debug_non_safepoints;
	bool serial, parallel, g1, epsilon, zgc, generational_zgc;
	uint32_t alignment;
};

static void read_flag(struct flags *flags, struct remote_cursor *remote, const char *name,
		      uint64_t pointer)
{
	const struct {
		const char *name;
		bool *value;
	} switches[] = {
		{ "UseCompressedOops", &flags->compressed_oops },
		{ "UseCompressedClassPointers", &flags->compressed_klasses },
		{ "UseCompactObjectHeaders", &flags->compact_headers },
		{ "DebugNonSafepoints", &flags->debug_non_safepoints },
		{ "UseSerialGC", &flags->serial },
		{ "UseParallelGC", &flags->parallel },
		{ "UseG1GC", &flags->g1 },
		{ "UseEpsilonGC", &flags->epsilon },
		{ "UseZGC", &flags->zgc },
		{ "ZGenerational", &flags->generational_zgc },
	};
	for (size_t i = 0; i < ARRAY_SIZE(switches); i++)
		if (text__equals(name, switches[i].name))
			*switches[i].value =
				remote_cursor__u8(remote, remote_cursor__u64(remote, pointer));
	if (text__equals(name, "ObjectAlignmentInBytes"))
		flags->alignment = remote_cursor__u32(remote, remote_cursor__u64(remote, pointer));
}

static struct flags read_flags(const struct vm_structs *at, struct remote_cursor *remote)
{
	struct flags flags = { 0 };
	uint64_t first = remote_cursor__u64(remote, at->statics.flags);
	uint64_t count = remote_cursor__u64(remote, at->statics.nr_flags);
	for (size_t i = 0; i < MIN(count, MAX_FLAGS); i++) {
		uint64_t flag = first + i * at->flag.size;
		uint64_t name_vaddr = remote_cursor__u64(remote, flag + at->flag.name);
		char name[MAX_FLAG_NAME];
		if (name_vaddr && remote_cursor__string(remote, name_vaddr, name, sizeof(name)))
			read_flag(&flags, remote, name, flag + at->flag.value);
	}
	return flags;
}

/* The main thread gets its java.lang.Thread after all that is read here has been set up. */
static bool has_started(const struct vm_structs *at, struct remote_cursor *remote)
{
	uint64_t list = remote_cursor__u64(remote, at->statics.threads);
	if (!remote_cursor__u32(remote, list + at->thread.count))
		return false;
	uint64_t first =
		remote_cursor__u64(remote, remote_cursor__u64(remote, list + at->thread.all));
	return remote_cursor__u64(remote, first + at->thread.object);
}

static bool read_compression(struct compression *compression, struct remote_cursor *remote,
			     bool is_on, uint64_t base, uint64_t shift)
{
	uint32_t nr_bits = is_on ? remote_cursor__u32(remote, shift) : 0;
	*compression = (struct compression){ is_on, nr_bits, remote_cursor__u64(remote, base) };
	return nr_bits <= MAX_SHIFT;
}

static bool read_headers(struct vm *vm, struct remote_cursor *remote, const struct flags *flags)
{
	const struct vm_structs *at = &vm->at;
	vm->has_compact_headers = flags->compact_headers;
	vm->alignment = flags->alignment;
	vm->header_size = VM_WORD;
	if (!flags->compact_headers)
		vm->header_size += flags->compressed_klasses ? sizeof(uint32_t) : VM_WORD;
	const uint64_t mark_bits = 64;
	return vm->alignment >= VM_WORD && vm->alignment <= MAX_ALIGNMENT &&
	       vm->alignment % VM_WORD == 0 &&
	       at->mark.hash_shift + at->mark.hash_bits < mark_bits &&
	       (!flags->compact_headers || at->mark.klass_shift < mark_bits) &&
	       read_compression(&vm->oops, remote, flags->compressed_oops, at->statics.oop_base,
				at->statics.oop_shift) &&
	       read_compression(&vm->klasses, remote, flags->compressed_klasses,
				at->statics.klass_base, at->statics.klass_shift);
}

static void read_zgc(struct vm *vm, struct remote_cursor *remote)
{
	const struct vm_structs *at = &vm->at;
	uint64_t globals = remote_cursor__u64(remote, at->zgc.globals);
	uint64_t offset_mask = remote_cursor__u64(remote, globals + at->zgc.offset_mask);
	uint64_t size = remote_cursor__u64(remote, offset_mask) + 1;
	vm->collector = COLLECTOR_ZGC;
	vm->heap = (struct vm_range){ size, ZGC_VIEWS_SPAN * size };
	vm->zgc_good_mask = remote_cursor__u64(remote, globals + at->zgc.good_mask);
}

static void read_generational_zgc(struct vm *vm, struct remote_cursor *remote)
{
	const struct vm_structs *at = &vm->at;
	uint64_t globals = remote_cursor__u64(remote, at->generational_zgc.globals);
	uint64_t offset_mask =
		remote_cursor__u64(remote, globals + at->generational_zgc.offset_mask);
	uint64_t size = remote_cursor__u64(remote, offset_mask) + 1;
	vm->collector = COLLECTOR_GENERATIONAL_ZGC;
	vm->heap = (struct vm_range){ size, size };
	vm->zgc_good_mask =
		remote_cursor__u64(remote, globals + at->generational_zgc.store_good_mask);
	vm->zgc_bad_mask = remote_cursor__u64(remote, globals + at->generational_zgc.load_bad_mask);
	vm->zgc_shift = remote_cursor__u64(remote, globals + at->generational_zgc.load_shift);
}

static void read_collector(struct vm *vm, struct remote_cursor *remote, const struct flags *flags)
{
	const struct vm_structs *at = &vm->at;
	vm->collected_heap = remote_cursor__u64(remote, at->statics.heap);
	if (flags->serial || flags->parallel || flags->g1 || flags->epsilon) {
		uint64_t reserved = vm->collected_heap + at->heap.reserved;
		vm->collector = COLLECTOR_PAUSING;
		vm->heap.start = remote_cursor__u64(remote, reserved + at->heap.start);
		vm->heap.size = remote_cursor__u64(remote, reserved + at->heap.nr_words) * VM_WORD;
	} else if (flags->zgc && !flags->generational_zgc && at->zgc.good_mask != VM_ABSENT) {
		read_zgc(vm, remote);
	} else if (flags->zgc && at->generational_zgc.store_good_mask != VM_ABSENT) {
		read_generational_zgc(vm, remote);
	}
}

static bool read_code_heap(const struct vm_structs *at, struct remote_cursor *remote,
			   uint64_t vaddr, struct code_heap *heap)
{
	uint64_t memory = vaddr + at->code_cache.memory;
	uint64_t start = remote_cursor__u64(remote, memory + at->code_cache.low);
	uint64_t end = remote_cursor__u64(remote, memory + at->code_cache.high);
	uint32_t shift = remote_cursor__u32(remote, vaddr + at->code_cache.segment_shift);
	heap->range = (struct vm_range){ start, end - start };
	heap->segment_shift = shift;
	heap->segment_map =
		remote_cursor__u64(remote, vaddr + at->code_cache.segment_map + at->code_cache.low);
	return start < end && shift <= MAX_SHIFT;
}

static bool read_code_cache(struct vm *vm, struct remote_cursor *remote)
{
	const struct vm_structs *at = &vm->at;
	uint64_t queue = remote_cursor__u64(remote, at->statics.interpreter);
	vm->interpreter.start = remote_cursor__u64(remote, queue + at->code_cache.stubs);
	vm->interpreter.size = remote_cursor__u32(remote, queue + at->code_cache.stubs_size);

	uint64_t list = remote_cursor__u64(remote, at->statics.code_heaps);
	uint64_t heaps = remote_cursor__u64(remote, list + at->code_cache.heaps);
	uint32_t count = remote_cursor__u32(remote, list + at->code_cache.nr_heaps);
	vm->nr_code_heaps = MIN(count, VM_MAX_CODE_HEAPS);
	for (size_t i = 0; i < vm->nr_code_heaps; i++)
		if (!read_code_heap(at, remote, remote_cursor__u64(remote, heaps + i * VM_WORD),
				    &vm->code_heaps[i]))
			return false;
	return true;
}

static void read_classes(struct vm *vm, struct remote_cursor *remote)
{
	const struct vm_structs *at = &vm->at;
	vm->object_klass = remote_cursor__u64(remote, at->statics.object_klass);
	vm->class_klass = remote_cursor__u64(remote, at->statics.class_klass);
	vm->string_klass = remote_cursor__u64(remote, at->statics.string_klass);
	vm->thread_klass = remote_cursor__u64(remote, at->statics.thread_klass);
	vm->mirror_klass_offset = remote_cursor__u32(remote, at->statics.mirror_klass_offset);
	vm->mirror_size_offset = remote_cursor__u32(remote, at->statics.mirror_size_offset);
}

bool vm__init(struct vm *vm, struct remote_cursor *remote, const struct vm_symbols *symbols,
	      uint64_t bias, enum arch arch)
{
	*vm = (struct vm){ .arch = arch };
	/* libjvm fills in its tables as it loads, so only a reading after the start is whole. */
	if (!vm_structs__read(&vm->at, remote, symbols, bias) || !has_started(&vm->at, remote) ||
	    !vm_structs__read(&vm->at, remote, symbols, bias))
		return false;
	vm->version = remote_cursor__u32(remote, vm->at.statics.major_version);
	if (vm->version < OLDEST_VERSION || vm->version > NEWEST_VERSION) {
		log__debug("HotSpot %u is not a version that c2c can read", vm->version);
		return false;
	}
	struct flags flags = read_flags(&vm->at, remote);
	vm->describes_all_code = flags.debug_non_safepoints;
	read_collector(vm, remote, &flags);
	read_classes(vm, remote);
	return read_headers(vm, remote, &flags) && read_code_cache(vm, remote) && !remote->failed;
}

/*
 * A collector counts a collection before it moves anything. ZGC moves objects beside the running
 * program, but the program uses only their new places, from a pause in which the good mask changes.
 */
bool vm__read_epoch(const struct vm *vm, struct remote_cursor *remote, uint64_t *epoch)
{
	const struct vm_structs *at = &vm->at;
	if (vm->collector == COLLECTOR_UNKNOWN)
		return false;
	remote_cursor__prefetch(remote, vm->collected_heap, at->heap.size);
	*epoch = remote_cursor__u32(remote, vm->collected_heap + at->heap.nr_collections);
	bool is_collecting = remote_cursor__u8(remote, vm->collected_heap + at->heap.is_collecting);
	if (*epoch && vm->collector != COLLECTOR_PAUSING) {
		uint64_t mask = remote_cursor__u64(remote, vm->zgc_good_mask);
		*epoch |= (mask ^ mask << 32) & ~(uint64_t)UINT32_MAX;
	}
	return !is_collecting && !remote->failed;
}

/* Under ZGC a reference of the wrong colour may lead to where its object used to be. */
static uint64_t follow_word(const struct vm *vm, struct remote_cursor *remote, uint64_t vaddr)
{
	const uint64_t arm64_shift = 16, shift_mask = 63;
	uint64_t word = remote_cursor__u64(remote, vaddr);
	switch (vm->collector) {
	case COLLECTOR_PAUSING:
		return word;
	case COLLECTOR_ZGC:
		return word & remote_cursor__u64(remote, vm->zgc_good_mask) ? word : 0;
	case COLLECTOR_GENERATIONAL_ZGC:
		if (word & remote_cursor__u64(remote, vm->zgc_bad_mask))
			return 0;
		if (vm->arch == ARCH_ARM64)
			return word >> arm64_shift;
		return word >> (remote_cursor__u64(remote, vm->zgc_shift) & shift_mask);
	default:
		return 0;
	}
}

static uint64_t if_in_heap(const struct vm *vm, uint64_t vaddr)
{
	return vm_range__holds(&vm->heap, vaddr) ? vaddr : 0;
}

uint64_t vm__follow_field(const struct vm *vm, struct remote_cursor *remote, uint64_t field)
{
	if (vm->oops.is_on)
		return if_in_heap(
			vm, compression__expand(&vm->oops, remote_cursor__u32(remote, field)));
	return if_in_heap(vm, follow_word(vm, remote, field));
}

uint64_t vm__follow_handle(const struct vm *vm, struct remote_cursor *remote, uint64_t handle)
{
	uint64_t slot = remote_cursor__u64(remote, handle);
	return slot ? if_in_heap(vm, follow_word(vm, remote, slot)) : 0;
}

const struct code_heap *vm__find_code_heap(const struct vm *vm, uint64_t vaddr)
{
	for (size_t i = 0; i < vm->nr_code_heaps; i++)
		if (vm_range__holds(&vm->code_heaps[i].range, vaddr))
			return &vm->code_heaps[i];
	return NULL;
}
