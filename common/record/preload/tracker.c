#include "common/record/preload/tracker.h"

enum {
	REPORTS_PER_CHUNK = CHANNEL_CHUNK_SIZE / sizeof(struct heap_report)
};

static bool is_tracking(void)
{
	return process.table && process.settings.track_heap;
}

/* Returns NULL if the calling thread cannot report now. */
ALWAYS_INLINE struct thread *enter(void)
{
	struct thread *thread = thread__findnew();
	if (!thread || thread->reporting || !process.settings.track_heap)
		return NULL;
	thread->reporting = true;
	atomic_signal_fence(memory_order_seq_cst);
	return thread;
}

ALWAYS_INLINE void leave(struct thread *thread)
{
	atomic_signal_fence(memory_order_seq_cst);
	thread->reporting = false;
}

/* Reports are built in place: copying one that was just written field by field stalls the CPU. */
ALWAYS_INLINE struct heap_report *reserve(struct thread *thread)
{
	struct heap_report *room =
		channel_log__reserve(&thread->slot->heap, process.channel, sizeof(*room));
	if (!room) {
		channel__note_trouble(process.channel, TROUBLE_REPORTS_DROPPED);
		process__note_drop(thread);
	}
	return room;
}

uint64_t tracker__now(void)
{
	return channel__stamp(&process.settings);
}

void tracker__report_allocation(const struct allocation *allocation)
{
	struct thread *thread = enter();
	if (!thread)
		return;
	uint32_t stack = stacks__identify(thread, &allocation->wrapper, allocation->caller);
	struct heap_report *report = stack == STACK_NESTED ? NULL : reserve(thread);
	if (report) {
		size_t alignment = allocation->alignment;
		*report = (struct heap_report){
			.stamp = tracker__now(),
			.kind = allocation->call == ALLOCATOR_MMAP ? REPORT_MAPPED
								   : REPORT_ALLOCATED,
			.block = { (uintptr_t)allocation->address, allocation->size },
			.stack = stack,
			.call = allocation->call,
			.alignment_log2 = alignment ? __builtin_ctzl(alignment) : 0,
		};
		channel_log__publish(&thread->slot->heap);
	}
	leave(thread);
}

/* The thread's latest report, if it is of this block's allocation and in the current chunk. */
static const struct heap_report *latest_allocation(const struct channel_log *log,
						   const void *address)
{
	uint64_t nr_in_chunk = channel_log__length(log) + REPORTS_PER_CHUNK - log->capacity;
	if (!log->last_chunk || !nr_in_chunk || nr_in_chunk > REPORTS_PER_CHUNK)
		return NULL;
	const struct heap_report *reports = (const void *)process.channel->chunks[log->last_chunk];
	const struct heap_report *latest = &reports[nr_in_chunk - 1];
	bool matches =
		latest->kind == REPORT_ALLOCATED && latest->block.address == (uintptr_t)address;
	return matches ? latest : NULL;
}

/*
 * Most blocks are freed at once, and then neither report need reach the recorder. The allocation
 * is withdrawn first and the clock read afterwards: if the report is still young by then, the
 * recorder cannot have taken it. A sample's interrupt outlasts that time, so a block that is live
 * when its thread is sampled is kept.
 */
static bool report_release(struct thread *thread, const void *address)
{
	struct channel_log *log = &thread->slot->heap;
	const struct heap_report *allocated = latest_allocation(log, address);
	if (allocated)
		atomic_store_explicit(&log->length, channel_log__length(log) - 1,
				      memory_order_relaxed);
	atomic_signal_fence(memory_order_seq_cst);
	uint64_t now = tracker__now();
	if (allocated) {
		if (now - allocated->stamp < process.settings.retract_stamps)
			return true;
		channel_log__publish(log);
	}
	struct heap_report *report = reserve(thread);
	if (!report)
		return false;
	*report = (struct heap_report){ .stamp = now,
					.kind = REPORT_FREED,
					.freed = { (uintptr_t)address, now } };
	channel_log__publish(log);
	return true;
}

static void cast_doubt(_Atomic uint64_t *doubt)
{
	atomic_store_explicit(doubt, tracker__now(), memory_order_relaxed);
}

static void cast_doubt_on_block(const void *address)
{
	if (is_tracking())
		cast_doubt(channel__block_doubt(process.channel, (uintptr_t)address));
}

struct thread *tracker__begin_release(const void *address)
{
	if (!address)
		return NULL;
	struct thread *thread = enter();
	if (!thread) {
		cast_doubt_on_block(address);
		return NULL;
	}
	if (thread->releasing != address && !report_release(thread, address))
		cast_doubt_on_block(address);
	thread->releasing = address;
	leave(thread);
	return thread;
}

static bool send_report(struct heap_report report)
{
	struct thread *thread = enter();
	if (!thread)
		return false;
	struct heap_report *room = reserve(thread);
	if (room) {
		*room = report;
		room->stamp = tracker__now();
		channel_log__publish(&thread->slot->heap);
	}
	leave(thread);
	return room;
}

void tracker__released_since(const void *address, uint64_t stamp)
{
	struct heap_report report = { .kind = REPORT_FREED,
				      .freed = { (uintptr_t)address, stamp } };
	if (address && !send_report(report))
		cast_doubt_on_block(address);
}

void tracker__unmapped(const void *address, size_t size)
{
	struct heap_report report = { .kind = REPORT_UNMAPPED,
				      .block = { (uintptr_t)address, size } };
	if (!send_report(report) && is_tracking())
		cast_doubt(&process.channel->mapping_doubt);
}

void tracker__withdrawn(void)
{
	send_report((struct heap_report){ .kind = REPORT_WITHDRAWN });
}
