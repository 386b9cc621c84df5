/*
 * The runtimes of the recorded processes. The writer tells it of records and samples, and it sends
 * the names that must precede them. For a process without a runtime, each call does nothing.
 */
#pragma once

#include "common/record/pipeline/output.h"
#include "common/record/runtimes/runtime.h"
#include "common/record/target/remote.h"
#include "common/record/target/tasks.h"

struct runtimes;

/* Borrows its arguments. Without a decoder it finds no runtime. */
struct runtimes *runtimes__new(struct machine *machine, struct decoder *decoder,
			       struct output *output);
void runtimes__free(struct runtimes *runtimes);

/* Takes each record, after the machine has. */
void runtimes__update(struct runtimes *runtimes, const struct record *record);

/* Call first for each sample. Opens the runtime once it has started, and names the thread. */
void runtimes__note_thread(struct runtimes *runtimes, const struct sample *sample,
			   struct tasks *tasks);

/* With `is_return`, `ip` is a caller's. */
void runtimes__note_code(struct runtimes *runtimes, const struct sample *sample, uint64_t ip,
			 bool is_return);

/* Returns true if `vaddr` lies in a heap whose objects move, which no other block may describe. */
bool runtimes__note_data(struct runtimes *runtimes, const struct thread_state *thread_state,
			 uint64_t vaddr);

/* The ID of the goroutine that was running, or 0. */
uint64_t runtimes__goroutine(struct runtimes *runtimes, const struct thread_state *thread_state);

/* Mends what unwind__frames() made of generated code. Returns the new number of frames. */
size_t runtimes__unwind(struct runtimes *runtimes, const struct thread_state *thread_state,
			struct stack_frame *frames, size_t nr_frames, size_t max_frames);

/*
 * As process__locate_code(). Generated code gets the bounds that it had at that time in place of
 * its map's, so that the data around it is not decoded. Another thread needs the writer's lock to
 * ask.
 */
bool runtimes__locate_code(struct runtimes *runtimes, const struct process *process, uint64_t vaddr,
			   uint64_t time_ns, struct code_place *place);

/* Changes whenever a runtime opens or ends, and is 0 before the first. Any thread may ask. */
uint32_t runtimes__generation(const struct runtimes *runtimes);

/* The open runtime of a process, or NULL. Another thread needs the writer's lock to ask. */
struct runtime *runtimes__find(const struct runtimes *runtimes, int32_t pid);
