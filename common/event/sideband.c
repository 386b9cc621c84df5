#include "common/event/sideband.h"

#include <sys/mman.h>

#include "common/base/cursor.h"
#include "common/event/abi.h"
#include "common/event/codec.h"

/* With sample_id_all, these fields of a sample end each of the kernel's other records. */
#define TRAILER_FIELDS                                                                 \
	(PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | \
	 PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)

static size_t size_of_words(uint64_t fields)
{
	return __builtin_popcountll(fields) * sizeof(uint64_t);
}

/* A record with no ID, or an unknown one, goes to the first event. */
static const struct event *find_event(const struct evlist *evlist, struct cursor body)
{
	const struct event *first = evlist->events.items[0];
	uint64_t type = first->attr.sample_type;
	if (!first->attr.sample_id_all || !(type & (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_ID)))
		return first;
	size_t from_end = sizeof(uint64_t);
	if (!(type & PERF_SAMPLE_IDENTIFIER))
		from_end += size_of_words(type & (PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU));
	cursor__take(&body, body.remaining - from_end);
	const struct event *event = evlist__find_by_id(evlist, cursor__u64(&body));
	return event ? event : first;
}

static void take_trailer(const struct cursor *body, const struct perf_event_attr *attr,
			 struct sample *origin)
{
	uint64_t type = attr->sample_id_all ? attr->sample_type & TRAILER_FIELDS : 0;
	struct cursor cur = *body;
	if (!cursor__take(&cur, body->remaining - size_of_words(type)))
		return;
	if (type & PERF_SAMPLE_TID) {
		origin->pid = cursor__u32(&cur);
		origin->tid = cursor__u32(&cur);
		origin->present |= SAMPLE_TID;
	}
	if (type & PERF_SAMPLE_TIME) {
		origin->time_ns = cursor__u64(&cur);
		origin->present |= SAMPLE_TIME;
	}
	cursor__take(&cur, size_of_words(type & (PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID)));
	if (type & PERF_SAMPLE_CPU) {
		origin->cpu = cursor__u32(&cur);
		origin->present |= SAMPLE_CPU;
	}
}

static void take_file_identity(struct cursor *cur, uint16_t misc, struct mmap_record *mmap)
{
	if (misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
		uint8_t size = cursor__u8(cur);
		mmap->build_id.size = MIN(size, BUILD_ID_MAX_SIZE);
		cursor__take(cur, 3);
		cursor__copy(cur, mmap->build_id.bytes, BUILD_ID_MAX_SIZE);
		return;
	}
	mmap->major = cursor__u32(cur);
	mmap->minor = cursor__u32(cur);
	mmap->inode = cursor__u64(cur);
	mmap->inode_generation = cursor__u64(cur);
}

static void take_mmap(struct cursor *cur, struct record *record)
{
	struct mmap_record *mmap = &record->mmap;
	*mmap = (struct mmap_record){ .cpu_mode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK };
	mmap->pid = cursor__u32(cur);
	mmap->tid = cursor__u32(cur);
	mmap->start = cursor__u64(cur);
	mmap->size = cursor__u64(cur);
	mmap->file_offset = cursor__u64(cur);
	if (record->type == PERF_RECORD_MMAP2) {
		take_file_identity(cur, record->misc, mmap);
		mmap->prot = cursor__u32(cur);
		mmap->flags = cursor__u32(cur);
	} else {
		/* The old record says only whether the mapping holds code. */
		bool data = record->misc & PERF_RECORD_MISC_MMAP_DATA;
		mmap->prot = PROT_READ | (data ? PROT_WRITE : PROT_EXEC);
	}
	mmap->path = cursor__string(cur);
}

static void take_comm(struct cursor *cur, struct record *record)
{
	record->comm.pid = cursor__u32(cur);
	record->comm.tid = cursor__u32(cur);
	record->comm.exec = record->misc & PERF_RECORD_MISC_COMM_EXEC;
	record->comm.name = cursor__string(cur);
}

static void take_task(struct cursor *cur, struct task_record *task)
{
	task->pid = cursor__u32(cur);
	task->parent_pid = cursor__u32(cur);
	task->tid = cursor__u32(cur);
	task->parent_tid = cursor__u32(cur);
}

static enum record_kind take_body(struct cursor *cur, struct record *record)
{
	switch (record->type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		take_mmap(cur, record);
		return RECORD_MMAP;
	case PERF_RECORD_COMM:
		take_comm(cur, record);
		return RECORD_COMM;
	case PERF_RECORD_FORK:
		take_task(cur, &record->task);
		return RECORD_FORK;
	case PERF_RECORD_EXIT:
		take_task(cur, &record->task);
		return RECORD_EXIT;
	case PERF_RECORD_LOST:
		cursor__u64(cur); /* the event's ID */
		record->nr_lost = cursor__u64(cur);
		return RECORD_LOST;
	case PERF_RECORD_LOST_SAMPLES:
		if (record->misc & MISC_DROPPED_BY_FILTER)
			return RECORD_OTHER;
		record->nr_lost = cursor__u64(cur);
		return RECORD_LOST;
	case PERF_RECORD_THROTTLE:
		return RECORD_THROTTLE;
	default:
		return RECORD_OTHER;
	}
}

bool codec__decode_build_id(const void *bytes, size_t size, bool swap,
			    struct build_id_record *build_id)
{
	struct cursor cur = cursor__over(bytes, size, swap);
	cursor__u32(&cur); /* type */
	uint16_t misc = cursor__u16(&cur);
	cursor__u16(&cur); /* size */
	cursor__u32(&cur); /* pid */
	cursor__copy(&cur, build_id->id.bytes, BUILD_ID_MAX_SIZE);
	uint8_t id_size = cursor__u8(&cur);
	cursor__take(&cur, 3);

	bool sized = misc & MISC_BUILD_ID_HAS_SIZE && id_size <= BUILD_ID_MAX_SIZE;
	build_id->id.size = sized ? id_size : BUILD_ID_MAX_SIZE;
	build_id->cpu_mode = misc & PERF_RECORD_MISC_CPUMODE_MASK;
	build_id->path = cursor__string(&cur);
	return !cur.overrun;
}

bool sideband__decode(const struct evlist *evlist, bool swap, struct record *record)
{
	record->kind = RECORD_OTHER;
	record->event = NULL;
	record->time_ns = 0;
	record->sample = (struct sample){ 0 };
	if (record->type == TYPE_BUILD_ID) {
		record->kind = RECORD_BUILD_ID;
		return codec__decode_build_id(record->bytes, record->size, swap, &record->build_id);
	}
	if (record->type >= TYPE_FIRST_OF_TOOL || record->type == PERF_RECORD_SAMPLE)
		return true;

	struct cursor body = cursor__over(record->bytes, record->size, swap);
	cursor__take(&body, RECORD_HEADER_SIZE);
	if (evlist->events.len) {
		record->event = find_event(evlist, body);
		take_trailer(&body, &record->event->attr, &record->sample);
		record->time_ns = record->sample.time_ns;
	}
	record->kind = take_body(&body, record);
	return !body.overrun;
}
