/* Writes what one runtime calls its threads and its code, and tells its goroutines apart. */
#pragma once

#include "common/base/hashmap.h"
#include "common/record/pipeline/output.h"
#include "common/record/runtimes/runtime.h"
#include "common/record/target/tasks.h"

struct runtime_names {
	const struct runtime *runtime;
	struct output *output;
	struct hashmap code; /* the identity that was last written, by address */
	struct known_goroutine *goroutines;
};

/* Borrows its arguments. */
void runtime_names__init(struct runtime_names *names, const struct runtime *runtime,
			 struct output *output);
void runtime_names__exit(struct runtime_names *names);

/* These are as in runtimes.h, for a runtime that has the operations. */
void runtime_names__note_thread(struct runtime_names *names, const struct sample *sample,
				struct task *task);
void runtime_names__note_code(struct runtime_names *names, const struct sample *sample, uint64_t ip,
			      bool is_return);
uint64_t runtime_names__goroutine(struct runtime_names *names,
				  const struct thread_state *thread_state);
