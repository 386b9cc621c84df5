#include "common/record/runtimes/names.h"

#include "common/base/clock.h"
#include "common/base/file.h"

/* A thread may be renamed at any time. One that has no name yet is asked sooner. */
#define LONGEST_NAME_WAIT_NS NS_PER_SECOND
#define SHORTEST_NAME_WAIT_NS NS_PER_MS

enum {
	MAX_CODE_READS = 1024,
	MAX_NAME_READS = 1 << 16,
	MAX_NAMED_ADDRESSES = 1 << 17,
	GOROUTINE_BITS = 8,
};

struct known_goroutine {
	struct goroutine goroutine;
	uint64_t since_ns;
};

void runtime_names__init(struct runtime_names *names, const struct runtime *runtime,
			 struct output *output)
{
	*names = (struct runtime_names){
		.runtime = runtime,
		.output = output,
		.goroutines = xcalloc(1 << GOROUTINE_BITS, sizeof(*names->goroutines)),
	};
}

void runtime_names__exit(struct runtime_names *names)
{
	hashmap__exit(&names->code);
	free(names->goroutines);
}

/* A process in a container knows its threads by other numbers. Returns 0 if the thread has gone. */
static int32_t innermost_tid(int32_t tid)
{
	static const char key[] = "\nNSpid:";
	AUTO_FREE char *status = file__read_text("/proc/%d/status", tid);
	char *line = status ? strstr(status, key) : NULL;
	if (!line)
		return status ? tid : 0;
	line += strlen(key);
	line[strcspn(line, "\n")] = '\0';
	const char *last = strrchr(line, '\t');
	return last ? (int32_t)strtol(last, NULL, 10) : 0;
}

void runtime_names__note_thread(struct runtime_names *names, const struct sample *sample,
				struct task *task)
{
	const struct runtime *runtime = names->runtime;
	if (sample->time_ns < task->name_checked_ns + task->name_wait_ns)
		return;
	struct remote_cursor remote;
	remote_cursor__init(&remote, &runtime->memory, MAX_NAME_READS);
	char name[RUNTIME_MAX_NAME];
	bool is_named =
		runtime->ops->name_thread(runtime->vm, &remote, innermost_tid(task->tid), name);
	uint64_t longer_ns = 2 * task->name_wait_ns + SHORTEST_NAME_WAIT_NS;
	task->name_wait_ns = is_named ? LONGEST_NAME_WAIT_NS : MIN(longer_ns, LONGEST_NAME_WAIT_NS);
	task->name_checked_ns = clock__now_ns();
	if (!is_named || task->name_hash == hash__bytes(name, strlen(name)))
		return;
	task->name_hash = hash__bytes(name, strlen(name));
	name_payload__encode(&(struct name_payload){ name }, output__begin_payload(names->output));
	output__precede(names->output, OWN_THREAD_NAME, sample, 0);
}

void runtime_names__note_code(struct runtime_names *names, const struct sample *sample, uint64_t ip,
			      bool is_return)
{
	const struct runtime *runtime = names->runtime;
	uint64_t vaddr = ip - is_return;
	struct remote_cursor remote;
	remote_cursor__init(&remote, &runtime->memory, MAX_CODE_READS);
	uint64_t identity =
		runtime->ops->identify_code(runtime->vm, &remote, vaddr, sample->time_ns);
	const union hash_value *written = hashmap__find(&names->code, vaddr, 0);
	if (remote.failed || identity == (written ? written->number : 0))
		return;
	if (names->code.len >= MAX_NAMED_ADDRESSES)
		hashmap__exit(&names->code);
	hashmap__findnew(&names->code, vaddr, 0)->number = identity;

	struct jit_payload code = { .size = 1 };
	if (identity)
		runtime->ops->describe_code(runtime->vm, &remote, vaddr, is_return, &code);
	jit_payload__encode(&code, output__begin_payload(names->output));
	output__precede(names->output, OWN_JIT_CODE, sample, vaddr);
}

/* Returns the time since which the descriptor is known to have been that goroutine's. */
static uint64_t remember(struct runtime_names *names, struct goroutine goroutine, uint64_t time_ns)
{
	struct known_goroutine *known =
		&names->goroutines[hash__bits(goroutine.vaddr, GOROUTINE_BITS)];
	if (known->goroutine.id != goroutine.id)
		*known = (struct known_goroutine){ goroutine, time_ns };
	known->since_ns = MIN(known->since_ns, time_ns);
	return known->since_ns;
}

uint64_t runtime_names__goroutine(struct runtime_names *names,
				  const struct thread_state *thread_state)
{
	const struct paused_reads *paused_reads = thread_state->paused_reads;
	bool is_timely = paused_reads && paused_reads->runtime_id == names->runtime->id;
	struct goroutine goroutine =
		is_timely ? paused_reads->goroutine
			  : runtime__find_goroutine(names->runtime, thread_state->regs);
	if (!goroutine.id)
		return 0;
	/*
	 * IDs are never used again, so one that is read before and after a sample held in between.
	 */
	uint64_t time_ns = thread_state->sample->time_ns;
	uint64_t since_ns = remember(names, goroutine, is_timely ? time_ns : clock__now_ns());
	return since_ns <= time_ns ? goroutine.id : 0;
}
