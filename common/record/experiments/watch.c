/*
 * A thread has few watchpoints (four on x86-64) of eight bytes each, so a burst walks over the line
 * in steps. Every watchpoint switches itself off after a few hits, which bounds what the workload
 * pays. They belong to the recorder's descriptors, so they vanish with it however it ends.
 *
 * Bursts are paid for out of a budget that grows with the time recorded. One that finds a writer
 * costs less of it, so a program with nothing to find is the one disturbed least.
 */
#include "common/record/experiments/watch.h"

#include <errno.h>
#include <linux/hw_breakpoint.h>
#include <sys/ioctl.h>

#include "common/base/clock.h"
#include "common/base/log.h"
#include "common/record/cpu_time.h"
#include "common/record/kernel/attr.h"
#include "common/record/kernel/refusal.h"

#define STEP_NS (12 * NS_PER_MS)
#define HIT_COST_NS (15 * NS_PER_US)
#define BUDGET_CAP_NS (6 * NS_PER_MS)
/* Stands for the ID of every watchpoint; the kernel's own never get this high. */
#define WATCHPOINT_ID UINT64_C(0xc2cffffffffffff0)

enum {
	WORD_BYTES = 8,
	MAX_SLOTS = 4,
	/* Enough that the first thread to run is still trapping when the next one starts. */
	HITS_PER_WORD = 24,
	/* Every thread that can be running is watched, and this many more. */
	SPARE_THREADS = 30,
	STACK_COPY_BYTES = 640,
	RING_BYTES = 32 * 1024,
	/* The budget grows by one nanosecond in this many. */
	BUDGET_DIVISOR = 2000,
	FRUITFUL_DISCOUNT = 16,
};

struct watched_thread {
	int32_t tid;
	uint64_t line; /* its address in this thread's process */
	struct ring ring;
	int fds[MAX_SLOTS];
	size_t nr_fds;
};

struct watch {
	struct record_context *context;
	const struct event *event;
	ring_reader take_hit;
	void *ctx;
	uint32_t line_size;
	size_t nr_slots; /* that a thread is known to have free */
	bool unavailable;
	uint64_t budget_spent_ns; /* bursts are paid for up to this time */
	struct buffer hit;

	/* The current burst, if it has threads. */
	VEC(struct watched_thread) threads;
	struct line_use target;
	uint32_t next_offset;
	uint64_t start_ns;
	uint64_t deadline_ns;
	uint64_t cost_ns;
	bool fruitful;
	bool has_gaps; /* some thread could not be armed */
};

struct watch *watch__new(struct record_context *context, struct evlist *kernel_events,
			 ring_reader take_hit, void *ctx)
{
	struct perf_event_attr attr = attr__dummy();
	attr.type = PERF_TYPE_BREAKPOINT;
	attr.config = 0;
	attr.bp_type = HW_BREAKPOINT_W;
	attr.bp_len = WORD_BYTES;
	attr.disabled = 1;
	attr.sample_type |=
		PERF_SAMPLE_IP | PERF_SAMPLE_ADDR | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
	attr.sample_regs_user = regs__perf_mask(context->arch);
	attr.sample_stack_user = STACK_COPY_BYTES;
	struct event *event = evlist__add(kernel_events, &attr, WATCHPOINT_EVENT_NAME);
	evlist__add_id(kernel_events, event, WATCHPOINT_ID);

	struct watch *watch = xmalloc(sizeof(*watch));
	*watch = (struct watch){
		.context = context,
		.event = event,
		.take_hit = take_hit,
		.ctx = ctx,
		.line_size = env__line_size(&kernel_events->env),
		.nr_slots = MAX_SLOTS,
	};
	return watch;
}

static void disarm(struct watch *watch)
{
	vec__for_each(thread, &watch->threads) {
		ring__unmap(&thread->ring);
		while (thread->nr_fds)
			close(thread->fds[--thread->nr_fds]);
	}
}

void watch__free(struct watch *watch)
{
	if (!watch)
		return;
	disarm(watch);
	vec__exit(&watch->threads);
	buffer__exit(&watch->hit);
	free(watch);
}

/* The start of a hit, under the sample type above. */
struct hit_head {
	struct perf_event_header header;
	uint64_t id;
	uint64_t ip;
	int32_t pid;
	int32_t tid;
};

static struct error *relabel_hit(void *ctx, const struct perf_event_header *header)
{
	struct watch *watch = ctx;
	if (header->type != PERF_RECORD_SAMPLE || header->size < sizeof(struct hit_head))
		return NULL;
	watch->hit.len = 0;
	buffer__put(&watch->hit, header, header->size);
	struct hit_head *head = (struct hit_head *)watch->hit.bytes;
	head->id = WATCHPOINT_ID;
	watch->cost_ns += HIT_COST_NS;
	watch->fruitful |= head->tid != watch->target.tid;
	return watch->take_hit(watch->ctx, &head->header);
}

