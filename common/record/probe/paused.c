#include "common/record/probe/paused.h"

#include <errno.h>
#include <sys/resource.h>

#include "common/base/clock.h"
#include "common/record/probe/finder_cache.h"
#include "common/record/probe/line_probe.h"
#include "common/record/target/procfs.h"
#include "common/record/target/remote.h"
#include "common/record/target/shared_pages.h"

/* For how long the bounds of generated code are taken to hold. */
#define GENERATED_CODE_NS (5 * NS_PER_MS)

enum {
	DECODER_CACHE_BYTES = 384 * 1024,
	NR_PLACES = 1024,
	PLACE_BYTES = 64, /* code addresses this close together share an entry */
	NR_THREADS = 64,
	/* A thread whose stack pointer jumps further has called exec, or its ID was used again. */
	MAX_STACK_MOVE = 1 << 20,
	CHECKED_CODE_BYTES = 16,
};

struct known_place {
	int32_t pid;
	uint64_t asked_ns;
	struct code_place place;
};

struct known_thread {
	int32_t tid;
	uint64_t stack_pointer;
	uint64_t thread_pointer;
};

struct paused {
	struct record_context *context;
	struct decoder *decoder;
	bool probes;
	struct line_probe probe;
	struct known_place places[NR_PLACES];
	struct known_thread threads[NR_THREADS];
	struct finder_cache finders;

	/* Of the tick at hand. */
	const struct sample *tick;
	struct task_id task;
	struct regs regs;
	struct remote_code code;
	struct code function;
};

struct paused *paused__new(struct record_context *context, bool probes)
{
	struct paused *paused = xcalloc(1, sizeof(*paused));
	paused->context = context;
	paused->decoder = decoder__new(context->arch);
	decoder__limit_caches(paused->decoder, DECODER_CACHE_BYTES);
	paused->probes = probes;
	line_probe__init(&paused->probe, context->probe_size, clock__now_ns);
	return paused;
}

void paused__free(struct paused *paused)
{
	if (!paused)
		return;
	decoder__free(paused->decoder);
	finder_cache__exit(&paused->finders);
	free(paused);
}

static struct known_place *place_slot(struct paused *paused, uint64_t vaddr)
{
	return &paused->places[hash__pair(vaddr / PLACE_BYTES, paused->task.pid) % NR_PLACES];
}

static bool covers(const struct code_place *place, uint64_t vaddr)
{
	if (place->function.size)
		return vaddr - place->function.vaddr < place->function.size;
	return vaddr >= place->map_start && vaddr < place->map_end;
}

/*
 * A prober never waits for the writer, whose maps may lag by a round. Generated code is read now.
 */
static bool ask_writer(struct paused *paused, uint64_t vaddr, struct code_place *place)
{
	struct record_context *context = paused->context;
	if (pthread_mutex_trylock(&context->lock))
		return false;
	const struct thread *thread =
		machine__find_thread(context->machine, paused->task.tid)
			?: machine__find_thread(context->machine, paused->task.pid);
	bool found = thread && thread->process->pid == paused->task.pid &&
		     runtimes__locate_code(context->runtimes, thread->process, vaddr,
					   paused->tick->time_ns - GENERATED_CODE_NS, place);
	pthread_mutex_unlock(&context->lock);
	return found;
}

/* Code that the writer cannot place is read from memory, as generated code is. */
static bool locate(void *ctx, uint64_t vaddr, struct code_place *place)
{
	struct paused *paused = ctx;
	struct known_place *known = place_slot(paused, vaddr);
	uint64_t time_ns = paused->tick->time_ns;
	bool is_known = known->pid == paused->task.pid && covers(&known->place, vaddr);
	/* Asking also shows the writer which code was there, should it be replaced within the
	 * round. */
	bool is_old = !known->place.function.size && time_ns > known->asked_ns + GENERATED_CODE_NS;
	if ((!is_known || is_old) && ask_writer(paused, vaddr, place))
		*known = (struct known_place){ paused->task.pid, time_ns, *place };
	else if (is_known)
		*place = known->place;
	else
		*place = (struct code_place){ .map_end = UINT64_MAX };
	return true;
}

/* The process may have put other code there since the writer last heard of it. */
static bool is_current(struct paused *paused)
{
	const struct code *function = &paused->function;
	uint64_t ip = paused->regs.ip;
	uint8_t live[CHECKED_CODE_BYTES];
	size_t offset = ip - function->vaddr;
	size_t size =
		MIN(MIN(function->size - offset, sizeof(live)), SMALLEST_PAGE - ip % SMALLEST_PAGE);
	if (!function->permanent)
		return true;
	if (!remote__read_binary(paused->task, ip, live, size))
		return false;
	if (memcmp(live, function->bytes + offset, size) == 0)
		return true;
	memset(paused->places, 0, sizeof(paused->places));
	return false;
}

static uint64_t find_thread_pointer(struct paused *paused, uint64_t stack_pointer)
{
	struct known_thread *known = &paused->threads[(uint32_t)paused->task.tid % NR_THREADS];
	uint64_t move =
		MAX(known->stack_pointer, stack_pointer) - MIN(known->stack_pointer, stack_pointer);
	if (known->tid == paused->task.tid && move < MAX_STACK_MOVE)
		return known->thread_pointer;

	struct record_context *context = paused->context;
	if (pthread_mutex_trylock(&context->lock))
		return 0;
	const struct task *task = tasks__find(&context->tasks, paused->task.tid);
	uint64_t thread_pointer = task ? task->thread_pointer : 0;
	/* A thread that is still in the dynamic linker has none yet. */
	if (thread_pointer)
		*known = (struct known_thread){ task->tid, task->stack_pointer, thread_pointer };
	pthread_mutex_unlock(&context->lock);
	return thread_pointer;
}

