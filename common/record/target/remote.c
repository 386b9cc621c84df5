#include "common/record/target/remote.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/uio.h>

enum {
	/* The decoder needs far more of what precedes an address than of what follows it. */
	CODE_BYTES_BEFORE = 256,
	FEW_CODE_BYTES = 32,
	/* The robust list lies at 0x2e0 in glibc's thread descriptor. */
	DESCRIPTOR_SEARCH_WORDS = 128,
};

bool remote__read(const struct thread *thread, uint64_t vaddr, void *to, size_t size)
{
	struct iovec local = { to, size };
	struct iovec remote = { (void *)(uintptr_t)vaddr, size };
	ssize_t got = process_vm_readv(thread->tid, &local, 1, &remote, 1, 0);
	/* The thread may have exited since it was sampled, while its process lives on. */
	if (got < 0 && errno == ESRCH && thread->tid != thread->process->pid)
		got = process_vm_readv(thread->process->pid, &local, 1, &remote, 1, 0);
	return got == (ssize_t)size;
}

/*
 * glibc tells the kernel of a list that lies inside the thread's descriptor. On x86-64 the thread
 * pointer is the descriptor's start, whose first and third words point at that start.
 */
uint64_t remote__find_thread_pointer(const struct thread *thread)
{
	uintptr_t list = 0;
	size_t list_size;
	uint64_t words[DESCRIPTOR_SEARCH_WORDS];
	if (syscall(SYS_get_robust_list, thread->tid, &list, &list_size) != 0 || !list)
		return 0;
	uint64_t start = list - sizeof(words);
	if (!remote__read(thread, start, words, sizeof(words)))
		return 0;
	for (size_t i = 0; i + 2 < ARRAY_SIZE(words); i++)
		if (words[i] == start + i * sizeof(words[0]) && words[i + 2] == words[i])
			return words[i];
	return 0;
}

static bool copy_code(struct remote_code *remote, const struct map *map, uint64_t vaddr,
		      struct code *code)
{
	if (remote->nr_windows == REMOTE_CODE_WINDOWS)
		return false;
	uint64_t start = vaddr - MIN(vaddr - map->start, (uint64_t)CODE_BYTES_BEFORE);
	size_t size = MIN(map->end - start, (uint64_t)REMOTE_CODE_BYTES);
	uint8_t *window = remote->windows[remote->nr_windows++];
	*code = (struct code){ .bytes = window, .size = size, .vaddr = start };
	/* With so little to go on, the mapping's start is the best guess at a first instruction. */
	code->starts_function = vaddr - map->start < FEW_CODE_BYTES;
	return remote__read(remote->thread, start, window, size);
}

bool remote_code__find(struct remote_code *remote, uint64_t vaddr, struct code *code)
{
	const struct map *map = process__find_map(remote->thread->process, vaddr);
	if (!map)
		return false;
	uint64_t address;
	*code = (struct code){ 0 };
	if (map->dso && map__to_elf(map, vaddr, &address) &&
	    dso__find_code(map->dso, address, code))
		code->vaddr += vaddr - address;
	else if (!copy_code(remote, map, vaddr, code))
		return false;
	code->source = &remote->source;
	return true;
}

static bool find_code(void *ctx, uint64_t vaddr, struct code *code)
{
	return remote_code__find(ctx, vaddr, code);
}

/* Only a binary's own tables can be trusted to read now as they did at the sample. */
static bool read_pointer(void *ctx, uint64_t vaddr, uint64_t *pointer)
{
	struct remote_code *remote = ctx;
	const struct map *map = process__find_map(remote->thread->process, vaddr);
	return map && map->dso && remote__read(remote->thread, vaddr, pointer, sizeof(*pointer));
}

void remote_code__init(struct remote_code *remote, const struct thread *thread)
{
	remote->source = (struct code_source){ find_code, read_pointer, remote };
	remote->thread = thread;
	remote->nr_windows = 0;
}