struct error *watch__drain(struct watch *watch)
{
	struct error *err = NULL;
	vec__for_each(thread, &watch->threads)
		if (!err && thread->ring.control)
			err = ring__drain(&thread->ring, relabel_hit, watch);
	return err;
}

static struct error *arm_word(struct watch *watch, struct watched_thread *thread, uint64_t vaddr)
{
	struct perf_event_attr attr = watch->event->attr;
	attr.bp_addr = vaddr;
	int fd = attr__open(&attr, thread->tid, -1, -1);
	if (fd < 0)
		return refusal__of_open(errno, &attr, thread->tid);

	size_t pages = MAX(RING_BYTES / getpagesize(), 1);
	if (thread->nr_fds ? ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, thread->fds[0]) != 0
			   : !ring__map(&thread->ring, fd, pages)) {
		int code = errno;
		close(fd);
		return refusal__of_mmap(code, (pages + 1) * getpagesize() * watch->threads.len);
	}
	thread->fds[thread->nr_fds++] = fd;
	return NULL;
}

static struct error *arm_thread(struct watch *watch, struct watched_thread *thread)
{
	for (size_t slot = 0; slot < watch->nr_slots; slot++) {
		uint64_t offset = watch->next_offset + slot * WORD_BYTES;
		struct error *err = offset < watch->line_size
					    ? arm_word(watch, thread, thread->line + offset)
					    : NULL;
		if (err && err->code == ENOSPC && slot) {
			watch->nr_slots = slot;
			error__free(err);
		} else if (err) {
			return err;
		}
	}
	return NULL;
}

static void give_up(struct watch *watch, const struct error *err)
{
	watch->unavailable = true;
	log__note("a writer that is seldom sampled may be missed, for lack of watchpoints: %s",
		  err->message);
	output__send_info(watch->context->output, INFO_NO_WATCH, err->message);
}

/* All at once, so that the hits of threads that write at the same time come out interleaved. */
static void enable_words(const struct watch *watch)
{
	for (size_t slot = 0; slot < watch->nr_slots; slot++)
		vec__for_each(thread, &watch->threads)
			if (slot < thread->nr_fds)
				ioctl(thread->fds[slot], PERF_EVENT_IOC_REFRESH, HITS_PER_WORD);
}

/* Returns whether any thread is armed. One that has exited is no trouble. */
static bool arm_step(struct watch *watch)
{
	AUTO(error) *trouble = NULL;
	bool any = false;
	vec__for_each(thread, &watch->threads) {
		struct error *err = arm_thread(watch, thread);
		any |= !err;
		if (err && err->code != ESRCH && !trouble)
			trouble = err;
		else
			error__free(err);
	}
	enable_words(watch);
	watch->has_gaps |= trouble != NULL;
	if (!any && trouble)
		give_up(watch, trouble);
	watch->next_offset += watch->nr_slots * WORD_BYTES;
	watch->deadline_ns = clock__now_ns() + STEP_NS;
	return any;
}

static uint64_t line_of(const struct watch *watch, uint64_t vaddr)
{
	return vaddr & ~((uint64_t)watch->line_size - 1);
}

static bool find_line(const struct watch *watch, const struct task *task, uint64_t *line)
{
	const struct line_use *target = &watch->target;
	uint64_t vaddr = target->vaddr;
	if (task->pid != target->pid) {
		if (!target->shared)
			return false;
		const struct thread *thread =
			machine__findnew_thread(watch->context->machine, task->pid, task->tid);
		if (!process__find_vaddr(thread->process, target->key, &vaddr))
			return false;
	}
	*line = line_of(watch, vaddr);
	return true;
}

struct candidate {
	struct task *task;
	uint64_t line;
	bool running; /* it was sampled since it was last watched */
};

/* A writer that slows others is running. The rest take turns. */
static int compare_candidates(const void *left, const void *right)
{
	const struct candidate *a = left, *b = right;
	return COMPARE(b->running, a->running)
		       ?: COMPARE(a->task->last_watch_ns, b->task->last_watch_ns)
		       ?: COMPARE(b->task->last_sample_ns, a->task->last_sample_ns);
}

static void choose_threads(struct watch *watch, uint64_t now_ns)
{
	AUTO_VEC(struct candidate) candidates = { 0 };
	hashmap__for_each(entry, &watch->context->tasks.by_tid) {
		struct candidate candidate = { .task = entry->value.pointer };
		candidate.running = candidate.task->last_sample_ns > candidate.task->last_watch_ns;
		if (find_line(watch, candidate.task, &candidate.line))
			vec__push(&candidates, candidate);
	}
	if (candidates.len < 2)
		return;
	vec__sort(&candidates, compare_candidates);
	candidates.len = MIN(candidates.len, (size_t)watch->context->nr_cpus + SPARE_THREADS);
	vec__for_each(candidate, &candidates) {
		candidate->task->last_watch_ns = now_ns;
		vec__push(&watch->threads, (struct watched_thread){ .tid = candidate->task->tid,
								    .line = candidate->line });
	}
}

