#include "common/record/target/remote.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include "common/record/target/shared_pages.h"

enum {
	/* The decoder needs far more of what precedes an address than of what follows it. */
	CODE_BYTES_BEFORE = 256,
	FEW_CODE_BYTES = 32,
	/* The robust list lies at 0x2e0 in glibc's thread descriptor. */
	DESCRIPTOR_SEARCH_WORDS = 128,
};

bool remote__read_binary(struct task_id task, uint64_t vaddr, void *to, size_t size)
{
	struct iovec local = { to, size };
	struct iovec remote = { (void *)(uintptr_t)vaddr, size };
	ssize_t got = process_vm_readv(task.tid, &local, 1, &remote, 1, 0);
	/* The thread may have exited since it was sampled, while its process lives on. */
	if (got < 0 && errno == ESRCH && task.tid != task.pid)
		got = process_vm_readv(task.pid, &local, 1, &remote, 1, 0);
	return got == (ssize_t)size;
}

bool remote__read(struct task_id task, uint64_t vaddr, void *to, size_t size)
{
	return shared_pages__include(task, vaddr) ? shared_pages__read(task, vaddr, to, size)
						  : remote__read_binary(task, vaddr, to, size);
}

/*
 * glibc tells the kernel of a list that lies inside the thread's descriptor. On x86-64 the thread
 * pointer is the descriptor's start, whose first and third words point at that start.
 */
uint64_t remote__find_thread_pointer(struct task_id task)
{
	uintptr_t list = 0;
	size_t list_size;
	uint64_t words[DESCRIPTOR_SEARCH_WORDS];
	if (syscall(SYS_get_robust_list, task.tid, &list, &list_size) != 0 || !list)
		return 0;
	uint64_t start = list - sizeof(words);
	if (!remote__read(task, start, words, sizeof(words)))
		return 0;
	for (size_t i = 0; i + 2 < ARRAY_SIZE(words); i++)
		if (words[i] == start + i * sizeof(words[0]) && words[i + 2] == words[i])
			return words[i];
	return 0;
}

bool process__locate_code(const struct process *process, uint64_t vaddr, struct code_place *place)
{
	const struct map *map = process__find_map(process, vaddr);
	if (!map)
		return false;
	*place = (struct code_place){ .map_start = map->start,
				      .map_end = map->end,
				      .in_binary = map->dso };
	uint64_t address;
	if (map__to_elf(map, vaddr, &address) &&
	    dso__find_code(map->dso, address, &place->function))
		place->function.vaddr += vaddr - address;
	return true;
}

static bool copy_code(struct remote_code *remote, const struct code_place *place, uint64_t vaddr,
		      struct code *code)
{
	if (remote->nr_windows == REMOTE_CODE_WINDOWS)
		return false;
	uint64_t start = vaddr - MIN(vaddr - place->map_start, (uint64_t)CODE_BYTES_BEFORE);
	size_t size = MIN(place->map_end - start, (uint64_t)REMOTE_CODE_BYTES);
	uint8_t *window = remote->windows[remote->nr_windows++];
	*code = (struct code){ .bytes = window, .size = size, .vaddr = start };
	/* With so little to go on, the mapping's start is the best guess at a first instruction. */
	code->starts_function = vaddr - place->map_start < FEW_CODE_BYTES;
	return remote__read(remote->task, start, window, size);
}

bool remote_code__find(struct remote_code *remote, uint64_t vaddr, struct code *code)
{
	struct code_place place;
	if (!remote->locator.locate(remote->locator.ctx, vaddr, &place))
		return false;
	*code = place.function;
	if (!code->size && !copy_code(remote, &place, vaddr, code))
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
	struct code_place place;
	return remote->locator.locate(remote->locator.ctx, vaddr, &place) && place.in_binary &&
	       remote__read(remote->task, vaddr, pointer, sizeof(*pointer));
}

void remote_code__init_with(struct remote_code *remote, struct task_id task,
			    struct code_locator locator)
{
	remote->source = (struct code_source){ find_code, read_pointer, remote };
	remote->task = task;
	remote->locator = locator;
	remote->nr_windows = 0;
}

static bool locate_in_process(void *process, uint64_t vaddr, struct code_place *place)
{
	return process__locate_code(process, vaddr, place);
}

void remote_code__init(struct remote_code *remote, const struct thread *thread)
{
	remote_code__init_with(remote, thread__task_id(thread),
			       (struct code_locator){ locate_in_process, thread->process });
}
