#include "common/record/heap/notes.h"

#include "common/event/payload.h"
#include "common/record/heap/unreported.h"

enum {
	/* How far from its thread pointer a thread's static thread-locals are looked for. */
	THREAD_LOCAL_REACH = 1 << 20,
};

/* Sends the payload that has been encoded. */
static struct error *send_note(const struct heap_notes *notes, const char *event_name,
			       uint64_t time_ns, int32_t pid, int32_t tid, uint64_t vaddr)
{
	struct record record = {
		.kind = RECORD_SAMPLE,
		.event = evlist__find_by_name(notes->evlist, event_name),
		.time_ns = time_ns,
		.sample = {
			.present = SAMPLE_IP | SAMPLE_TID | SAMPLE_TIME | SAMPLE_ADDR | SAMPLE_CPU |
				   SAMPLE_RAW,
			.cpu_mode = PERF_RECORD_MISC_USER,
			.pid = pid,
			.tid = tid,
			.time_ns = time_ns,
			.vaddr = vaddr,
			.raw = notes->payload->bytes,
			.raw_size = notes->payload->len,
		},
	};
	notes->payload->len = 0;
	return record.event ? record_sink__deliver(notes->sink, &record) : NULL;
}

static uint64_t to_ns(const struct heap_notes *notes, uint64_t stamp)
{
	return stamp_clock__to_ns(&notes->registry->clock, stamp);
}

static struct error *send_releases(const struct heap_notes *notes, uint64_t time_ns)
{
	struct error *err = NULL;
	for (size_t i = 0; i < notes->ledger->releases.len && !err; i++) {
		const struct heap_release *release = &notes->ledger->releases.items[i];
		struct time_payload life = { release->allocated_ns, to_ns(notes, release->stamp) };
		time_payload__encode(&life, notes->payload);
		err = send_note(notes, EVENT_HEAP_FREE, time_ns, release->pid, release->pid,
				release->address);
	}
	notes->ledger->releases.len = 0;
	return err;
}

static struct error *send_if_new(const struct heap_notes *notes, const struct traced_image *image,
				 const struct heap_block *block, uint64_t time_ns)
{
	/* Readers find the block to end by this time, and a later conversion may differ a little.
	 */
	uint64_t allocated_ns = to_ns(notes, block->stamp);
	if (!heap__mark(image->heap, block, allocated_ns))
		return NULL;
	bool has_alignment = block->alignment_log2 && block->alignment_log2 < 32;
	struct block_payload payload = {
		.size = block->size,
		.allocated_ns = allocated_ns,
		.alignment = has_alignment ? UINT32_C(1) << block->alignment_log2 : 0,
		.call = block->call,
	};
	const struct call_stack *stack = heap__stack_of(image->heap, block);
	if (stack) {
		payload.nr_frames = stack->nr_frames;
		memcpy(payload.frames, stack->frames, sizeof(stack->frames));
	}
	block_payload__encode(&payload, notes->payload);
	/* The thread that allocated an inherited block belongs to another process. */
	int32_t tid =
		block->stamp < image->member->image.stamp ? image->member->image.pid : block->tid;
	return send_note(notes, EVENT_HEAP_BLOCK, time_ns, image->member->image.pid, tid,
			 block->address);
}

static bool is_in_doubt(struct channel *channel, const struct heap_block *block)
{
	uint64_t doubt = block->call == ALLOCATOR_MMAP
				 ? channel->mapping_doubt
				 : *channel__block_doubt(channel, block->address);
	return doubt >= block->stamp;
}

static struct error *note_block(const struct heap_notes *notes, const struct traced_image *image,
				const struct sample *sample, uint64_t stamp)
{
	struct channel *channel = image->member->channel;
	const struct heap_block *block = heap__find(image->heap, sample->vaddr, stamp);
	/* A mapping may be an allocator's arena. */
	if (!block || block->call == ALLOCATOR_MMAP) {
		unreported__adopt(&channel->shadow, image->heap, sample->vaddr, stamp);
		block = heap__find(image->heap, sample->vaddr, stamp);
	}
	if (!block)
		return NULL;
	if (is_in_doubt(channel, block)) {
		uint64_t before =
			stamp_clock__to_stamp(&notes->registry->clock, sample->time_ns - 1);
		heap__discard(image->heap, *block, MAX(before, block->stamp));
		return send_releases(notes, sample->time_ns);
	}
	return send_if_new(notes, image, block, sample->time_ns);
}

static bool concerns(const struct thread_facts *thread, const struct sample *sample)
{
	if (thread->tid == sample->tid)
		return true;
	bool in_stack = sample->vaddr >= thread->stack_start && sample->vaddr < thread->stack_end;
	bool near_locals = sample->vaddr - thread->thread_pointer + THREAD_LOCAL_REACH <
			   2 * (uint64_t)THREAD_LOCAL_REACH;
	return sample__has(sample, SAMPLE_ADDR) && (in_stack || near_locals);
}

static struct error *note_areas(const struct heap_notes *notes, const struct traced_image *image,
				const struct sample *sample)
{
	vec__for_each(entry, &image->threads) {
		struct traced_thread *thread = *entry;
		const struct thread_facts *facts = &thread->facts;
		if (thread->area_sent || !concerns(facts, sample) ||
		    timeline__find_thread(notes->timeline, facts->tid) != thread)
			continue;
		thread->area_sent = true;
		struct area_payload area = { facts->thread_pointer, facts->stack_start,
					     facts->stack_end };
		area_payload__encode(&area, notes->payload);
		struct error *err = send_note(notes, EVENT_THREAD_AREA, sample->time_ns,
					      image->member->image.pid, facts->tid, 0);
		if (err)
			return err;
	}
	return NULL;
}

struct error *heap_notes__precede(const struct heap_notes *notes, const struct record *record,
				  uint64_t stamp)
{
	struct error *err = send_releases(notes, record->time_ns);
	if (err || record->kind != RECORD_SAMPLE)
		return err;

	const struct sample *sample = &record->sample;
	const struct traced_image *image = timeline__find_image(notes->timeline, sample->pid);
	if (!image)
		return NULL;
	err = note_areas(notes, image, sample);
	if (err || !sample__has(sample, SAMPLE_ADDR))
		return err;
	return note_block(notes, image, sample, stamp);
}
