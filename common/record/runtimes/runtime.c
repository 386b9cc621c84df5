#include "common/record/runtimes/runtime.h"

#include "common/base/clock.h"
#include "common/record/target/remote.h"

enum {
	MAX_READS = 4,
};

/* No runtime survives a fork, so none shares pages with a child for remote__read() to spare. */
static bool read_process(void *ctx, uint64_t vaddr, void *to, size_t size)
{
	const struct runtime *runtime = ctx;
	return remote__read_binary((struct task_id){ runtime->pid, runtime->pid }, vaddr, to, size);
}

struct runtime *runtime__new(const struct runtime_ops *ops, uint32_t id, int32_t pid)
{
	struct runtime *runtime = xcalloc(1, sizeof(*runtime));
	runtime->ops = ops;
	runtime->id = id;
	runtime->pid = pid;
	runtime->memory = (struct memory_reader){ .read = read_process, .ctx = runtime };
	runtime->references = 1;
	return runtime;
}

struct runtime *runtime__hold(struct runtime *runtime)
{
	runtime->references++;
	return runtime;
}

void runtime__release(struct runtime *runtime)
{
	if (!runtime || --runtime->references)
		return;
	if (runtime->vm)
		runtime->ops->close(runtime->vm);
	free(runtime);
}

bool runtime__observe(struct runtime *runtime, bool may_wait, uint64_t *epoch)
{
	struct remote_cursor remote;
	remote_cursor__init(&remote, &runtime->memory, MAX_READS);
	uint64_t before_ns = clock__now_ns();
	if (!runtime->ops->read_epoch(runtime->vm, &remote, epoch))
		return false;
	/* The read was at some time in between, so each bound takes the safe end. */
	struct epoch seen = { .number = *epoch, .first_ns = clock__now_ns(), .last_ns = before_ns };
	epochs__note(&runtime->epochs, seen, may_wait);
	return true;
}

struct goroutine runtime__find_goroutine(const struct runtime *runtime, const struct regs *regs)
{
	if (!runtime->ops->find_goroutine)
		return (struct goroutine){ 0 };
	struct remote_cursor remote;
	remote_cursor__init(&remote, &runtime->memory, MAX_READS);
	return runtime->ops->find_goroutine(runtime->vm, &remote, regs);
}
