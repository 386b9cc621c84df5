/*
 * Pages that a forked process still shares with its relatives, until one of them writes.
 * process_vm_readv() pins what it reads, and the kernel copies such a page before it pins it. That
 * would cost the program memory and its huge pages, so these are read in another way.
 */
#pragma once

#include "common/record/target/remote.h"

/* Whether the page is anonymous, present and mapped more than once. False if that is unknown. */
bool shared_pages__include(struct task_id task, uint64_t vaddr);

/* Only for such a page: this way would also reach into devices and closed mappings. */
bool shared_pages__read(struct task_id task, uint64_t vaddr, void *to, size_t size);

/* Each thread that has asked keeps a descriptor open, until it calls this. */
void shared_pages__close(void);
