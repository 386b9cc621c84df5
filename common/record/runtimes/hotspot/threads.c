#include "common/record/runtimes/hotspot/threads.h"

#include "common/base/clock.h"
#include "common/base/cursor.h"
#include "common/base/text.h"
#include "common/record/runtimes/hotspot/layouts.h"

/* When main() returns, the launcher uses its thread under this name to wait for the others. */
#define LAUNCHERS_NAME "DestroyJavaVM"

enum {
	MAX_THREADS = 16384,
	/* Listing thousands of threads may take this small a part of the writer's time. */
	LISTING_SHARE = 100,
	MAX_UTF8_BYTES = 4,
	HIGH_SURROGATES = 0xd800,
	LOW_SURROGATES = 0xdc00,
	SURROGATE_BITS = 10,
};

void java_threads__exit(struct java_threads *threads)
{
	hashmap__exit(&threads->by_tid);
}

/* The thread may have ended and been freed. */
static int32_t tid_of(const struct vm *vm, struct remote_cursor *remote, uint64_t thread)
{
	uint64_t os_thread;
	int32_t tid;
	bool is_read = remote_cursor__try(remote, thread + vm->at.thread.os_thread, &os_thread,
					  sizeof(os_thread)) &&
		       remote_cursor__try(remote, os_thread + vm->at.thread.tid, &tid, sizeof(tid));
	return is_read ? tid : -1;
}

static void list_threads(struct java_threads *threads, const struct vm *vm,
			 struct remote_cursor *remote)
{
	uint64_t start_ns = clock__now_ns();
	if (start_ns < threads->next_listing_ns)
		return;
	uint64_t list = remote_cursor__u64(remote, vm->at.statics.threads);
	size_t count = remote_cursor__u32(remote, list + vm->at.thread.count);
	count = MIN(count, MAX_THREADS);
	AUTO_FREE uint64_t *all = xcalloc(count + 1, sizeof(*all));
	remote_cursor__copy(remote, remote_cursor__u64(remote, list + vm->at.thread.all), all,
			    count * sizeof(*all));
	hashmap__exit(&threads->by_tid);
	for (size_t i = 0; i < count; i++)
		hashmap__findnew(&threads->by_tid, tid_of(vm, remote, all[i]), 0)->number = all[i];
	threads->next_listing_ns = start_ns + LISTING_SHARE * (clock__now_ns() - start_ns);
}

static uint64_t find_listed(const struct java_threads *threads, const struct vm *vm,
			    struct remote_cursor *remote, int32_t tid)
{
	const union hash_value *slot = hashmap__find(&threads->by_tid, tid, 0);
	return slot && tid_of(vm, remote, slot->number) == tid ? slot->number : 0;
}

static bool find_offsets(struct java_threads *threads, const struct vm *vm,
			 struct remote_cursor *remote)
{
	if (!threads->coder_offset) {
		threads->name_offset = klass__find_field(vm, remote, vm->thread_klass, "name");
		threads->value_offset = klass__find_field(vm, remote, vm->string_klass, "value");
		threads->coder_offset = klass__find_field(vm, remote, vm->string_klass, "coder");
	}
	return threads->name_offset && threads->value_offset && threads->coder_offset;
}

static char *put_utf8(char *out, uint32_t point)
{
	static const uint32_t limits[] = { 0x80, 0x800, 0x10000, UINT32_MAX };
	static const uint8_t leads[] = { 0x00, 0xc0, 0xe0, 0xf0 };
	const int bits_per_byte = 6;
	int nr_further = 0;
	while (point >= limits[nr_further])
		nr_further++;
	*out++ = (char)(leads[nr_further] | point >> bits_per_byte * nr_further);
	while (nr_further--)
		*out++ = (char)(0x80 | (point >> bits_per_byte * nr_further & 0x3f));
	return out;
}

static uint32_t next_utf16(struct cursor *cur)
{
	uint32_t unit = cursor__u16(cur);
	struct cursor rest = *cur;
	uint32_t high = unit - HIGH_SURROGATES;
	uint32_t low = (uint32_t)cursor__u16(&rest) - LOW_SURROGATES;
	if ((high | low) >> SURROGATE_BITS)
		return unit;
	*cur = rest;
	return UINT16_MAX + 1 + (high << SURROGATE_BITS | low);
}

/* A String keeps a byte[] in Latin-1, or in UTF-16 if its coder is not 0. */
static bool read_string(const struct java_threads *threads, const struct vm *vm,
			struct remote_cursor *remote, uint64_t string, char text[RUNTIME_MAX_NAME])
{
	if (klass__of_object(vm, remote, string) != vm->string_klass)
		return false;
	uint64_t array = vm__follow_field(vm, remote, string + threads->value_offset);
	struct klass klass;
	if (!klass__read(&klass, vm, remote, klass__of_object(vm, remote, array)) ||
	    !klass.is_array || klass.element_shift)
		return false;
	bool is_wide = remote_cursor__u8(remote, string + threads->coder_offset);
	uint8_t bytes[2 * RUNTIME_MAX_NAME];
	size_t size = remote_cursor__u32(remote, array + vm->header_size);
	size = MIN(size, sizeof(bytes));
	remote_cursor__copy(remote, array + klass.size, bytes, size);

	struct cursor cur = cursor__over(bytes, size, false);
	char *out = text;
	while (cur.remaining && out + MAX_UTF8_BYTES < text + RUNTIME_MAX_NAME)
		out = put_utf8(out, is_wide ? next_utf16(&cur) : cursor__u8(&cur));
	*out = '\0';
	return *text && !remote->failed;
}

bool java_threads__find_name(struct java_threads *threads, const struct vm *vm,
			     struct remote_cursor *remote, int32_t tid, char name[RUNTIME_MAX_NAME])
{
	uint64_t before, after;
	if (tid <= 0 || !find_offsets(threads, vm, remote))
		return false;
	if (!find_listed(threads, vm, remote, tid))
		list_threads(threads, vm, remote);
	uint64_t thread = find_listed(threads, vm, remote, tid);
	if (!thread || !vm__read_epoch(vm, remote, &before))
		return false;
	uint64_t object = vm__follow_handle(vm, remote, thread + vm->at.thread.object);
	uint64_t string = object ? vm__follow_field(vm, remote, object + threads->name_offset) : 0;
	return read_string(threads, vm, remote, string, name) &&
	       !text__equals(name, LAUNCHERS_NAME) && tid_of(vm, remote, thread) == tid &&
	       vm__read_epoch(vm, remote, &after) && after == before;
}
