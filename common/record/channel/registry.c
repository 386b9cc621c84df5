#include "common/record/channel/registry.h"

#include <errno.h>
#include <signal.h>
#include <unistd.h>

#include "common/base/alloc.h"

void registry__init(struct registry *registry, struct channel_settings *settings)
{
	*registry = (struct registry){ 0 };
	stamp_clock__init(&registry->clock, settings);
}

void registry__exit(struct registry *registry)
{
	vec__for_each(reporter, &registry->reporters)
		free(*reporter);
	vec__exit(&registry->reporters);
	vec__for_each(member, &registry->members)
		member__put(*member);
	vec__exit(&registry->members);
	stamp_clock__exit(&registry->clock);
}

void registry__add(struct registry *registry, struct member *member)
{
	vec__push(&registry->members, member);
}

static uint32_t following_chunk(const struct log_reader *reader)
{
	uint32_t chunk = reader->chunk ? reader->channel->next_chunk[reader->chunk]
				       : reader->log->first_chunk;
	return chunk < CHANNEL_NR_CHUNKS ? chunk : 0;
}

bool log_reader__next_chunk(struct log_reader *reader)
{
	uint32_t chunk = following_chunk(reader);
	if (!chunk)
		return false;
	if (reader->chunk)
		channel__give_chunk(reader->channel, reader->chunk);
	reader->chunk = chunk;
	reader->next = reader->channel->chunks[chunk];
	reader->chunk_end = reader->next + ROUND_DOWN(CHANNEL_CHUNK_SIZE, reader->report_size);
	return true;
}

/* Once its writer has ended. */
static void log_reader__close(struct log_reader *reader)
{
	for (size_t i = 0; i < CHANNEL_NR_CHUNKS && log_reader__next_chunk(reader); i++)
		;
	if (reader->chunk)
		channel__give_chunk(reader->channel, reader->chunk);
}

static void log_reader__refresh(struct log_reader *reader)
{
	/* A longer log would have to be a loop of chunks. */
	uint64_t most = (uint64_t)CHANNEL_NR_CHUNKS * (CHANNEL_CHUNK_SIZE / reader->report_size);
	uint64_t length = atomic_load_explicit(&reader->log->length, memory_order_acquire);
	reader->length = MIN(length, reader->position + most);
}

/* An exec ends the threads of the image before it, one of which keeps its ID. */
static void end_replaced_threads(struct reporter *a, struct reporter *b)
{
	if (a->member->image.pid != b->member->image.pid || a->member == b->member)
		return;
	struct reporter *older = a->member->image.stamp < b->member->image.stamp ? a : b;
	uint64_t replaced = (older == a ? b : a)->member->image.stamp;
	if (!older->end_stamp || replaced < older->end_stamp)
		older->end_stamp = replaced;
	older->replaced = true;
}

/* A thread that has ended already belongs to nobody, and passes. */
static bool is_of_another_process(int32_t pid, int32_t tid)
{
	if (tid <= 0)
		return true;
	if (tgkill(pid, tid, 0) == 0 || errno == EPERM)
		return false;
	return kill(tid, 0) == 0 || errno == EPERM;
}

static void add_reporter(struct registry *registry, struct member *member, uint32_t index)
{
	struct channel *channel = member->channel;
	struct channel_slot *slot = &channel->slots[index];
	struct thread_facts facts = slot->facts;
	member->holds_slot.items[index] = true;
	if (is_of_another_process(member->image.pid, facts.tid))
		return;
	struct reporter *reporter = xmalloc(sizeof(*reporter));
	*reporter = (struct reporter){
		.member = member,
		.facts = facts,
		.slot = index,
		.heap = { .channel = channel,
			  .log = &slot->heap,
			  .report_size = sizeof(struct heap_report) },
		.ticks = { .channel = channel,
			   .log = &slot->ticks,
			   .report_size = sizeof(struct tick_report) },
	};
	reporter->facts.name[CHANNEL_NAME_SIZE - 1] = '\0';
	vec__for_each(other, &registry->reporters)
		end_replaced_threads(*other, reporter);
	vec__push(&registry->reporters, reporter);
	member->nr_threads++;
}

static void find_new_threads(struct registry *registry)
{
	vec__for_each(entry, &registry->members) {
		struct member *member = *entry;
		uint32_t nr_slots = member->channel->nr_slots_used;
		for (uint32_t index = 0; index < MIN(nr_slots, CHANNEL_NR_SLOTS); index++) {
			if (index == member->holds_slot.len)
				vec__push(&member->holds_slot, false);
			if (!member->holds_slot.items[index] &&
			    member->channel->slot_states[index] == SLOT_READY)
				add_reporter(registry, member, index);
		}
	}
}

void registry__find_ended(struct registry *registry)
{
	find_new_threads(registry);
	AUTO_VEC(struct reporter *) ended = { 0 };
	vec__for_each(reporter, &registry->reporters) {
		int32_t pid = (*reporter)->member->image.pid;
		if (!(*reporter)->end_stamp && tgkill(pid, (*reporter)->facts.tid, 0) &&
		    errno != EPERM)
			vec__push(&ended, *reporter);
	}
	if (!ended.len)
		return;
	uint64_t now = stamp_clock__read(&registry->clock).stamp;
	vec__for_each(reporter, &ended)
		(*reporter)->end_stamp = now;
	/* This may be the last round, so let the horizon pass their last reports. */
	usleep(CHANNEL_SETTLE_NS / NS_PER_US);
}

static void take_tallies(struct registry *registry, struct member *member)
{
	uint64_t nr_lost = member->channel->nr_lost_ticks;
	if (nr_lost > member->nr_lost_ticks) {
		registry->nr_lost_ticks += nr_lost - member->nr_lost_ticks;
		member->nr_lost_ticks = nr_lost;
	}
	registry->troubles |= member->channel->troubles;
}

void registry__update(struct registry *registry)
{
	uint64_t settled_ns = stamp_clock__read(&registry->clock).time_ns - CHANNEL_SETTLE_NS;
	registry->horizon =
		(struct clock_reading){ stamp_clock__to_stamp(&registry->clock, settled_ns),
					settled_ns };
	find_new_threads(registry);
	vec__for_each(reporter, &registry->reporters) {
		log_reader__refresh(&(*reporter)->heap);
		log_reader__refresh(&(*reporter)->ticks);
	}
	vec__for_each(member, &registry->members)
		take_tallies(registry, *member);
}

static void dismiss(struct reporter *reporter)
{
	struct member *member = reporter->member;
	log_reader__close(&reporter->heap);
	log_reader__close(&reporter->ticks);
	memset(&member->channel->slots[reporter->slot], 0, sizeof(struct channel_slot));
	member->channel->slot_states[reporter->slot] = SLOT_FREE;
	member->holds_slot.items[reporter->slot] = false;
	member->nr_threads--;
	free(reporter);
}

static void dismiss_members(struct registry *registry)
{
	size_t kept = 0;
	vec__for_each(member, &registry->members) {
		if ((*member)->nr_threads)
			registry->members.items[kept++] = *member;
		else
			member__put(*member);
	}
	registry->members.len = kept;
}

void registry__dismiss_ended(struct registry *registry)
{
	size_t kept = 0;
	vec__for_each(reporter, &registry->reporters) {
		if (registry__has_ended(registry, *reporter))
			dismiss(*reporter);
		else
			registry->reporters.items[kept++] = *reporter;
	}
	registry->reporters.len = kept;
	dismiss_members(registry);
}