static void begin_burst(struct watch *watch, struct hot_lines *hot, uint64_t now_ns)
{
	if (watch->unavailable ||
	    watch->budget_spent_ns > now_ns + BUDGET_CAP_NS * BUDGET_DIVISOR ||
	    !hot_lines__pick_unexplained(hot, &watch->target))
		return;
	watch->next_offset = 0;
	watch->start_ns = now_ns;
	watch->cost_ns = 0;
	watch->fruitful = watch->has_gaps = false;
	choose_threads(watch, now_ns);
}

static void end_burst(struct watch *watch, uint64_t now_ns, bool whole)
{
	const struct line_use *target = &watch->target;
	struct output *output = watch->context->output;
	if (whole && !watch->has_gaps) {
		time_payload__encode(&(struct time_payload){ watch->start_ns, now_ns },
				     output__begin_payload(output));
		output__note(output, OWN_WATCH_BURST, target->pid, target->tid,
			     line_of(watch, target->vaddr));
	}
	log__debug("watched %#llx in %zu threads for %llu us of CPU time: %s",
		   (unsigned long long)target->vaddr, watch->threads.len,
		   (unsigned long long)(watch->cost_ns / NS_PER_US),
		   watch->fruitful ? "another thread writes it" : "no other writer");
	/* The budget is for two threads, so that a burst is no rarer where more of them run. */
	uint64_t pairs = MAX(MIN(watch->threads.len, watch->context->nr_cpus) / 2, 1);
	uint64_t price_ns = watch->cost_ns / pairs / (watch->fruitful ? FRUITFUL_DISCOUNT : 1);
	watch->budget_spent_ns = MAX(watch->budget_spent_ns, now_ns) + price_ns * BUDGET_DIVISOR;
	disarm(watch);
	watch->threads.len = 0;
}

struct error *watch__advance(struct watch *watch, struct hot_lines *hot, uint64_t now_ns)
{
	if (!watch->threads.len)
		begin_burst(watch, hot, now_ns);
	else if (now_ns < watch->deadline_ns)
		return NULL;
	if (!watch->threads.len)
		return NULL;

	uint64_t cpu_before_ns = cpu_time__of_thread_ns();
	struct error *err = watch__drain(watch);
	disarm(watch);
	bool whole = watch->next_offset >= watch->line_size;
	bool armed = !whole && arm_step(watch);
	watch->cost_ns += cpu_time__of_thread_ns() - cpu_before_ns;
	if (!armed)
		end_burst(watch, now_ns, whole);
	return err;
}

uint64_t watch__deadline_ns(const struct watch *watch)
{
	return watch->threads.len ? watch->deadline_ns : UINT64_MAX;
}

/* x86-64 traps once the write is done, arm64 before it. */
static uint64_t find_writing_ip(struct snapshot *hit)
{
	uint64_t ip = hit->regs.ip;
	if (hit->context->arch == ARCH_X86_64 && hit->function.size)
		decoder__previous(hit->context->decoder, &hit->function, hit->regs.ip, &ip);
	return ip;
}

void watch__explain_hit(struct snapshot *hit, struct inferred_access *write)
{
	struct inference inference;
	snapshot__infer(hit, true, &inference);
	uint64_t word = ROUND_DOWN(hit->sample->vaddr, WORD_BYTES);
	uint64_t ip = find_writing_ip(hit);

	/* A repeated string instruction traps at itself, so the other writes are second choice. */
	const struct inferred_access *found = NULL;
	for (size_t i = 0; i < inference.nr_accesses; i++) {
		const struct inferred_access *access = &inference.accesses[i];
		if ((access->what.flags & ACCESS_WRITE) && access->vaddr < word + WORD_BYTES &&
		    access->vaddr + access->what.size > word && (!found || access->what.ip == ip))
			found = access;
	}
	if (found) {
		*write = *found;
		write->what.flags &= ~ACCESS_CHARGED;
		return;
	}

	/* Without the address, all that is certain is that some byte of the word was written. */
	*write = (struct inferred_access){ .vaddr = word };
	if (!hit->function.size ||
	    !decoder__describe(hit->context->decoder, &hit->function, ip, &write->what) ||
	    !(write->what.flags & ACCESS_WRITE))
		write->what = (struct access_payload){ .ip = hit->regs.ip, .flags = ACCESS_WRITE };
	if (write->what.size != WORD_BYTES) {
		write->what.flags |= ACCESS_ADDRESS_LOST;
		write->what.base_register = REGISTER_NONE;
	}
	write->what.size = WORD_BYTES;
}
