/*
 * A code heap is cut into segments, and has a map with a byte for each: 0 for the first segment of
 * a block, 0xff for one that is unused, and otherwise a number of segments to go back.
 */
#include "common/record/runtimes/hotspot/blobs.h"

#include "common/base/clock.h"
#include "common/base/hashmap.h"
#include "common/base/text.h"

enum {
	UNUSED_SEGMENT = 0xff,
	MAX_HOPS = 256,
	/* Code addresses this close together share a slot of the cache. */
	SLOT_BYTES = 64,
	MAX_FRAME_WORDS = 1 << 16,
};

static uint64_t find_start(const struct vm *vm, const struct code_heap *heap,
			   struct remote_cursor *remote, uint64_t vaddr)
{
	uint64_t segment = (vaddr - heap->range.start) >> heap->segment_shift;
	for (int i = 0; i < MAX_HOPS; i++) {
		uint8_t hop = remote_cursor__u8(remote, heap->segment_map + segment);
		if (hop == UNUSED_SEGMENT || hop > segment)
			break;
		segment -= hop;
		if (hop)
			continue;
		uint64_t block = heap->range.start + (segment << heap->segment_shift);
		bool is_used = remote_cursor__u8(remote, block + vm->at.code_cache.block_is_used);
		return is_used ? block + vm->at.code_cache.block_size : 0;
	}
	return 0;
}

static void read_code_range(const struct vm_structs *at, struct remote_cursor *remote,
			    struct blob *blob)
{
	uint64_t vaddr = blob->vaddr;
	uint64_t start, end;
	int32_t prologue_size;
	if (at->blob.code_begin != VM_ABSENT) {
		start = remote_cursor__u64(remote, vaddr + at->blob.code_begin);
		end = remote_cursor__u64(remote, vaddr + at->blob.code_end);
		prologue_size =
			(int32_t)remote_cursor__u32(remote, vaddr + at->blob.frame_complete);
	} else {
		start = vaddr + remote_cursor__u32(remote, vaddr + at->blob.code_offset);
		end = vaddr + remote_cursor__u32(remote, vaddr + at->blob.data_offset);
		prologue_size =
			(int16_t)remote_cursor__u16(remote, vaddr + at->blob.frame_complete);
	}
	blob->code = (struct vm_range){ start, start > vaddr && end > start ? end - start : 0 };
	blob->frame_complete = prologue_size < 0 ? end : start + prologue_size;
}

/* A stub has no compile ID, but the word in that place changes no more than its code does. */
static uint64_t read_identity(const struct vm_structs *at, struct remote_cursor *remote,
			      uint64_t vaddr)
{
	remote_cursor__prefetch(remote, vaddr, at->nmethod.size);
	uint64_t name = remote_cursor__u64(remote, vaddr + at->blob.name);
	uint64_t compile_id = remote_cursor__u32(remote, vaddr + at->nmethod.compile_id);
	return hash__pair(hash__pair(vaddr, name), compile_id) | 1;
}

static bool read_blob(const struct vm_structs *at, struct remote_cursor *remote, uint64_t vaddr,
		      struct blob *blob)
{
	*blob = (struct blob){ .vaddr = vaddr, .read_ns = clock__now_ns() };
	blob->identity = read_identity(at, remote, vaddr);
	read_code_range(at, remote, blob);
	uint64_t frame_words = remote_cursor__u32(remote, vaddr + at->blob.frame_words);
	blob->frame_size = frame_words <= MAX_FRAME_WORDS ? frame_words * VM_WORD : 0;
	remote_cursor__string(remote, remote_cursor__u64(remote, vaddr + at->blob.name), blob->name,
			      sizeof(blob->name));
	blob->is_native = text__equals(blob->name, "native nmethod");
	if (blob->is_native || text__equals(blob->name, "nmethod"))
		blob->method = remote_cursor__u64(remote, vaddr + at->nmethod.method);
	return !remote->failed;
}

static bool is_current(const struct vm *vm, struct remote_cursor *remote, struct blob *blob,
		       uint64_t time_ns)
{
	if (blob->read_ns >= time_ns)
		return true;
	blob->read_ns = clock__now_ns();
	uint64_t identity = read_identity(&vm->at, remote, blob->vaddr);
	bool has_gone = remote->failed;
	remote->failed = false;
	return has_gone || identity == blob->identity;
}

static bool may_predate_replacement(const struct blob_cache *cache, uint64_t vaddr,
				    uint64_t time_ns)
{
	for (size_t i = 0; i < MIN(cache->nr_replaced, NR_REPLACED_BLOBS); i++)
		if (time_ns < cache->replaced[i].noticed_ns &&
		    vm_range__holds(&cache->replaced[i].code, vaddr))
			return true;
	return false;
}

static bool refill(struct blob *slot, const struct vm *vm, const struct code_heap *heap,
		   struct remote_cursor *remote, uint64_t vaddr)
{
	uint64_t start = find_start(vm, heap, remote, vaddr);
	if (start && read_blob(&vm->at, remote, start, slot) && vm_range__holds(&slot->code, vaddr))
		return true;
	*slot = (struct blob){ 0 };
	return false;
}

const struct blob *blob_cache__find(struct blob_cache *cache, const struct vm *vm,
				    struct remote_cursor *remote, uint64_t vaddr, uint64_t time_ns)
{
	const struct code_heap *heap = vm__find_code_heap(vm, vaddr);
	if (!heap || remote->failed)
		return NULL;
	struct blob *blob = &cache->slots[hash__bits(vaddr / SLOT_BYTES, BLOB_CACHE_BITS)];
	bool is_cached = vm_range__holds(&blob->code, vaddr);
	if (is_cached && !is_current(vm, remote, blob, time_ns)) {
		cache->replaced[cache->nr_replaced++ % NR_REPLACED_BLOBS] =
			(struct replaced_blob){ blob->code, blob->read_ns };
		is_cached = false;
	}
	if (!is_cached && !refill(blob, vm, heap, remote, vaddr))
		return NULL;
	return may_predate_replacement(cache, vaddr, time_ns) ? NULL : blob;
}
