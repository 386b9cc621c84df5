/* The memory and code of a running process, as they are now. Reading never stops the process. */
#pragma once

#include "common/resolve/machine.h"

enum {
	REMOTE_CODE_BYTES = 384,
	REMOTE_CODE_WINDOWS = 4,
};

struct task_id {
	int32_t pid;
	int32_t tid;
};

static inline struct task_id thread__task_id(const struct thread *thread)
{
	return (struct task_id){ thread->process->pid, thread->tid };
}

/* Returns false unless it read all `size` bytes. */
bool remote__read(struct task_id task, uint64_t vaddr, void *to, size_t size);

/* The same, and faster, for a binary's code, which comes from its file. */
bool remote__read_binary(struct task_id task, uint64_t vaddr, void *to, size_t size);

/* The thread pointer of a thread that glibc made on x86-64, found without its help; else 0. */
uint64_t remote__find_thread_pointer(struct task_id task);

/* What is mapped at a code address. */
struct code_place {
	struct code function; /* from the binary, and lasting; of size 0 where there is none */
	uint64_t map_start;
	uint64_t map_end;
	bool in_binary;
};

/* Fails if nothing is mapped there. */
bool process__locate_code(const struct process *process, uint64_t vaddr, struct code_place *place);

struct code_locator {
	bool (*locate)(void *ctx, uint64_t vaddr, struct code_place *place);
	void *ctx;
};

/* A thread's code: from its binary where there is one, else copied from memory. */
struct remote_code {
	struct code_source source;
	struct task_id task;
	struct code_locator locator;
	size_t nr_windows;
	uint8_t windows[REMOTE_CODE_WINDOWS][REMOTE_CODE_BYTES];
};

void remote_code__init(struct remote_code *remote, const struct thread *thread);

/* The same for a caller that must stay out of the thread's machine. */
void remote_code__init_with(struct remote_code *remote, struct task_id task,
			    struct code_locator locator);

/* `code` has the addresses of the process, and lasts as long as `remote`. */
bool remote_code__find(struct remote_code *remote, uint64_t vaddr, struct code *code);
