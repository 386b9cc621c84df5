/* The memory and code of a running process, as they are now. Reading never stops the process. */
#pragma once

#include "common/resolve/machine.h"

enum {
	REMOTE_CODE_BYTES = 384,
	REMOTE_CODE_WINDOWS = 4,
};

/* Returns false unless it read all `size` bytes. */
bool remote__read(const struct thread *thread, uint64_t vaddr, void *to, size_t size);

/* The thread pointer of a thread that glibc made on x86-64, found without its help; else 0. */
uint64_t remote__find_thread_pointer(const struct thread *thread);

/* A thread's code: from its binary where there is one, else copied from memory. */
struct remote_code {
	struct code_source source;
	const struct thread *thread;
	size_t nr_windows;
	uint8_t windows[REMOTE_CODE_WINDOWS][REMOTE_CODE_BYTES];
};

void remote_code__init(struct remote_code *remote, const struct thread *thread);

/* `code` has the addresses of the process, and lasts as long as `remote`. */
bool remote_code__find(struct remote_code *remote, uint64_t vaddr, struct code *code);
