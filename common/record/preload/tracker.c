#include "common/record/preload/tracker.h"

#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

/* A fork's child inherits it, and so reports the end of its parent's blocks. */
static struct address_filter ever_reported;

/* Spares the report of a release that the recorder would not know. */
static bool may_be_known(const struct shadow *shadow, uintptr_t address)
{
	return address_filter__may_hold(&ever_reported, address) ||
	       (shadow->is_used && address_filter__may_hold(&shadow->adopted, address));
}

static bool enter(void)
{
	if (!process__enter())
		return false;
	if (process.settings.track_heap)
		return true;
	process__leave();
	return false;
}

static bool enter_to_release(void)
{
	if (enter())
		return true;
	if (process.fork_local && !process.fork_local->missed_a_release)
		process.fork_local->missed_a_release = true;
	return false;
}

/* Returns NULL if the calling thread cannot report now. */
static struct thread *lock_log(void)
{
	struct thread *thread = process.channel->closed ? NULL : thread__findnew();
	if (!thread || thread->reporting)
		return NULL;
	thread->reporting = true;
	atomic_signal_fence(memory_order_seq_cst);
	return thread;
}

static void unlock_log(struct thread *thread)
{
	atomic_signal_fence(memory_order_seq_cst);
	thread->reporting = false;
}

static bool append(struct thread *thread, struct heap_report report)
{
	struct channel_log *log = &thread->slot->heap;
	struct heap_report *room = channel_log__reserve(log, process.channel, sizeof(*room));
	if (!room) {
		channel__note_trouble(process.channel, TROUBLE_REPORTS_DROPPED);
		process__note_drop(thread);
		return false;
	}
	*room = report;
	room->stamp = channel__stamp(&process.settings);
	channel_log__publish(log);
	return true;
}

static bool send_report(struct heap_report report)
{
	struct thread *thread = lock_log();
	if (!thread)
		return false;
	bool sent = append(thread, report);
	unlock_log(thread);
	return sent;
}

static bool report_allocation(const struct allocation *allocation)
{
	struct thread *thread = lock_log();
	if (!thread)
		return false;
	struct heap_report report = {
		.kind = allocation->call == ALLOCATOR_MMAP ? REPORT_MAPPED : REPORT_ALLOCATED,
		.block = { allocation->address, allocation->size },
		.stack = stacks__identify(thread, allocation->caller),
		.call = allocation->call,
		.alignment_log2 = allocation->alignment_log2,
	};
	bool sent = report.stack != STACK_NESTED && append(thread, report);
	unlock_log(thread);
	return sent;
}

static void start_shadow(struct shadow *shadow)
{
	if (shadow->is_used)
		return;
	shadow->is_used = true;
	process.fork_local->shadow = shadow;
}

static void track(const struct allocation *allocation, uintptr_t outer_caller)
{
	struct shadow *shadow = &process.channel->shadow;
	struct site *site = allocation__fits_shadow(allocation)
				    ? sites__findnew(shadow, allocation, outer_caller)
				    : NULL;
	bool reported = false;
	if (site && !sites__pay(shadow, site, allocation))
		start_shadow(shadow);
	else
		reported = report_allocation(allocation);
	if (reported)
		address_filter__add(&ever_reported, allocation->address);
	if (!shadow->is_used)
		return;

	/* An earlier block's word would let this one's release pass unreported. */
	_Atomic uint64_t *place = shadow__word_at(shadow, allocation->address);
	if (shadow_word__is_of(*place, allocation->address, 0))
		*place = 0;
	if (site)
		shadow__add(shadow, allocation, site, shadow->epoch,
			    reported ? SHADOW_REPORTED : 0);
}

static void consider(const struct allocation *allocation)
{
	uintptr_t outer_caller = sites__find_outer_caller(allocation);
	struct shadow *shadow = tracker__shadow();
	if (shadow && allocation__fits_shadow(allocation) &&
	    shadow__add_if_resting(shadow, allocation,
				   sites__findnew(shadow, allocation, outer_caller)))
		return;
	if (!enter())
		return;
	track(allocation, outer_caller);
	process__leave();
}

void *tracker__consider_allocation(void *address, size_t size, uint16_t kind, uintptr_t pc,
				   uintptr_t sp, uintptr_t fp)
{
	if (address && size && !process.has_withdrawn)
		consider(&(struct allocation){
			(uintptr_t)address, size, (uint8_t)kind, kind >> 8, { pc, sp, fp } });
	return address;
}

static void cast_doubt(_Atomic uint64_t *doubt)
{
	atomic_store_explicit(doubt, channel__stamp(&process.settings), memory_order_relaxed);
}

static void end_word(struct shadow *shadow, uintptr_t address)
{
	_Atomic uint64_t *place = shadow__word_at(shadow, address);
	if (shadow->is_used && shadow_word__is_of(*place, address, 0))
		*place &= ~(uint64_t)(SHADOW_LIVE | SHADOW_REPORTED);
}

void tracker__consider_release(uintptr_t address)
{
	const struct shadow *in_use = tracker__shadow();
	if ((in_use && !may_be_known(in_use, address)) || !enter_to_release())
		return;
	struct shadow *shadow = &process.channel->shadow;
	end_word(shadow, address);
	struct heap_report report = { .kind = REPORT_FREED, .block.address = address };
	if (may_be_known(shadow, address) && !send_report(report))
		cast_doubt(channel__block_doubt(process.channel, address));
	process__leave();
}

void tracker__unmapped(const void *address, size_t size)
{
	if (!enter_to_release())
		return;
	struct heap_report report = { .kind = REPORT_UNMAPPED,
				      .block = { (uintptr_t)address, size } };
	if (!send_report(report))
		cast_doubt(&process.channel->mapping_doubt);
	process__leave();
}

void tracker__doubt_all(void)
{
	struct channel *channel = process.channel;
	cast_doubt(&channel->mapping_doubt);
	for (size_t i = 0; i < ARRAY_SIZE(channel->block_doubts); i++)
		cast_doubt(&channel->block_doubts[i]);
	uintptr_t start = ROUND_DOWN((uintptr_t)channel->shadow.words, getauxval(AT_PAGESZ));
	syscall(SYS_madvise, start, (uintptr_t)(channel + 1) - start, MADV_REMOVE);
}

void tracker__withdrawn(void)
{
	if (!send_report((struct heap_report){ .kind = REPORT_WITHDRAWN }))
		tracker__doubt_all();
}