static bool read_memory(void *ctx, uint64_t vaddr, void *to, size_t size)
{
	const struct paused *paused = ctx;
	uint64_t stack_pointer = paused->regs.values[regs__stack_pointer(paused->context->arch)];
	return sample__read_stack(paused->tick, vaddr - stack_pointer, to, size) ||
	       remote__read(paused->task, vaddr, to, size);
}

static long count_switches(void)
{
	struct rusage usage;
	getrusage(RUSAGE_THREAD, &usage);
	return usage.ru_nvcsw + usage.ru_nivcsw;
}

/*
 * A thread that ran after all would pass for its own rival. It can do so here if the prober is
 * switched out, and elsewhere if an idle CPU takes it from the queue.
 */
static bool stayed_paused(const struct paused *paused, long nr_switches)
{
	return procfs__cpu_of(paused->task.tid) == paused->tick->cpu &&
	       count_switches() == nr_switches;
}

/* Nobody can write such a page without first getting a copy, so one more read shows that much. */
static bool probe_shared_page(struct paused *paused, uint64_t vaddr, struct probe_payload *probe)
{
	uint8_t copies[2][PROBE_MAX_BYTES];
	uint64_t line = line_probe__line_of(&paused->probe, vaddr);
	size_t size = paused->probe.line_size;
	uint64_t start_ns = clock__now_ns();
	for (size_t i = 0; i < ARRAY_SIZE(copies); i++)
		if (!shared_pages__read(paused->task, line, copies[i], size))
			return false;
	uint64_t end_ns = clock__now_ns();
	*probe = (struct probe_payload){ .nr_reads = 1,
					 .window_ns = MAX((end_ns - start_ns) / 2, 1),
					 .paused_ns =
						 MIN(end_ns - paused->tick->time_ns, UINT32_MAX) };
	return memcmp(copies[0], copies[1], size) == 0;
}

static bool probe_line(struct paused *paused, const struct inferred_access *charged,
		       long nr_switches, struct probe_payload *probe)
{
	uint64_t vaddr = charged->vaddr;
	struct probed_access access = { paused->task.tid, charged->what.size, vaddr,
					paused->tick->time_ns };
	if (shared_pages__include(paused->task, vaddr))
		return probe_shared_page(paused, vaddr, probe);
	if (!line_probe__run(&paused->probe, access, probe))
		return false;
	if (!probe_payload__moved(probe))
		return true;
	infer__company(paused->decoder, &paused->function, &paused->regs,
		       &(struct memory_reader){ read_memory, paused, true },
		       line_probe__line_of(&paused->probe, vaddr), vaddr, probe);
	return stayed_paused(paused, nr_switches);
}

/* No collection can begin while a thread is paused in the program's own code. */
static void read_runtime(struct paused *paused, long nr_switches, struct tick_result *result)
{
	struct finder *finder =
		finder_cache__find(&paused->finders, paused->context, paused->task.pid);
	result->paused_reads = (struct paused_reads){ 0 };
	if (!finder)
		return;
	struct thread_state thread_state = { .sample = paused->tick, .regs = &paused->regs };
	bool with_evidence = !result->probed || probe_payload__moved(&result->probe);
	if (!finder__read_paused(finder, &thread_state, &result->inference, with_evidence,
				 &result->paused_reads) &&
	    !stayed_paused(paused, nr_switches))
		result->paused_reads.nr_objects = 0;
}

enum examination paused__examine(struct paused *paused, const struct sample *tick,
				 struct tick_result *result)
{
	enum arch arch = paused->context->arch;
	if (!sample__has(tick, SAMPLE_REGS) || tick->regs_abi != PERF_SAMPLE_REGS_ABI_64)
		return EXAMINATION_FAILED;
	paused->tick = tick;
	paused->task = (struct task_id){ tick->pid, tick->tid };
	regs__from_perf(&paused->regs, arch, tick->regs);
	paused->regs.thread_pointer =
		find_thread_pointer(paused, paused->regs.values[regs__stack_pointer(arch)]);
	remote_code__init_with(&paused->code, paused->task,
			       (struct code_locator){ locate, paused });
	errno = 0;
	if (!remote_code__find(&paused->code, paused->regs.ip, &paused->function) ||
	    !is_current(paused))
		return errno == EPERM || errno == ENOSYS ? EXAMINATION_REFUSED : EXAMINATION_FAILED;

	result->time_ns = tick->time_ns;
	result->tid = tick->tid;
	infer__accesses(paused->decoder, &paused->function, &paused->regs,
			&(struct memory_reader){ read_memory, paused, true }, &result->inference);
	const struct inferred_access *charged = inference__charged(&result->inference);
	long nr_switches = count_switches();
	result->probed = charged && paused->probes &&
			 probe_line(paused, charged, nr_switches, &result->probe);
	read_runtime(paused, nr_switches, result);
	/* The writer may know the thread pointer, or the function's start. */
	bool incomplete = !paused->regs.thread_pointer || !paused->function.permanent;
	return !charged && incomplete ? EXAMINATION_FAILED : EXAMINED;
}
